//! The built-in totals by bin and by key, of few groups and of so many that they are sorted.

use std::collections::BTreeMap;
use std::iter::zip;

use upthrust::{Cause, Device, DeviceVec, Max, Min, Number, Operator, Result, Sum, WrappingSum};

use crate::support::*;

const FEW_AND_MANY: [(u32, usize); 5] = [(1, 0), (1, 1), (7, 9000), (700, 5000), (30_000, 7000)];

fn check_groups<T: Number + Plain, O: Operator>(
    device: &Device,
    keys: &[i16],
    values: &[T],
    operator: O,
) -> Result<()> {
    let mut expected = BTreeMap::new();
    for (&key, &value) in zip(keys, values) {
        expected.entry(key).and_modify(|total| *total = O::apply(*total, value)).or_insert(value);
    }
    let (distinct, totals) = upload(device, values).reduce_groups(&upload(device, keys), operator)?;
    assert_holds(&distinct, &Vec::from_iter(expected.keys().copied()));
    assert_holds(&totals, &Vec::from_iter(expected.into_values()));
    Ok(())
}

fn check_bins<T: Number + Plain, O: Operator>(device: &Device, bins: u32, operator: O) -> Result<()> {
    let (indices, values) = (random_below(bins, 7000, 1), small_numbers::<T>(7000, 2));
    let mut expected = small_numbers::<T>(bins as usize, 3);
    let mut totals = upload(device, &expected);
    totals.scatter_reduce(&upload(device, &indices), &upload(device, &values), operator)?;
    zip(indices, values).for_each(|(bin, value)| expected[bin as usize] = O::apply(expected[bin as usize], value));
    assert_holds(&totals, &expected);

    let one_too_far = totals.scatter_reduce(&upload(device, &[0, bins]), &upload(device, &expected[..2]), operator);
    assert_refused(one_too_far.and_then(|()| totals.verify()), Cause::OutOfRange, 1);
    assert_holds(&totals, &expected);
    Ok(())
}

on_every_device! {
    fn numbers_are_totalled_by_unsorted_keys(device) {
        for (groups, len) in FEW_AND_MANY {
            let keys = Vec::from_iter(random_below(groups, len, 1).into_iter().map(|key| key as i16 - 3));
            check_groups(device, &keys, &small_numbers::<i32>(len, 2), Sum)?;
            check_groups(device, &keys, &small_numbers::<i64>(len, 2), Sum)?;
            check_groups(device, &keys, &random::<u8>(len, 2), WrappingSum)?;
            check_groups(device, &keys, &random::<i8>(len, 2), Min)?;
            check_groups(device, &keys, &small_numbers::<f32>(len, 2), Max)?;
            check_groups(device, &keys, &small_numbers::<f64>(len, 2), Sum)?;
        }
    }

    fn a_groups_sum_is_right_or_an_error_at_its_place(device) {
        for others in [0, 3000] {
            let keys = upload(device, &Vec::from_iter([9u32, 5, 9, 5, 5].into_iter().chain(10..10 + others)));
            let padded = |front: [i64; 5]| upload(device, &[&front[..], &vec![0; others as usize]].concat());
            let (_, sums) = padded([1, i64::MAX, 2, 1, -2]).reduce_groups(&keys, Sum)?;
            assert_eq!(sums.slice(..2)?.to_vec()?, [i64::MAX - 1, 3]);
            let too_great = padded([i64::MAX, 0, 1, 0, 0]).reduce_groups(&keys, Sum);
            assert_refused(too_great.and_then(|(_, sums)| sums.verify()), Cause::Overflow, 1);
            let bytes = DeviceVec::filled(device, 100u8, keys.len())?.reduce_groups(&keys, Sum);
            assert_refused(bytes.and_then(|(_, sums)| sums.verify()), Cause::Overflow, 0);
        }
    }

    fn floats_that_sort_as_equal_are_counted_as_one(device) {
        for others in [0, 3000] {
            let special = [-f32::NAN, -0.0, f32::from_bits(0x7F80_0001), 0.0, -1.0, -0.0];
            let floats = upload(device, &Vec::from_iter(special.into_iter().chain((1..=others).map(|n| n as f32))));
            let (distinct, counts) = floats.counts()?;
            let expected = [-1.0, 0.0].into_iter().chain((1..=others).map(|n| n as f32)).chain([f32::NAN]);
            assert!(distinct.to_vec()?.into_iter().map(f32::to_bits).eq(expected.map(f32::to_bits)));
            assert_holds(&counts, &[&[1, 3][..], &vec![1; others], &[2]].concat());
            assert_holds(&DeviceVec::filled(device, 1usize, floats.len())?.reduce_groups(&floats, Sum)?.1, &counts.to_vec()?);
            assert_eq!(floats.distinct()?.len(), others + 3);
        }
    }

    fn floats_are_combined_into_few_bins_and_many(device) {
        for bins in [2, 300, 20_000] {
            check_bins::<f32, _>(device, bins, Sum)?;
            check_bins::<f32, _>(device, bins, Min)?;
            check_bins::<f64, _>(device, bins, Max)?;
        }
    }
}
