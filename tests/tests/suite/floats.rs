//! Float mathematics in closures.

use std::fmt::Debug;
use std::iter;

use upthrust::internal::BuiltFor;
use upthrust::prelude::*;
use upthrust::{Device, Result};
use upthrust_tests::pipelines::*;

use crate::support::*;

/// Ordinary numbers, and arbitrary bits, which include the huge, the subnormal and NaN.
fn check_bits<F: Float + Number + Debug>(device: &Device) -> Result<()>
where
    portable: BuiltFor<(F,)>,
{
    let ordinary = random::<i16>(1500, 1).into_iter().map(|n| F::from(f64::from(n) / 4099.0).unwrap());
    let numbers: Vec<F> = ordinary.chain(random(1000, 2)).chain([F::zero(), F::neg_zero(), F::infinity()]).collect();
    let bits = |results: [F; 25]| results.map(|result| (!result.is_nan()).then(|| result.integer_decode()));
    let expected = iter::zip(&numbers, numbers.iter().rev()).map(|(&x, &y)| bits(portable_functions(x, y)));
    let actual = portable(&upload(device, &numbers)).collect()?.to_vec()?;
    assert_same(&Vec::from_iter(actual.into_iter().map(bits)), &Vec::from_iter(expected));
    Ok(())
}

on_every_device! {
    fn portable_functions_have_the_same_bits_everywhere(device) {
        check_bits::<f32>(device)?;
        check_bits::<f64>(device)?;
    }
}

#[test]
fn portable_functions_are_those_that_they_are_named_for() {
    for (x, y) in [(0.3f64, 0.07f64), (2.5, -1.75), (-0.75, 3.0)] {
        #[rustfmt::skip]
        let expected = [
            x.sqrt(), x.cbrt(), x.hypot(y), x % y, x.powf(y), x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(), x.log2(),
            x.log10(), x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y), x.sinh(), x.cosh(), x.tanh(),
            x.asinh(), x.acosh(), x.atanh(),
        ];
        for actual in [portable_functions(x, y), portable_functions(x as f32, y as f32).map(f64::from)] {
            for (actual, expected) in iter::zip(actual, expected) {
                assert!(
                    (actual - expected).abs() < 1e-5 || actual.is_nan() && expected.is_nan(),
                    "{actual}, {expected}"
                );
            }
        }
    }
}

#[test]
fn no_negative_number_has_an_inverse_hyperbolic_cosine() {
    use upthrust::prelude::math::acosh;
    assert!([-44.0, -1e5, -1e20].into_iter().all(|x: f64| acosh(x).is_nan() && acosh(x as f32).is_nan()));
}
