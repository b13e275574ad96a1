//! Jagged arrays: their forms, their views and their gathers.

use std::iter::zip;

use proptest::prelude::*;
use upthrust::{Cause, Jagged, Offsets};
use upthrust_tests::pipelines::*;

use crate::support::*;

on_every_device! {
    fn every_form_gives_the_same_array(device) {
        let rows = [vec![], vec![1u32, 2, 3], vec![4], vec![]];
        let (values, flat) = (|| upload(device, &[1, 2, 3, 4]), [0, 3, 1, 2, 3, 1, 4, 0]);
        let arrays = [
            Jagged::from_rows(device, &rows)?,
            Jagged::from_host(device, &[1, 2, 3, 4], &[0, 0, 3, 4, 4])?,
            Jagged::new(values(), Offsets::new(upload(device, &[10, 10, 13, 14, 14]))?)?,
            Jagged::from_lengths(values(), &upload(device, &[0i16, 3, 1, 0]))?,
            upload(device, &[4, 0, 1, 2, 3]).gather_ranges(&upload(device, &[0, 2, 0, 5]), &upload(device, &[0, 3, 1, 0]))?,
            Jagged::from_length_prefixed(device, &flat)?,
        ];
        for array in arrays {
            assert_eq!(array.to_rows()?, rows);
            assert_eq!(array.to_host()?, (vec![1, 2, 3, 4], vec![0, 0, 3, 4, 4]));
            assert_eq!(array.to_length_prefixed()?, flat);
            assert_holds(&*array.offsets().to_device_vec()?, &[0, 0, 3, 4, 4]);
            let (starts, lengths) = array.ranges()?;
            assert_eq!((starts.to_vec()?, lengths.to_vec()?), (vec![0, 0, 3, 4], vec![0, 3, 1, 0]));
            assert_eq!(format!("{array:?}"), "[[], [1, 2, 3], [4], []]");
        }
    }

    fn bad_forms_are_refused(device) {
        let mut offsets = Vec::from_iter(0..9000);
        (offsets[5000], offsets[8000]) = (3, 3);
        assert_refused(Offsets::new(upload(device, &offsets)), Cause::DecreasingOffset, 5000);
        assert_refused(Offsets::from_host(device, &offsets), Cause::DecreasingOffset, 5000);
        assert_refused(Offsets::new(upload(device, &[])), Cause::OutOfRange, 0);
        assert_refused(Offsets::from_host(device, &[]), Cause::OutOfRange, 0);
        assert_refused(Jagged::from_host(device, &[1, 2], &[0, 3]), Cause::UnequalLengths, 2);
        assert_refused(Jagged::from_length_prefixed(device, &[1, 7, 3, 7]), Cause::OutOfRange, 2);
        assert_refused(Jagged::from_length_prefixed(device, &[0, -1]), Cause::NegativeSize, 1);
        assert_refused(Jagged::from_length_prefixed(device, &[1.5, 2.0]), Cause::Invalid, 0);
        assert_refused(Jagged::from_rows(device, [vec![], vec![0u8; 256]])?.to_length_prefixed(), Cause::Overflow, 1);
    }

    fn slices_are_views_that_work_everywhere(device) {
        for_all((prop::collection::vec(0..6u32, 0..40), 0..40usize, 0..40usize), |(lengths, start, len)| {
            let all = rows_of::<u32>(&lengths, 1);
            let range = start.min(all.len())..(start + len).min(all.len());
            let (whole, rows) = (Jagged::from_rows(device, &all)?, &all[range.clone()]);
            let held = device.counters().bytes_in_use;
            let slice = whole.slice(range)?;
            assert_eq!(device.counters().bytes_in_use, held);
            assert_eq!(slice.to_rows()?, rows);
            assert_eq!(slice.slice(rows.len() / 2..)?.to_jagged()?.to_rows()?, rows[rows.len() / 2..]);
            let sums: Vec<_> = rows.iter().map(|row| row.iter().copied().fold(0, u32::wrapping_add)).collect();
            assert_holds(&*row_sums(&slice).collect()?, &sums);
            assert_holds(&*mirrored_rows(&slice).collect()?, &rows.iter().flat_map(|row| row.iter().rev().copied()).collect::<Vec<_>>());
            let backwards = slice.gather_rows(&upload(device, &Vec::from_iter((0..rows.len()).rev())))?;
            assert!(backwards.to_rows()?.iter().eq(rows.iter().rev()));
            assert_eq!(slice.row(0).and_then(|row| row.to_vec()).ok().as_ref(), rows.first());
            Ok(())
        });
    }

    fn columns_share_offsets(device) {
        let offsets = Offsets::from_host(device, &[0, 2, 2, 3])?;
        let (charges, mut masses) = (upload(device, &[1u32, 2, 3]), Jagged::new(upload(device, &[0.5; 3]), offsets.clone())?);
        masses.values_mut().set(2, 9.0)?;
        assert_eq!(masses.to_rows()?, [vec![0.5, 0.5], vec![], vec![9.0]]);
        assert_eq!(offsets.over(&charges)?.to_rows()?, [vec![1, 2], vec![], vec![3]]);
        assert_holds(&*weighted(&offsets, &upload(device, &[10, 20, 30]), &charges).collect()?, &[10, 20, 90]);
        assert_refused(weighted(&offsets, &upload(device, &[10]), &charges).collect(), Cause::UnequalLengths, 1);
    }

    fn rows_are_gathered_whole_and_within(device) {
        for lengths in row_shapes() {
            let rows = rows_of::<u16>(&lengths, 1);
            let (array, picks) = (Jagged::from_rows(device, &rows)?, random_below(rows.len().max(1) as u32, rows.len().min(900), 2));
            let picked: Vec<_> = picks.iter().map(|&pick| rows[pick as usize].clone()).collect();
            assert_same(&array.gather_rows(&upload(device, &picks))?.to_rows()?, &picked);

            let indices: Vec<_> = lengths.iter().map(|&length| random_below(length.max(1), length.div_ceil(2) as usize, 3)).collect();
            let within = zip(&rows, &indices).map(|(row, indices)| indices.iter().map(|&index| row[index as usize]).collect());
            assert_same(&array.gather_within_rows(&Jagged::from_rows(device, &indices)?)?.to_rows()?, &within.collect::<Vec<_>>());
        }
    }

    fn an_index_is_checked_against_its_own_row(device) {
        let rows = Jagged::from_rows(device, [vec![5, 6], vec![70, 80, 90]])?;
        let take = |indices: &[[i32; 1]]| rows.gather_within_rows(&Jagged::from_rows(device, indices)?)?.to_rows();
        assert_eq!(take(&[[1], [0]])?, [[6], [70]]);
        assert_refused(take(&[[2], [0]]), Cause::OutOfRange, 0);
        assert_refused(take(&[[0], [-1]]), Cause::OutOfRange, 1);
        assert_refused(take(&[[0]]), Cause::UnequalLengths, 1);
        assert_refused(rows.gather_rows(&upload(device, &[1, 2, 3])), Cause::OutOfRange, 1);
    }
}
