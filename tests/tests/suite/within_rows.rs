//! Totals, scans and filters within rows, and arrays that are made of other arrays' rows.

use std::fmt::Debug;
use std::iter;

use upthrust::internal::BuiltFor;
use upthrust::{Cause, Device, Jagged, Max, Min, Number, Offsets, Operator, Result, Sum, WrappingSum};
use upthrust_tests::pipelines::*;

use crate::support::*;

fn invertible_rows<T: Plain>(lengths: &[u32]) -> Vec<Vec<T>> {
    rows_of(lengths, 1).into_iter().map(invertible).collect()
}

fn check_totals<T: Joinable + Plain>(device: &Device, lengths: &[u32]) -> Result<()>
where
    joined_rows: BuiltFor<(T,)>,
{
    let (rows, initial) = (invertible_rows::<T>(lengths), random::<T>(1, 2)[0]);
    let expected = Vec::from_iter(rows.iter().map(|row| row.iter().copied().fold(initial, T::join)));
    let rows = Jagged::from_rows(device, &rows)?;
    assert_writes(device, (1, rows.len()), &expected, |output| joined_rows(&rows, initial).write_to(output));
    Ok(())
}

fn check_built_in<T: Number + Debug, O: Operator>(device: &Device, operator: O) -> Result<()> {
    check_built_in_of::<T, O>(device, operator, &[vec![5], random_below(9, 500, 1), vec![17_000, 0, 1, 0]].concat())
}

fn check_built_in_of<T: Number + Debug, O: Operator>(device: &Device, operator: O, lengths: &[u32]) -> Result<()> {
    let values = small_numbers::<T>(lengths.iter().sum::<u32>() as usize, 2);
    let whole = Jagged::from_lengths(upload(device, &values), &upload(device, lengths))?;
    let (rows, initial) = (whole.slice(1..)?, T::from(3).unwrap());
    let host = rows.to_rows()?;
    let totals = Vec::from_iter(host.iter().map(|row| row.iter().copied().fold(initial, O::apply)));
    assert_holds(&*rows.reduce_rows(initial, operator)?, &totals);
    let so_far = Vec::from_iter(host.iter().map(|row| running(row.iter().copied(), O::apply)));
    assert_same(&rows.inclusive_scan_within_rows(operator)?.to_rows()?, &so_far);
    let before = Vec::from_iter(host.iter().map(|row| running_before(initial, row, O::apply)));
    assert_same(&rows.exclusive_scan_within_rows(initial, operator)?.to_rows()?, &before);
    Ok(())
}

fn check_joins<T: Plain>(device: &Device) -> Result<()> {
    let rows = few_lens::<T>()[3].min(300);
    let (a, b) = (rows_of::<T>(&random_below(4, rows, 1), 2), rows_of::<T>(&random_below(3, rows, 3), 4));
    let (left, right) = (Jagged::from_rows(device, &a)?, Jagged::from_rows(device, &b)?);
    let (left, right, a, b) = (left.slice(5..)?, right.slice(3..rows - 2)?, &a[5..], &b[3..rows - 2]);
    assert_same(&left.concat(&right)?.to_rows()?, &[a, b].concat());
    let joined = Vec::from_iter(iter::zip(a, b).map(|(a, b)| [&a[..], b].concat()));
    assert_same(&left.concat_within_rows(&right)?.to_rows()?, &joined);
    let mask = random_mask(a.len(), 40);
    let chosen = Vec::from_iter(with_flag(&Vec::from_iter(a), &mask, true).into_iter().cloned());
    assert_same(&left.compact_rows(&upload(device, &mask))?.to_rows()?, &chosen);
    assert_refused(left.concat_within_rows(&right.slice(1..)?), Cause::UnequalLengths, a.len() - 1);
    Ok(())
}

