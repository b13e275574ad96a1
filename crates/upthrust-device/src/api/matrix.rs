//! A view that is cut into rows of one length, and the work along either of its axes.

use super::each_row::EachRow;
use crate::algorithms::columns::{ScanningColumns, TotallingColumns};
use crate::base::Value;
use crate::engines::transpose::Transposing;
use crate::plans::dense::{Dense, IfSlow};
use crate::plans::planned::Planned;
use crate::protocol::{Source, View};
use crate::views::decorated::Decorated;
use crate::views::expand::segments::Segments;

/// Items as a matrix whose rows lie end to end, from [`in_matrix`](crate::prelude::Adaptors::in_matrix). One that is stored
/// by columns is the transpose of such a matrix. Operators must be associative, and need not be commutative.
///
/// ```
/// use upthrust::prelude::*;
///
/// let items = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[1u32, 2, 3, 4, 5, 6])?;
/// let sums = gpu!(|items: Slice<u32>| items.in_matrix(2, 3).reduce_columns(0, |a, b| a + b));
/// assert_eq!(sums.collect()?.to_vec()?, [5, 7, 9]);
///
/// let summed_areas = gpu!(|items: Slice<u32>| {
///     let along_rows = items.in_matrix(2, 3).each_row().inclusive_scan(|a, b| a + b);
///     along_rows.in_matrix(2, 3).scan_columns(|a, b| a + b)
/// });
/// assert_eq!(summed_areas.collect()?.to_vec()?, [1, 3, 6, 5, 12, 21]);
/// assert_eq!(gpu!(|items: Slice<u32>| items.in_matrix(2, 3).transpose()).collect()?.to_vec()?, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "a source does nothing until a pipeline returns it"]
pub struct Matrix<S> {
    pub(super) items: S,
    pub(super) rows: usize,
    pub(super) columns: usize,
}

impl<S: Source> Matrix<S> {
    /// The items, for work that stays within each row.
    #[inline(always)]
    pub fn each_row(self) -> EachRow<'static, S> {
        EachRow::new(self.items, Segments::even(self.rows, self.columns))
    }

    /// The total of `initial` and each column's items.
    #[inline(always)]
    pub fn reduce_columns(
        self,
        initial: S::Item,
        operator: impl Fn(S::Item, S::Item) -> S::Item + Value,
    ) -> impl View<Item = S::Item> {
        Planned::new(self.cut_into(Segments::even(self.columns, self.rows)), TotallingColumns { initial, operator })
    }

    /// The running totals down each column, each including its own item, as a matrix of the same shape.
    #[inline(always)]
    pub fn scan_columns(self, operator: impl Fn(S::Item, S::Item) -> S::Item + Value) -> impl View<Item = S::Item> {
        Planned::new(
            self.cut_into(Segments::even(self.rows, self.columns)),
            ScanningColumns { columns: self.columns, operator },
        )
    }

    /// The columns, end to end.
    #[inline(always)]
    pub fn transpose(self) -> impl View<Item = S::Item> {
        let Self { rows, columns, .. } = self;
        Planned::new(self.cut_into(Segments::even(columns, rows)), Transposing { rows, columns })
    }

    /// The items with the rows that a result has, which also checks their number.
    #[inline(always)]
    fn cut_into(self, rows: Segments<'static>) -> impl View<Item = S::Item> {
        Decorated(Dense::<_, IfSlow>::new(self.items), rows)
    }
}
