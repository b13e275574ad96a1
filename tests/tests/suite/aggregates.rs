//! Totals by bin and by key, at each number of bins or keys that takes another method.

use std::collections::BTreeMap;
use std::iter::zip;

use upthrust::prelude::*;
use upthrust::{Device, DeviceSlice, DeviceVec, Result};

use crate::support::*;

/// Adds the values to their bins. An item whose value is negative is left out.
#[pipeline]
pub fn add_to_bins(bins: Slice<u32>, values: Slice<f32>, totals: SliceMut<f32>) -> impl Store {
    bins.map(|bin| bin as usize).zip(values).filter(|&(_, value)| value >= 0.0).scatter_reduce(totals, Sum)
}

/// The sum and the greatest of each key's values. A value of 7 is refused.
#[pipeline]
pub fn grouped(keys: Slice<f32>, values: Slice<u32>) -> impl View<Item = (f32, [u32; 2])> {
    let totals = values.try_map(|value| if value == 7 { Err(Cause::Invalid) } else { Ok([value; 2]) });
    keys.zip(totals).reduce_groups(|a, b| [a[0].wrapping_add(b[0]), a[1].max(b[1])])
}

/// A key of every kind that has a rank, made from a number.
#[device]
type MixedKey = (Option<i8>, core::cmp::Reverse<bool>, [char; 1], core::cmp::Ordering, [i8; 2]);

#[device]
fn mixed_key(number: u32) -> MixedKey {
    let letter = char::from_u32(0x1_0000 + number % 3).unwrap_or('a');
    let first = (number % 5 > 1).then_some((number >> 8) as i8);
    (
        first,
        core::cmp::Reverse(number & 8 == 0),
        [letter],
        (number >> 4 & 3).cmp(&1),
        [(number >> 16) as i8 & -126, (number >> 6 & 1) as i8],
    )
}

#[device]
fn digest((first, flag, [letter], order, [high, low]): MixedKey) -> [i32; 6] {
    [first.map_or(1000, i32::from), flag.0.into(), letter as i32, order as i32, high.into(), low.into()]
}

#[device]
fn add_three(left: [u32; 3], right: [u32; 3]) -> [u32; 3] {
    core::array::from_fn(|field| left[field] + right[field])
}

fn sums(device: &Device, bins: &DeviceSlice<u32>, values: &DeviceSlice<f32>, len: usize) -> Result<Vec<f32>> {
    let mut totals = DeviceVec::filled(device, 0.5, len)?;
    add_to_bins(bins, values, &mut totals).run()?;
    totals.to_vec()
}

fn check_tally<T: Integer + Plain + Ord>(device: &Device) -> Result<()> {
    for (bins, len) in [(1, 3000), (8, 20_000), (3000, 9000), (20_000, 300)] {
        let (indices, values, first) = (random_below(bins, len, 1), random::<T>(len, 2), random::<T>(bins as usize, 3));
        let expected = |operator: fn(T, T) -> T| {
            let mut totals = first.clone();
            zip(&indices, &values)
                .for_each(|(&bin, &value)| totals[bin as usize] = operator(totals[bin as usize], value));
            totals
        };
        let (mut totals, indices, values) =
            ([(); 3].map(|()| upload(device, &first)), upload(device, &indices), upload(device, &values));
        totals[0].scatter_reduce(&indices, &values, WrappingSum)?;
        totals[1].scatter_reduce(&indices, &values, Min)?;
        totals[2].scatter_reduce(&indices, &values, Max)?;
        zip(&totals, [WrappingSum::apply, T::min, T::max])
            .for_each(|(totals, operator)| assert_holds(totals, &expected(operator)));
    }
    Ok(())
}

