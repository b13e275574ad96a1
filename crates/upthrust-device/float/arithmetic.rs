//! The functions that are a few exact instructions, and so have the bits that `std` gives them.

use crate::real::Real;

/// Halves round away from zero.
#[inline(always)]
pub fn round<F: Real>(x: F) -> F {
    // With a whole half, the sum for the number just below a half would round up to one.
    let almost_half = F::of_bits(F::of(0.5).bits() - 1);
    (x + almost_half.copysign(x)).trunc()
}

#[inline(always)]
pub fn fract<F: Real>(x: F) -> F {
    x - x.trunc()
}

#[inline(always)]
pub fn div_euclid<F: Real>(x: F, divisor: F) -> F {
    let quotient = (x / divisor).trunc();
    if x % divisor < F::ZERO { quotient - F::ONE.copysign(divisor) } else { quotient }
}

#[inline(always)]
pub fn rem_euclid<F: Real>(x: F, divisor: F) -> F {
    let remainder = x % divisor;
    if remainder < F::ZERO { remainder + divisor.abs() } else { remainder }
}

#[inline(always)]
pub fn abs_sub<F: Real>(x: F, y: F) -> F {
    if x <= y { F::ZERO } else { x - y }
}
