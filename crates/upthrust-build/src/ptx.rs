//! Splits rustc's PTX into a module for each pipeline, because the driver compiles a whole module when it loads one.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::error::{Error, Result};

/// A kernel leaves this comment, followed by its threads per block and its resident blocks, or zero.
const BOUNDS_MARKER: &str = "// upthrust launch bounds ";

/// A function, a variable, or the declaration of one.
struct Definition {
    name: String,
    text: String,
}

/// The modules, by the key that their entries' names start with.
pub fn split(ptx: &str) -> Result<BTreeMap<String, String>> {
    let (header, mut definitions) = parse(ptx);
    let mut entries = BTreeMap::<String, Vec<usize>>::new();
    for (index, definition) in definitions.iter_mut().enumerate() {
        // An entry with no marker is for a pass that its plan does not have.
        if let Some(bounded) = with_launch_bounds(&definition.text) {
            definition.text = bounded;
            let (key, _pass) = definition.name.rsplit_once('_').unwrap_or_default();
            entries.entry(key.into()).or_default().push(index);
        }
    }
    let mut by_name = HashMap::<&str, Vec<usize>>::new();
    for (index, definition) in definitions.iter().enumerate() {
        by_name.entry(&definition.name).or_default().push(index);
    }
    let module = |(key, mut pending): (String, Vec<usize>)| {
        let mut needed = BTreeSet::from_iter(pending.iter().copied());
        while let Some(index) = pending.pop() {
            let Definition { name, text } = &definitions[index];
            let pipeline = || key.rsplitn(3, '_').last().unwrap_or_default().into();
            if text.starts_with(".extern .func") {
                return Err(Error::Unresolved { pipeline: pipeline(), function: name.clone() });
            }
            if !text.starts_with(".visible .entry") && text.lines().any(waits_for_other_threads) {
                return Err(Error::NotInlined { pipeline: pipeline(), function: name.clone() });
            }
            let named = words(text).filter_map(|word| by_name.get(word)).flatten();
            pending.extend(named.filter(|&&index| needed.insert(index)));
        }
        // With the entries last, the host can leave out those that it does not need yet.
        let mut texts = Vec::from_iter(needed.iter().map(|&index| &*definitions[index].text));
        texts.sort_by_key(|text| text.starts_with(".visible .entry"));
        Ok((key, header.clone() + &texts.concat()))
    };
    entries.into_iter().map(module).collect()
}

/// LLVM does not know that a call of a function with such an instruction must stay where it is.
fn waits_for_other_threads(instruction: &str) -> bool {
    ["bar.", "barrier.", "shfl.", "vote."].iter().any(|start| instruction.starts_with(start))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_$.".contains(letter))
        .filter(|word| !word.is_empty())
}

/// The header and the definitions, without comments other than markers.
fn parse(ptx: &str) -> (String, Vec<Definition>) {
    let (mut header, mut definitions, mut text, mut depth) = (String::new(), Vec::new(), String::new(), 0);
    for line in ptx.lines().map(str::trim) {
        let code =
            if line.starts_with(BOUNDS_MARKER) { line } else { line.split("//").next().unwrap_or_default().trim_end() };
        if [".version", ".target", ".address_size"].iter().any(|directive| code.starts_with(directive)) {
            header.extend([code, "\n"]);
        } else if !code.is_empty() {
            text.extend([code, "\n"]);
            depth = depth + code.matches('{').count() - code.matches('}').count();
            if depth == 0 && code.ends_with([';', '}']) {
                let is_name = |word: &&str| !word.starts_with(|first: char| first == '.' || first.is_ascii_digit());
                let name = words(&text).filter(is_name).find(|&word| word != "func_retval0").unwrap_or_default().into();
                definitions.push(Definition { name, text: std::mem::take(&mut text) });
            }
        }
    }
    (header, definitions)
}

fn with_launch_bounds(entry: &str) -> Option<String> {
    let (threads, blocks) = entry.lines().find_map(|line| line.strip_prefix(BOUNDS_MARKER))?.split_once(' ')?;
    let resident = if blocks == "0" { String::new() } else { format!(".minnctapersm {blocks}\n") };
    Some(entry.replacen("\n{\n", &format!("\n.maxntid {threads}, 1, 1\n{resident}{{\n"), 1))
}

#[cfg(test)]
mod tests {
    use super::split;

    const PTX: &str = "// Generated
.version 7.0
.target sm_75
.extern .func (.param .b32 func_retval0) missing
(
)
;
.global .align 1 .b8 table[2] = {1, 2};
.func (.param .b32 func_retval0) helper() // -- Begin function
{
    mov.u64 %rd1, table;
}
.visible .entry first_0_ab_sizes()
{
    ret;
}
.visible .entry first_0_ab_main()
{
    // upthrust launch bounds 256 2
    { call.uni helper; }
}
.visible .entry second_one_0_cd_main()
{
    // upthrust launch bounds 128 1
    ret;
}
";

    #[test]
    fn a_module_has_only_what_its_kernels_need() {
        let modules = split(PTX).unwrap();
        assert_eq!(modules.keys().collect::<Vec<_>>(), ["first_0_ab", "second_one_0_cd"]);
        let (first, second) = (&modules["first_0_ab"], &modules["second_one_0_cd"]);
        assert!(first.starts_with(".version 7.0\n.target sm_75\n.global .align 1 .b8 table"), "{first}");
        assert!(first.contains("first_0_ab_main()\n.maxntid 256, 1, 1\n.minnctapersm 2\n{"), "{first}");
        assert!(!first.contains("sizes") && !first.contains("second") && !second.contains("helper"));
    }

    #[test]
    fn a_call_to_nothing_is_named() {
        let error = split(&PTX.replace("128 1\n", "128 1\ncall missing;\n")).unwrap_err().to_string();
        assert!(error.starts_with("the pipeline `second_one` calls `missing`"), "{error}");
    }

    #[test]
    fn a_barrier_must_be_in_the_entry() {
        assert!(split(&PTX.replace("128 1\n", "128 1\nbar.sync 0;\n")).is_ok());
        let error = split(&PTX.replace("%rd1, table;", "%rd1, table;\nbar.sync 0;")).unwrap_err().to_string();
        assert!(error.starts_with("the kernel `first` has a barrier, shuffle or vote in `helper`"), "{error}");
    }
}
