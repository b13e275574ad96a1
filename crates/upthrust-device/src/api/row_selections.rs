//! The greatest and the least items of each row.

use core::cmp::Reverse;

use super::adaptors::Adaptors;
use super::each_row::EachRow;
use super::filtered_rows::FilteredRows;
use crate::algorithms::merge_sort::{ComparingKeys, MergeSort};
use crate::base::{SortKey, Value};
use crate::plans::deferred::sharing;
use crate::plans::dense::{Dense, IfFallible, IfSlow};
use crate::plans::planned::Planned;
use crate::plans::selection::{Sample, SampledRows};
use crate::protocol::{Source, View};
use crate::views::decorated::Decorated;
use crate::views::expand::ragged::spread;
use crate::views::expand::segments::Segments;
use crate::views::generated::tabulate;
use crate::views::prefix::gate;
use crate::views::search::gather;
use crate::views::steps::Stages;

/// The best few items of each row, in order, as [`Selections`](crate::prelude::Selections) gives those of a whole source.
/// Where the rows are some hundreds of times as long as `k`, this reads them about once. Otherwise it sorts them.
///
/// ```
/// # use upthrust::prelude::*;
/// let rows = upthrust::Jagged::from_rows(&upthrust::Device::cpu(), [vec![5, 2, 7], vec![], vec![9]])?;
/// let best = gpu!(|rows: Rows<i32>| rows.each_row().top_k(2).by_row());
/// assert_eq!(best.collect_rows()?.to_rows()?, [vec![7, 5], vec![], vec![9]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<V: Source> EachRow<'_, V> {
    /// The `k` greatest items of each row, from the greatest.
    #[inline(always)]
    pub fn top_k(self, k: usize) -> impl View<Item = V::Item>
    where
        V::Item: SortKey,
    {
        self.top_k_by_key(k, |&item| item)
    }

    /// The `k` least items of each row, from the least.
    #[inline(always)]
    pub fn bottom_k(self, k: usize) -> impl View<Item = V::Item>
    where
        V::Item: SortKey,
    {
        self.bottom_k_by_key(k, |&item| item)
    }

    /// The `k` items of each row that have the greatest keys, from the greatest.
    #[inline(always)]
    pub fn top_k_by_key<K: SortKey>(self, k: usize, key: impl Fn(&V::Item) -> K + Value) -> impl View<Item = V::Item> {
        self.bottom_k_by_key(
            k,
            #[inline(always)]
            move |item| Reverse(key(item)),
        )
    }

    /// The `k` items of each row that have the least keys, from the least.
    #[inline(always)]
    pub fn bottom_k_by_key<K: SortKey>(
        self,
        k: usize,
        key: impl Fn(&V::Item) -> K + Value,
    ) -> impl View<Item = V::Item> {
        let Decorated(items, rows) = self.0;
        sharing(
            Dense::<_, IfFallible>::new(Dense::<_, IfSlow>::new(items)),
            #[inline(always)]
            move |items| least(items, rows, k, key),
        )
    }
}

impl<S: Source> FilteredRows<S> {
    /// See [`EachRow::top_k_by_key`].
    #[inline(always)]
    pub fn top_k_by_key<K: SortKey>(self, k: usize, key: impl Fn(&S::Item) -> K + Value) -> impl View<Item = S::Item> {
        self.0.within_rows(
            #[inline(always)]
            move |rows| rows.top_k_by_key(k, key),
        )
    }

    /// See [`EachRow::bottom_k_by_key`].
    #[inline(always)]
    pub fn bottom_k_by_key<K: SortKey>(
        self,
        k: usize,
        key: impl Fn(&S::Item) -> K + Value,
    ) -> impl View<Item = S::Item> {
        self.0.within_rows(
            #[inline(always)]
            move |rows| rows.bottom_k_by_key(k, key),
        )
    }
}

/// See [`Sample`] for the method. The view must have been prepared.
#[inline(always)]
fn least<V: View, K: SortKey>(
    items: V,
    rows: Segments,
    k: usize,
    key: impl Fn(&V::Item) -> K + Value,
) -> impl View<Item = V::Item> {
    let sample = Sample::of_rows(rows.total(), rows.len(), k);
    let (is_sampled, positions) = (sample.len > 0, tabulate(sample.len, move |number| sample.position(number)));
    let keys = gather(Decorated(items, rows), positions).map(move |item| key(&item)).zip(positions);
    let order = ComparingKeys(|&(key, _): &(K, usize)| key, K::compare);
    Planned::new(Decorated(gate(keys, true), SampledRows(sample, rows)), MergeSort::<_, true>(order)).then(
        #[inline(always)]
        move |sorted| {
            let sampled_rows = if is_sampled { rows } else { Segments::even(0, 0) };
            let cuts = sampled_rows.map(move |row| sorted.get_if_written(sample.cut_of_row(row)?));
            let candidates = spread(cuts, sampled_rows).zip(gate(items, is_sampled).enumerate()).filter_map(
                #[inline(always)]
                move |(cut, (position, item))| {
                    let is_within = |(last, at): (K, usize)| key(&item).compare(&last).then(position.cmp(&at)).is_le();
                    cut.is_none_or(is_within).then_some(item)
                },
            );
            candidates.within_rows(
                #[inline(always)]
                move |EachRow(Decorated(candidates, kept_rows))| {
                    let rows = if is_sampled { kept_rows } else { rows };
                    let sorted = candidates.chain(gate(items, !is_sampled)).in_rows(rows).sort_by_key(key);
                    sorted.in_rows(rows).take(k)
                },
            )
        },
    )
}
