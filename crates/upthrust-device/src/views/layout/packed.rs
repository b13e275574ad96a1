//! The lines of a packed triangle, and of the symmetric matrix that it stands for.

use bytemuck::NoUninit;

use super::Layout;
use super::curve::Curve;
use super::dense::Major;
use crate::base::{Cause, MAX_LEN};

/// The shape of one triangle of a square matrix, diagonal included, stored line after line without gaps. It gives the
/// [`Layout`]s of its lines. LAPACK's packed storage is column-major.
///
/// ```
/// use upthrust::PackedTriangle;
///
/// // 0 1 3
/// // . 2 4
/// // . . 5
/// let triangle = PackedTriangle::upper_column_major(3);
/// assert!(triangle.row(1).indices().eq([2, 4]));
/// assert!(triangle.symmetric_line(1).indices().eq([1, 2, 4]));
/// assert_eq!((triangle.len(), triangle.symmetric_index(2, 0)), (6, Some(3)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct PackedTriangle {
    order: usize,
    half: Half,
    major: Major,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u64)]
enum Half {
    Upper,
    Lower,
}

impl PackedTriangle {
    /// The greatest order, whose items can all be counted.
    const MAX_ORDER: usize = MAX_LEN.isqrt() + 1;

    /// The upper triangle, column by column: LAPACK's `uplo = 'U'`.
    #[inline(always)]
    pub const fn upper_column_major(order: usize) -> Self {
        Self { order, half: Half::Upper, major: Major::Columns }
    }

    /// The lower triangle, column by column: LAPACK's `uplo = 'L'`.
    #[inline(always)]
    pub const fn lower_column_major(order: usize) -> Self {
        Self { order, half: Half::Lower, major: Major::Columns }
    }

    /// The upper triangle, row by row.
    #[inline(always)]
    pub const fn upper_row_major(order: usize) -> Self {
        Self { order, half: Half::Upper, major: Major::Rows }
    }

    /// The lower triangle, row by row.
    #[inline(always)]
    pub const fn lower_row_major(order: usize) -> Self {
        Self { order, half: Half::Lower, major: Major::Rows }
    }

    /// The number of rows, and of columns.
    #[inline(always)]
    pub const fn order(self) -> usize {
        self.order
    }

    /// The number of stored items, or `usize::MAX` for an order above 2^28, which has no layouts.
    #[inline(always)]
    pub const fn len(self) -> usize {
        if self.order > Self::MAX_ORDER { usize::MAX } else { self.order * (self.order + 1) / 2 }
    }

    /// Whether the order is zero.
    #[inline(always)]
    pub const fn is_empty(self) -> bool {
        self.order == 0
    }

    /// The stored part of a row, from left to right.
    #[inline(always)]
    pub fn row(self, row: usize) -> Layout {
        self.part_of_line(row, self.half == Half::Lower)
    }

    /// The stored part of a column, from top to bottom.
    #[inline(always)]
    pub fn column(self, column: usize) -> Layout {
        self.part_of_line(column, self.half == Half::Upper)
    }

    /// The main diagonal.
    #[inline(always)]
    pub fn diagonal(self) -> Layout {
        let starts = self.line_starts();
        self.if_countable(|| Layout::along(Curve { step: starts.step + 1, ..starts }, self.order))
    }

    /// A whole row of the symmetric matrix, which is also its column of that number.
    #[inline(always)]
    pub fn symmetric_line(self, line: usize) -> Layout {
        if line >= self.order {
            return Layout::refused(Cause::OutOfRange, line);
        }
        let starts = self.line_starts();
        let (along, across) = (Curve::straight(starts.at(line), 1), Curve { start: line, ..starts });
        let curves = [Curve::either(self.lines_grow(), along, across), Curve::either(self.lines_grow(), across, along)];
        self.if_countable(|| Layout::turning(curves, line, self.order))
    }

    /// The index of a cell of the symmetric matrix, on either side of the diagonal, if there is such a cell.
    #[inline(always)]
    pub fn symmetric_index(self, row: usize, column: usize) -> Option<usize> {
        let (low, high) = (row.min(column), row.max(column));
        let (line, rank) = if self.lines_grow() { (high, low) } else { (low, high) };
        (high < self.order && self.order <= Self::MAX_ORDER).then_some(self.line_starts().at(line).wrapping_add(rank))
    }

    #[inline(always)]
    fn part_of_line(self, line: usize, ends_at_diagonal: bool) -> Layout {
        self.symmetric_line(line).slice(if ends_at_diagonal { 0..line.saturating_add(1) } else { line..self.order })
    }

    /// Whether each stored line is longer than the one before.
    #[inline(always)]
    fn lines_grow(self) -> bool {
        (self.half == Half::Lower) == (self.major == Major::Rows)
    }

    /// Where each stored line would have its cell of rank zero.
    #[inline(always)]
    fn line_starts(self) -> Curve {
        let shrinking = Curve { start: 0, step: self.order.min(Self::MAX_ORDER), growth: usize::MAX };
        Curve::either(self.lines_grow(), Curve { start: 0, step: 0, growth: 1 }, shrinking)
    }

    #[inline(always)]
    fn if_countable(self, layout: impl FnOnce() -> Layout) -> Layout {
        if self.order > Self::MAX_ORDER { Layout::refused(Cause::Overflow, MAX_LEN) } else { layout() }
    }
}
