//! The rotations of `jacobi`. Matrices are packed as [`triangle`] says, and vectors are the rows of a square.

use upthrust::prelude::*;

/// How a symmetric matrix is stored, on the host and on the device.
#[inline(always)]
pub fn triangle(order: usize) -> PackedTriangle {
    PackedTriangle::upper_row_major(order)
}

/// A batch of disjoint rotations: each line turns with the one whose number makes up `sum`, modulo the order. Any
/// `order` sums in a row pair every line with every other.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Round {
    /// The number of lines.
    pub order: usize,
    /// Less than the order.
    pub sum: usize,
}

impl Round {
    #[inline(always)]
    fn partner(self, line: usize) -> usize {
        if line <= self.sum { self.sum - line } else { self.sum + self.order - line }
    }
}

#[inline(always)]
fn entry(matrix: Slice<f64>, order: usize, row: usize, column: usize) -> f64 {
    triangle(order).symmetric_index(row, column).and_then(|index| matrix.get(index)).unwrap_or(f64::NAN)
}

/// Whether an entry is too small to matter beside the diagonal entries of its row and its column. A test against the
/// whole matrix's largest entry would leave the small eigenvalues of a graded matrix wrong.
#[inline(always)]
pub fn is_negligible(entry: f64, in_row: f64, in_column: f64) -> bool {
    let (in_row, in_column) = (in_row.abs(), in_column.abs());
    // Below this, the entry or the angle of its rotation would underflow.
    let least = f64::MIN_POSITIVE * in_row.max(in_column).max(1.0);
    entry.abs() <= least.max(f64::EPSILON * math::sqrt(in_row) * math::sqrt(in_column))
}

/// The row and the column of each stored entry.
#[inline(always)]
fn stored_cells(order: usize) -> impl View<Item = (usize, usize)> {
    counting(0..order + 1).pairs().map(|(row, after)| (row, after - 1))
}

/// For each line, the cosine and the sine with which it and its partner mix, so that their common entry vanishes.
#[pipeline]
pub fn rotations(matrix: Slice<f64>, round: Round) -> impl View<Item = (f64, f64)> {
    tabulate(round.order, move |line| {
        let (low, high) = (line.min(round.partner(line)), line.max(round.partner(line)));
        let at = |row, column| entry(matrix, round.order, row, column);
        if low == high || is_negligible(at(low, high), at(low, low), at(high, high)) {
            return (1.0, 0.0);
        }
        // The smaller of the two angles, in a form that does not cancel.
        let cotangent = (at(high, high) - at(low, low)) / (2.0 * at(low, high));
        // The square of a huge cotangent would overflow, and adding 1 to it would change nothing.
        let root = if cotangent.abs() < 1e100 { math::sqrt(1.0 + cotangent * cotangent) } else { cotangent };
        let tangent = 1.0 / (cotangent + root.copysign(cotangent));
        let cosine = 1.0 / math::sqrt(1.0 + tangent * tangent);
        (cosine, if line == low { -tangent * cosine } else { tangent * cosine })
    })
}

/// The matrix, with its rows and its columns rotated.
#[pipeline]
pub fn rotated_matrix(
    matrix: Slice<f64>,
    cosines: Slice<f64>,
    sines: Slice<f64>,
    round: Round,
) -> impl View<Item = f64> {
    stored_cells(round.order).map(
        #[inline(always)]
        move |(row, column)| {
            let (other_row, other_column) = (round.partner(row), round.partner(column));
            let (cosine, sine) = (cosines[row], sines[row]);
            if row == column {
                // This has far less rounding error than the general form.
                let shift = sine / cosine * entry(matrix, round.order, row, other_row);
                return entry(matrix, round.order, row, row) + shift;
            }
            if column == other_row && sine != 0.0 {
                return 0.0;
            }
            let (own, other) = (cosines[column], sines[column]);
            let in_row =
                own * entry(matrix, round.order, row, column) + other * entry(matrix, round.order, row, other_column);
            let in_other_row = own * entry(matrix, round.order, other_row, column)
                + other * entry(matrix, round.order, other_row, other_column);
            cosine * in_row + sine * in_other_row
        },
    )
}

/// The vectors, rotated as the matrix's rows are.
#[pipeline]
pub fn rotated_vectors(
    vectors: Slice<f64>,
    cosines: Slice<f64>,
    sines: Slice<f64>,
    round: Round,
) -> impl View<Item = f64> {
    let order = round.order;
    counting(0..order).cartesian_product(counting(0..order)).map(
        #[inline(always)]
        move |(row, column)| {
            cosines[row] * vectors[row * order + column] + sines[row] * vectors[round.partner(row) * order + column]
        },
    )
}

/// The vectors before any rotation.
#[pipeline]
pub fn identity(order: usize) -> impl View<Item = f64> {
    tabulate(order * order, move |index| if index % (order + 1) == 0 { 1.0 } else { 0.0 })
}

/// `order` lines of some width, after all the rotations that made these vectors of the identity.
#[pipeline]
pub fn rotated_lines(lines: Slice<f64>, vectors: Slice<f64>, order: usize) -> impl View<Item = f64> {
    let width = lines.len() / order.max(1);
    tabulate(lines.len(), move |index| {
        let (row, column) = (index / width, index % width);
        // Past the last line the terms are zero. Eight at a time keep a GPU from waiting for each load in turn.
        let term =
            |line| vectors.get(row * order + line).unwrap_or(0.0) * lines.get(line * width + column).unwrap_or(0.0);
        let mut sum = 0.0;
        for first in 0..order.div_ceil(8) {
            let four = |first| (term(first) + term(first + 1)) + (term(first + 2) + term(first + 3));
            sum += four(8 * first) + four(8 * first + 4);
        }
        sum
    })
}

/// Whether every entry off the diagonal is negligible.
#[pipeline]
pub fn is_diagonal(matrix: Slice<f64>, order: usize) -> impl Reduce<Item = bool> {
    stored_cells(order).zip(matrix).all(move |((row, column), value)| {
        row == column || is_negligible(value, entry(matrix, order, row, row), entry(matrix, order, column, column))
    })
}
