//! The methods that spare work, at the sizes from which they are taken: none of them may change a result.

use std::iter::zip;

use upthrust::prelude::*;
use upthrust::{Device, DeviceVec, Result};
use upthrust_tests::pipelines::lucky_pairs;

use crate::support::*;

/// Joins stretches of `[first, last, sum, count, breaks]`, where a break is a place at which two are out of order.
#[device]
fn joined(left: [u64; 5], right: [u64; 5]) -> [u64; 5] {
    [left[0], right[1], left[2] + right[2], left[3] + right[3], left[4] + right[4] + u64::from(left[1] >= right[0])]
}

fn check_sort<T: Number + Plain + Ord>(device: &Device, keys: Vec<T>) -> Result<()> {
    let (mut on_device, mut order) = (upload(device, &keys), Vec::from_iter(0..keys.len()));
    order.sort_by_key(|&position| keys[position]);
    assert_holds(&*on_device.argsort()?, &order);
    on_device.sort()?;
    assert_holds(&on_device, &Vec::from_iter(order.into_iter().map(|position| keys[position])));
    Ok(())
}

on_every_device! {
    fn a_wide_total_keeps_its_order_at_every_length(device) {
        let longest = if is_slow(device) { 530_001 } else { 50_000_017 };
        for len in [0, 1, 257, 131_073, longest] {
            let (host, skew) = (random::<u32>(len, 1), len % 2);
            let buffer = skewed(device, &host, skew);
            let total = gpu!(|numbers: Slice<u32> = buffer.slice(skew..)?| {
                numbers.enumerate().filter(|&(_, n)| n % 5 != 0).map(|(at, n)| [at as u64, at as u64, n.into(), 1, 0]).reduce(joined)
            })
            .get()?;
            let kept = zip(0.., host).filter(|&(_, n)| n % 5 != 0);
            assert_eq!(total, kept.map(|(at, n)| [at, at, n.into(), 1, 0]).reduce(joined));
        }
    }

    fn a_filter_of_wide_items_keeps_a_narrow_part_of_each(device) {
        for len in [0, 1, 1023, 4097, 20_000] {
            let host = random::<[u32; 16]>(len, 1);
            let records = upload(device, &host);
            let kept = gpu!(|records: Slice<[u32; 16]>| records.filter_map(|record| (record[3] % 3 > 0).then_some(record[9])));
            assert_holds(&*kept.collect()?, &Vec::from_iter(host.iter().filter(|record| record[3] % 3 > 0).map(|record| record[9])));
        }
    }

    fn a_long_map_covers_its_head_and_its_tail(device) {
        let host = random::<u32>((1 << 20) + 777, 1);
        let (numbers, expected) = (upload(device, &host), Vec::from_iter(host.iter().map(|n| n / 3)));
        assert_writes(device, (3, host.len()), &expected, |output| gpu!(|numbers: Slice<u32>| numbers.map(|n| n / 3)).write_to(output));
    }

    fn a_search_finds_the_first_wherever_it_is(device) {
        let len = if is_slow(device) { 70_000 } else { 30_000_000 };
        for first in [0, 4095, 4096, len / 3, len - 1] {
            let mut numbers = DeviceVec::<u32>::zeroed(device, len)?;
            numbers.slice_mut(first..)?.fill(9)?;
            assert_eq!((numbers.position(9)?, numbers.position(8)?), (Some(first), None));
            let found = gpu!(|numbers: Slice<u32>| numbers.enumerate().find(|&(at, n)| n > 0 && at % 2 == 1)).get()?;
            assert_eq!(found, Some((first | 1, 9)));
        }
    }

    fn a_search_still_reports_a_later_bad_item(device) {
        let len = 60_000usize;
        let any = gpu!(device, |len: usize| counting(0..len).try_map(move |at| if at + 1 < len { Ok(at) } else { Err(Cause::Invalid) }).any(|_| true));
        assert_refused(any.get(), Cause::Invalid, len - 1);
    }

    fn a_sort_passes_over_the_digits_that_all_keys_share(device) {
        for mask in [0, 0xFF, 0xFF00_0000, 0x00F0_0F00, 0x0F0F_000F] {
            check_sort(device, Vec::from_iter(random::<u32>(7000, 1).into_iter().map(|key| key & mask | 0x1020_3040)))?;
        }
        for mask in [0xFF_0000, 0x7F00_00FF_0000_FF00] {
            check_sort(device, Vec::from_iter(random::<i64>(5000, 2).into_iter().map(|key| !(key & mask))))?;
        }
    }

    fn a_long_scatter_lets_the_last_win_with_or_without_repeats(device) {
        let len = 70_000;
        for repeats in [false, true] {
            let mut indices = Vec::from_iter((0..len as u32).map(|at| at * 13 % len as u32));
            indices[5] = indices[if repeats { len - 1 } else { 5 }];
            let (values, mut expected) = (random::<u32>(len, 1), vec![0; len]);
            zip(&indices, &values).for_each(|(&index, &value)| expected[index as usize] = value);
            let mut output = DeviceVec::zeroed(device, len)?;
            output.scatter(&upload(device, &indices), &upload(device, &values))?;
            assert_holds(&output, &expected);
        }
    }

    fn counting_by_cells_misses_no_pair(device) {
        let host = random::<u32>(if is_slow(device) { 3100 } else { 20_000 }, 1);
        let items = upload(device, &host);
        for odds in [7, 300, 100_000] {
            let expected = lucky_among(&host, odds);
            let mut output = DeviceVec::zeroed(device, expected.len())?;
            assert_eq!(lucky_pairs(&items, odds).write_to(&mut output)?.get()?, expected.len());
            assert_holds(&output, &expected);
        }
        // A range that starts and ends within rows.
        let (left, right) = (&host[..20], random_below(50_000, 250_001, 2));
        let range = 123_456..left.len() * right.len() - 654;
        let positions = range.clone().map(|at| (at / right.len(), at % right.len()));
        let (expected, mut output) = (Vec::from_iter(positions.filter(|&(i, j)| left[i] % 50_000 == right[j]).map(|(i, j)| [i, j])), DeviceVec::zeroed(device, 1000)?);
        let (left, right) = (upload(device, left), upload(device, &right));
        let equal = gpu!(|left: Slice<u32>, right: Slice<u32>| {
            left.enumerate().cartesian_product(right.enumerate()).filter_map(|((i, a), (j, b))| (a % 50_000 == b).then_some([i, j]))
        });
        let count = equal.range(range).write_to(&mut output)?.get()?;
        assert_holds(&output.slice(..count)?, &expected);
    }
}
