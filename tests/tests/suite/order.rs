//! The one order of floats: -0 equals +0, and all NaNs are equal and above infinity. Each item keeps its bits.

use std::cmp::Ordering;
use std::fmt::Debug;

use upthrust::prelude::Float;
use upthrust::{Device, DeviceSlice, Jagged, Max, Min, Number, Operator, Result};
use upthrust_tests::pipelines::merging::order_of_floats;
use upthrust_tests::pipelines::{greatest_so_far, quotients};

use crate::support::*;

/// Floats of which most are zeros of either sign, or NaNs of several kinds.
fn awkward<T: Number + Float>(len: usize, seed: u64) -> Vec<T> {
    let mut ones = T::zero();
    bytemuck::bytes_of_mut(&mut ones).fill(0xFF);
    let pool =
        [T::zero(), T::nan(), ones, T::zero(), T::infinity(), T::min_positive_value() / T::from(4).unwrap(), T::one()];
    random_below(14, len, seed)
        .into_iter()
        .map(|roll| [pool[roll as usize / 2], -pool[roll as usize / 2]][roll as usize % 2])
        .collect()
}

#[track_caller]
fn assert_bits<T: Number>(actual: &DeviceSlice<T>, expected: &[T]) {
    assert_same::<u8>(bytemuck::cast_slice(&actual.to_vec().unwrap()), bytemuck::cast_slice(expected));
}

fn sorted_by<T: Number>(items: &[T], compare: impl Fn(&T, &T) -> Ordering) -> (Vec<T>, Vec<usize>) {
    let mut placed = Vec::from_iter(items.iter().copied().zip(0..));
    placed.sort_by(|a, b| compare(&a.0, &b.0));
    placed.into_iter().unzip()
}

fn check_sorts<T: Number + Float>(device: &Device) -> Result<()> {
    // One launch sorts the first, and sweeps the second.
    for len in [700, 7001] {
        let (items, positions) = (awkward::<T>(len, 1), upload(device, &Vec::from_iter(0..len as u32)));
        let (keys, up, down) =
            (upload(device, &items), sorted_by(&items, float_order), sorted_by(&items, |a, b| float_order(b, a)));
        assert_bits(&keys.sorted()?, &up.0);
        assert_holds(&keys.argsort_descending()?, &down.1);
        let (sorted, moved) = keys.sorted_descending_with_values(&positions)?;
        assert_bits(&sorted, &down.0);
        assert_holds(&moved, &Vec::from_iter(down.1.iter().map(|&position| position as u32)));
        assert!(upload(device, &up.0).is_sorted()?);
    }
    // Rows that are sorted by comparing, by digits in shared memory, and by sweeps.
    for lengths in [&[5; 200][..], &[900, 0, 800], &[3, 4200]] {
        let rows = Vec::from_iter((0..).zip(lengths).map(|(seed, &len)| awkward::<T>(len, seed)));
        let jagged = Jagged::from_rows(device, &rows)?;
        let down = Vec::from_iter(rows.iter().flat_map(|row| sorted_by(row, |a, b| float_order(b, a)).0));
        assert_bits(jagged.sorted_descending_within_rows()?.values(), &down);
        assert_holds(
            jagged.argsort_within_rows()?.values(),
            &Vec::from_iter(rows.iter().flat_map(|row| sorted_by(row, float_order).1)),
        );
    }
    Ok(())
}

fn check_extreme<T: Number + Float + Debug, O: Operator>(device: &Device, operator: O, wanted: Ordering) -> Result<()> {
    let mut items = small_numbers::<T>(20_000, 1);
    for nan in [T::nan(), -T::nan()] {
        (items[9000], items[19_000]) = (nan, -nan);
        let winner = |a: T, b: T| if b.is_nan() || b.partial_cmp(&a) == Some(wanted) { b } else { a };
        let shown = |floats: Vec<T>| {
            Vec::from_iter(floats.into_iter().map(|float| Some(float).filter(|float| !float.is_nan())))
        };
        let (numbers, expected) = (upload(device, &items), shown(running(items.iter().copied(), winner)));
        assert_same(&shown(numbers.inclusive_scan(operator)?.to_vec()?), &expected);
        assert_same(&shown(running(items.iter().copied(), O::apply)), &expected);
        assert!(numbers.reduce(operator)?.unwrap().is_nan());
        assert!(numbers.slice(..5)?.exclusive_scan(nan, operator)?.to_vec()?.iter().all(|total| total.is_nan()));
        assert_eq!(numbers.positions_of_min_max()?, Some((9000, 9000)));

        let rows = Jagged::from_lengths(numbers.slice(..)?, &upload(device, &[9000, 2, 10_998]))?;
        let keys = rows.offsets().row_indices()?;
        assert_eq!(shown(rows.reduce_rows(items[0], operator)?.to_vec()?), [expected[8999], None, None]);
        assert_eq!(shown(numbers.reduce_by_key(&keys, operator)?.1.to_vec()?), [expected[8999], None, None]);
        let within = shown(numbers.inclusive_scan_by_key(&keys, operator)?.to_vec()?);
        assert_eq!((within[9001], within[9002], within[19_999]), (None, Some(items[9002]), None));
    }
    Ok(())
}

