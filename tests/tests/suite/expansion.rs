//! Expand, and segmented gather and scatter.

use std::iter::{repeat_n, zip};

use upthrust::{Cause, Device, DeviceVec, Jagged, Offsets, Result};
use upthrust_tests::pipelines::*;

use crate::support::*;

fn repeat<T: Copy>(values: &[T], counts: &[u32]) -> Vec<T> {
    zip(values, counts).flat_map(|(&value, &count)| repeat_n(value, count as usize)).collect()
}

fn ranks_of(counts: &[u32]) -> Vec<(usize, usize)> {
    counts.iter().enumerate().flat_map(|(row, &count)| (0..count as usize).map(move |rank| (row, rank))).collect()
}

fn moves_rows<T: Plain>(device: &Device, counts: &[u32], skew: usize) -> Result<()> {
    let (values, offsets) = (random::<T>(counts.len(), 1), Offsets::from_lengths(&upload(device, counts))?);
    let room = (skew, offsets.total());
    assert_writes(device, room, &repeat(&values, counts), |output| {
        upload(device, &values).expand_into(&offsets, output)
    });

    let longest = counts.iter().copied().max().unwrap_or(0);
    let (mut source, starts) = (random::<T>(longest as usize + 100, 2), random_below(101, counts.len(), 3));
    let ranges = || zip(&starts, counts).map(|(&start, &count)| start as usize..(start + count) as usize);
    let gathered: Vec<T> = ranges().flat_map(|range| source[range].to_vec()).collect();
    let (mut on_device, device_starts) = (upload(device, &source), upload(device, &starts));
    assert_writes(device, room, &gathered, |output| on_device.gather_ranges_into(&device_starts, &offsets, output));

    let rows = rows_of::<T>(counts, 4);
    on_device.scatter_rows(&device_starts, &Jagged::from_rows(device, &rows)?)?;
    zip(ranges(), rows).for_each(|(range, row)| source[range].copy_from_slice(&row));
    assert_holds(&on_device, &source);
    Ok(())
}

fn moves_some_rows<T: Plain>(device: &Device) -> Result<()> {
    moves_rows::<T>(device, &random_below(9, few_lens::<T>()[4] / 30, 1), 1)
}

macro_rules! check_repeated {
    ($device:ident, $($item:ty),*) => {$(
        let (values, counts) = (random::<$item>(300, 1), random_below(5, 300, 2));
        assert_holds(&*repeated(&upload($device, &values), &upload($device, &counts)).collect()?, &repeat(&values, &counts));
    )*};
}

