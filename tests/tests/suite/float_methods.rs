//! The accuracy of float methods in closures, and their special values.

use std::f64::consts::{FRAC_PI_2, PI};
use std::fmt::Debug;
use std::iter;

use upthrust::internal::BuiltFor;
use upthrust::prelude::*;
use upthrust::{Device, DeviceVec, Result};
use upthrust_tests::pipelines::float_methods::*;

use crate::support::*;

/// A method's name, how many floats it may be from the correctly rounded result, and the same function from `libm`.
type Bound = (&'static str, u64, fn(f64, f64) -> f64);

const BOUNDS: [Bound; 26] = [
    ("exp", 3, |x, _| math::exp(x)),
    ("exp2", 2, |x, _| math::exp2(x)),
    ("exp_m1", 2, |x, _| math::exp_m1(x)),
    ("ln", 1, |x, _| math::ln(x)),
    ("ln_1p", 2, |x, _| math::ln_1p(x)),
    ("log2", 2, |x, _| math::log2(x)),
    ("log10", 2, |x, _| math::log10(x)),
    ("log", 4, |x, y| math::ln(x) / math::ln(y)),
    ("powf", 1, math::powf),
    ("cbrt", 1, |x, _| math::cbrt(x)),
    ("hypot", 1, math::hypot),
    ("sin", 2, |x, _| math::sin(x)),
    ("cos", 2, |x, _| math::cos(x)),
    ("the sine of sin_cos", 2, |x, _| math::sin(x)),
    ("the cosine of sin_cos", 2, |x, _| math::cos(x)),
    ("tan", 3, |x, _| math::tan(x)),
    ("asin", 2, |x, _| math::asin(x)),
    ("acos", 2, |x, _| math::acos(x)),
    ("atan", 2, |x, _| math::atan(x)),
    ("atan2", 2, math::atan2),
    ("sinh", 2, |x, _| math::sinh(x)),
    ("cosh", 2, |x, _| math::cosh(x)),
    ("tanh", 2, |x, _| math::tanh(x)),
    ("asinh", 2, |x, _| math::asinh(x)),
    // `libm` gives a number for some negative arguments.
    ("acosh", 2, |x, _| if x < 1.0 { f64::NAN } else { math::acosh(x) }),
    ("atanh", 2, |x, _| math::atanh(x)),
];

/// The host's formulas for these lose digits near 1, overflow early, or miss a NaN.
const ROUGH_ON_HOST: [&str; 3] = ["asinh", "acosh", "atanh"];

/// Every pair of special numbers, then ordinary numbers, then arbitrary bits.
fn arguments<F: Float + Number>() -> Vec<[F; 2]> {
    let least = F::min_positive_value();
    let limits = [least * F::epsilon(), least, F::max_value(), F::infinity(), F::nan(), F::one() - F::epsilon()];
    let plain = [0.0, 0.5, 1.0, 2.0, 2.5, 3.0, FRAC_PI_2, PI, 88.5, 100.0, 709.5, 740.0, 1e6, 1e22];
    let special = limits.into_iter().chain(plain.map(|x| F::from(x).unwrap())).flat_map(|x| [x, -x]);
    let pairs = special.clone().flat_map(|x| special.clone().map(move |y| [x, y]));
    let ordinary = random::<[i16; 2]>(1500, 1).into_iter();
    let ordinary = ordinary.map(|pair| pair.map(|n| F::from(f64::from(n) / 4099.0).unwrap()));
    // The sum makes a signalling NaN quiet, since mathematics libraries differ over the other kind.
    let arbitrary = random::<[F; 2]>(1000, 2).into_iter().map(|pair| pair.map(|x| x + F::zero()));
    pairs.chain(ordinary).chain(arbitrary).collect()
}

/// The bits of a number. All NaNs are alike.
fn bits<F: Float + Number>(x: F) -> Option<u64> {
    let narrow = || u64::from(bytemuck::cast::<F, u32>(x));
    (!x.is_nan()).then(|| bytemuck::try_cast(x).unwrap_or_else(|_| narrow()))
}

/// How many floats lie from one to the other. A NaN, an infinity or a sign that only one has is beyond any bound.
fn distance<F: Float + Number>(left: F, right: F) -> u64 {
    let kind = |x: F| (x.is_infinite(), x.is_sign_negative());
    match (bits(left), bits(right)) {
        (None, None) => 0,
        (Some(left_bits), Some(right_bits)) if kind(left) == kind(right) => left_bits.abs_diff(right_bits),
        _ => u64::MAX,
    }
}

type Columns<F> = (DeviceVec<[F; 26]>, DeviceVec<[F; 10]>);

fn runs_on_host(device: &Device) -> bool {
    ["CPU", "emulator"].contains(&device.name())
}

/// Holds a device's results to their bounds, and the exact ones to those of `on_host`.
fn check_results<F: Float + Number + Debug>(
    device: &Device,
    (approximate, exact): &Columns<F>,
    on_host: fn(F, F) -> Results<F>,
) -> Result<()> {
    // For `f64` the reference itself may be out by one, and the host's library is allowed one more.
    let slack = u64::from(size_of::<F>() == 8) + u64::from(runs_on_host(device));
    assert_eq!(approximate.len(), arguments::<F>().len());
    for (([x, y], approximate), exact) in iter::zip(arguments::<F>(), approximate.to_vec()?).zip(exact.to_vec()?) {
        let (hosts_approximate, hosts_exact) = on_host(x, y);
        assert_eq!(exact.map(bits), hosts_exact.map(bits), "the exact methods of {x:?} and {y:?}");
        for (((name, bound, reference), actual), hosts) in iter::zip(BOUNDS, approximate).zip(hosts_approximate) {
            let precise = F::from(reference(x.to_f64().unwrap(), y.to_f64().unwrap())).unwrap();
            let expected = if runs_on_host(device) && ROUGH_ON_HOST.contains(&name) { hosts } else { precise };
            let is_near = distance(actual, expected) <= bound + slack;
            assert!(is_near, "{name} of {x:?} and {y:?} is {actual:?}, not {expected:?}");
        }
    }
    Ok(())
}

fn check<F: Float + Number + Debug>(
    device: &Device,
    concrete_methods: impl Fn(&DeviceVec<[F; 2]>) -> Result<Columns<F>>,
    concrete_results: fn(F, F) -> Results<F>,
) -> Result<()>
where
    generic_methods: BuiltFor<(F,)>,
{
    let pairs = upload(device, &arguments::<F>());
    let (concrete, generic) = (concrete_methods(&pairs)?, generic_methods(&pairs).collect()?);
    check_results(device, &concrete, concrete_results)?;
    if runs_on_host(device) {
        return check_results(device, &generic, generic_results);
    }
    // On a GPU, `Float` must reach the very same methods, where on the host it may go to `libm`.
    let all_bits = |results: Vec<[F; 26]>| Vec::from_iter(results.into_iter().flatten().map(bits));
    assert_same(&all_bits(generic.0.to_vec()?), &all_bits(concrete.0.to_vec()?));
    check_results(device, &generic, concrete_results)
}

on_every_device! {
    fn f32_methods_keep_to_their_bounds(device) {
        check(device, |pairs| f32_methods(pairs).collect(), f32_results)?;
    }

    fn f64_methods_keep_to_their_bounds(device) {
        check(device, |pairs| f64_methods(pairs).collect(), f64_results)?;
    }

    fn methods_that_float_lacks_are_exact(device) {
        let pairs = arguments::<f64>();
        let actual = methods_beyond_float(&upload(device, &pairs)).collect()?.to_vec()?;
        let all_bits = |results: [f64; 6]| results.map(bits);
        let expected = pairs.into_iter().map(results_beyond_float).map(all_bits);
        assert_same(&Vec::from_iter(actual.into_iter().map(all_bits)), &Vec::from_iter(expected));
    }
}
