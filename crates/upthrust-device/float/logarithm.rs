//! Logarithms.

use core::f64::consts;

use crate::arch;
use crate::polynomials::{LN, LN_BY_RATIO};
use crate::real::{Constant, LN_2, LOG2_E, LOG10_2, LOG10_E, Real};

/// A positive number as `2^exponent * (1 + excess)`, where `1 + excess` is from `√½` to `√2`.
pub struct Factors<F> {
    pub exponent: F,
    pub excess: F,
    /// The number, or a normal multiple of it if it is subnormal. This tells whether it had factors at all.
    normal: F,
}

/// The exponent of the power of two that is nearest, by ratio, to a normal number.
#[inline(always)]
fn nearest_exponent<F: Real>(x: F) -> i32 {
    x.high_word().wrapping_sub(F::of(consts::FRAC_1_SQRT_2).high_word()) >> F::HIGH_FRACTION_BITS
}

impl<F: Real> Factors<F> {
    #[inline(always)]
    pub fn of(x: F) -> Self {
        let is_tiny = x.high_word() < 1 << F::HIGH_FRACTION_BITS;
        let normal = if is_tiny { x * F::power_of_two(F::FRACTION_BITS) } else { x };
        let exponent = nearest_exponent(normal);
        let excess = normal.shifted(-exponent) - F::ONE;
        Self { exponent: F::of_i32(exponent - if is_tiny { F::FRACTION_BITS } else { 0 }), excess, normal }
    }

    /// The factors of `1 + x`, with the digits of `x` that the sum would lose.
    #[inline(always)]
    pub fn of_one_plus(x: F) -> Self {
        let normal = F::ONE + x;
        let exponent = nearest_exponent(normal);
        // The scale itself may be subnormal.
        let scale = F::power_of_two(2 - exponent) * F::of(0.25);
        Self { exponent: F::of_i32(exponent), excess: x.mul_add(scale, scale - F::ONE), normal }
    }

    /// `logarithm`, unless the number is zero, negative, infinite or NaN, where the logarithms of all bases agree.
    #[inline(always)]
    pub fn unless_special(&self, logarithm: F) -> F {
        let (x, least) = (self.normal, 1 << F::HIGH_FRACTION_BITS);
        // Finding this first leaves a choice between two values, where there would be a branch.
        let special = if F::IS_NARROW {
            F::of_narrow(arch::rough_log2(x.narrow()))
        } else {
            // Infinity stays in this sum, and the rest become NaN.
            if x == F::ZERO { -F::INFINITY } else { x.mul_add(F::INFINITY, F::INFINITY) }
        };
        let is_ordinary = (x.high_word().wrapping_sub(least) as u32) < (F::INFINITY.high_word() - least) as u32;
        if is_ordinary { logarithm } else { special }
    }

    /// Two numbers whose product is `ln(1 + excess) - excess`.
    #[inline(always)]
    fn curvature(&self) -> (F, F) {
        let excess = self.excess;
        if F::IS_NARROW {
            return (excess, excess * LN.at(excess));
        }
        // A polynomial in `excess` would need 21 terms. With f for `excess` and u for `f / (1 + f / 2)`, the logarithm
        // is `2 atanh(u / 2)`, whose first term u is `f - u f / 2`. In that form the error of u hardly counts.
        let half = excess * F::of(0.5);
        let ratio = excess * (F::ONE + half).reciprocal();
        let square = ratio * ratio;
        (ratio, square.mul_add(LN_BY_RATIO.at(square), -half))
    }

    #[inline(always)]
    pub fn ln(&self) -> F {
        let (left, right) = self.curvature();
        self.unless_special(self.exponent.mul_add(LN_2.high(), left.mul_add(right, self.excess)))
    }

    /// The logarithm of `1 + excess` to another base, given the logarithm of e to that base.
    #[inline(always)]
    fn fraction_in_base(&self, log_e: &Constant) -> F {
        let (left, right) = self.curvature();
        self.excess.mul_add(log_e.high(), (left * right).mul_add(log_e.high(), self.excess * log_e.low()))
    }
}

#[inline(always)]
pub fn ln<F: Real>(x: F) -> F {
    Factors::of(x).ln()
}

#[inline(always)]
pub fn ln_1p<F: Real>(x: F) -> F {
    Factors::of_one_plus(x).ln().copysign(x)
}

#[inline(always)]
pub fn log<F: Real>(x: F, base: F) -> F {
    ln(x) / ln(base)
}

#[inline(always)]
pub fn log2<F: Real>(x: F) -> F {
    let factors = Factors::of(x);
    factors.unless_special(factors.exponent + factors.fraction_in_base(&LOG2_E))
}

#[inline(always)]
pub fn log10<F: Real>(x: F) -> F {
    let factors = Factors::of(x);
    let small_terms = factors.exponent.mul_add(LOG10_2.low(), factors.fraction_in_base(&LOG10_E));
    factors.unless_special(factors.exponent.mul_add(LOG10_2.high(), small_terms))
}
