//! Makes large values move in words.
//!
//! LLVM copies or clears a large value in a loop over its bytes, whatever its alignment, and no option changes that. A
//! kernel on items of 128 bytes or more has dozens of such loops, and the driver unrolls each. So where both ends are
//! known to be aligned, as the variables in local memory are, the loop is made to step by four or eight bytes.

use std::collections::{HashMap, HashSet};

const WIDEST_WORD: u64 = 8;

/// The text of a function, with those of its loops widened that can be.
pub fn widened(function: &str) -> String {
    let original = Vec::from_iter(function.lines());
    let loops = Vec::from_iter((0..original.len()).filter_map(|label| ByteLoop::at(&original, label)));
    if loops.is_empty() {
        return function.into();
    }
    let (registers, mut lines) = (Registers::of(function), Vec::from_iter(function.lines().map(String::from)));
    for found in loops {
        if let width @ 4.. = found.widest_step(&registers) {
            found.rewrite(&mut lines, width);
        }
    }
    lines.join("\n") + "\n"
}

/// An instruction's opcode and operands, where an address with an offset counts as two.
fn parts(instruction: &str) -> Vec<&str> {
    instruction.split([' ', '\t', ',', ';', '[', ']', '+']).filter(|part| !part.is_empty()).collect()
}

/// A load or a store of the byte at `base + counter + offset`, in two lines: one for the address, and one to use it.
struct Access<'a> {
    line: usize,
    /// The opcode, without the type.
    operation: &'a str,
    base: &'a str,
    counter: &'a str,
    address: &'a str,
    offset: &'a str,
    byte: &'a str,
}

impl<'a> Access<'a> {
    fn at(lines: &[&'a str], line: usize, kind: &str) -> Option<Self> {
        let ["add.s64", address, base, counter] = parts(lines.get(line)?)[..] else { return None };
        let mut operands = parts(lines.get(line + 1)?);
        let operation = operands.first()?.strip_suffix(".b8")?;
        let byte = if kind == "ld" { *operands.get(1)? } else { *operands.last()? };
        operands.remove(if kind == "ld" { 1 } else { operands.len() - 1 });
        let is_plain = matches!(operation.strip_prefix(kind), Some("" | ".local"));
        let offset = operands.get(2).unwrap_or(&"0");
        (is_plain && operands.get(1) == Some(&address)).then_some(Self {
            line: line + 1,
            operation,
            base,
            counter,
            address,
            offset,
            byte,
        })
    }
}

/// A loop that copies a fixed number of bytes, or else sets them to zero.
struct ByteLoop<'a> {
    load: Option<Access<'a>>,
    store: Access<'a>,
    len: &'a str,
}

