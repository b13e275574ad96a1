//! Reductions and scans.

use core::cmp::Ordering;

use crate::algorithms::histogram::Counting;
use crate::algorithms::row_totals::TotallingRows;
use crate::algorithms::scan::Scanning;
use crate::algorithms::sum::Summing;
use crate::base::{Choosing, Integer, Number, Start, Value, join};
use crate::engines::first::FirstOr;
use crate::engines::reduce::Reduction;
use crate::plans::endings::{Totalling, effect};
use crate::plans::kinds::{Reduce, Scan, Store, Totals};
use crate::plans::planned::Planned;
use crate::protocol::Source;
use crate::views::output::SliceMut;
use crate::views::stage::Stage;
use crate::views::steps::{Placing, Stages};

/// Reductions and scans of any [`Source`], named as on an [`Iterator`]. `all`, `any`, `find` and
/// `position` stop soon after the answer is known, unless an item can fail. To count items, use `count` on the job.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn nearest(points: Slice<f32>, to: f32) -> impl Reduce<Item = (usize, f32)> {
///     points.map(move |point| (point - to).abs()).enumerate().min_by(|a, b| a.1.sort_cmp(&b.1))
/// }
///
/// let points = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[0.0, 4.0, 9.0])?;
/// assert_eq!(nearest(&points, 5.0).get()?, Some((1, 1.0)));
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Summaries: Source {
    /// Combines the items, from the left, with an associative operator. It need not be commutative.
    #[inline(always)]
    fn reduce(self, operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value) -> impl Reduce<Item = Self::Item> {
        Totalling(self, Reduction { initial: None, operation: operator })
    }

    /// Like [`reduce`](Self::reduce), with `initial` before the first item.
    #[inline(always)]
    fn reduce_from(
        self,
        initial: Self::Item,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Reduce<Item = Self::Item> {
        Totalling(self, Reduction { initial: Some(initial), operation: operator })
    }

    /// The total of `initial` and each row's items, for the rows that [`by_row`](crate::prelude::Endings::by_row) describes. The work is
    /// spread evenly, whatever their lengths.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn smaller_ones(numbers: Slice<u32>) -> impl Totals<Item = u32> {
    ///     numbers.cartesian_product(numbers).map(|(own, other)| u32::from(other < own)).reduce_rows(0, |a, b| a + b)
    /// }
    ///
    /// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[30, 10, 20])?;
    /// assert_eq!(smaller_ones(&numbers).collect()?.to_vec()?, [2, 0, 1]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    fn reduce_rows(
        self,
        initial: Self::Item,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Totals<Item = Self::Item> {
        Planned::new(self, TotallingRows { initial, operation: operator })
    }

    /// The first of the least items of each of those rows. An empty row has none.
    #[inline(always)]
    fn min_of_rows(
        self,
        compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value,
    ) -> impl Totals<Item = Option<Self::Item>> {
        self.map(Some)
            .reduce_rows(None, move |left, right| join(left, right, &|left, right| least(left, right, &compare)))
    }

    /// The same, of the greatest.
    #[inline(always)]
    fn max_of_rows(
        self,
        compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value,
    ) -> impl Totals<Item = Option<Self::Item>> {
        self.min_of_rows(move |left, right| compare(right, left))
    }

    /// The running totals under an associative operator, each including its own item.
    #[inline(always)]
    fn inclusive_scan(
        self,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Scan<Item = Self::Item> {
        Planned::new(self, Scanning { start: Start::Inclusive(None), operation: operator })
    }

    /// Like [`inclusive_scan`](Self::inclusive_scan), with `initial` before the first item.
    #[inline(always)]
    fn inclusive_scan_from(
        self,
        initial: Self::Item,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Scan<Item = Self::Item> {
        Planned::new(self, Scanning { start: Start::Inclusive(Some(initial)), operation: operator })
    }

    /// For each item, the total of `initial` and the items before it.
    #[inline(always)]
    fn exclusive_scan(
        self,
        initial: Self::Item,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Scan<Item = Self::Item> {
        Planned::new(self, Scanning { start: Start::Exclusive(initial), operation: operator })
    }

    /// The sum of the items, which is zero if there are none. A sum of integers is exact: only the whole of it must fit
    /// their type, or else it is an [`Overflow`](crate::prelude::Cause::Overflow). To wrap, reduce by `WrappingSum::apply`.
    #[inline(always)]
    fn sum(self) -> impl Reduce<Item = Self::Item>
    where
        Self::Item: Number,
    {
        Totalling(self, Summing)
    }

    /// The first of the least items.
    #[inline(always)]
    fn min_by(self, compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value) -> impl Reduce<Item = Self::Item> {
        let operation = Choosing(move |left: &Self::Item, right: &Self::Item| compare(left, right).is_gt());
        Totalling(self, Reduction { initial: None, operation })
    }

    /// The first of the greatest items.
    #[inline(always)]
    fn max_by(self, compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value) -> impl Reduce<Item = Self::Item> {
        self.min_by(move |left, right| compare(left, right).reverse())
    }

    /// Both of those, in one pass.
    #[inline(always)]
    fn min_max_by(
        self,
        compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value,
    ) -> impl Reduce<Item = (Self::Item, Self::Item)> {
        self.map(|item| (item, item))
            .reduce(move |left, right| (least(left.0, right.0, &compare), greatest(left.1, right.1, &compare)))
    }

    /// Whether every item passes a test. There is always an answer.
    #[inline(always)]
    fn all(self, test: impl Fn(Self::Item) -> bool + Value) -> impl Reduce<Item = bool> {
        Totalling(self.filter_map(move |item| (!test(item)).then_some(false)), FirstOr(Some(true)))
    }

    /// Whether any item passes a test. There is always an answer.
    #[inline(always)]
    fn any(self, test: impl Fn(Self::Item) -> bool + Value) -> impl Reduce<Item = bool> {
        Totalling(self.filter_map(move |item| test(item).then_some(true)), FirstOr(Some(false)))
    }

    /// The first item that passes a test.
    #[inline(always)]
    fn find(self, test: impl Fn(&Self::Item) -> bool + Value) -> impl Reduce<Item = Self::Item> {
        Totalling(self.filter(test), FirstOr(None))
    }

    /// The position, counted before any filter, of the first item that passes a test.
    #[inline(always)]
    fn position(self, test: impl Fn(Self::Item) -> bool + Value) -> impl Reduce<Item = usize> {
        let placed = Stage::new(self, Placing(move |position, item| test(item).then_some(position)));
        Totalling(placed.filter_map(|position| position), FirstOr(None))
    }

    /// Takes each item as an index, and adds one to the count there. An index out of range is an error, and nothing
    /// is then counted. A count that does not fit its type is an error too, at that count's position.
    #[inline(always)]
    fn histogram<I: Integer>(self, counts: SliceMut<I>) -> impl Store
    where
        Self: Source<Item = usize>,
    {
        effect(self, Counting::<I, true>(counts))
    }
}

impl<S: Source> Summaries for S {}

#[inline(always)]
fn least<T>(left: T, right: T, compare: &impl Fn(&T, &T) -> Ordering) -> T {
    if compare(&left, &right).is_gt() { right } else { left }
}

#[inline(always)]
fn greatest<T>(left: T, right: T, compare: &impl Fn(&T, &T) -> Ordering) -> T {
    if compare(&left, &right).is_lt() { right } else { left }
}
