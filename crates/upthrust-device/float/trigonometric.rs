//! The sine, the cosine and the tangent.

use crate::polynomials::{COS, SIN, TAN};
use crate::quarter_turns::{is_huge, reduce, reduce_huge};
use crate::real::Real;

/// The sine of a small angle plus some quarter turns. The threads of a warp seldom agree on which series they need, so
/// both are summed.
#[inline(always)]
fn turned_sin<F: Real>((angle, quarter_turns): (F, i32)) -> F {
    let square = angle * angle;
    // Adding zero makes a zero cube positive. With the series' negative factor, that keeps the sign of a zero angle.
    let sin = square.mul_add(angle, F::ZERO).mul_add(SIN.at(square), angle);
    let cos = square.mul_add(COS.at(square), F::ONE);
    let value = if quarter_turns & 1 == 0 { sin } else { cos };
    value.with_high_word(value.high_word() ^ (quarter_turns & 2) << 30)
}

#[inline(always)]
fn turned_cos<F: Real>((angle, quarter_turns): (F, i32)) -> F {
    turned_sin((angle, quarter_turns.wrapping_add(1)))
}

#[inline(always)]
fn turned_sin_cos<F: Real>(reduced: (F, i32)) -> (F, F) {
    (turned_sin(reduced), turned_cos(reduced))
}

#[inline(always)]
fn turned_tan<F: Real>((angle, quarter_turns): (F, i32)) -> F {
    let tan = TAN.odd_series(angle);
    if quarter_turns & 1 == 0 { tan } else { -tan.reciprocal() }
}

/// A function of the angle that is left of `x`, and of its quarter turns.
///
/// The two paths join only once the result is known. If they joined after the reduction, the compiler would put off
/// the series of all a thread's items to the end, and then need several times the registers.
#[inline(always)]
fn of_reduced<F: Real, T>(x: F, function: impl Fn((F, i32)) -> T) -> T {
    #[cold]
    #[inline(never)]
    fn of_huge<F: Real, T>(x: F, function: impl Fn((F, i32)) -> T) -> T {
        function(reduce_huge(x))
    }
    if is_huge(x) { of_huge(x, function) } else { function(reduce(x)) }
}

#[inline(always)]
pub fn sin<F: Real>(x: F) -> F {
    of_reduced(x, turned_sin)
}

#[inline(always)]
pub fn cos<F: Real>(x: F) -> F {
    of_reduced(x, turned_cos)
}

#[inline(always)]
pub fn sin_cos<F: Real>(x: F) -> (F, F) {
    of_reduced(x, turned_sin_cos)
}

#[inline(always)]
pub fn tan<F: Real>(x: F) -> F {
    of_reduced(x, turned_tan)
}
