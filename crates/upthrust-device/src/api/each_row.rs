//! A view that is cut into rows, and the work that stays within each.

use core::cmp::Ordering;

use super::adaptors::Adaptors;
use super::filtered_rows::FilteredRows;
use super::reshapes::as_pair;
use super::runs::Runs;
use super::summaries::Summaries;
use crate::algorithms::merge_sort::{ComparingKeys, MergeSort};
use crate::base::{Item, SortKey, Value};
use crate::engines::runs::scan::ScanningRuns;
use crate::plans::deferred::sharing;
use crate::plans::dense::{Dense, IfSlow, dense};
use crate::plans::kinds::{Scan, Sort, Totals};
use crate::plans::planned::Planned;
use crate::plans::row_loops::{combinations_within, product_within};
use crate::protocol::{Source, View};
use crate::views::adjacent::is_head;
use crate::views::decorated::Decorated;
use crate::views::expand::ragged::spread;
use crate::views::expand::segments::{Rows, Segments};
use crate::views::generated::{constant, counting};
use crate::views::merge::inputs::Comparison;
use crate::views::search::gather;
use crate::views::slice::Slice;
use crate::views::steps::Stages;
use crate::views::table::{Record, Table, TableRows};

/// Items in rows, from [`Rows::each_row`](crate::prelude::Rows::each_row) or [`in_rows`](crate::prelude::Adaptors::in_rows). Its methods work
/// within each row, and [`by_row`](crate::prelude::Endings::by_row) keeps the rows in the result.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn wide_gaps(rows: Rows<i32>) -> impl ByRow<Item = i32> {
///     rows.each_row().pairs().map(|(a, b)| b - a).filter(|&gap| gap > 1).by_row()
/// }
///
/// let rows = upthrust::Jagged::from_rows(&upthrust::Device::cpu(), [vec![1, 2, 5], vec![7], vec![0, 9]])?;
/// assert_eq!(wide_gaps(&rows).collect_rows()?.to_rows()?, [vec![4, 3], vec![], vec![9]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "a source does nothing until a pipeline returns it"]
pub struct EachRow<'a, V: Source>(pub(super) Segmented<'a, V>);

/// A view whose rows are these segments.
type Segmented<'a, V> = Decorated<Dense<V>, Segments<'a>>;

impl<'a, V: Source> EachRow<'a, V> {
    #[inline(always)]
    pub(crate) fn new(view: V, segments: Segments<'a>) -> Self {
        Self(Decorated(dense(view), segments))
    }

    /// The items of all rows, end to end.
    #[inline(always)]
    pub fn items(self) -> impl View<Item = V::Item> {
        self.0
    }

