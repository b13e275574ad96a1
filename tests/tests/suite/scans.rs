//! Scans and reductions.

use std::cmp::{Ordering, max_by, min_by};
use std::fmt::Debug;

use upthrust::{Device, Max, Min, Number, Operator, Result, WrappingSum};
use upthrust_tests::pipelines::*;

use crate::support::*;

/// Compares bits, so that the sign of a zero counts.
#[track_caller]
fn assert_bits<T: Number>(actual: Vec<T>, expected: &[T]) {
    assert_same::<u8>(bytemuck::cast_slice(&actual), bytemuck::cast_slice(expected));
}

fn check_operator<T: Number>(
    device: &Device,
    items: &[T],
    operator: impl Operator,
    oracle: impl Fn(T, T) -> T + Copy,
) -> Result<()> {
    let (mut on_device, initial) = (upload(device, items), items[items.len() / 2]);
    let inclusive = running(items.iter().copied(), oracle);
    assert_bits(Vec::from_iter(on_device.reduce(operator)?), &inclusive[items.len() - 1..]);
    assert_bits(on_device.inclusive_scan(operator)?.to_vec()?, &inclusive);
    let from_initial: Vec<T> = inclusive.iter().map(|&total| oracle(initial, total)).collect();
    assert_bits(on_device.inclusive_scan_from(initial, operator)?.to_vec()?, &from_initial);
    on_device.exclusive_scan_in_place(initial, operator)?;
    assert_bits(on_device.to_vec()?, &running_before(initial, items, oracle));
    Ok(())
}

fn check_extremes<T: Number>(device: &Device, order: fn(&T, &T) -> Ordering) -> Result<()> {
    let items = Vec::from_iter(random::<T>(17_001, 1).into_iter().filter(|item| item.partial_cmp(item).is_some()));
    check_operator(device, &items, Min, |a, b| min_by(a, b, order))?;
    check_operator(device, &items, Max, |a, b| max_by(a, b, order))
}

fn check_widened<T, W>(device: &Device, items: &[T], add: fn(W, W) -> W) -> Result<()>
where
    T: Number<Wide = W> + Into<W>,
    W: Number + Debug,
{
    let (on_device, wide) = (upload(device, items), items.iter().map(|&item| item.into()).collect::<Vec<W>>());
    let sums = running(wide.iter().copied(), add);
    assert_eq!(on_device.widened_sum()?, sums[sums.len() - 1]);
    assert_holds(&*on_device.widened_inclusive_sum()?, &sums);
    assert_holds(&*on_device.widened_exclusive_sum(wide[0])?, &running_before(wide[0], &wide, add));
    Ok(())
}

fn joins<T: Plain + Joinable>(device: &Device, lens: &[usize], pipelines: Joins<T>) -> Result<()> {
    for &len in lens {
        let (items, initial) = (invertible(random::<T>(len, 1)), random::<T>(1, 2)[0]);
        let (mut on_device, expected) = (upload(device, &items), running(items.iter().copied(), T::join));
        let (total, totals) = pipelines(&mut on_device, initial)?;
        assert_eq!(total.as_ref(), expected.last());
        assert_holds(&totals, &expected);
        assert_holds(&on_device, &running_before(initial, &items, T::join));
    }
    Ok(())
}

/// Reduces, scans, and then scans in place.
type Joins<T> = fn(&mut upthrust::DeviceSlice<T>, T) -> Result<(Option<T>, upthrust::DeviceVec<T>)>;

macro_rules! joins {
    ($device:ident, $item:ty, $lens:expr) => {
        joins::<$item>($device, &$lens, |items, initial| {
            let results = (joined(items).get()?, joined_so_far(items).collect()?);
            joined_before(items, initial).run()?;
            Ok(results)
        })?
    };
}

