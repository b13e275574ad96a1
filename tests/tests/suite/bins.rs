//! The bins of a histogram agree with exact arithmetic, at every edge.

use std::fmt::Debug;
use std::ops::Bound::{Excluded, Included};

use upthrust::prelude::Float;
use upthrust::{Cause, Device, Error, Number, Result};

use crate::support::*;

/// Checks bins whose ends are whole numbers of some unit, a power of two, on the whole numbers around each edge.
fn check_edges<T: Number + Float + Debug>(
    device: &Device,
    (low, high): (i64, i64),
    bins: usize,
    unit: T,
) -> Result<()> {
    let (float, width) = (|units: i128| T::from(units).unwrap() * unit, i128::from(high - low));
    let edges = (0..=bins as i128).map(|bin| i128::from(low) + bin * width / bins as i128);
    let items = Vec::from_iter(edges.flat_map(|edge| edge - 1..=edge + 1));
    let numbers = upload(device, &Vec::from_iter(items.iter().map(|&item| float(item))));
    let mut expected = vec![0; bins];
    for distance in items.iter().map(|item| item - i128::from(low)).filter(|distance| (0..width).contains(distance)) {
        expected[(distance * bins as i128 / width) as usize] += 1;
    }
    let (at_ends, low, high) = (
        [low, high].map(|end| items.iter().filter(|&&item| item == end.into()).count()),
        float(low.into()),
        float(high.into()),
    );
    assert_holds(&*numbers.histogram(low..high, bins)?, &expected);
    expected[0] -= at_ends[0];
    expected[bins - 1] += at_ends[1];
    assert_holds(&*numbers.histogram((Excluded(low), Included(high)), bins)?, &expected);
    Ok(())
}

/// `digits` is the number of bits in a mantissa.
fn check_type<T: Number + Float + Debug>(device: &Device, digits: u32) -> Result<()> {
    let most = (1 << digits) - 2;
    let (least_unit, greatest_unit) =
        (T::min_positive_value() * T::epsilon(), T::max_value() / T::from(most + 1).unwrap());
    for unit in [T::one(), least_unit, greatest_unit] {
        for (range, bins) in [
            ((0, 98), 2),
            ((-7, 287), 49),
            ((-most, most), 77),
            ((most - 1000, most), 300),
            ((-3, 2), 1000),
            ((1, most), 9000),
        ] {
            check_edges(device, range, bins, unit)?;
        }
    }
    Ok(())
}

on_every_device! {
    fn a_float_on_an_edge_is_in_the_later_bin(device) {
        assert_holds(&*upload(device, &[49.0]).histogram(0.0..98.0, 2)?, &[0, 1]);
        // As floats, 0.3 and 0.7 are just below three and seven tenths, and 0.1 and 0.9 just above one and nine.
        assert_holds(&*upload(device, &[0.1, 0.3, 0.7, 0.9]).histogram(0.0..1.0, 10)?, &[0, 1, 1, 0, 0, 0, 1, 0, 0, 1]);
        // The tiny end moves the middle edge to just below one half, or just above it.
        let halves = upload(device, &[0.5f64.next_down(), 0.5]);
        assert_holds(&*halves.histogram(-5e-324..1.0, 2)?, &[1, 1]);
        assert_holds(&*halves.histogram(5e-324..1.0, 2)?, &[2, 0]);
        assert_holds(&*upload(device, &[-5e-324, -0.0, 0.0]).histogram(-1e300..1e300, 2)?, &[1, 2]);
        assert_holds(&*halves.histogram(0.5..=0.5, 3)?, &[1, 0, 0]);
    }

    fn float_bins_are_exact_at_every_scale(device) {
        check_type::<f32>(device, f32::MANTISSA_DIGITS)?;
        check_type::<f64>(device, f64::MANTISSA_DIGITS)?;
    }

    fn narrow_integer_bins_are_exact_at_every_edge(device) {
        for (low, bins) in [(0u64, 7), (1, 1000), (3, 4999), ((1 << 32) - 1001, 1000)] {
            let edges = (1..bins).map(|bin| (low + (bin * ((1 << 32) - low)).div_ceil(bins)) as u32);
            let items = Vec::from_iter(edges.flat_map(|edge| [edge - 1, edge]).chain([low as u32, u32::MAX]));
            assert_holds(&*upload(device, &items).histogram(low as u32.., bins as usize)?, &vec![2; bins as usize]);
        }
    }

    fn wide_integer_bins_are_exact_at_every_edge(device) {
        for (low, bins) in [(0, 7), (3, 1000), (1 << 62, 3)] {
            let edges = (1..bins).map(|bin| (low + (bin * ((1u128 << 64) - low)).div_ceil(bins)) as u64);
            let items = Vec::from_iter(edges.flat_map(|edge| [edge - 1, edge]).chain([low as u64, u64::MAX]));
            assert_holds(&*upload(device, &items).histogram(low as u64.., bins as usize)?, &vec![2; bins as usize]);
        }
    }

    fn weights_are_totalled_in_their_numbers_bins(device) {
        let (host, weights) = (random::<i16>(9000, 1), small_numbers::<f32>(9000, 2));
        let mut expected = [0.0; 7];
        for (&number, weight) in host.iter().zip(&weights).filter(|(number, _)| (-7000..21_000).contains(*number)) {
            expected[(number as usize).wrapping_add(7000) / 4000] += weight;
        }
        let (numbers, weights) = (upload(device, &host), upload(device, &weights));
        assert_holds(&*numbers.weighted_histogram(-7000..21_000, 7, &weights)?, &expected);
        let floats = upload(device, &Vec::from_iter(host.iter().map(|&number| f64::from(number))));
        assert_holds(&*floats.weighted_histogram(-7000.0..21_000.0, 7, &weights)?, &expected);
        assert_holds(&*numbers.weighted_histogram_by_edges(&[-3000, 1000, 5000], &weights)?, &expected[1..3]);
        assert_holds(&*numbers.weighted_histogram(5..5, 2, &weights)?, &[0.0; 2]);
        assert_refused(numbers.weighted_histogram(.., 2, &weights.slice(1..)?), Cause::UnequalLengths, 8999);
    }

    fn only_the_weights_within_bins_can_overflow(device) {
        let (numbers, weights) = (upload(device, &[1u32, 9, 9, 3]), upload(device, &[7u8, 200, 200, 8]));
        assert_holds(&*numbers.weighted_histogram(0..4, 2, &weights)?, &[7, 8]);
        assert_refused(numbers.weighted_histogram(0..10, 2, &weights)?.to_vec(), Cause::Overflow, 1);
    }

    fn too_many_bins_are_an_error(device) {
        let (longs, floats) = (upload(device, &[1u64]), upload(device, &[1.0]));
        assert!(longs.histogram(.., usize::MAX).is_err());
        // The counts fit under the cap, and the table of their edges does not.
        device.set_memory_cap(Some(12 << 20));
        for result in [longs.histogram(.., 1 << 20), floats.histogram(0.0..2.0, 1 << 20)] {
            assert!(matches!(result, Err(Error::MemoryCap { .. })), "{result:?}");
        }
    }
}
