//! Layouts, and copies between the host and a device.

mod arrays;
mod background;
mod host_copies;
mod layouts;
mod views;

use upthrust::{DenseMatrix, Layout, PackedTriangle};

/// A layout, with the indices that it should have.
type Case = (Layout, Vec<usize>);

/// The items of a buffer that every case fits in.
const ROOM: usize = 2600;

/// Each kind of triangle, with its stored cells in order.
fn triangles(order: usize) -> [(PackedTriangle, Vec<(usize, usize)>); 4] {
    let by_rows = || (0..order).flat_map(|row| (0..order).map(move |column| (row, column)));
    let by_columns = || by_rows().map(|(column, row)| (row, column));
    let (is_upper, is_lower) = (|cell: &(usize, usize)| cell.0 <= cell.1, |cell: &(usize, usize)| cell.0 >= cell.1);
    [
        (PackedTriangle::upper_row_major(order), by_rows().filter(is_upper).collect()),
        (PackedTriangle::lower_row_major(order), by_rows().filter(is_lower).collect()),
        (PackedTriangle::upper_column_major(order), by_columns().filter(is_upper).collect()),
        (PackedTriangle::lower_column_major(order), by_columns().filter(is_lower).collect()),
    ]
}

/// The indices of the cells that pass a test.
fn indices_where(cells: &[(usize, usize)], test: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    (0..cells.len()).filter(|&index| test(cells[index].0, cells[index].1)).collect()
}

fn symmetric_line(cells: &[(usize, usize)], order: usize, line: usize) -> Vec<usize> {
    let index_of = |other| cells.iter().position(|&cell| cell == (line, other) || cell == (other, line)).unwrap();
    (0..order).map(index_of).collect()
}

/// One layout of each kind. Some span several tiles.
fn cases() -> Vec<Case> {
    let (by_rows, by_columns) =
        (DenseMatrix::row_major(50, 47).with_leading_dimension(52), DenseMatrix::column_major(9, 8));
    let mut cases = vec![
        (Layout::strided(7, 3, 0), vec![]),
        (Layout::strided(3, 1, 700), (3..703).collect()),
        (Layout::strided(ROOM - 1, -2, 1300), (0..ROOM).rev().step_by(2).collect()),
        (by_rows.column(46), (46..ROOM).step_by(52).collect()),
        (by_rows.block(2..40, 5..22), (2..40).flat_map(|row| 52 * row + 5..52 * row + 22).collect()),
        (by_columns.block(1..4, 2..5).slice(2..7), vec![21, 28, 29, 30, 37]),
    ];
    for (triangle, cells) in triangles(70).into_iter().take(2) {
        cases.push((triangle.symmetric_line(33), symmetric_line(&cells, 70, 33)));
    }
    cases
}

/// All the cases as one selection, in which many indices repeat.
fn all_cases() -> (Vec<Layout>, Vec<usize>) {
    let (layouts, indices): (_, Vec<_>) = cases().into_iter().unzip();
    (layouts, indices.concat())
}

fn picked<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index]).collect()
}

fn overwritten<T: Copy>(items: &[T], indices: &[usize], values: &[T]) -> Vec<T> {
    let mut items = items.to_vec();
    indices.iter().zip(values).for_each(|(&index, &value)| items[index] = value);
    items
}
