//! Powers of e and of 2.

use core::f64::consts;

use crate::arch;
use crate::polynomials::EXP;
use crate::real::{LN_2, LOG2_E, Real};

/// A power as `2^exponent * (1 + head + tail)`, where `head + tail` is from -0.3 to 0.42.
pub struct Power<F> {
    pub exponent: i32,
    pub head: F,
    pub tail: F,
}

impl<F: Real> Power<F> {
    /// `e^(x + rest)`, where `rest` is tiny. It means nothing if `x` is far outside the range of `exp`.
    #[inline(always)]
    pub fn of_e(x: F, rest: F) -> Self {
        let (twos, exponent) = x.nearest_to_product(LOG2_E.high());
        // The first of these is exact, since the leading digits cancel.
        Self::reduced(exponent, (-twos).mul_add(LN_2.high(), x), (-twos).mul_add(LN_2.low(), rest))
    }

    /// `2^exponent * e^(head + rest)`.
    #[inline(always)]
    fn reduced(exponent: i32, head: F, rest: F) -> Self {
        let sum = head + rest;
        Self { exponent, head, tail: (sum * sum).mul_add(EXP.at(sum), rest) }
    }

    /// The power without its `2^exponent`.
    #[inline(always)]
    pub fn mantissa(&self) -> F {
        F::ONE + (self.head + self.tail)
    }
}

/// `mantissa * 2^exponent`, for the parts of a [`Power`] of e or 2 to `x`, which can be any float.
#[inline(always)]
pub fn scaled<F: Real>(mantissa: F, exponent: i32, x: F) -> F {
    let is_normal = x.abs() < F::of(f64::from(F::BIAS - 2) * consts::LN_2);
    if is_normal { mantissa.shifted(exponent) } else { scaled_to_an_extreme(mantissa, exponent, x) }
}

/// This stays in line, since it is shorter than a call, and since a power often vanishes, as in a bell curve's tails.
#[inline(always)]
fn scaled_to_an_extreme<F: Real>(mantissa: F, exponent: i32, x: F) -> F {
    if x.abs() < F::of_i32(F::BIAS + F::FRACTION_BITS + 2) {
        // Each half of the exponent fits, and only the second step rounds.
        mantissa.shifted(exponent >> 1) * F::power_of_two(exponent - (exponent >> 1))
    } else if x < F::ZERO {
        F::ZERO
    } else {
        x + F::INFINITY
    }
}

#[inline(always)]
pub fn exp<F: Real>(x: F) -> F {
    if F::IS_NARROW {
        return F::of_narrow(narrow_exp(x.narrow()));
    }
    let power = Power::of_e(x, -F::ZERO);
    scaled(power.mantissa(), power.exponent, x)
}

/// Only the power of two is held in range. What it then leaves over makes the instruction overflow or vanish.
#[inline(always)]
fn narrow_exp(x: f32) -> f32 {
    // With the bias in it, the sum's low bits are the exponent field of the power of two.
    let rounder = f32::rounder() + f32::BIAS as f32;
    let sum = x.mul_add(LOG2_E.high(), rounder).max(rounder - 126.0).min(rounder + 127.0);
    let fraction = x.mul_add(LOG2_E.low(), x.mul_add(LOG2_E.high(), rounder - sum));
    arch::rough_normal_exp2(fraction) * f32::from_bits(sum.to_bits() << f32::FRACTION_BITS)
}

#[inline(always)]
pub fn exp2<F: Real>(x: F) -> F {
    if F::IS_NARROW {
        return F::of_narrow(arch::rough_exp2(x.narrow()));
    }
    let (whole, exponent) = x.nearest_to_product(F::ONE);
    let fraction = x - whole;
    let (head, rest) = fraction.exact_product(LN_2.high());
    scaled(Power::reduced(exponent, head, fraction.mul_add(LN_2.low(), rest)).mantissa(), exponent, x)
}

#[inline(always)]
pub fn exp_m1<F: Real>(x: F) -> F {
    // Beyond these the result is -1, or has overflowed.
    let held = -(-x.at_most((f64::from(F::BIAS) + 1.25) * consts::LN_2)).at_most(40.0);
    let Power { exponent, head, tail } = Power::of_e(held, -F::ZERO);
    // The greatest power of two does not fit, so this finds half of the result. That would round a subnormal one.
    let half_scale = F::power_of_two(exponent.wrapping_sub(1));
    let half = half_scale.mul_add(tail, half_scale.mul_add(head, half_scale - F::of(0.5)));
    if exponent == 0 { head + tail } else { half + half }.copysign(x)
}
