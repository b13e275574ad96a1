//! The greatest and the least items of each row.

use core::cmp::Reverse;

use super::adaptors::Adaptors;
use super::each_row::EachRow;
use super::filtered_rows::FilteredRows;
use crate::algorithms::least_of_rows::{LeastOfRows, suits_picking};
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
/// It reads the rows about once if `k` is at most 32, or if they are some hundreds of times as long as `k`. Otherwise, and
/// where they have only a few items each, it sorts them.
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

/// It takes one of three ways, and gates the others: [`LeastOfRows`], a sort of what a [`Sample`] leaves, or a sort of all.
/// The view must have been prepared.
#[inline(always)]
fn least<V: View, K: SortKey>(
    items: V,
    rows: Segments,
    k: usize,
    key: impl Fn(&V::Item) -> K + Value,
) -> impl View<Item = V::Item> {
    let is_picked = suits_picking::<K>(rows.len(), rows.total(), k);
    let sample = Sample::of_rows(rows.total(), rows.len(), if is_picked { 0 } else { k });
    let (is_sampled, positions) = (sample.len > 0, tabulate(sample.len, move |number| sample.position(number)));
    let keys = gather(Decorated(items, rows), positions).map(move |item| key(&item)).zip(positions);
    let order = ComparingKeys(|&(key, _): &(K, usize)| key, K::compare);
    Planned::new(Decorated(gate(keys, true), SampledRows(sample, rows)), MergeSort::<_, true>(order)).then(
        #[inline(always)]
        move |sorted| {
            let sampled_rows = rows_if(is_sampled, rows);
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
                    let unsorted = candidates.chain(gate(items, !is_sampled && !is_picked));
                    let sorted = unsorted.in_rows(rows_if(!is_picked, rows)).sort_by_key(key);
                    let picked = picked(gate(items, is_picked), rows_if(is_picked, rows), k, key);
                    gather(sorted.chain(picked), fronts(rows, k, is_picked))
                },
            )
        },
    )
}

#[inline(always)]
fn rows_if(are_wanted: bool, rows: Segments) -> Segments {
    if are_wanted { rows } else { Segments::even(0, 0) }
}

#[inline(always)]
fn picked<T: Value, K: SortKey>(
    items: impl View<Item = T>,
    rows: Segments,
    k: usize,
    key: impl Fn(&T) -> K + Value,
) -> impl View<Item = T> {
    Planned::new(Decorated(items, rows), LeastOfRows { rows: rows.len(), k, key, finish: |_, item| item })
}

/// The positions of the first `k` items of each row. If they `are_padded`, the rows start `k` apart.
#[inline(always)]
fn fronts(rows: Segments, k: usize, are_padded: bool) -> impl View<Item = usize> {
    let front = move |(row, (start, end))| (if are_padded { row * k } else { start }, k.min(end - start));
    rows.enumerate().map(front).expand(|&(_, len)| len, |(first, _), rank| first + rank)
}
