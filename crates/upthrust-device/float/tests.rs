//! Holds each function to its bound, against pxfm's correctly rounded `f64` functions.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, PI};
use std::fmt::Debug;

use crate::arithmetic::*;
use crate::exponential::{exp, exp_m1, exp2};
use crate::hyperbolic::*;
use crate::inverse_trigonometric::*;
use crate::logarithm::{ln, ln_1p, log, log2, log10};
use crate::power::*;
use crate::real::Real;
use crate::roots::*;
use crate::trigonometric::*;

const SAMPLES: u64 = 30_000;

/// The numbers at which some function is special or changes its method, with their neighbours, of both signs.
fn landmarks<F: Real>() -> Vec<F> {
    let (bias, bits) = (f64::from(F::BIAS), f64::from(F::FRACTION_BITS));
    let limits = [bias - 2.0, bias - 1.0, bias, bias + 1.0, bias + 2.0, bias + bits - 1.0, bias + bits];
    let exponents = [-bias - bits + 1.0, 1.0 - bias, -bits, 17.0, 40.0, bits, bits + 1.0, bits + 2.0, bias];
    // The last is the `f64` that is nearest to a whole number of quarter turns.
    let others = [0.0, 0.5, 0.57, 0.625, 1.0, 1.5, 2.0, 3.0, FRAC_PI_4, FRAC_PI_2, PI, 5.319372648326541e255];
    let numbers = limits.into_iter().flat_map(|limit| [limit, limit * LN_2]).chain(exponents.map(f64::exp2));
    let bits = numbers.chain(others).chain([f64::INFINITY]).map(|number| F::of(number).bits());
    let neighbours = bits.flat_map(|bits| [bits.saturating_sub(1), bits, bits + 1]).map(F::of_bits);
    // Arithmetic makes a signalling NaN quiet.
    neighbours.flat_map(|number| [number + F::ZERO, -(number + F::ZERO)]).collect()
}

/// By turns any bits, a number of moderate size, one near 1, and one near a whole number of quarter turns.
fn sample<F: Real>(seed: u64) -> F {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = mix(mix(mix(seed + 1)));
    let (unit, size) = (bits as i64 as f64 / i64::MAX as f64, (mix(bits) >> 40) as i32);
    match size % 8 {
        0 | 1 => F::of_bits(bits >> if F::IS_NARROW { 32 } else { 0 }) + F::ZERO,
        2 => F::of(1.0 + unit * 0.5f64.powi(size / 8 % F::FRACTION_BITS)),
        3 => F::of((unit * 2f64.powi(size / 8 % 44)).round() * FRAC_PI_2),
        _ => F::of(unit * 2f64.powi(size / 8 % 13 - 2)),
    }
}

fn pairs<F: Real>() -> impl Iterator<Item = (F, F)> {
    let special = landmarks::<F>().into_iter().flat_map(|x| landmarks().into_iter().map(move |y| (x, y)));
    special.chain((0..SAMPLES).map(|seed| (sample(2 * seed), sample(2 * seed + 1))))
}

/// How many floats lie from one to the other. A NaN, an infinity or a sign that only one has is beyond any bound.
fn distance<F: Real>(actual: F, expected: F) -> u64 {
    let kind = |x: F| (!x.wide().is_nan()).then(|| (x.wide().is_infinite(), x.wide().is_sign_negative()));
    match (kind(actual), kind(expected)) {
        (None, None) => 0,
        (left, right) if left == right => actual.bits().abs_diff(expected.bits()),
        _ => u64::MAX,
    }
}

fn check<F: Real + Debug>(
    bound: u64,
    arguments: impl Iterator<Item = (F, F)>,
    function: impl Fn(F, F) -> F,
    reference: impl Fn(f64, f64) -> f64,
) {
    for (x, y) in arguments {
        let (actual, expected) = (function(x, y), F::of(reference(x.wide(), y.wide())));
        assert!(distance(actual, expected) <= bound, "{actual:?} for {expected:?}, at {x:?} and {y:?}");
    }
}

fn singles<F: Real>() -> impl Iterator<Item = (F, F)> {
    landmarks().into_iter().chain((0..SAMPLES).map(sample)).map(|x| (x, x))
}

/// A test for each function, with its bounds in ULP for `f32` and for `f64`.
macro_rules! bounds {
    ($($name:ident of $arguments:ident = $reference:path, $narrow:literal, $wide:literal;)*) => {
        mod is_within_its_bound {$(
            #[test]
            fn $name() {
                let reference = bounds!(@binary $arguments $reference);
                super::check::<f32>($narrow, super::$arguments(), bounds!(@binary $arguments super::$name), reference);
                super::check::<f64>($wide, super::$arguments(), bounds!(@binary $arguments super::$name), reference);
            }
        )*}
    };
    (@binary singles $function:path) => { |x, _| $function(x) };
    (@binary pairs $function:path) => { $function };
}

