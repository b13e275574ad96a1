//! Float instructions that `core` has no name for.

use core::arch::asm;

#[inline(always)]
pub fn rough_sqrt(value: f32) -> f32 {
    let root;
    // SAFETY: it only computes.
    unsafe { asm!("sqrt.approx.ftz.f32 {}, {};", out(reg32) root, in(reg32) value, options(pure, nomem, nostack)) };
    root
}

#[inline(always)]
pub fn sqrt_f32(value: f32) -> f32 {
    let root;
    // SAFETY: it only computes.
    unsafe { asm!("sqrt.rn.f32 {}, {};", out(reg32) root, in(reg32) value, options(pure, nomem, nostack)) };
    root
}

#[inline(always)]
pub fn sqrt_f64(value: f64) -> f64 {
    let root;
    // SAFETY: it only computes.
    unsafe { asm!("sqrt.rn.f64 {}, {};", out(reg64) root, in(reg64) value, options(pure, nomem, nostack)) };
    root
}

/// Defines `%`, exactly. `upthrust-build` puts calls of these in place of LLVM's inexact instructions.
macro_rules! exact_remainder {
    ($name:ident, $float:ident, $class:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name(dividend: $float, divisor: $float) -> $float {
            /// The type holds every whole number up to this.
            const LARGEST_QUOTIENT: $float = (1u64 << ($float::MANTISSA_DIGITS - 1)) as $float;
            let (mut rest, divisor) = (dividend.abs(), divisor.abs());
            if !(rest < $float::INFINITY && divisor > 0.0) {
                return $float::NAN;
            }
            // This is long division, in digits so large that nearly all operands need only one.
            while rest >= divisor {
                let mut step = divisor;
                while step * LARGEST_QUOTIENT <= rest {
                    step *= LARGEST_QUOTIENT;
                }
                // The builder does not look within braces, so it leaves this truncation alone. The fused operation is
                // exact, and its result is negative only if the quotient was rounded up to a whole number.
                // SAFETY: it only computes.
                unsafe {
                    asm!(
                        concat!("{{ .reg .", stringify!($float), " digit; ",
                            "cvt.rzi.", stringify!($float), ".", stringify!($float), " digit, {quotient}; ",
                            "fma.rn.", stringify!($float), " {rest}, digit, {minus_step}, {rest}; }}"),
                        quotient = in($class) rest / step, minus_step = in($class) -step, rest = inout($class) rest,
                        options(pure, nomem, nostack));
                }
                if rest < 0.0 {
                    rest += step;
                }
            }
            rest.copysign(dividend)
        }
    };
}

exact_remainder!(upthrust_remainder_f32, f32, reg32);
exact_remainder!(upthrust_remainder_f64, f64, reg64);
