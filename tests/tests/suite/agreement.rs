//! A closure means what it means in Rust, and the host's and the GPU's compilations cannot disagree.

use std::iter::zip;
use std::panic::catch_unwind;

use bytemuck::Zeroable;
use upthrust::prelude::Float;
use upthrust::{Device, DeviceVec, Error, Number, Result};
use upthrust_tests::pipelines::agreement::*;
use upthrust_tests::unbuilt;

use crate::support::*;

/// Every pair of awkward numbers, then pairs of any bits, and then pairs of about the same size.
fn operands<F: Float + Number>() -> (Vec<F>, Vec<F>) {
    let number = |value: f64| <F as Number>::from_bits(0) + F::from(value).unwrap();
    let mut awkward = Vec::from([0.0, 0.1, 0.3, 1.0, 3.0, 6.0, 1e17].map(number));
    awkward.extend([F::max_value(), F::min_positive_value(), Number::from_bits(3), F::infinity(), F::nan()]);
    awkward.extend(Vec::from_iter(awkward.iter().map(|&value| -value)));
    let pairs = awkward.iter().flat_map(|&x| awkward.iter().map(move |&y| (x, y)));
    let near = |seed| random_below(1 << 20, 2000, seed).into_iter().map(|roll| number(f64::from(roll) / 1000.0));
    pairs.chain(zip(random(2000, 1), random(2000, 2))).chain(zip(near(3), near(4).map(Float::sqrt))).unzip()
}

fn assert_exact<F: Float + Number>(found: Vec<[F; 8]>, x: Vec<F>, y: Vec<F>) {
    let constants = [0.3, 2.0, 1.0].map(|constant| F::from(constant).unwrap());
    let bits = |all: [F; 8]| all.map(|value| (!value.is_nan()).then(|| Number::to_bits(value)));
    let expected = zip(x, y).map(|(x, y)| bits(remainders_of(x, y, constants)));
    assert_same(&Vec::from_iter(found.into_iter().map(bits)), &Vec::from_iter(expected));
}

on_every_device! {
    fn remainders_of_floats_are_exact(device) {
        let large = upload(device, &[1e17]);
        assert_eq!(remainders_f64(&large, &large).collect()?.get(0)?[1], 0.200_743_415_417_188_6);
        let (x, y) = operands();
        assert_exact(remainders_f32(&upload(device, &x), &upload(device, &y)).collect()?.to_vec()?, x, y);
        let (x, y) = operands();
        assert_exact(remainders_f64(&upload(device, &x), &upload(device, &y)).collect()?.to_vec()?, x, y);
    }

    fn overflow_is_as_the_profile_says(device) {
        let found = successors(&upload(device, &[7, 255])).collect().and_then(|bytes| bytes.to_vec());
        match catch_unwind(|| successor(255)) {
            Ok(wrapped) => assert_eq!(found?, [8, wrapped]),
            Err(_) => assert!(found.is_err_and(|error| error.panic_place().is_some())),
        }
    }

    fn both_sides_have_the_profiles_debug_assertions(device) {
        let tagged = |x| Tagged { x, #[cfg(debug_assertions)] tag: 9 };
        let (xs, has_assertions) = untagged(&upload(device, &[1, 2].map(tagged))).collect()?;
        assert_holds(&xs, &[1, 2]);
        assert_holds(&has_assertions, &[cfg!(debug_assertions); 2]);
    }
}

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs the cuda feature and a GPU")]
fn a_type_with_another_layout_on_the_gpu_is_refused_by_name() -> Result<()> {
    let Some(device) = gpu("agreement::a_type_with_another_layout") else { return Ok(()) };
    let (numbers, items) = (upload(&device, &[2, 1]), upload(&device, &[Lopsided::zeroed(); 2]));
    for (result, name) in [
        (lopsided_input(&items).collect().map(drop), "::Lopsided"),
        (lopsided_output(&device, 2).collect().map(drop), "::Lopsided"),
        (lopsided_stage(&numbers).collect().map(drop), "lopsided_stage"),
        (lopsided_key(&numbers).collect().map(drop), "[u32; 1]"),
        (lopsided_array(&device).launch(1), "::Lopsided"),
    ] {
        assert!(
            matches!(result, Err(Error::LayoutDiffers { type_name, .. }) if type_name.contains(name)),
            "{result:?}"
        );
    }
    assert_holds(&numbers, &[2, 1]);
    Ok(())
}

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs the cuda feature and a GPU")]
fn a_copy_outside_the_built_module_does_not_get_the_kernel_of_one_inside() -> Result<()> {
    let Some(device) = gpu("agreement::a_copy_outside_the_built_module") else { return Ok(()) };
    let ones = |device: &Device| DeviceVec::filled(device, 1, 1);
    assert_holds(&*scaled(&ones(&device)?).collect()?, &[2]);
    assert!(matches!(unbuilt::scaled(&ones(&device)?).collect(), Err(Error::NotBuilt { pipeline: "scaled", .. })));
    assert_holds(&*unbuilt::scaled(&ones(&Device::cpu())?).collect()?, &[3]);
    Ok(())
}
