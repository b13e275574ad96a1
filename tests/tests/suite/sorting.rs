//! Radix sorts, shuffles and grouping.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use bytemuck::{Pod, cast_slice};
use upthrust::{Cause, Device, DeviceSlice, DeviceVec, Jagged, Number, Result, Sum, WrappingSum};

use crate::support::*;

/// The most keys that one launch sorts, if they have under eight bytes.
const SHORT: usize = 6144;
/// More than two of the largest tiles.
const LONG: usize = 27_001;

trait Key: Number + Plain {
    fn order(&self, other: &Self) -> Ordering;
}

macro_rules! keys {
    ($compare:path: $($key:ty),*) => {$(
        impl Key for $key {
            fn order(&self, other: &Self) -> Ordering {
                $compare(self, other)
            }
        }
    )*};
}
keys!(Ord::cmp: u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);
keys!(float_order: f32, f64);

fn stable_order<K: Key>(keys: &[K], is_descending: bool) -> Vec<usize> {
    let mut order = Vec::from_iter(0..keys.len());
    order.sort_by(|&a, &b| if is_descending { keys[b].order(&keys[a]) } else { keys[a].order(&keys[b]) });
    order
}

fn picked<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index]).collect()
}

/// Keys of arbitrary bits, most of which repeat, with both ends of the unsigned range among them.
fn repeating<K: Pod>(len: usize) -> Vec<K> {
    let mut pool = random::<K>(len / 3 + 2, 1);
    bytemuck::bytes_of_mut(&mut pool[0]).fill(0);
    bytemuck::bytes_of_mut(&mut pool[1]).fill(0xFF);
    random_below(pool.len() as u32, len, 2).into_iter().map(|index| pool[index as usize]).collect()
}

/// Compares bits, so that NaNs and zeros count.
#[track_caller]
fn assert_bits<K: Key>(actual: &DeviceSlice<K>, expected: &[K]) {
    assert_same::<u8>(cast_slice(&actual.to_vec().unwrap()), cast_slice(expected));
}

fn sorts_both_ways<K: Key>(device: &Device) -> Result<()> {
    for len in [0, 1, 70, 1500, 4096, 4097, if is_slow(device) { 7001 } else { 100_001 }] {
        let keys = repeating::<K>(len);
        let (up, down) = (stable_order(&keys, false), stable_order(&keys, true));
        let mut on_device = upload(device, &keys);
        assert_holds(&on_device.argsort_descending()?, &down);
        assert_bits(&on_device.sorted_descending()?, &picked(&keys, &down));
        on_device.sort()?;
        assert_bits(&on_device, &picked(&keys, &up));
    }
    Ok(())
}

fn carries<K: Key, V: Plain>(device: &Device) -> Result<()> {
    for len in [
        0,
        300,
        if size_of::<V>() == 4 {
            13_001
        } else if size_of::<V>() == 8 {
            7001
        } else {
            SHORT + 1
        },
    ] {
        let (keys, values) = (repeating::<K>(len), random::<V>(len, 3));
        let (up, down) = (stable_order(&keys, false), stable_order(&keys, true));
        let (mut moved_keys, mut moved) = (skewed(device, &keys, 1), skewed(device, &values, 3));
        let (mut moved_keys, mut moved) = (moved_keys.slice_mut(1..)?, moved.slice_mut(3..)?);
        let copies = moved_keys.sorted_descending_with_values(&moved)?;
        assert_bits(&copies.0, &picked(&keys, &down));
        assert_holds(&copies.1, &picked(&values, &down));
        moved_keys.sort_with_values(&mut moved)?;
        assert_bits(&moved_keys, &picked(&keys, &up));
        assert_holds(&moved, &picked(&values, &up));
    }
    Ok(())
}

fn carries_by_bytes<V: Plain>(device: &Device) -> Result<()> {
    carries::<i8, V>(device)
}

fn carries_words<K: Key>(device: &Device) -> Result<()> {
    carries::<K, u32>(device)
}

fn sorts_rows<K: Key>(device: &Device, lengths: &[u32]) -> Result<()> {
    let mut keys = repeating::<K>(lengths.iter().sum::<u32>() as usize).into_iter();
    let rows: Vec<Vec<K>> = lengths.iter().map(|&length| keys.by_ref().take(length as usize).collect()).collect();
    let mut jagged = Jagged::from_rows(device, &rows)?;
    let down = Vec::from_iter(rows.iter().map(|row| stable_order(row, true)));
    assert_same(&jagged.argsort_descending_within_rows()?.to_rows()?, &down);
    jagged.sort_within_rows()?;
    assert_bits(jagged.values(), &Vec::from_iter(rows.iter().flat_map(|row| picked(row, &stable_order(row, false)))));
    Ok(())
}