on_every_device! {
    fn floats_are_added_into_any_number_of_bins(device) {
        for (bins, len) in [(0, 0), (5, 0), (1, 1), (3, 70_001), (32, 5000), (33, 5000), (300, 40_000), (10_571, 3000), (10_572, 40_000), (3 << 20, 5000)] {
            let (indices, values) = (random_below(bins, len, 1), small_numbers::<f32>(len, 2));
            let mut expected = vec![0.5; bins as usize];
            zip(&indices, &values).for_each(|(&bin, &value)| expected[bin as usize] += value.max(0.0));
            assert_same(&sums(device, &upload(device, &indices), &upload(device, &values), bins as usize)?, &expected);
        }
    }

    fn bins_that_crowd_together_lose_nothing(device) {
        let (len, values) = (20_000, small_numbers::<f32>(20_000, 2));
        for bins in [4096, 50_000] {
            let scattered = random_below(bins, len, 1);
            let patterns: [&dyn Fn(usize) -> u32; 4] =
                [&|_| bins - 1, &|at| at as u32 / 9, &|at| scattered[at] % 3 * 1024, &|at| if scattered[at] & 3 > 0 { 77 } else { scattered[at] }];
            for pattern in patterns {
                let (indices, mut expected) = (Vec::from_iter((0..len).map(pattern)), vec![0.5; bins as usize]);
                zip(&indices, &values).for_each(|(&bin, &value)| expected[bin as usize] += value.max(0.0));
                assert_same(&sums(device, &upload(device, &indices), &upload(device, &values), bins as usize)?, &expected);
            }
        }
    }

    fn wide_values_are_totalled_in_many_bins_and_groups(device) {
        for (bins, len) in [(700, 5000), (9000, 20_000), (300_000, 34_000)] {
            let (host, mut expected) = (random_below(bins, len, 1), vec![[0; 3]; bins as usize]);
            zip(0.., &host).for_each(|(at, &bin)| expected[bin as usize] = add_three(expected[bin as usize], [1, at, bin]));
            let indices = upload(device, &host);
            let binned = gpu!(|indices: Slice<u32>, bins: u32| {
                indices.enumerate().map(|(at, bin)| (bin as usize, [1, at as u32, bin])).reduce_bins(bins as usize, [0; 3], add_three)
            });
            assert_holds(&*binned.collect()?, &expected);
            let grouped = gpu!(|indices: Slice<u32>| indices.enumerate().map(|(at, bin)| (bin, [1, at as u32, bin])).reduce_groups(add_three));
            let (keys, totals) = grouped.collect()?;
            assert!(zip(keys.to_vec()?, totals.to_vec()?).eq(zip(0.., expected).filter(|(_, [count, ..])| *count > 0)));
        }
    }

    fn float_totals_have_the_same_bits_on_every_run(device) {
        let values = upload(device, &Vec::from_iter(random::<u32>(30_000, 1).into_iter().map(|bits| bits as f32 / 7.0)));
        for bins in [4, 200, 20_000] {
            let indices = upload(device, &random_below(bins, values.len(), 2));
            assert_same(&sums(device, &indices, &values, bins as usize)?, &sums(device, &indices, &values, bins as usize)?);
        }
    }

    fn a_bin_out_of_range_adds_nothing(device) {
        for bins in [2, 100, 50_000] {
            let (mut totals, indices) = (DeviceVec::filled(device, 0.5, bins)?, upload(device, &[bins as u32, 1, bins as u32, !0]));
            let added = add_to_bins(&indices, &upload(device, &[-1.0, 1.0, 1.0, 1.0]), &mut totals).run();
            assert_refused(added.and_then(|_| totals.verify()), Cause::OutOfRange, 2);
            assert_holds(&totals, &vec![0.5; bins]);
        }
    }

    fn integers_are_tallied_by_every_operator(device) {
        for_each_type!(check_tally(device): u8, i16, i32, u32, i64, u64);
    }

    fn a_tallied_sum_may_leave_its_range_and_come_back(device) {
        let swings = Vec::from_iter((0..9000).map(|at| if at < 4500 { i64::MAX } else { -i64::MAX }));
        let (mut totals, indices) = (upload(device, &[5i64, -5]), upload(device, &Vec::from_iter((0..9000u32).map(|at| at % 2))));
        totals.scatter_reduce(&indices, &upload(device, &swings), Sum)?;
        assert_holds(&totals, &[5, -5]);
        let mut narrow = upload(device, &[0u32, 0]);
        narrow.scatter_reduce(&indices, &upload(device, &Vec::from_iter((0..9000u32).map(|at| at % 2 * 1_000_000))), Sum)?;
        assert_refused(narrow.to_vec(), Cause::Overflow, 1);
    }

    fn any_number_of_keys_is_grouped(device) {
        for (groups, len) in [(1, 0), (1, 1), (6, 70_001), (16, 5000), (17, 5000), (2466, 20_000), (2467, 20_000), (1 << 20, 40_000)] {
            // The first items give each key its turn, so that the number of groups is exact.
            let numbers = Vec::from_iter(zip(0.., random_below(groups, len, 1)).map(|(at, number)| if at < groups.min(3000) { at } else { number }));
            let (values, mut expected) = (Vec::from_iter(random::<u32>(len, 2).into_iter().map(|value| value | 8)), BTreeMap::new());
            for (&number, &value) in zip(&numbers, &values) {
                let [sum, greatest]: &mut [u32; 2] = expected.entry(number).or_default();
                (*sum, *greatest) = (sum.wrapping_add(value), value.max(*greatest));
            }
            let key = |&number: &u32| number as f32 - 3.0;
            let (keys, totals) = grouped(&upload(device, &Vec::from_iter(numbers.iter().map(key))), &upload(device, &values)).collect()?;
            assert_holds(&keys, &Vec::from_iter(expected.keys().map(key)));
            assert_holds(&totals, &Vec::from_iter(expected.into_values()));
        }
    }

    fn the_zeros_are_one_group_and_the_nans_another(device) {
        for others in [0, 33_000] {
            let keys = Vec::from_iter([-f32::NAN, -0.0, f32::NAN, 0.0].into_iter().chain((1..=others).map(|key| -(key as f32))));
            let values = Vec::from_iter((0..keys.len() as u32).map(|at| 1 + at % 4));
            let (keys, totals) = grouped(&upload(device, &keys), &upload(device, &values)).collect()?;
            assert_eq!(Vec::from_iter(keys.slice(others..)?.to_vec()?.into_iter().map(f32::to_bits)), [0, 0x7FC0_0000]);
            assert_holds(&totals.slice(others..)?, &[[6, 4], [4, 3]]);
        }
    }

    fn the_first_bad_item_is_reported_however_many_groups_there_are(device) {
        let mut values = vec![1; 30_000];
        (values[12_345], values[20_480]) = (7, 7);
        for groups in [3, 30_000] {
            let keys = upload(device, &Vec::from_iter((0..30_000).map(|at| (at % groups) as f32)));
            assert_refused(grouped(&keys, &upload(device, &values)).collect(), Cause::Invalid, 12_345);
        }
    }

    fn keys_of_every_kind_come_through_the_sort(device) {
        let (host, mut expected) = (random::<u32>(33_000, 1), BTreeMap::new());
        host.iter().for_each(|&number| *expected.entry(mixed_key(number)).or_insert(0) += 1);
        let numbers = upload(device, &host);
        let counted = gpu!(|numbers: Slice<u32>| numbers.map(mixed_key).counts().map(|(key, count)| (digest(key), count)));
        let (keys, counts) = counted.collect()?;
        assert!(zip(keys.to_vec()?, counts.to_vec()?).eq(expected.into_iter().map(|(key, count)| (digest(key), count))));
    }

    fn wide_keys_are_counted(device) {
        let host = random_below(50, 3000, 1);
        let (numbers, mut expected) = (upload(device, &host), BTreeMap::new());
        host.iter().for_each(|&number| *expected.entry([u64::from(number % 7), u64::from(number)]).or_insert(0) += 1);
        let (keys, counts) = gpu!(|numbers: Slice<u32>| numbers.map(|n| [u64::from(n % 7), u64::from(n)]).counts()).collect()?;
        assert!(zip(keys.to_vec()?, counts.to_vec()?).eq(expected));
    }
}