impl<'a> ByteLoop<'a> {
    fn at(lines: &[&'a str], label: usize) -> Option<Self> {
        let name = lines[label].strip_suffix(':')?;
        let load = Access::at(lines, label + 1, "ld");
        let store = Access::at(lines, load.as_ref().map_or(label, |load| load.line) + 1, "st")?;
        let (counter, mut rest) = (store.counter, lines[store.line + 1..].iter().map(|line| parts(line)));
        let (step, test) = (rest.next()?, rest.next()?);
        let ["setp.lt.u64", is_unfinished, tested, len] = test[..] else { return None };

        // Registers for what follows may be set in the loop. It must not matter how often, or to the loop itself.
        let is_move = |parts: &Vec<&str>| parts.len() == 3 && parts[0].starts_with("mov.");
        let moves = Vec::from_iter(rest.clone().take_while(is_move));
        let own = [counter, is_unfinished, store.base, load.as_ref().map_or(counter, |load| load.base)];
        let are_moves_apart =
            moves.iter().all(|one| !own.contains(&one[1]) && moves.iter().all(|other| other[2] != one[1]));

        let is_whole =
            load.as_ref().map_or(store.byte == "0", |load| (load.byte, load.counter) == (store.byte, counter))
                && step == ["add.s64", counter, counter, "1"]
                && tested == counter
                && len.parse().is_ok_and(|len: u64| len > 0)
                && rest.nth(moves.len())? == [&*format!("@{is_unfinished}"), "bra", name];
        (is_whole && are_moves_apart).then_some(Self { load, store, len })
    }

    fn widest_step(&self, registers: &Registers<'a>) -> u64 {
        let (accesses, counter) = (self.load.iter().chain([&self.store]), self.store.counter);
        let passing = accesses.clone().map(|access| access.address).chain(self.load.iter().map(|load| load.byte));
        let is_private = passing.into_iter().all(|register| registers.mentions[register] == 2);
        let starts = registers.sources[counter].iter().filter(|&terms| terms != &[counter, "1"]).flatten();
        let counts_from_zero = registers.bits_of(starts.copied().collect()) == 0;
        let terms = accesses.flat_map(|access| [access.base, access.offset]).chain([self.len]);
        let bits = registers.bits_of(terms.collect()) | WIDEST_WORD;
        if is_private && counts_from_zero { 1 << bits.trailing_zeros() } else { 1 }
    }

    fn rewrite(&self, lines: &mut [String], width: u64) {
        let (bits, Access { line, operation, counter, address, offset, .. }) = (8 * width, &self.store);
        let store = format!("{operation}.b{bits} [{address}+{offset}]");
        lines[*line] = match &self.load {
            Some(Access { line, operation, address, offset, .. }) => {
                lines[*line].clear();
                format!("{{ .reg .b{bits} word; {operation}.b{bits} word, [{address}+{offset}]; {store}, word; }}")
            }
            None => format!("{store}, 0;"),
        };
        lines[line + 1] = format!("add.s64 {counter}, {counter}, {width};");
    }
}

/// What a function does with its registers.
#[derive(Default)]
struct Registers<'a> {
    mentions: HashMap<&'a str, usize>,
    /// For each instruction that sets a register, the terms that it adds up or chooses from. An instruction of any other
    /// kind has the term "1", since its result may be odd. The frame of local memory has its alignment for a term.
    sources: HashMap<&'a str, Vec<Vec<&'a str>>>,
}

impl<'a> Registers<'a> {
    fn of(function: &'a str) -> Self {
        let mut registers = Self::default();
        for part in function.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '%') {
            *registers.mentions.entry(part).or_default() += 1;
        }
        for statement in function.split([';', '\n']) {
            let statement = statement.trim_start_matches(['{', '}', ' ', '\t']);
            let instruction = if statement.starts_with('@') { after_first_word(statement) } else { statement };
            let (results, terms) = match parts(instruction)[..] {
                [".local", ".align", alignment, ".b8", frame, _] => (vec![frame], vec![alignment]),
                [".reg", ..] => continue,
                ["mov.b64" | "cvta.local.u64" | "cvta.to.local.u64", result, term] => (vec![result], vec![term]),
                ["add.s64" | "add.u64" | "or.b64", result, one, other] | ["selp.b64", result, one, other, _] => {
                    (vec![result], vec![one, other])
                }
                _ => (results_of(instruction), vec!["1"]),
            };
            results.into_iter().for_each(|result| registers.sources.entry(result).or_default().push(terms.clone()));
        }
        registers
    }

    /// The union of the bits of all the numbers from which these terms are made. Where it ends in zeros, so do they.
    fn bits_of(&self, mut pending: Vec<&'a str>) -> u64 {
        let (mut seen, mut bits) = (HashSet::new(), 0);
        while let Some(term) = pending.pop() {
            match self.sources.get(term) {
                Some(sources) => pending.extend(sources.iter().flatten().filter(|&&term| seen.insert(term))),
                None => bits |= term.parse().map_or(1, i64::cast_unsigned),
            }
        }
        bits
    }
}

fn after_first_word(text: &str) -> &str {
    text.split_once([' ', '\t']).unwrap_or_default().1.trim_start()
}