fn sorts_mixed_rows<K: Key>(device: &Device) -> Result<()> {
    sorts_rows::<K>(device, &[&[3, 0, 4200, 700, 1][..], &[2; 900]].concat())
}

/// Pearson's statistic for counts that should all be alike, in standard deviations above its mean.
fn unevenness(counts: impl ExactSizeIterator<Item = usize>, total: usize) -> f64 {
    let (cells, expected) = (counts.len() as f64, total as f64 / counts.len() as f64);
    let statistic: f64 = counts.map(|count| (count as f64 - expected).powi(2) / expected).sum();
    (statistic - (cells - 1.0)) / (2.0 * (cells - 1.0)).sqrt()
}

fn permutation(device: &Device, len: usize, seed: u64) -> Result<Vec<usize>> {
    DeviceVec::sequence(device, 0, 1, len)?.shuffled(seed)?.to_vec()
}

/// Items whose error is still on the device.
fn spoilt(device: &Device, len: usize) -> Result<DeviceVec<u32>> {
    upload(device, &[5u32]).gather(&upload(device, &Vec::from_iter((0..len).map(|position| u8::from(position == 2)))))
}

on_every_device! {
    fn every_number_sorts_both_ways(device) {
        for_each_type!(sorts_both_ways(device): u8, i8, u16, i16, u32, i32, f32, u64, i64, f64, usize, isize);
    }

    fn lengths_around_tiles_stay_within_a_misaligned_output(device) {
        let lens = match is_slow(device) {
            true => vec![2, 64, 65, 1024, 1025, 2048, 2049, 4097, SHORT, SHORT + 1, 13_311, 13_312, 13_313, LONG],
            false => [all_edges(), vec![1 << 20, 3_000_001]].concat(),
        };
        for (skew, len) in lens.into_iter().enumerate().map(|(number, len)| (number % 5, len)) {
            let mut keys = random::<u32>(len, 1);
            let input = skewed(device, &keys, 4 - skew);
            keys.sort_unstable();
            assert_writes(device, (skew, len), &keys, |output| input.slice(4 - skew..)?.sort_into(output));
        }
    }

    fn many_tiles_look_back(device) {
        let keys = random::<u8>(if is_slow(device) { 200_000 } else { 5_000_000 }, 1);
        assert_holds(&upload(device, &keys).argsort()?, &stable_order(&keys, false));
    }

    fn skewed_keys_keep_their_order(device) {
        let patterns: [fn(usize) -> u16; 4] =
            [|_| 7, |_| u16::MAX, |at| at as u16 % 2 * 256, |at| (LONG - at) as u16 / 3];
        for pattern in patterns {
            let keys = Vec::from_iter((0..LONG / 2).map(pattern));
            assert_holds(&upload(device, &keys).argsort()?, &stable_order(&keys, false));
        }
    }

    fn values_of_any_size_follow_their_keys(device) {
        for_each_item_size!(carries_by_bytes(device));
        for_each_type!(carries_words(device): u16, f32, i64);

        let (mut keys, mut flags) = (upload(device, &[1, 2, 1]), upload(device, &[true, false, false]));
        keys.sort_descending_with_values(&mut flags)?;
        assert_holds(&flags, &[false, true, false]);
    }

    fn unequal_lengths_write_nothing(device) {
        let (mut keys, mut other) = (upload(device, &[3, 2, 1]), upload(device, &[9, 8]));
        assert_refused(keys.sort_with_values(&mut other), Cause::UnequalLengths, 2);
        assert_refused(keys.sorted_with_values(&other), Cause::UnequalLengths, 2);
        assert_refused(keys.sort_into(&mut other), Cause::UnequalLengths, 2);
        assert_refused(keys.group_by_key(&other), Cause::UnequalLengths, 2);
        assert_refused(keys.group_into_rows(&other, 10), Cause::UnequalLengths, 2);
        assert_holds(&keys, &[3, 2, 1]);
        assert_holds(&other, &[9, 8]);
    }

    fn a_sort_takes_few_launches_and_never_waits(device) {
        for (len, launches) in [(SHORT, 1), (SHORT + 1, 5)] {
            let mut keys = upload(device, &random::<u32>(len, 1));
            keys.sort()?;
            let before = device.counters();
            keys.sort_descending()?;
            let after = device.counters();
            assert_eq!((after.launches - before.launches, after.waits), (launches, before.waits));
        }
    }

    fn an_error_follows_the_output_until_that_is_overwritten(device) {
        for len in [10, 5000] {
            let (bad, good) = (spoilt(device, len)?, DeviceVec::sequence(device, 0u32, 1, len)?);
            let rows = Jagged::from_lengths(bad.slice(..)?, &upload(device, &[3, len - 3]))?;
            let mut sorted = bad.sorted()?;
            for result in [
                sorted.verify(),
                bad.argsort()?.verify(),
                bad.sorted_with_values(&good)?.1.verify(),
                good.sorted_with_values(&bad)?.1.verify(),
                bad.shuffled(1)?.verify(),
                rows.sorted_within_rows()?.values().verify(),
                rows.argsort_within_rows()?.values().verify(),
                good.group_by_key(&bad).map(drop),
                good.group_into_rows(&bad, 9).map(drop),
            ] {
                assert_refused(result, Cause::OutOfRange, 2);
            }
            sorted.sort()?;
            assert_refused(sorted.verify(), Cause::OutOfRange, 2);
            good.sort_descending_into(&mut sorted)?;
            assert_holds(&sorted, &Vec::from_iter((0..len as u32).rev()));
        }
    }

    fn rows_of_any_lengths_are_sorted(device) {
        let around_windows =
            [vec![2047, 1, 2048, 2049, 4094, 1, 4095, 1, 4096], vec![2047, 2048, 0], vec![0, 9000, 0, 9001]];
        let many_beside_one = [vec![1; 2047], vec![2048]].concat();
        for lengths in row_shapes().into_iter().chain(around_windows).chain([many_beside_one]) {
            sorts_rows::<i16>(device, &lengths)?;
        }
        for_each_type!(sorts_mixed_rows(device): u8, f32, f64);
    }

    fn a_slice_of_rows_is_sorted_by_itself(device) {
        let rows = rows_of::<u16>(&[5, 4500, 0, 33, 7], 1);
        let jagged = Jagged::from_rows(device, &rows)?;
        let (middle, rows) = (jagged.slice(1..4)?, &rows[1..4]);
        let orders = |is_descending| rows.iter().map(move |row| stable_order(row, is_descending));
        let sorted = |is_descending| {
            Vec::from_iter(rows.iter().zip(orders(is_descending)).map(|(row, order)| picked(row, &order)))
        };
        assert_same(&middle.argsort_within_rows()?.to_rows()?, &Vec::from_iter(orders(false)));
        assert_same(&middle.sorted_descending_within_rows()?.to_rows()?, &sorted(true));
        let mut copy = middle.sorted_within_rows()?;
        assert_same(&copy.to_rows()?, &sorted(false));
        copy.sort_descending_within_rows()?;
        assert_same(&copy.to_rows()?, &sorted(true));
    }

    fn groups_have_distinct_keys_in_order(device) {
        for len in [0, 1, 2, 500, 9000] {
            let (keys, values) = (repeating::<i16>(len), random::<[u8; 3]>(len, 3));
            let mut expected = BTreeMap::<_, Vec<_>>::new();
            keys.iter().zip(&values).for_each(|(&key, &value)| expected.entry(key).or_default().push(value));
            let (distinct, groups) = upload(device, &values).group_by_key(&upload(device, &keys))?;
            assert_holds(&distinct, &Vec::from_iter(expected.keys().copied()));
            assert_same(&groups.to_rows()?, &Vec::from_iter(expected.into_values()));
        }
    }

    fn numbered_rows_keep_the_empty_ones(device) {
        for (len, rows) in [(0, 0), (0, 3), (100, 1000), (5000, 1), (5000, 256), (5000, 257), (5000, 70_000)] {
            let (indices, values) = (random_below(rows, len, 1), random::<u64>(len, 2));
            let mut expected = vec![Vec::new(); rows as usize];
            indices.iter().zip(&values).for_each(|(&row, &value)| expected[row as usize].push(value));
            let grouped = upload(device, &values).group_into_rows(&upload(device, &indices), rows as usize)?;
            assert_same(&grouped.to_rows()?, &expected);
        }
        let values = upload(device, b"abcd");
        assert_refused(values.group_into_rows(&upload(device, &[0i8, -1, 1, -2]), 300), Cause::OutOfRange, 1);
        assert_refused(values.group_into_rows(&upload(device, &[0, 1, 2, 1u64 << 32]), 2), Cause::OutOfRange, 2);
        assert!(values.group_into_rows(&upload(device, &[0; 4]), usize::MAX).is_err());
    }

    fn a_shuffle_is_the_same_permutation_everywhere(device) {
        for len in [0, 1, 2, 255, 256, 257, 4096, LONG] {
            let (order, items) = (permutation(&Device::cpu(), len, 5)?, random::<[u16; 3]>(len, 1));
            assert_same(&picked(&order, &stable_order(&order, false)), &Vec::from_iter(0..len));
            assert_writes(device, (1, len), &picked(&items, &order), |output| {
                output.copy_from_slice(&items)?;
                output.shuffle(5)
            });
        }
    }
}

