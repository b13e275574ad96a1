//! The indices of each layout, against cells that are listed one by one.

use proptest::prelude::*;
use upthrust::{Cause, DenseMatrix, Device, DeviceVec, Layout, PackedTriangle};

use super::*;
use crate::support::*;

/// Checks the indices, those of every slice of them, and that the layout needs just the buffer that they need.
#[track_caller]
fn assert_names(layout: Layout, expected: &[usize]) {
    assert_eq!(Vec::from_iter(layout.indices()), expected);
    assert_eq!((layout.len(), layout.get(expected.len())), (expected.len(), None));
    let (device, room) = (Device::cpu(), expected.iter().max().map_or(0, |last| last + 1));
    let identity = Vec::from_iter(0..room);
    for (start, end) in (0..=expected.len()).flat_map(|end| (0..=end).map(move |start| (start, end))) {
        assert_holds(
            &DeviceVec::from_slice_at(&device, &identity, layout.slice(start..end)).unwrap(),
            &expected[start..end],
        );
    }
    for short in 0..room {
        let first_outside = expected.iter().position(|&index| index >= short).unwrap();
        assert_refused(DeviceVec::from_slice_at(&device, &identity[..short], layout), Cause::OutOfRange, first_outside);
    }
}

#[test]
fn strides_go_either_way() {
    assert_names(Layout::strided(2, 3, 4), &[2, 5, 8, 11]);
    assert_names(Layout::strided(6, -3, 3), &[6, 3, 0]);
    assert_names(Layout::strided(2, -1, 3), &[2, 1, 0]);
    assert_names(Layout::strided(4, isize::MIN, 1), &[4]);
    assert_names(Layout::strided(99, -1, 0), &[]);
}

#[test]
fn dense_matrices_have_rows_columns_diagonals_and_blocks() {
    for (rows, columns, padding) in [(0, 0, 0), (0, 3, 0), (3, 0, 1), (1, 1, 0), (1, 4, 2), (4, 3, 0), (3, 5, 2)] {
        for is_row_major in [true, false] {
            let (matrix, lines, leading) = match is_row_major {
                true => (DenseMatrix::row_major(rows, columns), rows, columns + padding),
                false => (DenseMatrix::column_major(rows, columns), columns, rows + padding),
            };
            let matrix = if padding > 0 { matrix.with_leading_dimension(leading) } else { matrix };
            let cell = |line, rank| if is_row_major { (line, rank) } else { (rank, line) };
            let cells: Vec<_> = (0..lines).flat_map(|line| (0..leading).map(move |rank| cell(line, rank))).collect();
            let check = |layout, test: &dyn Fn(usize, usize) -> bool| {
                assert_names(layout, &indices_where(&cells, |i, j| i < rows && j < columns && test(i, j)));
            };
            (0..rows).for_each(|row| check(matrix.row(row), &|i, _| i == row));
            (0..columns).for_each(|column| check(matrix.column(column), &|_, j| j == column));
            for offset in (1 - rows as isize..columns as isize).filter(|_| rows * columns > 0).chain([0]) {
                check(matrix.diagonal(offset), &|i, j| j as isize - i as isize == offset);
            }
            let ranges = |len| (0..=len).flat_map(|end| (0..=end).map(move |start| start..end));
            for (down, across) in
                ranges(rows).flat_map(|down| ranges(columns).map(move |across| (down.clone(), across)))
            {
                check(matrix.block(down.clone(), across.clone()), &|i, j| down.contains(&i) && across.contains(&j));
            }
        }
    }
}

#[test]
fn triangles_have_rows_columns_diagonals_and_symmetric_lines() {
    for (order, (triangle, cells)) in (0..8).flat_map(|order| triangles(order).map(|kind| (order, kind))) {
        assert_eq!(triangle.len(), cells.len());
        assert_names(triangle.diagonal(), &indices_where(&cells, |row, column| row == column));
        for line in 0..order {
            assert_names(triangle.row(line), &indices_where(&cells, |row, _| row == line));
            assert_names(triangle.column(line), &indices_where(&cells, |_, column| column == line));
            let expected = symmetric_line(&cells, order, line);
            assert_names(triangle.symmetric_line(line), &expected);
            assert!((0..=order).all(|other| triangle.symmetric_index(line, other) == expected.get(other).copied()));
        }
    }
}