    /// Transforms each item, and keeps the rows.
    #[inline(always)]
    pub fn map<U: Value>(self, transform: impl Fn(V::Item) -> U + Value) -> EachRow<'a, impl View<Item = U>> {
        EachRow::new(self.0.0.map(transform), self.0.1)
    }

    /// Pairs each item with the one at its position in a source that has the items of all rows, and keeps the rows.
    /// Unequal numbers of items are an error. For several such sources, pass their [`zip`](crate::prelude::zip).
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// let device = upthrust::Device::cpu();
    /// let rows = upthrust::Jagged::from_rows(&device, [vec![1, 2], vec![3]])?;
    /// let weights = upthrust::DeviceVec::from_slice(&device, &[10, 100, 1000])?;
    /// let sums = gpu!(|rows: Rows<i32>, weights: Slice<i32>| {
    ///     rows.each_row().zip(weights).map(|(item, weight)| item * weight).reduce(0, |a, b| a + b)
    /// });
    /// assert_eq!(sums.collect()?.to_vec()?, [210, 3000]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    pub fn zip<W: Source>(self, other: W) -> EachRow<'a, impl View<Item = (V::Item, W::Item)>> {
        EachRow::new(self.0.0.zip(other), self.0.1)
    }

    /// Keeps the items that pass a test, and their rows.
    #[inline(always)]
    pub fn filter(self, keep: impl Fn(&V::Item) -> bool + Value) -> FilteredRows<impl Source<Item = V::Item>> {
        FilteredRows(self.0.filter(keep))
    }

    /// Pairs each item with the number of its row and its rank there, as `((row, rank), item)`.
    #[inline(always)]
    pub fn enumerate(self) -> EachRow<'a, impl View<Item = ((usize, usize), V::Item)>> {
        let Decorated(view, segments) = self.0;
        EachRow::new(counting(0..segments.len()).expand_over(segments, |row, rank| (row, rank)).zip(view), segments)
    }

    /// Pairs each item with the value of its row. There must be one for each row.
    #[inline(always)]
    pub fn broadcast<W: Source>(self, values: W) -> EachRow<'a, impl View<Item = (V::Item, W::Item)>> {
        let Decorated(view, segments) = self.0;
        EachRow::new(view.zip(spread(dense(values), segments)), segments)
    }

    /// The total of `initial` and each row's items; see [`reduce_rows`](crate::prelude::Summaries::reduce_rows).
    #[inline(always)]
    pub fn reduce(
        self,
        initial: V::Item,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Value,
    ) -> impl Totals<Item = V::Item> {
        self.0.reduce_rows(initial, operator)
    }

    /// The first of the least items of each row. An empty row has none.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// let rows = upthrust::Jagged::from_rows(&upthrust::Device::cpu(), [vec![5, 2, 2], vec![], vec![9]])?;
    /// let least = gpu!(|rows: Rows<i32>| rows.each_row().min_by(i32::cmp).filter_map(|least| least));
    /// assert_eq!(least.collect()?.to_vec()?, [2, 9]);
    /// let ranks = gpu!(|rows: Rows<i32>| rows.each_row().position_of_min_by(i32::cmp).map(|rank| rank.unwrap_or(99)));
    /// assert_eq!(ranks.collect()?.to_vec()?, [1, 99, 0]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    pub fn min_by(
        self,
        compare: impl Fn(&V::Item, &V::Item) -> Ordering + Value,
    ) -> impl Totals<Item = Option<V::Item>> {
        self.0.min_of_rows(compare)
    }

    /// The first of the greatest items of each row. An empty row has none.
    #[inline(always)]
    pub fn max_by(
        self,
        compare: impl Fn(&V::Item, &V::Item) -> Ordering + Value,
    ) -> impl Totals<Item = Option<V::Item>> {
        self.0.max_of_rows(compare)
    }

    /// The rank in its row of each [`min_by`](Self::min_by).
    #[inline(always)]
    pub fn position_of_min_by(
        self,
        compare: impl Fn(&V::Item, &V::Item) -> Ordering + Value,
    ) -> impl View<Item = Option<usize>> {
        let Decorated(view, segments) = self.0;
        let least = EachRow::new(view.enumerate(), segments).min_by(move |left, right| compare(&left.1, &right.1));
        least.zip(segments).map(|(least, (start, _))| least.map(|(position, _)| position - start))
    }

    /// The rank in its row of each [`max_by`](Self::max_by).
    #[inline(always)]
    pub fn position_of_max_by(
        self,
        compare: impl Fn(&V::Item, &V::Item) -> Ordering + Value,
    ) -> impl View<Item = Option<usize>> {
        self.position_of_min_by(move |left, right| compare(right, left))
    }

    /// The first `len` items of each row.
    #[inline(always)]
    pub fn take(self, len: usize) -> impl View<Item = V::Item> {
        let Decorated(view, segments) = self.0;
        sharing(
            view,
            #[inline(always)]
            move |view| {
                let positions =
                    segments.expand(move |(start, end)| (end - start).min(len), |(start, _), rank| start + rank);
                gather(Decorated(view, segments), positions)
            },
        )
    }

    /// The running totals within each row, end to end, each including its own item.
    #[inline(always)]
    pub fn inclusive_scan(self, operator: impl Fn(V::Item, V::Item) -> V::Item + Value) -> impl Scan<Item = V::Item> {
        Planned::new(self.with_heads(), ScanningRuns { exclusive_from: None, operator })
    }

    /// For each item, the total of `initial` and the items before it in its row.
    #[inline(always)]
    pub fn exclusive_scan(
        self,
        initial: V::Item,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Value,
    ) -> impl Scan<Item = V::Item> {
        Planned::new(self.with_heads(), ScanningRuns { exclusive_from: Some(initial), operator })
    }

    /// The [`dedup_by`](Runs::dedup_by) of each row.
    #[inline(always)]
    pub fn dedup_by(
        self,
        same: impl Fn(&V::Item, &V::Item) -> bool + Value,
    ) -> FilteredRows<impl Source<Item = V::Item>> {
        let flagged = self.0.0.map_adjacent(move |previous, item| (is_head(previous, item, &same), item));
        let flagged = EachRow::new(flagged, self.0.1).with_heads();
        FilteredRows(flagged.filter_map(|(starts_row, (starts_run, item))| (starts_row | starts_run).then_some(item)))
    }

    #[inline(always)]
    fn with_heads(self) -> impl View<Item = (bool, V::Item)> {
        let Decorated(view, segments) = self.0;
        constant((), segments.len()).expand_over(segments, |(), rank| rank == 0).zip(view)
    }

    /// The [`pairs`](crate::prelude::Adaptors::pairs) of each row.
    #[inline(always)]
    pub fn pairs(self) -> impl View<Item = (V::Item, V::Item)> {
        self.combinations().map(as_pair)
    }

    /// The [`combinations`](crate::prelude::Adaptors::combinations) of each row.
    #[inline(always)]
    pub fn combinations<const K: usize>(self) -> impl View<Item = [V::Item; K]> {
        combinations_within(self.0)
    }

    /// The [`cartesian_product`](crate::prelude::Adaptors::cartesian_product) of each row with the same row of another array. Unequal
    /// numbers of rows are an error.
    #[inline(always)]
    pub fn cartesian_product<W: Source>(self, other: EachRow<'a, W>) -> impl View<Item = (V::Item, W::Item)> {
        product_within(self.0, other.0)
    }

    /// Sorts the items of each row. Equal ones keep their order.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn descending(rows: Rows<i32>) -> impl ByRow<Item = i32> {
    ///     rows.each_row().sort_by(|a, b| b.cmp(a)).by_row()
    /// }
    ///
    /// let rows = upthrust::Jagged::from_rows(&upthrust::Device::cpu(), [vec![1, 5, 2], vec![], vec![0, 9]])?;
    /// assert_eq!(descending(&rows).collect_rows()?.to_rows()?, [vec![5, 2, 1], vec![], vec![9, 0]]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    pub fn sort_by(self, compare: impl Fn(&V::Item, &V::Item) -> Ordering + Value) -> impl Sort<Item = V::Item> {
        self.sorted(|item| *item, compare)
    }

    /// Sorts the items of each row by a key. Those with equal keys keep their order.
    #[inline(always)]
    pub fn sort_by_key<K: SortKey>(self, key: impl Fn(&V::Item) -> K + Value) -> impl Sort<Item = V::Item> {
        self.sorted(key, K::compare)
    }

    #[inline(always)]
    fn sorted<K: Value>(
        self,
        key: impl Fn(&V::Item) -> K + Value,
        compare: impl Comparison<K>,
    ) -> impl Sort<Item = V::Item> {
        let items = Decorated(Dense::<_, IfSlow>::new(self.0.0), self.0.1);
        Planned::new(items, MergeSort::<_, true>(ComparingKeys(key, compare)))
    }
}

impl<'a, T: Item> Rows<'a, T> {
    /// The items, for work that stays within each row.
    #[inline(always)]
    pub fn each_row(self) -> EachRow<'a, Slice<'a, T>> {
        self.values.in_rows(self.segments)
    }
}

impl<'a, R: Record> TableRows<'a, R> {
    /// The records, for work that stays within each row.
    #[inline(always)]
    pub fn each_row(self) -> EachRow<'a, Table<'a, R>> {
        EachRow::new(self.values(), self.segments())
    }
}
