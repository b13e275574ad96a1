//! Rows that have been filtered, and the work that stays within each.

use core::cmp::Ordering;

use super::adaptors::Adaptors;
use super::each_row::EachRow;
use super::reshapes::as_pair;
use crate::base::{Sealed, SortKey, Value};
use crate::plans::kinds::Sort;
use crate::protocol::{Profile, Source, View, inputs, reads_as};
use crate::views::steps::Stages;

/// Items that [`EachRow::filter`] has kept. It is a [`Source`] of those of all rows, end to end, and the methods below
/// work within each row. For a scan within rows, see [`within_rows`](Adaptors::within_rows).
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn gaps_between_odd_numbers(rows: Rows<i32>) -> impl ByRow<Item = i32> {
///     rows.each_row().filter(|n| n % 2 == 1).pairs().map(|(a, b)| b - a).by_row()
/// }
///
/// let rows = upthrust::Jagged::from_rows(&upthrust::Device::cpu(), [vec![1, 2, 5, 7], vec![3, 4]])?;
/// assert_eq!(gaps_between_odd_numbers(&rows).collect_rows()?.to_rows()?, [vec![4, 6, 2], vec![]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "a source does nothing until a pipeline returns it"]
pub struct FilteredRows<S>(pub(super) S);

impl<S: Source> FilteredRows<S> {
    /// Transforms each item, and keeps the rows.
    #[inline(always)]
    pub fn map<U: Value>(self, transform: impl Fn(S::Item) -> U + Value) -> FilteredRows<impl Source<Item = U>> {
        FilteredRows(self.0.map(transform))
    }

    /// Keeps the items that also pass this test, and their rows.
    #[inline(always)]
    pub fn filter(self, keep: impl Fn(&S::Item) -> bool + Value) -> FilteredRows<impl Source<Item = S::Item>> {
        FilteredRows(self.0.filter(keep))
    }

    /// Transforms each item, and keeps the results that are `Some`, and their rows.
    #[inline(always)]
    pub fn filter_map<U: Value>(
        self,
        transform: impl Fn(S::Item) -> Option<U> + Value,
    ) -> FilteredRows<impl Source<Item = U>> {
        FilteredRows(self.0.filter_map(transform))
    }

    /// Pairs each item with the number of its row and its rank among those kept there, as `((row, rank), item)`.
    #[inline(always)]
    pub fn enumerate(self) -> FilteredRows<impl Source<Item = ((usize, usize), S::Item)>> {
        FilteredRows(self.0.within_rows(
            #[inline(always)]
            |rows| rows.enumerate().items(),
        ))
    }

    /// Pairs each item with the value of its row. There must be one for each row.
    #[inline(always)]
    pub fn broadcast<W: Source>(self, values: W) -> FilteredRows<impl Source<Item = (S::Item, W::Item)>> {
        FilteredRows(self.0.within_rows(
            #[inline(always)]
            move |rows| rows.broadcast(values).items(),
        ))
    }

    /// The [`dedup_by`](crate::prelude::Runs::dedup_by) of each row.
    #[inline(always)]
    pub fn dedup_by(
        self,
        same: impl Fn(&S::Item, &S::Item) -> bool + Value,
    ) -> FilteredRows<impl Source<Item = S::Item>> {
        FilteredRows(self.0.within_rows(
            #[inline(always)]
            move |rows| rows.dedup_by(same).0,
        ))
    }

    /// Sorts the items of each row. Equal ones keep their order.
    #[inline(always)]
    pub fn sort_by(self, compare: impl Fn(&S::Item, &S::Item) -> Ordering + Value) -> impl Sort<Item = S::Item> {
        self.0.within_rows(
            #[inline(always)]
            move |rows| rows.sort_by(compare),
        )
    }

    /// Sorts the items of each row by a key. Those with equal keys keep their order.
    #[inline(always)]
    pub fn sort_by_key<K: SortKey>(self, key: impl Fn(&S::Item) -> K + Value) -> impl Sort<Item = S::Item> {
        self.0.within_rows(
            #[inline(always)]
            move |rows| rows.sort_by_key(key),
        )
    }

    /// The [`pairs`](Adaptors::pairs) of each row.
    #[inline(always)]
    pub fn pairs(self) -> impl View<Item = (S::Item, S::Item)> {
        self.combinations().map(as_pair)
    }

    /// The [`combinations`](Adaptors::combinations) of each row.
    #[inline(always)]
    pub fn combinations<const K: usize>(self) -> impl View<Item = [S::Item; K]> {
        self.0.within_rows(
            #[inline(always)]
            |rows| rows.combinations(),
        )
    }

    /// The [`cartesian_product`](Adaptors::cartesian_product) of each row with the same row of another array. Unequal
    /// numbers of rows are an error.
    #[inline(always)]
    pub fn cartesian_product<W: Source>(self, other: EachRow<'_, W>) -> impl View<Item = (S::Item, W::Item)> {
        self.0.within_rows(
            #[inline(always)]
            move |rows| rows.cartesian_product(other),
        )
    }
}

impl<S> Sealed for FilteredRows<S> {}

impl<S: Source> Source for FilteredRows<S> {
    const PROFILE: Profile = S::PROFILE;

    inputs!([0]: S);
    reads_as!(0: S);
}