bounds! {
    exp of singles = pxfm::f_exp, 3, 1;
    exp2 of singles = pxfm::f_exp2, 2, 1;
    exp_m1 of singles = pxfm::f_expm1, 1, 1;
    ln of singles = pxfm::f_log, 1, 1;
    ln_1p of singles = pxfm::f_log1p, 2, 2;
    log2 of singles = pxfm::f_log2, 1, 1;
    log10 of singles = pxfm::f_log10, 2, 2;
    sin of singles = pxfm::f_sin, 2, 2;
    cos of singles = pxfm::f_cos, 2, 2;
    tan of singles = pxfm::f_tan, 3, 3;
    asin of singles = pxfm::f_asin, 2, 2;
    acos of singles = pxfm::f_acos, 2, 2;
    atan of singles = pxfm::f_atan, 2, 2;
    sinh of singles = pxfm::f_sinh, 2, 2;
    cosh of singles = pxfm::f_cosh, 2, 2;
    tanh of singles = pxfm::f_tanh, 2, 2;
    asinh of singles = pxfm::f_asinh, 2, 2;
    acosh of singles = pxfm::f_acosh, 2, 2;
    atanh of singles = pxfm::f_atanh, 2, 2;
    cbrt of singles = pxfm::f_cbrt, 1, 1;
    round of singles = f64::round, 0, 0;
    fract of singles = f64::fract, 0, 0;
    atan2 of pairs = pxfm::f_atan2, 2, 2;
    hypot of pairs = pxfm::f_hypot, 1, 1;
    log of pairs = f64::log, 3, 4;
    powf of pairs = pxfm::f_pow, 1, 1;
    rem_euclid of pairs = f64::rem_euclid, 0, 0;
}

/// The error of the logarithm counts for most where the base is near `√2` and the power is near the end of the range.
fn steep_powers<F: Real>() -> impl Iterator<Item = (F, F)> {
    (0..SAMPLES).map(|step| {
        let base = 0.6 + 0.9 * (step as f64 + 0.3) / SAMPLES as f64;
        (F::of(base), F::of(f64::from(F::BIAS - (step % 16) as i32) / base.log2()))
    })
}

#[test]
fn the_steepest_powers_are_within_the_bound_too() {
    check::<f32>(1, steep_powers(), powf, pxfm::f_pow);
    check::<f64>(1, steep_powers(), powf, pxfm::f_pow);
}

fn check_exact_results<F: Real + Debug>() {
    let whole = |n: u64| F::of_u64(n);
    for (base, exponent) in (2..200u64).flat_map(|base| (1..20).map(move |exponent| (base, exponent))) {
        if let Some(power) = base.checked_pow(exponent).filter(|&power| power < 2 << F::FRACTION_BITS) {
            assert_eq!(powf(whole(base), whole(exponent.into())), whole(power));
            assert!(exponent != 3 || cbrt(whole(power)) == whole(base), "the cube root of {power}");
            assert!(base != 10 || log10(whole(power)) == whole(exponent.into()), "the logarithm of {power}");
        }
    }
    for exponent in 1 - F::BIAS - F::FRACTION_BITS..=F::BIAS {
        let (exponent, power) = (F::of_i32(exponent), F::of(f64::from(exponent).exp2()));
        assert_eq!((exp2(exponent), log2(power)), (power, exponent));
    }
    assert_eq!([exp(F::ZERO), cos(F::ZERO), cosh(F::ZERO), tanh(F::INFINITY), sin(F::of(FRAC_PI_2))], [F::ONE; 5]);
    assert_eq!([acos(-F::ONE), asin(F::ONE), atan(F::ONE)], [PI, FRAC_PI_2, FRAC_PI_4].map(F::of));
    assert_eq!(hypot(whole(3), whole(4)), whole(5));
}

#[test]
fn a_sine_and_cosine_together_are_as_they_are_apart() {
    check::<f64>(0, singles(), |x, _| sin_cos(x).0, |x, _| sin(x));
    check::<f64>(0, singles(), |x, _| sin_cos(x).1, |x, _| cos(x));
}

#[test]
fn results_that_the_type_holds_are_exact() {
    check_exact_results::<f32>();
    check_exact_results::<f64>();
}

#[test]
fn short_sequences_of_arithmetic_have_the_bits_of_std() {
    for (step, (x, y)) in pairs::<f64>().enumerate() {
        let exponent = [step as i32 % 41 - 20, i32::MIN, i32::MAX][step % 3];
        assert_eq!(distance(powi(x, exponent), x.powi(exponent)), 0, "{x} to the power of {exponent}");
        assert_eq!(distance(div_euclid(x, y), x.div_euclid(y)), 0, "{x} over {y}");
        #[expect(deprecated, reason = "num-traits still forwards to it")]
        let difference = x.abs_sub(y);
        assert_eq!(distance(abs_sub(x, y), difference), 0, "{x} less {y}");
    }
}
