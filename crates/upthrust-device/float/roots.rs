//! The cube root, and the hypotenuse.

use crate::arch;
use crate::real::Real;

#[inline(always)]
pub fn cbrt<F: Real>(x: F) -> F {
    /// A third of a shift that makes any subnormal number normal.
    const LIFT: i32 = 18;
    let is_tiny = x.abs().high_word() < 1 << F::HIGH_FRACTION_BITS;
    let normal = if is_tiny { x.abs() * F::power_of_two(3 * LIFT) } else { x.abs() };
    // Both biases are multiples of three but for a remainder of at most one, so `reduced` is from 1/2 to 8.
    let thirds = (normal.high_word() as u32 >> F::HIGH_FRACTION_BITS) / 3;
    let exponent = thirds as i32 - F::BIAS / 3;
    let reduced = normal.shifted(-3 * exponent);

    let inverse_square = F::of_narrow(arch::rough_normal_exp2(arch::rough_log2(reduced.narrow()) * (-2.0 / 3.0)));
    // This is Newton's method, with the first estimate's slope throughout. Each step gains about 20 bits.
    let (mut root, gain) = (reduced * inverse_square, inverse_square * F::of(1.0 / 3.0));
    for _ in 0..if F::IS_NARROW { 1 } else { 2 } {
        root = (root * root).mul_add(-root, reduced).mul_add(gain, root);
    }
    let root = root.shifted(exponent - if is_tiny { LIFT } else { 0 }).copysign(x);
    if x != F::ZERO && x.abs() < F::INFINITY { root } else { x }
}

#[inline(always)]
pub fn hypot<F: Real>(x: F, y: F) -> F {
    let (x, y) = (x.abs(), y.abs());
    let (long, short) = if x < y { (y, x) } else { (x, y) };
    // Scaling by a power of two keeps the square of the long side from overflowing, and from losing digits.
    let (limit, step) = if F::IS_NARROW { (50, 100) } else { (400, 700) };
    let shift = match long.high_word() {
        word if word > F::power_of_two(limit).high_word() => -step,
        word if word < F::power_of_two(-limit).high_word() => step,
        _ => 0,
    };
    let (long, short) = (long * F::power_of_two(shift), short * F::power_of_two(shift));
    let length = long.mul_add(long, short * short).sqrt() * F::power_of_two(-shift);
    // An infinite side outranks a NaN.
    if x == F::INFINITY || y == F::INFINITY { F::INFINITY } else { length }
}
