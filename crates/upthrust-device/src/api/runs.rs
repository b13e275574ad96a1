//! Work on neighbouring items, and on runs of equal keys.

use super::adaptors::Adaptors;
use crate::algorithms::run_totals::TotallingKeys;
use crate::base::Value;
use crate::engines::runs::scan::ScanningRuns;
use crate::plans::deferred::sharing;
use crate::plans::dense::dense;
use crate::plans::kinds::{Scan, Totals};
use crate::plans::planned::Planned;
use crate::protocol::{Source, View};
use crate::views::adaptors::Zip;
use crate::views::adjacent::{Adjacent, heads, is_head};
use crate::views::steps::Stages;

/// What a [`Source`] can do with neighbouring items. A run is a stretch in which each key is the same as the one before.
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
pub trait Runs: Source {
    /// `transform(previous, item)` for each item. The first has no previous one.
    #[doc(alias = "adjacent_difference")]
    #[inline(always)]
    fn map_adjacent<U: Value>(
        self,
        transform: impl Fn(Option<Self::Item>, Self::Item) -> U + Value,
    ) -> impl View<Item = U> {
        Adjacent(dense(self), transform)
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
        let flagged =
            Adjacent(dense(self), move |previous: Option<Self::Item>, item| (is_head(previous, item, &same), item));
        flagged.filter_map(|(is_head, item)| is_head.then_some(item))
    }

    /// Each run of equal items, as its first item and its length.
    #[inline(always)]
    fn run_lengths(self) -> impl Totals<Item = (Self::Item, usize)>
    where
        Self::Item: PartialEq,
    {
        sharing(
            dense(self),
            #[inline(always)]
            |keys| keys.map(|_| 1).by_key(keys).reduce(usize::wrapping_add),
        )
    }

    /// Cuts the items into runs of equal keys. Unequal lengths are an error.
    #[inline(always)]
    fn by_key<K: Source<Item: PartialEq>>(
        self,
        keys: K,
    ) -> ByKey<K, Self, impl Fn(&K::Item, &K::Item) -> bool + Value> {
        self.by_key_with(keys, PartialEq::eq)
    }

    /// Like [`by_key`](Self::by_key), where `same(previous, key)` says whether a run goes on.
    #[inline(always)]
    fn by_key_with<K: Source, F: Fn(&K::Item, &K::Item) -> bool + Value>(self, keys: K, same: F) -> ByKey<K, Self, F> {
        ByKey { keys, values: self, same }
    }
}

impl<S: Source> Runs for S {}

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

impl<K: Source, V: Source, Same: Fn(&K::Item, &K::Item) -> bool + Value> ByKey<K, V, Same> {
    /// The running totals within each run, each including its own item.
    #[inline(always)]
    pub fn inclusive_scan(self, operator: impl Fn(V::Item, V::Item) -> V::Item + Value) -> impl Scan<Item = V::Item> {
        Planned::new(self.with_heads(), ScanningRuns { exclusive_from: None, operator })
    }

    /// For each item, the total of `initial` and the items before it in its run.
    #[inline(always)]
    pub fn exclusive_scan(
        self,
        initial: V::Item,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Value,
    ) -> impl Scan<Item = V::Item> {
        Planned::new(self.with_heads(), ScanningRuns { exclusive_from: Some(initial), operator })
    }

    /// The first key and the total of each run.
    #[inline(always)]
    pub fn reduce(
        self,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Value,
    ) -> impl Totals<Item = (K::Item, V::Item)> {
        Planned::new(Zip(dense(self.keys), dense(self.values)), TotallingKeys { same: self.same, operator })
    }

    #[inline(always)]
    fn with_heads(self) -> impl View<Item = (bool, V::Item)> {
        Zip(heads(dense(self.keys), self.same), dense(self.values))
    }

    /// The first key and the first value of each run.
    #[doc(alias = "unique_by_key")]
    #[inline(always)]
    pub fn dedup(self) -> impl Source<Item = (K::Item, V::Item)> {
        self.keys.zip(self.values).dedup_by(move |left, right| (self.same)(&left.0, &right.0))
    }
}
