//! Powers of any base.

use crate::exponential::{Power, scaled};
use crate::logarithm::Factors;
use crate::polynomials::LN_BY_RATIO_REST;
use crate::real::{LN_2, Real, TWELFTH};

/// By repeated squaring, as on the CPU. A constant exponent leaves only the multiplications.
#[inline(always)]
pub fn powi<F: Real>(x: F, exponent: i32) -> F {
    let mut bits = exponent.unsigned_abs();
    let (mut square, mut product) = (x, if bits & 1 == 1 { x } else { F::ONE });
    while bits > 1 {
        (square, bits) = (square * square, bits >> 1);
        if bits & 1 == 1 {
            product = product * square;
        }
    }
    if exponent < 0 { F::ONE / product } else { product }
}

#[inline(always)]
pub fn powf<F: Real>(x: F, y: F) -> F {
    let magnitude = if F::IS_NARROW { power_of_magnitude(x.abs(), y) } else { out_of_line(x.abs(), y) };
    // An infinite exponent counts as whole and even.
    let (is_whole, half) = (y.floor() == y, y * F::of(0.5));
    if y == F::ZERO || x == F::ONE || (x == -F::ONE && y.abs() == F::INFINITY) {
        F::ONE
    } else if is_whole {
        if half.floor() == half { magnitude } else { magnitude.copysign(x) }
    } else if x < F::ZERO && x > -F::INFINITY {
        F::NAN
    } else {
        magnitude
    }
}

/// For `f64` the code is too long to copy for every item.
#[inline(never)]
fn out_of_line<F: Real>(x: F, y: F) -> F {
    power_of_magnitude(x, y)
}

/// `e^(y ln(x))`. The error is kept near half a unit, so that a power which the type can hold, such as 10², is exact.
#[inline(always)]
fn power_of_magnitude<F: Real>(x: F, y: F) -> F {
    let factors = Factors::of(x);
    let (ln, ln_rest) = precise_ln(&factors);
    let (product, rest) = y.exact_product(factors.unless_special(ln));
    let Power { exponent, head, tail } = Power::of_e(product, y.mul_add(ln_rest, rest));
    let (sum, sum_rest) = F::ONE.exact_sum(head);
    scaled(sum + (sum_rest + tail), exponent, product)
}

/// The logarithm, and what its rounding lost. The exponential magnifies its error by up to 745, so it needs about a
/// dozen more bits than the type has.
#[inline(always)]
fn precise_ln<F: Real>(&Factors { exponent, excess, .. }: &Factors<F>) -> (F, F) {
    // With u for `ratio`, the logarithm of `1 + excess` is `2 atanh(u / 2)`, or `u + u³ (1/12 + u² p(u²))`.
    let half = excess * F::of(0.5);
    let reciprocal = (F::ONE + half).reciprocal();
    let ratio = excess * reciprocal;
    let ratio_rest = (-ratio).mul_add(half, excess - ratio) * reciprocal;

    let (square, square_rest) = ratio.exact_product(ratio);
    let (cube, cube_rest) = square.exact_product(ratio);
    let (factor, factor_rest) = TWELFTH.high::<F>().exact_sum(square * LN_BY_RATIO_REST.at(square));
    let (term, mut rest) = cube.exact_product(factor);
    rest = cube.mul_add(factor_rest + TWELFTH.low(), rest);
    rest = square_rest.mul_add(ratio, cube_rest).mul_add(factor, rest);
    // What `ratio` lacks counts by the slope of the series, which is `1 / (1 - u² / 4)`.
    let slope = square.mul_add(square.mul_add(F::of(0.0625), F::of(0.25)), F::ONE);
    rest = ratio_rest.mul_add(slope, rest);
    let (fraction, fraction_rest) = ratio.exact_sum(term);

    let (twos, twos_rest) = exponent.exact_product(LN_2.high());
    let (sum, sum_rest) = twos.exact_sum(fraction);
    (sum, sum_rest + exponent.mul_add(LN_2.low(), twos_rest) + (fraction_rest + rest))
}
