//! Rows of one length, and work along either axis of a matrix.

use upthrust::prelude::*;
use upthrust::{Device, Result};

use crate::support::*;

/// Applies one map `x -> scale * x + shift`, and then another, which does not commute.
#[device]
fn then(first: [u32; 2], second: [u32; 2]) -> [u32; 2] {
    [first[0].wrapping_mul(second[0]), first[1].wrapping_mul(second[0]).wrapping_add(second[1])]
}

#[pipeline]
pub fn column_totals(maps: Slice<[u32; 2]>, rows: usize, columns: usize) -> impl View<Item = [u32; 2]> {
    maps.in_matrix(rows, columns).reduce_columns([3, 1], then)
}

#[pipeline]
pub fn column_scans(maps: Slice<[u32; 2]>, rows: usize, columns: usize) -> impl View<Item = [u32; 2]> {
    maps.in_matrix(rows, columns).scan_columns(then)
}

#[pipeline]
pub fn transposed(maps: Slice<[u32; 2]>, rows: usize, columns: usize) -> impl View<Item = [u32; 2]> {
    maps.in_matrix(rows, columns).transpose()
}

/// Checks the built-in work on a matrix in both orders, with and without gaps between its lines.
fn check_built_ins<T: Number + Plain, O: Operator>(device: &Device, operator: O) -> Result<()> {
    for (rows, columns, gap) in [(0, 0, 0), (0, 3, 1), (3, 0, 0), (1, 1, 0), (33, 65, 0), (1200, 3, 2)] {
        for is_row_major in [true, false] {
            let (lines, len) = if is_row_major { (rows, columns) } else { (columns, rows) };
            let shape = if is_row_major {
                DenseMatrix::row_major(rows, columns)
            } else {
                DenseMatrix::column_major(rows, columns)
            };
            let host = small_numbers::<T>(lines * (len + gap) + 1, 1);
            let (items, initial) = (upload(device, &host), host[0]);
            let matrix = items.as_matrix(shape.with_leading_dimension(len + gap))?;
            let along = |line: usize| Vec::from_iter((0..len).map(|rank| host[line * (len + gap) + rank]));
            let across = |rank: usize| Vec::from_iter((0..lines).map(|line| host[line * (len + gap) + rank]));
            assert_holds(&*matrix.transposed()?, &Vec::from_iter((0..len).flat_map(across)));

            let mut totals = [matrix.reduce_rows(initial, operator)?, matrix.reduce_columns(initial, operator)?];
            let mut scans = [matrix.scan_rows(operator)?, matrix.scan_columns(operator)?];
            if !is_row_major {
                totals.reverse();
                scans.reverse();
            }
            let total = |items: Vec<T>| items.into_iter().fold(initial, O::apply);
            assert_holds(&totals[0], &Vec::from_iter((0..lines).map(along).map(total)));
            assert_holds(&totals[1], &Vec::from_iter((0..len).map(across).map(total)));
            assert_holds(&scans[0], &Vec::from_iter((0..lines).flat_map(|line| running(along(line), O::apply))));
            let scanned = Vec::from_iter((0..len).map(|rank| running(across(rank), O::apply)));
            assert_holds(&scans[1], &Vec::from_iter((0..lines * len).map(|at| scanned[at % len][at / len])));
        }
    }
    Ok(())
}

on_every_device! {
    fn numbers_are_totalled_along_either_axis_in_either_order(device) {
        check_built_ins::<i32, _>(device, Sum)?;
        check_built_ins::<u8, _>(device, WrappingSum)?;
        check_built_ins::<i16, _>(device, Min)?;
        check_built_ins::<f64, _>(device, Sum)?;
        let triples = upload(device, &[[1u8; 3], [2; 3], [3; 3], [4; 3]]);
        assert_holds(&*triples.as_matrix(DenseMatrix::row_major(2, 2))?.transposed()?, &[[1; 3], [3; 3], [2; 3], [4; 3]]);
        assert!(triples.as_matrix(DenseMatrix::row_major(5, 1)).is_err_and(|error| error.bad_data().is_some()));
    }

    fn a_columns_sum_is_right_or_an_error_at_its_place(device) {
        let bytes = upload(device, &[1i8, 100, -100, 1, 100, -1, 1, -100, -100]);
        let matrix = bytes.as_matrix(DenseMatrix::row_major(3, 3))?;
        assert_refused(matrix.reduce_columns(0, Sum)?.to_vec(), Cause::Overflow, 2);
        assert_refused(matrix.scan_columns(Sum).and_then(|sums| sums.to_vec()), Cause::Overflow, 4);
        assert_holds(&*bytes.as_matrix(DenseMatrix::row_major(3, 2).with_leading_dimension(3))?.reduce_columns(5, Sum)?, &[8, 105]);
    }

    fn both_axes_keep_the_order_of_their_operands(device) {
        for (rows, columns) in [(0, 0), (0, 3), (3, 0), (1, 1), (33, 65), (2, 1500), (1500, 3), (5000, 1), (130, 64)] {
            let host = invertible(random::<[u32; 2]>(rows * columns, 1));
            let (maps, column) = (upload(device, &host), |column: usize| host.iter().copied().skip(column).step_by(columns));
            let expected = (0..columns).map(|number| column(number).fold([3, 1], then));
            assert_holds(&*column_totals(&maps, rows, columns).collect()?, &Vec::from_iter(expected));
            assert_holds(&*transposed(&maps, rows, columns).collect()?, &Vec::from_iter((0..columns).flat_map(column)));

            let scanned = column_scans(&maps, rows, columns);
            let mut expected = host.clone();
            (columns..host.len()).for_each(|at| expected[at] = then(expected[at - columns], host[at]));
            assert_holds(&*scanned.collect()?, &expected);

            let totals = gpu!(|maps: Slice<[u32; 2]>, rows: usize, columns: usize| maps.in_matrix(rows, columns).each_row().reduce([3, 1], then));
            let expected = (0..rows).map(|row| host[row * columns..][..columns].iter().copied().fold([3, 1], then));
            assert_holds(&*totals.collect()?, &Vec::from_iter(expected));
        }
    }

    fn columns_are_scanned_by_strips_and_by_many_bands(device) {
        for (rows, columns) in [(261, 3075), (40_000, 2)] {
            let mut host = invertible(random::<[u32; 2]>(rows * columns, 1));
            let scanned = column_scans(&upload(device, &host), rows, columns).collect()?;
            (columns..host.len()).for_each(|at| host[at] = then(host[at - columns], host[at]));
            assert_holds(&scanned, &host);
        }
    }

    fn a_shape_that_does_not_fit_is_refused(device) {
        let maps = upload(device, &[[1, 2]; 6]);
        assert_refused(column_totals(&maps, 2, 4).collect(), Cause::UnequalLengths, 6);
        assert_refused(transposed(&maps, 5, 1).collect(), Cause::UnequalLengths, 5);
        assert_refused(transposed(&maps, 1 << 63, 6).collect(), Cause::UnequalLengths, 6);
        assert!(column_totals(&upload(device, &[]), 0, usize::MAX).collect().is_err_and(|error| error.bad_data().is_some()));
    }
}