#[test]
fn every_order_of_a_few_items_is_as_likely() -> Result<()> {
    let (device, mut counts) = (Device::cpu(), HashMap::<_, usize>::new());
    for seed in 0..12_000 {
        *counts.entry(permutation(&device, 5, seed)?).or_default() += 1;
    }
    assert_eq!(counts.len(), 120);
    assert!(unevenness(counts.into_values(), 12_000).abs() < 4.0);
    Ok(())
}

#[test]
fn a_shuffle_is_as_often_odd_as_even() -> Result<()> {
    for len in [255, 256] {
        let mut odd = 0;
        for seed in 0..400 {
            let order = permutation(&Device::cpu(), len, seed)?;
            odd += (0..len).map(|at| order[..at].iter().filter(|&&item| item > order[at]).count()).sum::<usize>() % 2;
        }
        assert!((160..240).contains(&odd), "{odd} of 400 are odd");
    }
    Ok(())
}

#[test]
fn a_long_shuffle_relates_neither_to_positions_nor_to_neighbours() -> Result<()> {
    const LEN: usize = 320_000;
    let order = permutation(&Device::cpu(), LEN, 1)?;
    for part in [|item| item % 32, |item| item * 32 / LEN] {
        for related in [Vec::from_iter(0..LEN), [&order[1..], &order[..1]].concat()] {
            let mut counts = [0; 32 * 32];
            order.iter().zip(related).for_each(|(&item, other)| counts[32 * part(item) + part(other)] += 1);
            // The sums of the table's rows and columns are fixed, which lowers the mean by 1.4.
            assert!((unevenness(counts.into_iter(), LEN) + 1.4).abs() < 4.0);
        }
    }
    Ok(())
}