#[test]
fn indices_have_64_bits() {
    let order = 1 << 28;
    for triangle in [PackedTriangle::upper_column_major(order), PackedTriangle::lower_column_major(order)] {
        assert_eq!(triangle.symmetric_line(order - 1).get(order - 1), Some(order * (order + 1) / 2 - 1));
    }
    assert_eq!(
        DenseMatrix::row_major(order, order / 2).block(1..order, 1..order / 2).indices().next_back(),
        Some((1 << 55) - 1)
    );
}

#[test]
fn a_wrong_layout_is_empty_and_names_its_fault_when_used() {
    let (matrix, triangle, most) = (DenseMatrix::row_major(3, 4), PackedTriangle::lower_row_major(4), (1 << 56) - 1);
    for (layout, cause, position) in [
        (Layout::strided(0, 0, 2), Cause::ZeroStep, 0),
        (Layout::strided(5, -2, 4), Cause::OutOfRange, 3),
        (Layout::strided(1, isize::MAX, 3), Cause::Overflow, most),
        (matrix.row(3), Cause::OutOfRange, 3),
        (matrix.column(4).slice(0..0), Cause::OutOfRange, 4),
        (matrix.diagonal(-3), Cause::OutOfRange, 3),
        (matrix.block(0..1, 2..5), Cause::OutOfRange, 4),
        (matrix.row(0).slice(3..9), Cause::OutOfRange, 4),
        (matrix.with_leading_dimension(3).column(0), Cause::OverlappingLines, 3),
        (DenseMatrix::column_major(1 << 40, 1 << 40).row(0), Cause::Overflow, most),
        (triangle.column(4), Cause::OutOfRange, 4),
        (PackedTriangle::upper_row_major(usize::MAX).row(0), Cause::Overflow, most),
    ] {
        assert!(layout.is_empty());
        assert_refused(DeviceVec::from_slice_at(&Device::cpu(), &[0u8; 99], layout), cause, position);
        assert_refused(DeviceVec::from_slice_at(&Device::cpu(), &[0u8; 99], &[matrix.row(0), layout]), cause, position);
    }
}

/// Unchecked reads and parallel writes rely on this.
#[test]
fn whatever_the_arguments_indices_rise_or_fall_without_wrapping() {
    let power = (0..64u32, 0..3usize).prop_map(|(shift, near)| (1usize << shift) + near - 1);
    let awkward = prop_oneof![0..5usize, power, (0..3usize).prop_map(|less| usize::MAX - less)];
    for_all(proptest::collection::vec(proptest::array::uniform5(awkward), 200), |all| {
        for [a, b, c, d, e] in all {
            let mut layouts = vec![Layout::strided(a, b as isize, c)];
            for matrix in [DenseMatrix::row_major(a, b), DenseMatrix::column_major(a, b).with_leading_dimension(c)] {
                layouts.extend([
                    matrix.row(d),
                    matrix.column(d),
                    matrix.diagonal(d as isize),
                    matrix.block(d..a, e..b),
                ]);
            }
            for triangle in [PackedTriangle::upper_row_major(a), PackedTriangle::lower_row_major(a)] {
                layouts.extend([triangle.row(b), triangle.column(b), triangle.diagonal(), triangle.symmetric_line(b)]);
            }
            for layout in layouts.into_iter().flat_map(|layout| [layout, layout.slice(d..e)]) {
                let mut positions = vec![0, 1, b, b.wrapping_add(1), layout.len() / 2, layout.len().wrapping_sub(1)];
                positions.sort_unstable();
                positions.dedup();
                let indices: Vec<_> = positions.into_iter().filter_map(|position| layout.get(position)).collect();
                assert!(indices.is_sorted_by(|x, y| x < y) || indices.is_sorted_by(|x, y| x > y), "{layout:?}");
                assert!(indices.iter().all(|&index| index < 1 << 56), "{layout:?}");
            }
        }
        Ok(())
    });
}
