//! Adds the functions to `f32` and `f64` as methods, in the way that `std` does.

use core::convert::identity;

use crate::arch::finished;
use crate::real::Instructions;
use crate::{arithmetic, exponential, hyperbolic, inverse_trigonometric, logarithm, power, roots, trigonometric};

/// Methods that call the functions of the same names in `$owner`, and pass each result through `$last_step`.
macro_rules! forward {
    ($last_step:ident, $owner:ident: $($name:ident($($argument:ident),*))*) => {$(
        #[rustc_allow_incoherent_impl]
        #[inline(always)]
        pub fn $name(self, $($argument: Self),*) -> Self {
            $last_step($owner::$name(self, $($argument),*))
        }
    )*};
}

macro_rules! methods {
    ($float:ident) => {
        const _: () = {
            use core::$float::math;

            impl $float {
                forward!(identity, Instructions: floor() mul_add(factor, term) sqrt() trunc());
                forward!(identity, math: ceil() round_ties_even());
                forward!(identity, arithmetic: abs_sub(other) div_euclid(divisor) fract() rem_euclid(divisor) round());
                forward!(finished, exponential: exp() exp2() exp_m1());
                forward!(finished, logarithm: ln() ln_1p() log(base) log2() log10());
                forward!(finished, power: powf(exponent));
                forward!(finished, roots: cbrt() hypot(other));
                forward!(finished, trigonometric: cos() sin() tan());
                forward!(finished, inverse_trigonometric: acos() asin() atan() atan2(x));
                forward!(finished, hyperbolic: acosh() asinh() atanh() cosh() sinh() tanh());

                #[rustc_allow_incoherent_impl]
                #[inline(always)]
                pub fn powi(self, exponent: i32) -> Self {
                    power::powi(self, exponent)
                }

                #[rustc_allow_incoherent_impl]
                #[inline(always)]
                pub fn sin_cos(self) -> (Self, Self) {
                    trigonometric::sin_cos(self)
                }
            }
        };
    };
}

methods!(f32);
methods!(f64);
