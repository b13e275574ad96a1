//! What `f32` and `f64` have in common, so that each function is written once.

use core::f64::consts;
use core::ops::{Add, Div, Mul, Neg, Rem, Sub};

/// What `arch` supplies for each width.
pub trait Instructions {
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn trunc(self) -> Self;
    /// `1 / self`, within 1 ULP for `f32` and to 19 bits for `f64`. Subnormal operands and results become zero.
    fn rough_reciprocal(self) -> Self;
}

pub trait Real:
    Instructions
    + Copy
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
{
    const IS_NARROW: bool;
    /// The bits of the fraction, without the leading one.
    const FRACTION_BITS: i32;
    /// Those of them that are in the high word, below the sign and the exponent.
    const HIGH_FRACTION_BITS: i32;
    /// The exponent's bias, which is also the greatest exponent.
    const BIAS: i32;
    const ZERO: Self;
    const ONE: Self;
    const INFINITY: Self;
    const NAN: Self;

    /// The nearest to a constant.
    fn of(value: f64) -> Self;
    fn of_narrow(value: f32) -> Self;
    fn of_i32(value: i32) -> Self;
    fn of_u64(value: u64) -> Self;
    fn narrow(self) -> f32;
    fn wide(self) -> f64;
    fn bits(self) -> u64;
    fn of_bits(bits: u64) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;

    /// The top 32 bits. Registers have 32, so work on the exponent is cheapest here.
    #[inline(always)]
    fn high_word(self) -> i32 {
        (self.bits() >> (Self::FRACTION_BITS - Self::HIGH_FRACTION_BITS)) as i32
    }

    #[inline(always)]
    fn with_high_word(self, word: i32) -> Self {
        let low_bits = Self::FRACTION_BITS - Self::HIGH_FRACTION_BITS;
        Self::of_bits(u64::from(word as u32) << low_bits | self.bits() & ((1 << low_bits) - 1))
    }

    /// `self * 2^exponent`, where `self` and the product are both normal.
    #[inline(always)]
    fn shifted(self, exponent: i32) -> Self {
        self.with_high_word(self.high_word().wrapping_add(exponent << Self::HIGH_FRACTION_BITS))
    }

    /// It must be a normal number.
    #[inline(always)]
    fn power_of_two(exponent: i32) -> Self {
        Self::ONE.shifted(exponent)
    }

    /// A number whose last place is worth one. A sum with it is rounded to a whole number, which its low bits hold.
    #[inline(always)]
    fn rounder() -> Self {
        Self::of(1.5).shifted(Self::FRACTION_BITS)
    }

    /// The whole number that is nearest to `self * factor`, as a float and, wrapped, as an integer. This is quicker
    /// than the instructions that round and convert, but the product must be below `2^(FRACTION_BITS - 1)`.
    #[inline(always)]
    fn nearest_to_product(self, factor: Self) -> (Self, i32) {
        let sum = self.mul_add(factor, Self::rounder());
        (sum - Self::rounder(), sum.bits().wrapping_sub(Self::rounder().bits()) as i32)
    }

    /// Unlike `min`, this keeps a NaN.
    #[inline(always)]
    fn at_most(self, limit: f64) -> Self {
        if self > Self::of(limit) { Self::of(limit) } else { self }
    }

    /// `1 / self`, all but correctly rounded, with none of a division's rare paths. `self` must be normal, and a
    /// subnormal result becomes zero.
    #[inline(always)]
    fn reciprocal(self) -> Self {
        let rough = self.rough_reciprocal();
        let error = (-self).mul_add(rough, Self::ONE);
        rough.mul_add(if Self::IS_NARROW { error } else { error.mul_add(error, error) }, rough)
    }

    /// `self * factor` as the rounded product, and what the rounding lost.
    #[inline(always)]
    fn exact_product(self, factor: Self) -> (Self, Self) {
        let product = self * factor;
        (product, self.mul_add(factor, -product))
    }

    /// The same for a sum. `self` must be zero, or have an exponent no less than that of `smaller`.
    #[inline(always)]
    fn exact_sum(self, smaller: Self) -> (Self, Self) {
        let sum = self + smaller;
        (sum, (self - sum) + smaller)
    }
}

macro_rules! real {
    ($float:ident, $bits:ident) => {
        impl Real for $float {
            const IS_NARROW: bool = $bits::BITS == 32;
            const FRACTION_BITS: i32 = $float::MANTISSA_DIGITS as i32 - 1;
            const HIGH_FRACTION_BITS: i32 = Self::FRACTION_BITS - ($bits::BITS as i32 - 32);
            const BIAS: i32 = $float::MAX_EXP - 1;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const INFINITY: Self = $float::INFINITY;
            const NAN: Self = $float::NAN;

            real!(@casts of(f64) of_narrow(f32) of_i32(i32) of_u64(u64));

            #[inline(always)]
            fn narrow(self) -> f32 {
                self as f32
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn of_bits(bits: u64) -> Self {
                Self::from_bits(bits as $bits)
            }

            #[inline(always)]
            fn abs(self) -> Self {
                $float::abs(self)
            }

            #[inline(always)]
            fn copysign(self, sign: Self) -> Self {
                $float::copysign(self, sign)
            }
        }
    };
    (@casts $($name:ident($from:ident))*) => {$(
        #[inline(always)]
        fn $name(value: $from) -> Self {
            value as Self
        }
    )*};
}

real!(f32, u32);
real!(f64, u64);

/// A constant with twice the digits of `f64`: the nearest `f64`, and the rest.
pub struct Constant(f64, f64);

pub const LN_2: Constant = Constant(consts::LN_2, 2.3190468138462996e-17);
pub const LOG2_E: Constant = Constant(consts::LOG2_E, 2.0355273740931033e-17);
pub const LOG10_E: Constant = Constant(consts::LOG10_E, 1.098319650216765e-17);
pub const LOG10_2: Constant = Constant(consts::LOG10_2, -2.8037281277851704e-18);
pub const HALF_PI: Constant = Constant(consts::FRAC_PI_2, 6.123233995736766e-17);
pub const TWELFTH: Constant = Constant(1.0 / 12.0, 4.625929269271485e-18);

impl Constant {
    #[inline(always)]
    pub fn high<F: Real>(&self) -> F {
        F::of(self.0)
    }

    /// What [`Self::high`] leaves out.
    #[inline(always)]
    pub fn low<F: Real>(&self) -> F {
        F::of(self.0 - self.high::<F>().wide() + self.1)
    }
}

/// The coefficients for each width.
pub struct Polynomial {
    pub narrow: &'static [f32],
    pub wide: &'static [f64],
}

impl Polynomial {
    /// Its value, by Horner's rule.
    #[inline(always)]
    pub fn at<F: Real>(&self, x: F) -> F {
        let len = if F::IS_NARROW { self.narrow.len() } else { self.wide.len() };
        let coefficient =
            |power: usize| if F::IS_NARROW { F::of_narrow(self.narrow[power]) } else { F::of(self.wide[power]) };
        let mut sum = coefficient(len - 1);
        for power in (0..len - 1).rev() {
            sum = sum.mul_add(x, coefficient(power));
        }
        sum
    }

    /// `x + x³ p(x²)`, which is the form of an odd function whose slope at zero is one. It may lose the sign of a zero.
    #[inline(always)]
    pub fn odd_series<F: Real>(&self, x: F) -> F {
        let square = x * x;
        (self.at(square) * square).mul_add(x, x)
    }
}