on_every_device! {
    fn rows_of_every_shape_move(device) {
        for (index, counts) in row_shapes().into_iter().enumerate() {
            moves_rows::<u32>(device, &counts, index % 4)?;
        }
    }

    fn rows_end_at_every_edge(device) {
        for len in edges(1 << 12) {
            moves_rows::<u32>(device, &[0, len as u32, 0, 0, 1, len as u32 / 2], 0)?;
            let values = random::<u32>(len, 1);
            assert_holds(&*upload(device, &values).expand(&upload(device, &vec![1u8; len]))?, &values);
        }
    }

    fn rows_move_at_every_misalignment(device) {
        (0..16).try_for_each(|skew| moves_rows::<u8>(device, &random_below(40, 100, 1), skew))?;
    }

    fn rows_hold_items_of_any_size(device) {
        for_each_item_size!(moves_some_rows(device));
        check_repeated!(device, Affine, [u8; 3], [Affine; 3], [Affine; 128]);
    }

    fn warps_carry_their_row_from_span_to_span(device) {
        // Only an output of over 2^24 items gives a warp several spans.
        let counts: Vec<u32> = row_shapes().concat().into_iter().cycle().take(3_000_000).chain([9_000_000]).collect();
        let values = random::<u8>(counts.len(), 1);
        assert_holds(&*upload(device, &values).expand(&upload(device, &counts))?, &repeat(&values, &counts));
    }

    fn an_expansion_feeds_every_sink(device) {
        for counts in row_shapes() {
            let (on_device, expected) = (upload(device, &counts), ranks_of(&counts));
            let (rows, ranks) = ranks(&on_device).collect()?;
            assert_same(&zip(rows.to_vec()?, ranks.to_vec()?).collect::<Vec<_>>(), &expected);

            let codes: Vec<u32> = expected.iter().copied().map(code).collect();
            assert_eq!(joined_ranks(&on_device).get()?, codes.iter().copied().map(affine).reduce(Affine::join));
            let sums = running(codes.iter().copied(), u32::wrapping_add);
            assert_writes(device, (0, sums.len()), &sums, |output| running_ranks(&on_device).write_to(output));
            let odd: Vec<u32> = codes.into_iter().filter(|code| code % 2 == 1).collect();
            assert_holds(&*odd_ranks(&on_device).collect()?, &odd);
            let twice_expanded = odd.iter().flat_map(|&code| code..code + code % 3);
            assert_holds(&*nested(&on_device).collect()?, &twice_expanded.rev().collect::<Vec<_>>());

            let (mut last_rows, mut tallies) = (vec![0; 20_001], vec![0; 20_001]);
            let (mut scattered, mut counted) = (upload(device, &last_rows), upload(device, &tallies));
            last_row_of_rank(&on_device, &mut scattered).run()?;
            rows_of_rank(&on_device, &mut counted).run()?;
            expected.into_iter().for_each(|(row, rank)| (last_rows[rank], tallies[rank]) = (row, tallies[rank] + 1));
            assert_holds(&scattered, &last_rows);
            assert_holds(&counted, &tallies);
        }
    }

    fn a_supplied_output_spares_the_wait_and_is_still_checked(device) {
        let counts = upload(device, &[2, 0, 1]);
        let (mut exact, mut short, mut long) = (upload(device, &[9; 3]), upload(device, &[9; 2]), upload(device, &[9; 4]));
        running_ranks(&counts).write_to(&mut exact)?;
        running_ranks(&counts).write_to(&mut short)?;
        running_ranks(&counts).write_to(&mut long)?;
        assert_eq!(device.counters().waits, 0);
        assert_holds(&exact, &[0, 1, 63]);
        assert_refused(short.verify(), Cause::UnequalLengths, 2);
        assert_refused(long.verify(), Cause::UnequalLengths, 3);
    }

    fn bad_counts_are_refused(device) {
        let values = upload(device, &[5, 6, 7]);
        assert_holds(&*values.expand(&upload(device, &[3i8, 0, 2]))?, &[5, 5, 5, 7, 7]);
        assert_refused(values.expand(&upload(device, &[3i8, -1, 2])), Cause::NegativeSize, 1);
        assert_refused(values.expand(&upload(device, &[3i64, 2, i64::MIN])), Cause::NegativeSize, 2);
        assert_refused(values.expand(&upload(device, &[1, 2])), Cause::UnequalLengths, 2);
        // These wrap to a total of 3.
        assert_refused(values.expand(&upload(device, &[2, u64::MAX, 2])), Cause::Overflow, 1);
        assert_refused(Offsets::from_lengths(&*DeviceVec::filled(device, 1u64 << 43, 20_000)?), Cause::Overflow, 8191);
    }

    fn bad_ranges_are_refused_by_row(device) {
        let (mut source, lengths) = (upload(device, &random::<[u8; 3]>(50, 1)), upload(device, &[3u32; 4000]));
        for bad_start in [48, -1, i64::MAX, i64::MAX / 3 * 2 + 2] {
            let mut starts = vec![47i64; 4000];
            (starts[1700], starts[3999]) = (bad_start, 50);
            let starts = upload(device, &starts);
            assert_refused(source.gather_ranges(&starts, &lengths)?.to_rows(), Cause::OutOfRange, 1700);
            let rows = Jagged::from_lengths(DeviceVec::zeroed(device, 12_000)?, &lengths)?;
            source.scatter_rows(&starts, &rows)?;
            assert_refused(source.verify(), Cause::OutOfRange, 1700);
            source.fill([1; 3])?;
        }
    }
}
