//! Rows of one length, and work along either axis of a matrix.

use upthrust::prelude::*;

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
pub fn transposed(maps: Slice<[u32; 2]>, rows: usize, columns: usize) -> impl View<Item = [u32; 2]> {
    maps.in_matrix(rows, columns).transpose()
}

on_every_device! {
    fn both_axes_keep_the_order_of_their_operands(device) {
        for (rows, columns) in [(0, 0), (0, 3), (3, 0), (1, 1), (33, 65), (2, 1500), (1500, 3), (5000, 1), (130, 64)] {
            let host = invertible(random::<[u32; 2]>(rows * columns, 1));
            let (maps, column) = (upload(device, &host), |column: usize| host.iter().copied().skip(column).step_by(columns));
            let expected = (0..columns).map(|number| column(number).fold([3, 1], then));
            assert_holds(&*column_totals(&maps, rows, columns).collect()?, &Vec::from_iter(expected));
            assert_holds(&*transposed(&maps, rows, columns).collect()?, &Vec::from_iter((0..columns).flat_map(column)));

            let scanned = gpu!(|maps: Slice<[u32; 2]>, rows: usize, columns: usize| maps.in_matrix(rows, columns).scan_columns(then));
            let mut expected = host.clone();
            (columns..host.len()).for_each(|at| expected[at] = then(expected[at - columns], host[at]));
            assert_holds(&*scanned.collect()?, &expected);

            let totals = gpu!(|maps: Slice<[u32; 2]>, rows: usize, columns: usize| maps.in_matrix(rows, columns).each_row().reduce([3, 1], then));
            let expected = (0..rows).map(|row| host[row * columns..][..columns].iter().copied().fold([3, 1], then));
            assert_holds(&*totals.collect()?, &Vec::from_iter(expected));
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
