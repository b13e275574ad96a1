//! Stand-ins for the GPU's float instructions. The approximate ones err, either way, by as much as PTX allows.

use crate::real::Instructions;

/// -1 or 1, as if at random.
fn direction(operand: f64) -> f64 {
    if operand.to_bits().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 63 == 0 { 1.0 } else { -1.0 }
}

/// The `f32` that is `steps` from the correctly rounded one. Zeros, infinities and powers of two are kept, since the
/// instructions are exact there.
fn off_by(steps: i32, exact: f64) -> f32 {
    let rounded = exact as f32;
    if !rounded.is_finite() || rounded == 0.0 || exact.to_bits() << 12 == 0 {
        return rounded;
    }
    let magnitude = rounded.abs().to_bits().saturating_add_signed(steps * direction(exact) as i32);
    f32::from_bits(magnitude).min(f32::MAX).copysign(rounded)
}

fn flushed(x: f32) -> f32 {
    if x.is_subnormal() { 0f32.copysign(x) } else { x }
}

macro_rules! instructions {
    ($float:ident, $reciprocal:ident) => {
        impl Instructions for $float {
            fn mul_add(self, factor: Self, term: Self) -> Self {
                $float::mul_add(self, factor, term)
            }

            fn sqrt(self) -> Self {
                $float::sqrt(self)
            }

            fn floor(self) -> Self {
                $float::floor(self)
            }

            fn trunc(self) -> Self {
                $float::trunc(self)
            }

            fn rough_reciprocal(self) -> Self {
                $reciprocal(self)
            }
        }
    };
}

instructions!(f32, narrow_reciprocal);
instructions!(f64, wide_reciprocal);

fn narrow_reciprocal(x: f32) -> f32 {
    flushed(off_by(1, 1.0 / f64::from(flushed(x))))
}

/// The instruction reads, and writes, only the high word.
fn wide_reciprocal(x: f64) -> f64 {
    let high_word = |x: f64| if x.is_subnormal() { 0f64.copysign(x) } else { f64::from_bits(x.to_bits() >> 32 << 32) };
    high_word(1.0 / high_word(x))
}

pub fn rough_exp2(x: f32) -> f32 {
    off_by(2, f64::from(x).exp2())
}

pub fn rough_normal_exp2(x: f32) -> f32 {
    flushed(rough_exp2(x))
}

pub fn rough_log2(x: f32) -> f32 {
    let exact = f64::from(flushed(x)).log2();
    if exact.abs() < 1.0 { (exact + direction(exact) / f64::from(1 << 22)) as f32 } else { off_by(2, exact) }
}