/// The registers in an instruction's first operand, which may be a vector. An address is not a result.
fn results_of(instruction: &str) -> Vec<&str> {
    let operands = after_first_word(instruction);
    let first = operands.split(if operands.starts_with('{') { '}' } else { ',' }).next().unwrap_or_default();
    let is_name = |word: &&str| word.starts_with(|first: char| first == '%' || first.is_ascii_alphabetic());
    first.split(['{', ',', '|', ' ', '\t']).filter(is_name).collect()
}

#[cfg(test)]
mod tests {
    use super::widened;

    const COPY: &str = ".local .align 8 .b8 \t__local_depot3[600];
.reg .b64 \t%SPL;
mov.b64 \t%SPL, __local_depot3;
add.u64 \t%rd1, %SPL, 0;
add.u64 \t%rd2, %SPL, 296;
selp.b64 \t%rd3, %rd1, %rd2, %p1;
mov.b64 \t%rd4, 0;
$L__BB3_1:
add.s64 \t%rd5, %rd3, %rd4;
ld.local.b8 \t%rs1, [%rd5+8];
add.s64 \t%rd6, %rd2, %rd4;
st.local.b8 \t[%rd6], %rs1;
add.s64 \t%rd4, %rd4, 1;
setp.lt.u64 \t%p2, %rd4, 288;
mov.b64 \t%rd7, 1;
@%p2 bra \t$L__BB3_1;
ret;
";

    #[test]
    fn a_copy_between_aligned_variables_goes_by_words() {
        let expected = "add.s64 \t%rd5, %rd3, %rd4;\n\nadd.s64 \t%rd6, %rd2, %rd4;
{ .reg .b64 word; ld.local.b64 word, [%rd5+8]; st.local.b64 [%rd6+0], word; }
add.s64 %rd4, %rd4, 8;\nsetp.lt.u64 \t%p2, %rd4, 288;";
        assert!(widened(COPY).contains(expected), "{}", widened(COPY));
    }

    #[test]
    fn the_word_divides_the_frame_each_offset_and_the_length() {
        for (aligned, less_so) in [(".align 8", ".align 4"), ("296", "300"), ("+8", "+-4"), ("288", "284")] {
            let text = widened(&COPY.replace(aligned, less_so));
            assert!(text.contains("ld.local.b32 word") && text.contains("%rd4, %rd4, 4;"), "{text}");
        }
    }

    #[test]
    fn only_a_fill_with_zeros_goes_by_words() {
        let (load, store) = (COPY.find("add.s64").unwrap(), COPY.find("add.s64 \t%rd6").unwrap());
        let fill = |byte| [&COPY[..load], &COPY[store..]].concat().replace("%rs1", byte);
        assert!(widened(&fill("0")).contains("st.local.b64 [%rd6+0], 0;\nadd.s64 %rd4, %rd4, 8;"));
        assert_eq!(widened(&fill("7")), fill("7"));
    }

    #[test]
    fn any_other_loop_is_left_alone() {
        for (from, to) in [
            ("296", "297"),
            ("288", "289"),
            ("288", "%rd9"),
            ("ret;", "ld.param.b64 %rd1, [argument];"),
            ("ret;", "@%p1 ld.v2.b64 {%rd8, %rd1}, [%rd9];"),
            ("ret;", "{ .reg .b64 t; mul.lo.s64 %rd2, t, 3; }"),
            ("ret;", "st.global.b8 [%rd9], %rs1;"),
            ("ret;", "st.global.b64 [%rd9], %rd6;"),
            ("%rd4, 0;", "%rd4, 400;"),
            ("%rd7, 1;", "%rd3, %rd1;"),
            ("ld.local.b8", "ld.volatile.b8"),
            ("bra \t$L__BB3_1", "bra \t$L__BB3_2"),
        ] {
            let text = COPY.replace(from, to);
            assert_eq!(widened(&text), text);
        }
    }
}
