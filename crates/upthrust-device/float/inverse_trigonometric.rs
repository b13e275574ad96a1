//! Angles from their sines, cosines and tangents.

use crate::polynomials::{ASIN, ATAN};
use crate::real::{HALF_PI, Real};

/// `quarter_turns * π/2 - angle`.
#[inline(always)]
fn short_of<F: Real>(quarter_turns: f64, angle: F) -> F {
    let turns = F::of(quarter_turns);
    turns * HALF_PI.high() + (turns * HALF_PI.low() - angle)
}

/// Whether `|x|` is too near 1 for the series. If so this gives `acos(|x|)`, by way of its half, and else `asin(|x|)`.
#[inline(always)]
fn nearer_angle<F: Real>(x: F) -> (bool, F) {
    let is_steep = x.abs() > F::of(0.57);
    let sine = if is_steep { x.abs().mul_add(F::of(-0.5), F::of(0.5)).sqrt() } else { x.abs() };
    let angle = ASIN.odd_series(sine);
    (is_steep, if is_steep { angle + angle } else { angle })
}

#[inline(always)]
pub fn asin<F: Real>(x: F) -> F {
    let (is_steep, angle) = nearer_angle(x);
    if is_steep { short_of(1.0, angle) } else { angle }.copysign(x)
}

#[inline(always)]
pub fn acos<F: Real>(x: F) -> F {
    match nearer_angle(x) {
        (false, angle) => short_of(1.0, angle.copysign(x)),
        (true, angle) if x < F::ZERO => short_of(2.0, angle),
        (true, angle) => angle,
    }
}

#[inline(always)]
pub fn atan<F: Real>(x: F) -> F {
    let is_steep = x.abs() > F::ONE;
    // The reciprocal needs a finite operand, and long before this limit the angle rounds to π/2.
    let angle = ATAN.odd_series(if is_steep { x.abs().at_most(1e30).reciprocal() } else { x.abs() });
    if is_steep { short_of(1.0, angle) } else { angle }.copysign(x)
}

#[inline(always)]
pub fn atan2<F: Real>(y: F, x: F) -> F {
    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Two zeros lie on the axis, and two infinities on the diagonal.
    let slope_if_equal = if long == F::ZERO { F::ZERO } else { F::ONE };
    let angle = ATAN.odd_series(if short == long { slope_if_equal } else { short / long });
    match (is_steep, x.high_word() < 0) {
        (true, is_left) => short_of(1.0, if is_left { -angle } else { angle }),
        (false, true) => short_of(2.0, angle),
        (false, false) => angle,
    }
    .copysign(y)
}
