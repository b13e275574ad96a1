//! Makes `%` on floats exact.
//!
//! LLVM compiles `x % y` for the GPU as `x - trunc(x / y) * y`, which is far out once the quotient has more digits than
//! the type. No option changes that, and a macro cannot see the code of other functions and crates. But stable Rust has
//! no other way to make LLVM truncate a float to a float. So each such truncation is followed to the instruction that
//! finishes its remainder, and that one is replaced by a call of the device crate's exact function.

use std::collections::{HashMap, HashSet};

/// The exact functions are this, followed by `f32` or `f64`.
pub const FUNCTION: &str = "upthrust_remainder_";

/// The text of a function, with exact remainders. There is none if a truncation is used in a way that is not known.
pub fn made_exact(function: &str) -> Option<String> {
    let (mut trail, mut text) = (Trail::default(), String::new());
    for line in function.lines() {
        let mut parts = line.split([' ', '\t', ',', ';']).filter(|part| !part.is_empty());
        let (operation, float) = parts.next().and_then(|opcode| opcode.rsplit_once('.')).unwrap_or_default();
        let (result, operands) = (parts.next().unwrap_or_default(), Vec::from_iter(parts));
        let used = operands.iter().enumerate().find_map(|(place, name)| Some((place, *trail.quotients.get(name)?)));
        match (operation, used, &operands[..]) {
            ("cvt.rzi.f32" | "cvt.rzi.f64", ..) if operation.ends_with(float) => {
                trail.quotients.insert(result, result);
                trail.unfinished.insert(result);
            }
            ("neg", Some((_, truncation)), _) => _ = trail.quotients.insert(result, truncation),
            (_, Some((place, truncation)), _) => {
                let (call, divisor) = exact_in_place_of(operation, float, result, &operands, place)?;
                trail.unfinished.remove(truncation);
                trail.divisors.insert(result, trail.original(divisor));
                text += &call;
                continue;
            }
            ("abs" | "neg", _, &[signed]) => _ = trail.resigned.insert(result, trail.original(signed)),
            ("testp.infinite", _, &[tested]) | ("setp.eq", _, &[tested, "0f7F800000" | "0d7FF0000000000000"]) => {
                trail.tests_for_infinity.insert(result, trail.original(tested));
            }
            // LLVM takes the dividend where the divisor is infinite, which is wrong if the dividend is too.
            ("selp", _, &[_, remainder, test])
                if trail.divisors.get(remainder).is_some_and(|y| trail.tests_for_infinity.get(test) == Some(y)) =>
            {
                text += &format!("mov.{float} {result}, {remainder};\n");
                continue;
            }
            _ => {}
        }
        text.extend([line, "\n"]);
    }
    trail.unfinished.is_empty().then_some(text)
}

/// What is known of a function's registers, each of which LLVM sets only once.
#[derive(Default)]
struct Trail<'a> {
    /// Each that holds a truncated quotient, of either sign, with the register of the truncation itself.
    quotients: HashMap<&'a str, &'a str>,
    /// The truncations whose remainders have not been found yet.
    unfinished: HashSet<&'a str>,
    /// Each that holds an exact remainder, with its divisor.
    divisors: HashMap<&'a str, &'a str>,
    /// Each that says whether a number is infinite, with that number.
    tests_for_infinity: HashMap<&'a str, &'a str>,
    /// Each that differs from an earlier one only in its sign, with that one.
    resigned: HashMap<&'a str, &'a str>,
}

impl<'a> Trail<'a> {
    /// The first register that held this one's magnitude.
    fn original(&self, register: &'a str) -> &'a str {
        self.resigned.get(register).unwrap_or(&register)
    }
}

/// The call that replaces the last step of a remainder, and its divisor. That step has the quotient at `place` among its
/// operands. The divisor's sign does not matter, and LLVM leaves out a multiplication by a divisor of one.
fn exact_in_place_of<'a>(
    operation: &str,
    float: &str,
    result: &str,
    operands: &[&'a str],
    place: usize,
) -> Option<(String, &'a str)> {
    let (bits, one) = if float == "f32" { ("b32", "0f3F800000") } else { ("b64", "0d3FF0000000000000") };
    let (take_dividend, dividend, divisor) = match (operation, operands, place) {
        ("fma.rn", &[_, divisor, dividend], 0) | ("fma.rn", &[divisor, _, dividend], 1) => ("mov", dividend, divisor),
        ("add.rn", &[_, dividend], 0) | ("add.rn" | "sub.rn", &[dividend, _], 1) => ("mov", dividend, one),
        ("sub.rn", &[_, negated_dividend], 0) => ("neg", negated_dividend, one),
        _ => return None,
    };
    let call = format!(
        "{{ .reg .{bits} x, y; .param .{bits} dividend; .param .{bits} divisor; .param .{bits} remainder;\n\
         {take_dividend}.{float} x, {dividend}; mov.{float} y, {divisor};\n\
         st.param.{bits} [dividend], x; st.param.{bits} [divisor], y;\n\
         call (remainder), {FUNCTION}{float}, (dividend, divisor);\n\
         ld.param.{bits} {result}, [remainder]; }}\n"
    );
    Some((call, divisor))
}

#[cfg(test)]
mod tests {
    use super::made_exact;

    /// How the operands of the one call are set, after a truncation into `%t`.
    fn operands(rest: &str) -> Option<String> {
        let text = made_exact(&format!("cvt.rzi.f32.f32 \t%t, %q;\n{rest}"))?;
        assert!(text.contains("upthrust_remainder_f32") && text.contains("%r, [remainder]"), "{text}");
        text.lines().find(|line| line.contains(" x, ") && !line.contains(".reg")).map(String::from)
    }

    #[test]
    fn each_form_of_a_remainder_becomes_a_call() {
        for (rest, expected) in [
            ("neg.f32 %n, %t;\nfma.rn.f32 %r, %n, %y, %x;", "mov.f32 x, %x; mov.f32 y, %y;"),
            ("fma.rn.f32 %r, %t, 0fC0000000, %x;", "mov.f32 x, %x; mov.f32 y, 0fC0000000;"),
            ("sub.rn.f32 %r, %x, %t;", "mov.f32 x, %x; mov.f32 y, 0f3F800000;"),
            ("add.rn.f32 %r, %x, %t;", "mov.f32 x, %x; mov.f32 y, 0f3F800000;"),
            ("sub.rn.f32 %r, %t, %x;", "neg.f32 x, %x; mov.f32 y, 0f3F800000;"),
        ] {
            assert_eq!(operands(rest).as_deref(), Some(expected), "{rest}");
        }
    }

    #[test]
    fn only_the_choice_for_an_infinite_divisor_is_dropped() {
        let is_kept = |tested| {
            let choice = format!("abs.f32 %a, %y;\ntestp.infinite.f32 %p, {tested};\nselp.f32 %s, %x, %r, %p;");
            let text = made_exact(&format!("cvt.rzi.f32.f32 %t, %q;\nfma.rn.f32 %r, %t, %y, %x;\n{choice}")).unwrap();
            (text.contains("selp"), text.contains("mov.f32 %s, %r;"))
        };
        assert_eq!(["%y", "%a", "%z"].map(is_kept), [(false, true), (false, true), (true, false)]);
    }

    #[test]
    fn an_unknown_form_is_refused_and_other_code_is_kept() {
        assert_eq!((operands("mul.rn.f32 %r, %t, %y;"), operands("ret;")), (None, None));
        let other = "cvt.rzi.s32.f32 %t, %q;\nfma.rn.f32 %r, %t, %y, %x;\n";
        assert_eq!(made_exact(other).as_deref(), Some(other));
    }
}