on_every_device! {
    fn rows_of_any_lengths_are_totalled_in_order(device) {
        for lengths in row_shapes().into_iter().chain([vec![0, 70_000, 0, 3], vec![2048, 2047, 1, 511, 513, 4096]]) {
            check_totals::<Affine>(device, &lengths)?;
        }
        for len in edges(4100) {
            check_totals::<Affine>(device, &[len as u32, 0, len as u32 / 3])?;
        }
        // These end where the short spans of a last span do.
        check_totals::<Affine>(device, &[512, 128, 0, 256, 100])?;
        check_totals::<[u8; 3]>(device, &random_below(50, 500, 1))?;
        check_totals::<[u8; 3]>(device, &[5, 700, 0, 131, 3])?;
        check_totals::<[Affine; 2]>(device, &[random_below(50, 500, 1), vec![700, 0, 97]].concat())?;
        check_totals::<[Affine; 128]>(device, &[3, 0, 1, 70, 1, 200, 33])?;
    }

    fn short_rows_are_totalled_whether_or_not_one_is_long(device) {
        for (place, longest) in [(0, 48), (0, 49), (1500, 49), (1500, 256), (1500, 700), (4999, 48), (4999, 49), (4999, 2048), (4999, 2049), (4999, 3000), (0, 17_000)] {
            let mut lengths = random_below(9, 5000, 1);
            lengths[place] = longest;
            check_totals::<Affine>(device, &lengths)?;
        }
    }

    fn rows_of_many_items_are_totalled_across_tiles(device) {
        // A tile has 3,072 of these items, and a warp 384.
        let at_edges = vec![0, 0, 3072, 0, 3071, 1, 1, 6143, 384, 383, 2, 0, 0, 3 * 3072, 12, 11, 13];
        let mixed = Vec::from_iter(row_shapes().into_iter().filter(|lengths| lengths.len() < 4000).flatten());
        let shapes = [mixed, [at_edges, vec![50_000, 0]].concat(), vec![3072; 22], [vec![1; 4000], vec![62_000]].concat()];
        shapes.iter().try_for_each(|lengths| check_totals::<Affine>(device, lengths))?;
        check_totals::<[u8; 3]>(device, &[random_below(50, 2000, 1), vec![20_000, 0, 5]].concat())?;
        let lengths = [random_below(9, 3000, 1), random_below(900, 140, 2)].concat();
        check_built_in_of::<i8, _>(device, WrappingSum, &lengths)?;
        check_built_in_of::<i16, _>(device, Min, &lengths)?;
        check_built_in_of::<i32, _>(device, Sum, &lengths)?;
        check_built_in_of::<f64, _>(device, Sum, &lengths)?;
    }

    fn rows_that_do_not_suit_tiles_are_totalled_too(device) {
        check_totals::<Affine>(device, &[random_below(9, 300, 1), vec![140_000, 0, 3]].concat())?;
        check_totals::<Affine>(device, &[vec![100_000; 4], vec![0; 33_000], vec![5, 0]].concat())?;
        let (table, mut indices) = (upload(device, &[1, 2, 3]), vec![2; 70_000]);
        let rows = Jagged::from_rows(device, indices.chunks(7))?;
        let within = Vec::from_iter((0..10_000).map(|row| if row == 0 { 18 } else { 21 }));
        assert_holds(&*looked_up_row_sums(&rows, &table).range(1..70_000).collect()?, &within);
        for first_bad in [69_998, 30_000] {
            indices[first_bad] = 3;
            let rows = Jagged::from_rows(device, indices.chunks(7))?;
            assert_refused(looked_up_row_sums(&rows, &table).collect()?.to_vec(), Cause::OutOfRange, first_bad);
        }
    }

    fn a_row_that_overflows_is_found_wherever_it_lies_among_tiles(device) {
        // The third tile of these ends after 21,504 items, within a row of either length.
        for (len, large) in [(25, [21_502, 21_503]), (25, [21_503, 21_504]), (25, [25, 49]), (700, [21_000, 21_699])] {
            let mut items = vec![0u32; 70_000];
            items[large[0]] = u32::MAX - 1;
            for (last, fits) in [(1, true), (2, false)] {
                items[large[1]] = last;
                let sums = Jagged::from_rows(device, items.chunks(len))?.sum_rows()?;
                match fits {
                    true => assert_holds(&sums, &Vec::from_iter(items.chunks(len).map(|row| row.iter().sum()))),
                    false => assert_refused(sums.to_vec(), Cause::Overflow, large[0] / len),
                }
            }
        }
    }

    fn rows_of_wide_items_are_totalled_whether_or_not_one_is_long(device) {
        for longest in [96, 97, 5000, 17_000] {
            check_totals::<[Affine; 2]>(device, &[vec![3, longest, 0, 900], random_below(9, 200, 1)].concat())?;
        }
        let rows = Jagged::from_rows(device, [vec![affine(1); 3], vec![affine(2), affine(3)], vec![affine(4)]])?;
        let within = [affine(9).join(affine(1)), affine(9).join(affine(2)), affine(9)];
        assert_holds(&*joined_rows(&rows, affine(9)).range(2..4).collect()?, &within);
    }

    fn rows_of_any_lengths_are_scanned_in_order(device) {
        for lengths in row_shapes() {
            let (host, initial) = (invertible_rows::<Affine>(&lengths), affine(5));
            let rows = Jagged::from_rows(device, &host)?;
            let so_far = host.iter().flat_map(|row| running(row.iter().copied(), Affine::join));
            assert_holds(&*joined_so_far_in_rows(&rows).collect()?, &Vec::from_iter(so_far));
            let before = host.iter().flat_map(|row| running_before(initial, row, Affine::join));
            assert_holds(&*joined_before_in_rows(&rows, initial).collect()?, &Vec::from_iter(before));
        }
    }

    fn every_type_and_operator_is_built_in(device) {
        check_built_in::<i32, _>(device, Sum)?;
        check_built_in::<i32, _>(device, WrappingSum)?;
        check_built_in::<u64, _>(device, Sum)?;
        check_built_in::<f32, _>(device, Sum)?;
        check_built_in::<f64, _>(device, Sum)?;
        check_built_in::<i8, _>(device, WrappingSum)?;
        check_built_in::<u8, _>(device, Max)?;
        check_built_in::<i16, _>(device, Min)?;
        check_built_in::<f32, _>(device, Max)?;
        check_built_in::<i64, _>(device, Min)?;
    }

    fn empty_rows_at_the_end_get_their_totals_and_offsets(device) {
        let rows = Jagged::from_rows(device, [vec![], vec![4, 6], vec![], vec![9], vec![], vec![]])?;
        assert_holds(&*rows.sum_rows()?, &[0, 10, 0, 9, 0, 0]);
        let kept = rows.compact_within_rows(&rows.values().flags_in(6..)?)?;
        assert_eq!((kept.values().to_vec()?, kept.offsets().to_vec()?), (vec![6, 9], vec![0, 0, 1, 1, 2, 2, 2]));
        assert_holds(rows.offsets().broadcast(&upload(device, &[10, 11, 12, 13, 14, 15]))?.values(), &[11, 11, 13]);
        assert_refused(rows.reduce_rows_into(0, Sum, &mut upload(device, &[0; 5])), Cause::UnequalLengths, 5);
    }

    fn a_range_totals_only_its_own_positions(device) {
        let (rows, table) = (Jagged::from_rows(device, [vec![1, 2], vec![3, 4, 5], vec![6]])?, upload(device, &[0, 1, 2, 3, 4, 5]));
        assert_holds(&*looked_up_row_sums(&rows, &table).range(1..4).collect()?, &[2, 7, 0]);
        assert_refused(looked_up_row_sums(&rows, &table).collect()?.to_vec(), Cause::OutOfRange, 5);
        assert_refused(looked_up_row_sums(&rows, &table).count(), Cause::OutOfRange, 5);
    }

    fn totals_report_their_first_fault_in_any_span(device) {
        let table = upload(device, &[1, 2, 3]);
        for first_bad in [0, 511, 512, 700, 999] {
            let mut indices = [2; 1000];
            (indices[first_bad], indices[999]) = (3, 9);
            let rows = Jagged::from_rows(device, indices.chunks(70))?;
            assert_refused(looked_up_row_sums(&rows, &table).collect()?.to_vec(), Cause::OutOfRange, first_bad);
        }
    }

    fn filtered_loops_are_totalled_by_their_outer_index(device) {
        let items = random::<u32>(300, 1);
        let total = |(index, &first): (usize, &u32)| items[index + 1..].iter().filter(|&&second| is_lucky(first, second, 60)).fold(7u32, |sum, &second| sum.wrapping_add(second));
        assert_holds(&*lucky_partner_sums(&upload(device, &items), 60).collect()?, &Vec::from_iter(items.iter().enumerate().map(total)));
    }

    fn repeats_are_dropped_within_rows_only(device) {
        for lengths in row_shapes() {
            let mut host = Vec::from_iter(rows_of::<u32>(&lengths, 1).into_iter().map(|row| Vec::from_iter(row.iter().map(|item| item >> 31))));
            let rows = Jagged::from_rows(device, &host)?;
            host.iter_mut().for_each(Vec::dedup);
            assert_same(&rows.unique_within_rows()?.to_rows()?, &host);
            assert_same(&parities_in_rows(&rows).collect_rows()?.to_rows()?, &host);
        }
    }

    fn each_item_learns_its_row_its_rank_and_its_rows_value(device) {
        let lengths = random_below(9, 2000, 1);
        let (offsets, labels) = (Offsets::from_lengths(&upload(device, &lengths))?, random::<u8>(2000, 2));
        let (rows, ranks): (Vec<_>, Vec<_>) = lengths.iter().enumerate().flat_map(|(row, &len)| (0..len as usize).map(move |rank| (row, rank))).unzip();
        assert_eq!((offsets.row_indices()?.to_vec()?, offsets.ranks()?.to_vec()?), (rows.clone(), ranks.clone()));
        let values = random::<u32>(rows.len(), 3);
        let fused = placed_and_labelled(&Jagged::new(upload(device, &values), offsets)?, &upload(device, &labels)).collect()?;
        assert_holds(&fused.3, &Vec::from_iter(rows.iter().map(|&row| labels[row])));
        assert_eq!((fused.0.to_vec()?, fused.1.to_vec()?, fused.2.to_vec()?), (rows, ranks, values));
    }

    fn rows_are_chosen_and_joined(device) {
        for_each_type!(check_joins(device): u8, u32, [u16; 3], [u32; 256]);
        let none = Jagged::<u8>::from_rows(device, [[0; 0]; 0])?;
        assert_eq!((none.concat(&none)?.len(), none.concat_within_rows(&none)?.len()), (0, 0));
    }
}
