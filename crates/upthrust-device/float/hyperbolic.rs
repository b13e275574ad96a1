//! The hyperbolic functions and their inverses.

use core::f64::consts::LN_2;

use crate::exponential::{Power, exp};
use crate::logarithm::Factors;
use crate::polynomials::{SINH, TANH};
use crate::real::Real;

/// `(e^|x| + sign * e^-|x|) / 2`.
#[inline(always)]
fn mean_of_powers<F: Real>(x: F, sign: f64) -> F {
    // A quarter of the power is still finite at this limit, by which the result has overflowed.
    let power = Power::of_e(x.abs().at_most((f64::from(F::BIAS) + 2.25) * LN_2), -F::ZERO);
    let quarter = power.mantissa() * F::power_of_two(power.exponent.wrapping_sub(2));
    quarter.reciprocal().mul_add(F::of(sign / 8.0), quarter + quarter)
}

#[inline(always)]
pub fn sinh<F: Real>(x: F) -> F {
    if x.abs() < F::ONE { SINH.odd_series(x) } else { mean_of_powers(x, -1.0).copysign(x) }
}

#[inline(always)]
pub fn cosh<F: Real>(x: F) -> F {
    mean_of_powers(x, 1.0)
}

#[inline(always)]
pub fn tanh<F: Real>(x: F) -> F {
    let magnitude = if x.abs() < F::of(0.625) {
        TANH.odd_series(x)
    } else {
        // From this limit on, the result rounds to one.
        (exp(x.abs().at_most(20.0) * F::of(2.0)) + F::ONE).reciprocal().mul_add(F::of(-2.0), F::ONE)
    };
    magnitude.copysign(x)
}

/// `ln(1 + excess)`, where `1 + excess` is `x + sqrt(x² ± 1)`. For a huge `x`, whose square may have overflowed, that
/// is `2x`.
#[inline(always)]
fn area<F: Real>(x: F, excess: F) -> F {
    let is_huge = x > F::power_of_two(F::FRACTION_BITS + 2);
    let mut factors = Factors::of_one_plus(if is_huge { x } else { excess });
    factors.exponent = factors.exponent + if is_huge { F::ONE } else { F::ZERO };
    factors.ln()
}

#[inline(always)]
pub fn asinh<F: Real>(x: F) -> F {
    // `sqrt(x² + 1) - 1` would cancel, so it is written as a quotient.
    let magnitude = x.abs();
    let share = magnitude * (x.mul_add(x, F::ONE).sqrt() + F::ONE).reciprocal();
    area(magnitude, magnitude.mul_add(share, magnitude)).copysign(x)
}

#[inline(always)]
pub fn acosh<F: Real>(x: F) -> F {
    if x < F::ONE { F::NAN } else { area(x, (x - F::ONE) + x.mul_add(x, -F::ONE).sqrt()) }
}

#[inline(always)]
pub fn atanh<F: Real>(x: F) -> F {
    let magnitude = x.abs();
    (Factors::of_one_plus((magnitude + magnitude) / (F::ONE - magnitude)).ln() * F::of(0.5)).copysign(x)
}
