//! The reductions that have names of their own.

use core::cmp::Ordering;

use crate::histogram::histogram;
use crate::number::{Integer, Number};
use crate::output::SliceMut;
use crate::plan::{Reduce, Store};
use crate::source::{Placing, Source, Stage, Value};
use crate::sums::Summing;

/// Reductions of any [`Source`], named as on an [`Iterator`]. They look at every item, even once the answer is known.
/// To count items, use `count` on the job.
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
    /// The sum of the items, which is zero if there are none. A sum of integers is exact: only the whole of it must fit
    /// their type, or else it is an [`Overflow`](crate::prelude::Cause::Overflow). To wrap, reduce by `WrappingSum::apply`.
    #[inline(always)]
    fn sum(self) -> impl Reduce<Item = Self::Item>
    where
        Self::Item: Number,
    {
        Summing(self)
    }

    /// The first of the least items.
    #[inline(always)]
    fn min_by(self, compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value) -> impl Reduce<Item = Self::Item> {
        self.reduce(move |left, right| least(left, right, &compare))
    }

    /// The first of the greatest items.
    #[inline(always)]
    fn max_by(self, compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value) -> impl Reduce<Item = Self::Item> {
        self.reduce(move |left, right| greatest(left, right, &compare))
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
        self.map(test).reduce_from(true, |left, right| left & right)
    }

    /// Whether any item passes a test. There is always an answer.
    #[inline(always)]
    fn any(self, test: impl Fn(Self::Item) -> bool + Value) -> impl Reduce<Item = bool> {
        self.map(test).reduce_from(false, |left, right| left | right)
    }

    /// The first item that passes a test.
    #[inline(always)]
    fn find(self, test: impl Fn(&Self::Item) -> bool + Value) -> impl Reduce<Item = Self::Item> {
        self.filter(test).reduce(|first, _| first)
    }

    /// The position, counted before any filter, of the first item that passes a test.
    #[inline(always)]
    fn position(self, test: impl Fn(Self::Item) -> bool + Value) -> impl Reduce<Item = usize> {
        let placed = Stage::new(self, Placing(move |position, item| test(item).then_some(position)));
        placed.filter_map(|position| position).reduce(|first, _| first)
    }

    /// Takes each item as an index, and adds one to the count there. An index out of range is an error, and nothing
    /// is then counted. A count that does not fit its type is an error too, at that count's position.
    #[inline(always)]
    fn histogram<I: Integer>(self, counts: SliceMut<I>) -> impl Store
    where
        Self: Source<Item = usize>,
    {
        histogram::<true, I>(self, counts)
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