on_every_device! {
    fn zeros_are_equal_everywhere(device) {
        let (needle, sorted) = (upload(device, &[-0.0f32]), upload(device, &[-1.0, 0.0, 0.0, 1.0]));
        let (left, right) = needle.inner_join(&sorted)?;
        assert_eq!((left.to_vec()?, right.to_vec()?), (vec![0, 0], vec![1, 2]));
        assert_holds(&sorted.binary_search(&needle)?, &[true]);
        assert_bits(&needle.intersection(&sorted)?, &[-0.0]);
        assert_bits(&sorted.merge(&needle)?, &[-1.0, 0.0, 0.0, -0.0, 1.0]);

        let (keys, groups) = upload(device, &[1, 2, 4, 8]).group_by_key(&upload(device, &[0.0f64, -0.0, 1.0, 0.0]))?;
        assert_bits(&keys, &[0.0, 1.0]);
        assert_holds(&groups.sum_rows()?, &[11, 4]);

        let mixed = upload(device, &[0.0f32, -1.5, -0.0, 0.0, -0.0, 2.0]);
        assert_holds(&mixed.argsort()?, &[1, 0, 2, 3, 4, 5]);
        assert_eq!(upload(device, &[1.0f32, 0.0, -0.0]).position_of_min()?, Some(1));
        assert_eq!(upload(device, &[-1.0f64, -0.0, 0.0]).position_of_max()?, Some(1));
    }

    fn nans_are_equal_and_last(device) {
        let floats = upload(device, &[-f32::NAN, f32::INFINITY, f32::NAN, 1.0]);
        assert_holds(&floats.argsort()?, &[3, 1, 0, 2]);
        assert_holds(&order_of_floats(&floats).collect()?, &[3, 1, 0, 2]);
        assert_holds(&floats.sorted()?.lower_bound(&floats)?, &[2, 1, 2, 0]);
        assert_holds(&floats.sorted()?.binary_search(&upload(device, &[f32::from_bits(!0)]))?, &[true]);
        let (keys, groups) = upload(device, b"abcd").group_by_key(&floats)?;
        assert_bits(&keys, &[1.0, f32::INFINITY, -f32::NAN]);
        assert_eq!(groups.to_rows()?, [&b"d"[..], b"b", b"ac"]);
        assert_eq!(floats.sorted_prefix_len()?, 1);
    }

    fn every_sort_keeps_equal_floats_in_order(device) {
        for_each_type!(check_sorts(device): f32, f64);
    }

    fn an_extreme_is_nan_once_it_meets_one(device) {
        // The sign of the NaN that a division makes differs between processors.
        let made = quotients(&upload(device, &[1.0, 0.0, 3.0]), &upload(device, &[1.0, 0.0, 1.0])).collect()?;
        let (least, greatest) = made.min_max()?.unwrap();
        assert!(least.is_nan() && greatest.is_nan());
        let so_far = greatest_so_far(&made).collect()?.to_vec()?;
        assert!(so_far[0] == 1.0 && so_far[1].is_nan() && so_far[2].is_nan());

        check_extreme::<f32, _>(device, Min, Ordering::Less)?;
        check_extreme::<f32, _>(device, Max, Ordering::Greater)?;
        check_extreme::<f64, _>(device, Min, Ordering::Less)?;
        check_extreme::<f64, _>(device, Max, Ordering::Greater)?;
    }
}
