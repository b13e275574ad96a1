//! The lines and blocks of a full matrix.

use core::ops::Range;

use bytemuck::NoUninit;

use super::curve::Curve;
use super::{Layout, is_within};
use crate::base::{Cause, MAX_LEN};

/// The shape of a full matrix in a buffer, row by row or column by column. It gives the [`Layout`]s of its parts.
///
/// ```
/// use upthrust::DenseMatrix;
///
/// // 0 1 2 .
/// // 4 5 6 .
/// let matrix = DenseMatrix::row_major(2, 3).with_leading_dimension(4);
/// assert!(matrix.column(1).indices().eq([1, 5]));
/// assert!(matrix.diagonal(1).indices().eq([1, 6]));
/// assert!(matrix.block(0..2, 1..3).indices().eq([1, 2, 5, 6]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct DenseMatrix {
    rows: usize,
    columns: usize,
    leading_dimension: usize,
    major: Major,
}

/// The lines whose items are neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u64)]
pub(crate) enum Major {
    Rows,
    Columns,
}

impl DenseMatrix {
    /// Stored row by row, as in C.
    #[inline(always)]
    pub const fn row_major(rows: usize, columns: usize) -> Self {
        Self { rows, columns, leading_dimension: columns, major: Major::Rows }
    }

    /// Stored column by column, as in Fortran.
    #[inline(always)]
    pub const fn column_major(rows: usize, columns: usize) -> Self {
        Self { rows, columns, leading_dimension: rows, major: Major::Columns }
    }

    /// Sets the distance, in items, from one stored row or column to the next. Less than their length is an error.
    #[must_use]
    #[inline(always)]
    pub const fn with_leading_dimension(self, leading_dimension: usize) -> Self {
        Self { leading_dimension, ..self }
    }

    /// The numbers of its rows and of its columns.
    #[inline(always)]
    pub const fn shape(self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    /// Whether it is stored row by row.
    #[inline(always)]
    pub const fn is_row_major(self) -> bool {
        matches!(self.major, Major::Rows)
    }

    /// A row, from left to right.
    #[inline(always)]
    pub fn row(self, row: usize) -> Layout {
        self.line(row < self.rows, row, (row, 0), (0, 1), self.columns)
    }

    /// A column, from top to bottom.
    #[inline(always)]
    pub fn column(self, column: usize) -> Layout {
        self.line(column < self.columns, column, (0, column), (1, 0), self.rows)
    }

    /// The main diagonal for an offset of 0, those above it for more, and those below it for less.
    #[inline(always)]
    pub fn diagonal(self, offset: isize) -> Layout {
        let distance = offset.unsigned_abs();
        let (row, column) = if offset < 0 { (distance, 0) } else { (0, distance) };
        let len = self.rows.saturating_sub(row).min(self.columns.saturating_sub(column));
        self.line(len > 0 || offset == 0, distance, (row, column), (1, 1), len)
    }

    /// A block, in the matrix's own order: row by row if that is row-major.
    #[inline(always)]
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Layout {
        if !is_within(&rows, self.rows) {
            Layout::out_of_range(rows, self.rows)
        } else if !is_within(&columns, self.columns) {
            Layout::out_of_range(columns, self.columns)
        } else {
            let (lines, width) = self.major_first((rows.end - rows.start, columns.end - columns.start));
            self.if_sound(|| {
                Layout::in_lines(self.index((rows.start, columns.start)), width, self.leading_dimension, lines)
            })
        }
    }

    /// `len` cells from `first` on, if the line of that number exists.
    #[inline(always)]
    fn line(self, exists: bool, number: usize, first: (usize, usize), step: (usize, usize), len: usize) -> Layout {
        if !exists {
            return Layout::refused(Cause::OutOfRange, number);
        }
        self.if_sound(|| Layout::along(Curve::straight(self.index(first), self.index(step)), len))
    }

    #[inline(always)]
    fn if_sound(self, layout: impl FnOnce() -> Layout) -> Layout {
        let (lines, width) = self.major_first((self.rows, self.columns));
        if self.leading_dimension < width {
            Layout::refused(Cause::OverlappingLines, self.leading_dimension)
        } else if lines.max(1).saturating_mul(self.leading_dimension.max(1)) > MAX_LEN {
            Layout::refused(Cause::Overflow, MAX_LEN)
        } else {
            layout()
        }
    }

    #[inline(always)]
    fn major_first(self, (row, column): (usize, usize)) -> (usize, usize) {
        if self.major == Major::Rows { (row, column) } else { (column, row) }
    }

    #[inline(always)]
    fn index(self, cell: (usize, usize)) -> usize {
        let (line, rank) = self.major_first(cell);
        line * self.leading_dimension + rank
    }
}
