//! The GPU's float instructions. The exact ones are LLVM's where they can be, so that it can fold constants.

use core::arch::asm;

use crate::real::{Instructions, Real};

/// An instruction of one operand. The braces keep `upthrust-build` from taking a truncation for a part of a `%`.
macro_rules! unary {
    ($opcode:literal, $class:ident, $operand:expr) => {{
        let result;
        // SAFETY: it only computes.
        unsafe {
            asm!(concat!("{{ ", $opcode, " {}, {}; }}"), out($class) result, in($class) $operand,
                options(pure, nomem, nostack));
        }
        result
    }};
}

macro_rules! instructions {
    ($float:ident, $class:ident, $trunc:literal, $reciprocal:literal) => {
        impl Instructions for $float {
            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                core::$float::math::mul_add(self, factor, term)
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                core::$float::math::sqrt(self)
            }

            #[inline(always)]
            fn floor(self) -> Self {
                core::$float::math::floor(self)
            }

            #[inline(always)]
            fn trunc(self) -> Self {
                unary!($trunc, $class, self)
            }

            #[inline(always)]
            fn rough_reciprocal(self) -> Self {
                unary!($reciprocal, $class, self)
            }
        }
    };
}

instructions!(f32, reg32, "cvt.rzi.f32.f32", "rcp.approx.ftz.f32");
instructions!(f64, reg64, "cvt.rzi.f64.f64", "rcp.approx.ftz.f64");

/// `2^x`, within 2 ULP, with subnormal results.
#[inline(always)]
pub fn rough_exp2(x: f32) -> f32 {
    unary!("ex2.approx.f32", reg32, x)
}

/// The same in fewer instructions, with zero for a subnormal result.
#[inline(always)]
pub fn rough_normal_exp2(x: f32) -> f32 {
    unary!("ex2.approx.ftz.f32", reg32, x)
}

/// `log2(x)`, within 2⁻²² or 2 ULP. A subnormal `x` counts as zero.
#[inline(always)]
pub fn rough_log2(x: f32) -> f32 {
    unary!("lg2.approx.ftz.f32", reg32, x)
}

/// Makes LLVM finish a value here. It would otherwise start on each of a thread's items, put off the rest until the
/// stores, and need several registers for each item meanwhile. This is no instruction, so the value can still be
/// hoisted out of a loop, or dropped by the assembler if nothing uses it.
#[inline(always)]
pub fn finished<F: Real>(value: F) -> F {
    // SAFETY: it is a comment.
    unsafe {
        if F::IS_NARROW {
            asm!("// {}", in(reg32) value.narrow(), options(nomem, nostack));
        } else {
            asm!("// {}", in(reg64) value.wide(), options(nomem, nostack));
        }
    }
    value
}
