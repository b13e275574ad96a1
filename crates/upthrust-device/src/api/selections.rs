//! The greatest and the least items, without sorting the rest.

use core::cmp::Reverse;

use super::adaptors::Adaptors;
use super::ordered::Ordered;
use super::reshapes::second;
use super::summaries::Summaries;
use crate::algorithms::in_order::InOrder;
use crate::algorithms::merge_sort::{ComparingKeys, MergeSort};
use crate::base::{SortKey, Value};
use crate::plans::deferred::sharing;
use crate::plans::dense::{Dense, IfFallible};
use crate::plans::kinds::Reduce;
use crate::plans::planned::Planned;
use crate::plans::selection::{Sample, is_within_cut};
use crate::protocol::{Source, View};
use crate::views::generated::tabulate;
use crate::views::prefix::gate;
use crate::views::search::gather;
use crate::views::steps::Stages;

/// The best few items of any [`Source`], in order. Ties go to the earlier item, and a NaN is the greatest float. If there
/// are fewer than `k` items, all of them are given.
///
/// Where `k` is a small share of the items, this reads them about once, and waits to learn how many it must sort.
///
/// ```
/// use upthrust::prelude::*;
///
/// let scores = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[0.5f32, 7.0, 2.0, 7.0])?;
/// assert_eq!(gpu!(|scores: Slice<f32>| scores.bottom_k(2)).collect()?.to_vec()?, [0.5, 2.0]);
///
/// let (positions, best) = gpu!(|scores: Slice<f32>| scores.enumerate().top_k_by_key(3, |&(_, score)| score)).collect()?;
/// assert_eq!((positions.to_vec()?, best.to_vec()?), (vec![1, 3, 2], vec![7.0, 7.0, 2.0]));
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Selections: Source {
    /// The `k` greatest items, from the greatest.
    #[inline(always)]
    fn top_k(self, k: usize) -> impl View<Item = Self::Item>
    where
        Self::Item: SortKey,
    {
        self.top_k_by_key(k, |&item| item)
    }

    /// The `k` least items, from the least.
    #[inline(always)]
    fn bottom_k(self, k: usize) -> impl View<Item = Self::Item>
    where
        Self::Item: SortKey,
    {
        self.bottom_k_by_key(k, |&item| item)
    }

    /// The `k` items with the greatest keys, from the greatest.
    #[inline(always)]
    fn top_k_by_key<K: SortKey>(
        self,
        k: usize,
        key: impl Fn(&Self::Item) -> K + Value,
    ) -> impl View<Item = Self::Item> {
        self.bottom_k_by_key(
            k,
            #[inline(always)]
            move |item| Reverse(key(item)),
        )
    }

    /// The `k` items with the least keys, from the least.
    #[inline(always)]
    fn bottom_k_by_key<K: SortKey>(
        self,
        k: usize,
        key: impl Fn(&Self::Item) -> K + Value,
    ) -> impl View<Item = Self::Item> {
        sharing(
            Dense::<_, IfFallible>::new(self),
            #[inline(always)]
            move |items| least(items, k, key),
        )
    }

    /// The item that a stable sort by the key would put at position `n`, if there are that many. It sorts about `n` items.
    #[doc(alias("nth_element", "select_nth"))]
    #[inline(always)]
    fn nth_by_key<K: SortKey>(
        self,
        n: usize,
        key: impl Fn(&Self::Item) -> K + Value,
    ) -> impl Reduce<Item = Self::Item> {
        self.bottom_k_by_key(n.saturating_add(1), key).skip(n).find(|_| true)
    }
}

impl<S: Source> Selections for S {}

/// See [`Sample`] for the method. The view must have been prepared.
#[inline(always)]
fn least<V: View, K: SortKey>(items: V, k: usize, key: impl Fn(&V::Item) -> K + Value) -> impl View<Item = V::Item> {
    let sample = Sample::new(items.extent(), k);
    let sampled = gather(items, tabulate(sample.len, move |number| sample.position(number)));
    let keys = gate(sampled.enumerate().map(move |(number, item)| (key(&item), number as u32)), true);
    let sorted = Planned::new(keys, MergeSort::<_, false>(ComparingKeys(|&(key, _): &(K, u32)| key, K::compare)));
    sorted.then(
        #[inline(always)]
        move |sorted| {
            let last = sorted.get_if_written(sample.cut).map(|(key, number)| (key, sample.position(number as usize)));
            let (last_rank, last_position) = last.map_or((0, 0), |(key, position)| (key.rank(), position));
            let candidates = gate(items, sample.len > 0).enumerate().filter(
                #[inline(always)]
                move |&(position, item)| {
                    if const { K::BITS <= u64::BITS } {
                        is_within_cut((key(&item).rank(), position), (last_rank, last_position))
                    } else {
                        last.is_some_and(|(last, _)| {
                            key(&item).compare(&last).then(position.cmp(&last_position)).is_le()
                        })
                    }
                },
            );
            Planned::new(candidates.map(second), InOrder).then(
                #[inline(always)]
                move |candidates| {
                    let are_enough = candidates.len() >= k;
                    gate(candidates, are_enough).chain(gate(items, !are_enough)).sort_by_key(key).take(k)
                },
            )
        },
    )
}
