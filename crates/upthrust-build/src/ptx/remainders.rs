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
    // Each register that holds a truncated quotient, of either sign, has the register of the truncation itself.
    let (mut quotients, mut unfinished, mut text) = (HashMap::new(), HashSet::new(), String::new());
    for line in function.lines() {
        let mut parts = line.split([' ', '\t', ',', ';']).filter(|part| !part.is_empty());
        let (operation, float) = parts.next().and_then(|opcode| opcode.rsplit_once('.')).unwrap_or_default();
        let (result, operands) = (parts.next().unwrap_or_default(), Vec::from_iter(parts));
        let used = operands.iter().enumerate().find_map(|(place, operand)| Some((place, *quotients.get(operand)?)));
        if matches!((operation, float), ("cvt.rzi.f32", "f32") | ("cvt.rzi.f64", "f64")) {
            quotients.insert(result, result);
            unfinished.insert(result);
        } else if let Some((_, truncation)) = used.filter(|_| operation == "neg") {
            quotients.insert(result, truncation);
        } else if let Some((place, truncation)) = used {
            unfinished.remove(truncation);
            text += &exact_in_place_of(operation, float, result, &operands, place)?;
            continue;
        }
        text.extend([line, "\n"]);
    }
    unfinished.is_empty().then_some(text)
}

/// The call that replaces the last step of a remainder, which has the quotient at `place` among its operands. The
/// divisor's sign does not matter, and LLVM leaves out a multiplication by a divisor of one.
fn exact_in_place_of(operation: &str, float: &str, result: &str, operands: &[&str], place: usize) -> Option<String> {
    let (bits, one) = if float == "f32" { ("b32", "0f3F800000") } else { ("b64", "0d3FF0000000000000") };
    let (take_dividend, dividend, divisor) = match (operation, operands, place) {
        ("fma.rn", &[_, divisor, dividend], 0) | ("fma.rn", &[divisor, _, dividend], 1) => ("mov", dividend, divisor),
        ("add.rn", &[_, dividend], 0) | ("add.rn" | "sub.rn", &[dividend, _], 1) => ("mov", dividend, one),
        ("sub.rn", &[_, negated_dividend], 0) => ("neg", negated_dividend, one),
        _ => return None,
    };
    Some(format!(
        "{{ .reg .{bits} x, y; .param .{bits} dividend; .param .{bits} divisor; .param .{bits} remainder;\n\
         {take_dividend}.{float} x, {dividend}; mov.{float} y, {divisor};\n\
         st.param.{bits} [dividend], x; st.param.{bits} [divisor], y;\n\
         call (remainder), {FUNCTION}{float}, (dividend, divisor);\n\
         ld.param.{bits} {result}, [remainder]; }}\n"
    ))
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
    fn an_unknown_form_is_refused_and_other_code_is_kept() {
        assert_eq!((operands("mul.rn.f32 %r, %t, %y;"), operands("ret;")), (None, None));
        let other = "cvt.rzi.s32.f32 %t, %q;\nfma.rn.f32 %r, %t, %y, %x;\n";
        assert_eq!(made_exact(other).as_deref(), Some(other));
    }
}
