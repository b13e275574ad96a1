//! Work on runs of consecutive items: those with equal keys, or those of a row.

mod heads;
mod keyed;
mod reduce;
mod row_wraps;
mod rows;
mod scan;
mod short_rows;
mod span;
mod stage;
mod tail;
mod tally;

pub use heads::Heads;
use keyed::TotallingKeys;
pub use keyed::total_runs;
pub use rows::{TotallingRows, total_rows};
pub use scan::ScanningRuns;

use crate::number::Item;
use crate::plan::{Plan, Scan, kind};
use crate::source::{Adjacent, Source, Value, View, Zip};

/// A plan that yields a total for each run or each row; see [`ByKey`] and [`Source::reduce_rows`], which have examples.
pub trait Totals: Plan<Kind = kind::Sequence> {}

/// What a [`View`] can do with neighbouring items. A run is a stretch in which each key is the same as the one before.
/// By `==`, a NaN is therefore a run of its own.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn steps(readings: Slice<i32>) -> impl Source<Item = i32> {
///     readings.map_adjacent(|previous, reading| reading - previous.unwrap_or(0)).dedup()
/// }
///
/// let readings = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[2, 4, 6, 5])?;
/// assert_eq!(steps(&readings).collect()?.to_vec()?, [2, -1]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Runs: View {
    /// `transform(previous, item)` for each item. The first has no previous one.
    #[doc(alias = "adjacent_difference")]
    #[inline(always)]
    fn map_adjacent<U: Value>(
        self,
        transform: impl Fn(Option<Self::Item>, Self::Item) -> U + Value,
    ) -> impl View<Item = U> {
        Adjacent(self, transform)
    }

    /// The first item of each run of equal items.
    #[doc(alias = "unique")]
    #[inline(always)]
    fn dedup(self) -> impl Source<Item = Self::Item>
    where
        Self::Item: PartialEq,
    {
        self.dedup_by(PartialEq::eq)
    }

    /// The first item of each run, where `same(previous, item)` says whether a run goes on.
    #[inline(always)]
    fn dedup_by(self, same: impl Fn(&Self::Item, &Self::Item) -> bool + Value) -> impl Source<Item = Self::Item> {
        let flagged = Adjacent(self, move |previous: Option<Self::Item>, item| (is_head(previous, item, &same), item));
        flagged.filter_map(|(is_head, item)| is_head.then_some(item))
    }

    /// Each run of equal items, as its first item and its length.
    #[inline(always)]
    fn run_lengths(self) -> impl Totals<Item = (Self::Item, usize)>
    where
        Self::Item: Item + PartialEq,
    {
        self.map(|_| 1).by_key(self).reduce(usize::wrapping_add)
    }

    /// Cuts the items into runs of equal keys. Unequal lengths are an error.
    #[inline(always)]
    fn by_key<K: View<Item: PartialEq>>(self, keys: K) -> ByKey<K, Self, impl Fn(&K::Item, &K::Item) -> bool + Value> {
        self.by_key_with(keys, PartialEq::eq)
    }

    /// Like [`by_key`](Self::by_key), where `same(previous, key)` says whether a run goes on.
    #[inline(always)]
    fn by_key_with<K: View, F: Fn(&K::Item, &K::Item) -> bool + Value>(self, keys: K, same: F) -> ByKey<K, Self, F> {
        ByKey { keys, values: self, same }
    }
}

impl<V: View> Runs for V {}

#[inline(always)]
pub(crate) fn is_head<T>(previous: Option<T>, item: T, same: &impl Fn(&T, &T) -> bool) -> bool {
    previous.is_none_or(|previous| !same(&previous, &item))
}

#[inline(always)]
fn heads<K: View>(
    keys: K,
    same: impl Fn(&K::Item, &K::Item) -> bool + Value,
) -> impl View<Item = bool, Cursor = K::Cursor> {
    Adjacent(keys, move |previous, key| is_head(previous, key, &same))
}

/// Values in runs of equal keys, from [`Runs::by_key`]. Operators must be associative, and need not be commutative.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn sums_by_decade(years: Slice<u32>, amounts: Slice<u32>) -> impl Totals<Item = (u32, u32)> {
///     amounts.by_key_with(years, |a, b| a / 10 == b / 10).reduce(|a, b| a + b)
/// }
///
/// let upload = |items: &[u32]| upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), items);
/// let columns = upload(&[1991, 1997, 2005, 1, 2, 4])?;
/// let (years, amounts) = columns.split_at(3)?;
/// let (firsts, sums) = sums_by_decade(&years, &amounts).collect()?;
/// assert_eq!((firsts.to_vec()?, sums.to_vec()?), (vec![1991, 2005], vec![3, 4]));
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "a source does nothing until a pipeline returns it"]
pub struct ByKey<K, V, Same> {
    keys: K,
    values: V,
    same: Same,
}

impl<K: View, V: View, Same: Fn(&K::Item, &K::Item) -> bool + Value> ByKey<K, V, Same> {
    /// The running totals within each run, each including its own item.
    #[inline(always)]
    pub fn inclusive_scan(self, operator: impl Fn(V::Item, V::Item) -> V::Item + Value) -> impl Scan<Item = V::Item> {
        ScanningRuns { view: Zip(heads(self.keys, self.same), self.values), exclusive_from: None, operator }
    }

    /// For each item, the total of `initial` and the items before it in its run.
    #[inline(always)]
    pub fn exclusive_scan(
        self,
        initial: V::Item,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Value,
    ) -> impl Scan<Item = V::Item> {
        ScanningRuns { view: Zip(heads(self.keys, self.same), self.values), exclusive_from: Some(initial), operator }
    }

    /// The first key and the total of each run.
    #[inline(always)]
    pub fn reduce(
        self,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Value,
    ) -> impl Totals<Item = (K::Item, V::Item)>
    where
        K::Item: Item,
        V::Item: Item,
    {
        TotallingKeys { items: Zip(self.keys, self.values), same: self.same, operator }
    }

    /// The first key and the first value of each run.
    #[doc(alias = "unique_by_key")]
    #[inline(always)]
    pub fn dedup(self) -> impl Source<Item = (K::Item, V::Item)> {
        Zip(self.keys, self.values).dedup_by(move |left, right| (self.same)(&left.0, &right.0))
    }
}