/// It needs 33 GiB on the GPU.
#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs the cuda feature and a GPU")]
fn huge_sorts_pass_32_bits() -> Result<()> {
    const REPEATS: usize = (1 << 16) + 3;
    const LEN: usize = REPEATS << 16;
    let Some(device) = &gpu("huge_sorts_pass_32_bits") else { return Ok(()) };
    let check_runs = |sorted: &DeviceSlice<u16>, repeats: usize| {
        let ends = Vec::from_iter((0..1 << 16).flat_map(|key| [key * repeats, (key + 1) * repeats - 1]));
        assert_holds(&sorted.gather(&upload(device, &ends))?, &Vec::from_iter((0..=u16::MAX).flat_map(|key| [key; 2])));
        sorted.widened_sum().map(|sum| assert_eq!(sum as usize, repeats * (0..1 << 16).sum::<usize>()))
    };
    let mut keys = DeviceVec::filled(device, 40_503u16, LEN)?;
    keys.exclusive_scan_in_place(0, WrappingSum)?;
    check_runs(&keys.sorted()?, REPEATS)?;

    let lengths = upload(device, &[(REPEATS - 1) << 16, 65_000, 500, 36]);
    let mut expected = keys.slice(LEN - (1 << 16)..)?.to_vec()?;
    [0..65_000, 65_000..65_500, 65_500..1 << 16].into_iter().for_each(|row| expected[row].sort_unstable());
    let sorted = Jagged::from_lengths(keys.slice(..)?, &lengths)?.sorted_within_rows()?;
    check_runs(&sorted.row(0)?, REPEATS - 1)?;
    assert_holds(&*sorted.values().slice(LEN - (1 << 16)..)?, &expected);

    // One bin with more than 2^32 keys.
    keys.fill(0)?;
    keys.set(5, 1)?;
    keys.sort()?;
    assert_eq!((keys.reduce(Sum)?, keys.get(LEN - 1)?), (Some(1), 1));
    drop((keys, sorted));
    device.release_idle_memory();

    let rows =
        upload(device, b"abc").group_into_rows(&upload(device, &[(1u64 << 32) + 1, 1, 1 << 32]), (1 << 32) + 3)?;
    assert_holds(rows.values(), b"bca");
    assert_eq!(rows.slice(1 << 32..)?.to_rows()?, [&b"c"[..], b"a", b""]);
    Ok(())
}