on_every_device! {
    fn sums_at_every_edge(device) {
        for len in all_edges() {
            let items = random::<u32>(len, 1);
            let (on_device, sums) = (upload(device, &items), running(items.iter().copied(), u32::wrapping_add));
            assert_eq!(on_device.reduce(WrappingSum)?, sums.last().copied());
            assert_writes(device, (0, len), &sums, |output| on_device.inclusive_scan_into(WrappingSum, output));
            let before = running_before(5, &items, u32::wrapping_add);
            assert_writes(device, (0, len), &before, |output| on_device.exclusive_scan_into(5, WrappingSum, output));
        }
    }

    fn sums_at_every_misalignment(device) {
        let items = random::<u8>(17_000, 1);
        let sums = running(items.iter().copied(), u8::wrapping_add);
        for skew in 0..=16 {
            let input = skewed(device, &items, skew);
            assert_eq!(input.slice(skew..)?.reduce(WrappingSum)?, sums.last().copied());
            for output_skew in [0, 16 - skew] {
                assert_writes(device, (output_skew, items.len()), &sums, |output| input.slice(skew..)?.inclusive_scan_into(WrappingSum, output));
            }
        }
        let counting = upload(device, &Vec::from_iter(1..=40u16));
        let sums_from_four = running(4..39, u16::wrapping_add);
        assert_writes(device, (1, 35), &sums_from_four, |output| counting.slice(3..38)?.inclusive_scan_into(WrappingSum, output));
        // Aligning the output can take one more tile.
        for len in [2048, 16_384].into_iter().flat_map(|tile| [tile + 1, 2 * tile - 505, 2 * tile - 504, 2 * tile - 2041, 2 * tile]) {
            let items = random::<u32>(len, 2);
            let (sums, input) = (running(items.iter().copied(), u32::wrapping_add), upload(device, &items));
            assert_writes(device, (1, len), &sums, |output| input.inclusive_scan_into(WrappingSum, output));
            assert_writes(device, (1, len), &vec![7u32; len], |output| output.fill(7));
        }
        let mut in_place = skewed(device, &items, 3);
        in_place.slice_mut(3..)?.inclusive_scan_in_place(WrappingSum)?;
        assert_holds(&*in_place.slice(3..)?, &sums);
    }

    fn every_integer_has_every_operator(device) {
        macro_rules! check {
            ($($integer:ty),*) => {$(
                check_operator(device, &random(17_001, 2), WrappingSum, <$integer>::wrapping_add)?;
                check_extremes::<$integer>(device, Ord::cmp)?;
            )*};
        }
        check!(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);
    }

    fn floats_have_every_operator(device) {
        // Small whole numbers add exactly, in any order.
        let small = random::<i8>(17_001, 1);
        check_operator(device, &small.iter().map(|&n| f32::from(n)).collect::<Vec<_>>(), WrappingSum, |a, b| a + b)?;
        check_operator(device, &small.iter().map(|&n| f64::from(n)).collect::<Vec<_>>(), WrappingSum, |a, b| a + b)?;
        check_extremes::<f32>(device, float_order)?;
        check_extremes::<f64>(device, float_order)?;
        assert_bits(upload(device, &[0.0f32, -0.0, 0.0]).inclusive_scan(Min)?.to_vec()?, &[0.0, -0.0, -0.0]);
    }

    fn widened_sums_do_not_wrap(device) {
        assert_holds(&*upload(device, &[200u8, 100, 250, 7]).widened_inclusive_sum()?, &[200, 300, 550, 557]);
        assert_eq!(upload::<i16>(device, &[]).widened_sum()?, 0);
        check_widened::<u8, _>(device, &random(9001, 1), u64::wrapping_add)?;
        check_widened::<i8, _>(device, &random(9001, 1), i64::wrapping_add)?;
        check_widened::<i16, _>(device, &random(9001, 1), i64::wrapping_add)?;
        check_widened::<u32, _>(device, &random(9001, 1), u64::wrapping_add)?;
        check_widened::<i32, _>(device, &random(9001, 1), i64::wrapping_add)?;
        check_widened::<i64, _>(device, &small_numbers(9001, 1), i64::wrapping_add)?;
        check_widened(device, &[16_777_216.0f32, 1.0, 1.0], |a: f64, b| a + b)?;
    }

    fn operands_keep_their_order(device) {
        joins!(device, Affine, edges(1 << 14));
    }

    fn the_totals_of_many_blocks_keep_their_order(device) {
        // With the first length, each warp gathers totals twice; with the second, each also totals several spans.
        for len in [1_100_001, 9_000_001].into_iter().take(if is_slow(device) { 1 } else { 2 }) {
            let items = Vec::from_iter(random::<u32>(len, 1).into_iter().map(affine));
            assert_eq!(joined(&upload(device, &items)).get()?, items.into_iter().reduce(Affine::join));
        }
    }

    fn items_may_be_odd_or_wide(device) {
        joins!(device, [u8; 3], few_lens::<u32>());
        joins!(device, [Affine; 3], [0, 1, 63, 64, 65, 2047, 2048, 2049, 9000]);
        joins!(device, [Affine; 128], [0, 1, 31, 32, 33, 255, 256, 257, 700]);
    }

    fn operators_see_only_real_neighbours(device) {
        // The last length has enough tiles for a look-back of several windows.
        for len in edges(1 << 12).into_iter().chain([300_000]) {
            let (starts, ends) = stretches(device, len).collect()?;
            assert_holds(&starts, &vec![0; len]);
            assert_holds(&ends, &Vec::from_iter(2..len + 2));
            assert_eq!(whole_stretch(device, len).get()?, Some((0, len + 1)));
        }
    }

    fn float_sums_repeat_bit_for_bit(device) {
        let (len, runs) = if is_slow(device) { (600_000, 4) } else { (1 << 23, 12) };
        let items = upload(device, &random::<i32>(len, 1).into_iter().map(|bits| bits as f32).collect::<Vec<_>>());
        let (sums, total) = (float_sums(&items).collect()?.to_vec()?, items.reduce(WrappingSum)?);
        for _ in 0..runs {
            assert_holds(&*float_sums(&items).collect()?, &sums);
            assert_eq!(items.reduce(WrappingSum)?, total);
        }
    }

    fn filtered_items_are_scanned_and_reduced(device) {
        for (len, limit) in few_lens::<u64>().into_iter().flat_map(|len| [0, 1 << 20, 1 << 31, u32::MAX].map(|limit| (len, limit))) {
            let (items, initial) = (random::<u32>(len, 1), affine(77));
            let kept: Vec<_> = items.iter().filter(|&&item| item < limit).map(|&item| affine(item)).collect();
            let (on_device, totals) = (upload(device, &items), running(kept.iter().copied(), Affine::join));
            assert_eq!(joined_below(&on_device, limit).get()?, totals.last().copied());
            assert_holds(&*joined_so_far_below(&on_device, limit).collect()?, &totals);
            let before = running_before(initial, &kept, Affine::join);
            let count = assert_writes(device, (1, len), &before, |output| joined_before_below(&on_device, limit, initial).write_to(output));
            assert_eq!(count.get()?, kept.len());
        }
    }
}
