//! Faults that other libraries have had, in the algorithms where the files of their own do not rule them out.

use std::iter::repeat_n;

use bytemuck::cast_slice;
use upthrust::{Cause, DeviceSlice, DeviceVec, Jagged, Min, Offsets, Result, Sum};
use upthrust_tests::pipelines::*;

use crate::support::*;

fn bits(floats: &DeviceSlice<f32>) -> Result<Vec<u32>> {
    Ok(cast_slice(&floats.to_vec()?).to_vec())
}

on_every_device! {
    fn counts_starts_and_lengths_are_not_added_in_their_own_narrow_type(device) {
        let (items, narrow) = (random::<u16>(600, 1), upload(device, &[200u8, 100, 250, 7]));
        assert_eq!(Offsets::from_lengths(&narrow)?.to_vec()?, [0, 200, 300, 550, 557]);
        let rows = upload(device, &items).gather_ranges(&narrow, &narrow)?;
        assert_eq!(rows.to_rows()?, [200, 100, 250, 7].map(|start| &items[start..2 * start]));
        let mut copy = DeviceVec::zeroed(device, 600)?;
        copy.scatter_rows(&narrow, &rows)?;
        assert_holds(&*copy.slice(100..500)?, &items[100..500]);
        let picked = rows.gather_within_rows(&Jagged::from_rows(device, [[199u8], [99], [249], [6]])?)?;
        assert_holds(picked.values(), &[399, 199, 499, 13].map(|index| items[index]));
        assert_holds(&*DeviceVec::filled(device, 1u8, 70_000)?.histogram(0..2, 2)?, &[0, 70_000]);
    }

    fn every_float_total_repeats_bit_for_bit(device) {
        let (len, runs) = if is_slow(device) { (20_000, 3) } else { (1_000_000, 20) };
        let floats = upload(device, &Vec::from_iter(random::<i32>(len, 1).into_iter().map(|bits| bits as f32)));
        let rows = Offsets::from_host(device, &[0, 3, 3, 40, len / 3, len])?.over(&floats)?;
        let totals = || -> Result<_> {
            let scalars = [f64::from(floats.dot(&floats)?), floats.widened_sum()?].map(f64::to_bits);
            let within_rows = (bits(&rows.sum_rows()?)?, bits(rows.inclusive_scan_within_rows(Sum)?.values())?);
            Ok((scalars, within_rows, bits(&floats.exclusive_scan(0.5, Sum)?)?))
        };
        let first = totals()?;
        for _ in 0..runs {
            assert!(totals()? == first);
        }
    }

    fn positions_past_32_bits_are_kept_whole(device) {
        for (edge, remainder) in [(1 << 31, 2_147_483_651), (1 << 32, 4_294_967_299)] {
            let (len, near) = (edge + 5, edge - 9000..);
            assert_holds(&*with_remainder(device, len, 30, 3).range(near.clone()).collect()?, &[remainder]);
            assert_eq!(*with_remainder(device, len, 30, 3).range(near.clone()).pages(9).next().unwrap()?, [remainder]);
            assert_refused(checked_positions(device, len, remainder).range(near.clone()).count(), Cause::Invalid, remainder);
            let expanded = huge_rows(&upload(device, &[len])).range(near).collect()?;
            assert_holds(&expanded, &Vec::from_iter((edge - 9000..len).map(|rank| (len ^ rank ^ rank >> 32) as u8)));
        }
    }

    fn a_nan_starts_one_run_wherever_it_stands(device) {
        // The period is odd, so a NaN comes to the first place of a thread, a warp and a tile.
        let repeats = 4000;
        let keys = upload(device, &[f32::NAN, 2.5, 2.5, f32::NAN, f32::NAN].repeat(repeats));
        let values = upload(device, &[1, 2, 3, 4, 5].repeat(repeats));
        assert_holds(&*values.inclusive_scan_by_key(&keys, Sum)?, &[1, 2, 5, 4, 5].repeat(repeats));
        assert_holds(&*values.exclusive_scan_by_key(&keys, 0, Sum)?, &[0, 0, 2, 0, 0].repeat(repeats));
        assert_holds(&values.reduce_by_key(&keys, Sum)?.1, &[1, 5, 4, 5].repeat(repeats));
        assert_holds(&keys.run_length_encode()?.1, &[1, 2, 1, 1].repeat(repeats));
        assert_holds(&values.unique_by_key(&keys)?.1, &[1, 2, 4, 5].repeat(repeats));
        assert_eq!(keys.unique()?.len(), 4 * repeats);
        let rows = Jagged::from_lengths(keys, &DeviceVec::filled(device, 5u8, repeats)?)?;
        assert_holds(&*rows.unique_within_rows()?.offsets().lengths()?, &vec![4; repeats]);
    }

    fn a_run_of_zeros_is_known_by_its_first(device) {
        let run = |first: f32, len| [first].into_iter().chain(repeat_n(-first, len));
        let keys = upload(device, &Vec::from_iter(run(-0.0, 9000).chain([1.0]).chain(run(0.0, 2))));
        let firsts = [-0.0, 1.0, 0.0].map(f32::to_bits);
        assert_eq!(bits(&keys.unique()?)?, firsts);
        assert_eq!(bits(&keys.run_length_encode()?.0)?, firsts);
        assert_eq!(bits(&keys.reduce_by_key(&keys, Sum)?.0)?, firsts);
        assert_eq!(bits(&keys.unique_by_key(&keys)?.0)?, firsts);
        assert_eq!(bits(Offsets::from_host(device, &[0, keys.len()])?.over(&keys)?.unique_within_rows()?.values())?, firsts);
    }

    fn every_order_takes_the_zeros_as_equal(device) {
        for repeats in [1, 800] {
            let keys = upload(device, &[0.0f32, -1.5, -0.0, 0.0, -0.0, 2.0].repeat(repeats));
            let places = |of: &[usize]| Vec::from_iter((0..6 * repeats).filter(|place| of.contains(&(place % 6))));
            let order = [places(&[1]), places(&[0, 2, 3, 4]), places(&[5])].concat();
            let rows = Offsets::from_host(device, &[0, keys.len(), keys.len()])?.over(&keys)?;
            assert_holds(&*keys.argsort()?, &order);
            assert_holds(rows.argsort_within_rows()?.values(), &order);
            assert_holds(&*keys.sorted()?.lower_bound(&upload(device, &[-0.0, 0.0]))?, &[repeats; 2]);
        }
        let zeros = Jagged::from_rows(device, [[0.0f32, -0.0, 0.0]])?;
        assert_eq!(bits(&zeros.reduce_rows(0.0, Min)?)?, [(-0.0f32).to_bits()]);
        assert_eq!(zeros.values().positions_of_min_max()?, Some((0, 0)));
    }

    fn an_index_does_not_reach_the_rows_beside_a_slice(device) {
        let whole = Jagged::from_rows(device, [vec![1], vec![5, 6], vec![], vec![70, 80, 90]])?;
        let rows = whole.slice(1..3)?;
        let take = |indices: [&[i32]; 2]| rows.gather_within_rows(&Jagged::from_rows(device, indices)?)?.to_rows();
        assert_eq!(take([&[1, 0], &[]])?, [vec![6, 5], vec![]]);
        assert_refused(take([&[1], &[0]]), Cause::OutOfRange, 1);
        assert_refused(take([&[-1], &[]]), Cause::OutOfRange, 0);
        assert_refused(rows.gather_rows(&upload(device, &[0, 2])), Cause::OutOfRange, 1);
        assert_refused(rows.row(2), Cause::OutOfRange, 2);
        assert_refused(rows.values().gather(&upload(device, &[2]))?.verify(), Cause::OutOfRange, 0);
    }

    fn a_negative_length_is_refused_wherever_lengths_are_taken(device) {
        let (values, lengths) = (upload(device, &[5, 6, 7]), upload(device, &[3, -1, 2]));
        assert_refused(Offsets::from_lengths(&lengths), Cause::NegativeSize, 1);
        assert_refused(Jagged::from_lengths(upload(device, &[0; 4]), &lengths), Cause::NegativeSize, 1);
        assert_refused(values.run_length_decode(&lengths), Cause::NegativeSize, 1);
        assert_refused(values.gather_ranges(&upload(device, &[0, 1, 0]), &lengths), Cause::NegativeSize, 1);
    }

    fn nothing_comes_of_nothing(device) {
        let (mut empty, two) = (upload::<i32>(device, &[]), upload(device, &[8, 9]));
        empty.sort()?;
        let of_two = [two.compact(&upload(device, &[false; 2]))?, two.expand(&upload(device, &[0; 2]))?];
        for result in [empty.try_clone()?, empty.inclusive_scan(Sum)?, empty.unique()?, empty].iter().chain(&of_two) {
            assert_holds(result, &[]);
        }
    }

    fn memory_is_reused_only_behind_the_work_that_reads_it(device) {
        let (items, mut slow) = (upload(device, &[3, 1, 4, 1, 5]), DeviceVec::zeroed(device, 1 << 22)?);
        let rounds = if matches!(device.name(), "CPU" | "emulator") { 0 } else { 200 };
        (0..rounds).try_for_each(|round: u32| slow.fill(round))?;
        let sums = items.inclusive_scan(Sum)?;
        let allocations = device.counters().allocations;
        drop(items);
        let reused = DeviceVec::filled(device, 99, 5)?;
        assert_eq!(device.counters().allocations, allocations);
        assert_holds(&sums, &[3, 4, 8, 9, 14]);
        assert_holds(&reused, &[99; 5]);
    }
}
