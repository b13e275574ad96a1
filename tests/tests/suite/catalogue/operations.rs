//! The table. A new public algorithm gets a line here.

use std::fmt;

use upthrust::{
    DenseMatrix, DeviceSlice, DeviceVec, FlatTree, Graph, Integer, Item, Jagged, LayerRule, Layout, Max, Min, Offsets,
    Pages, PinnedBuffer, Product, Result, Sum, Transfer, WrappingSum,
};
use upthrust_tests::pipelines::{self, merging, trees};

use super::answer::OnHost;
use super::{Answer, Arguments};
use crate::{aggregates, matrices, selections};

/// What an operation needs of the host.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It only queues work.
    Queues,
    /// It may wait for a few values.
    Waits,
    /// Its job is to move items to or from the host.
    Transfers,
}

pub struct Operation {
    text: &'static str,
    pub kind: Kind,
    pub run: fn(&mut Arguments) -> Result<Box<dyn Answer>>,
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`{}`", self.text)
    }
}

macro_rules! table {
    (|$arguments:ident| $($kind:ident { $($call:expr;)* })*) => {
        &[$($(Operation {
            text: stringify!($call),
            kind: Kind::$kind,
            run: |$arguments| Ok(Box::new($call?)),
        },)*)*]
    };
}

pub fn operations() -> &'static [Operation] {
    table! { |a|
        Queues {
            DeviceVec::filled(a.device, [1u8, 2, 3], a.len);
            DeviceVec::<u64>::zeroed(a.device, a.len);
            DeviceVec::sequence(a.device, 5u32, 3, a.len);
            a.numbers.to_device_vec();
            a.vec.reserve(a.len + 1);
            a.vec.resize(3 * a.len + 1, 7);
            a.vec.extend_from_device(&a.keys);
            a.words.copy_from(&a.numbers);
            a.odd_items.fill([1, 2, 3]);
            a.words.fill_sequence(9, 2);

            a.triples.gather(&a.indices);
            a.numbers.gather_into(&a.indices, &mut a.words);
            a.numbers.gather_where(&a.indices, &a.mask, &mut a.words);
            a.odd_items.scatter(&a.indices, &a.triples);
            a.words.scatter_where(&a.indices, &a.mask, &a.numbers);
            a.words.scatter_reduce(&a.indices, &a.numbers, Max);
            a.positions.scatter_reduce(&a.indices, &a.offsets.ranks()?, Sum);
            a.triples.compact_into(&a.mask, &mut a.odd_items);
            a.triples.reversed();
            a.words.reverse();
            a.words.fill_where(&a.mask, 4);
            a.words.replace(0, 1);
            a.mask.inverted();
            a.floats.flags_in(-2.0..3.0);

            a.sorted.adjacent_difference()?.sum_into(&mut *a.per_row.slice_mut(..1)?);
            a.numbers.wrapping_sum_into(&mut *a.per_row.slice_mut(..1)?);
            a.sorted.adjacent_difference()?.inclusive_scan(Sum);
            a.floats.inclusive_scan(Sum);
            a.numbers.inclusive_scan_from(7, Max);
            a.numbers.exclusive_scan_into(7, WrappingSum, &mut a.words);
            a.keys.inclusive_scan_in_place(Min);
            a.runs.widened_inclusive_sum();
            a.numbers.wrapping_adjacent_difference();
            a.floats.histogram(-9.0..9.0, 6);
            a.indices.histogram(0..5000, 7);
            a.floats.weighted_histogram(-9.0..9.0, 6, &a.floats);
            a.numbers.weighted_histogram_by_edges(&[0, 1 << 20, 1 << 31], &a.indices);
            a.numbers.histogram_by_edges(&[0, 1 << 20, 1 << 31]);

            a.floats.inclusive_scan_by_key(&a.runs, Sum);
            a.numbers.exclusive_scan_by_key_into(&a.sorted, 3, WrappingSum, &mut a.words);
            a.numbers.widened_inclusive_sum_by_key(&a.runs);
            a.floats.widened_exclusive_sum_by_key(&a.sorted, 0.5);
            a.numbers.reduce_by_key_into(&a.keys, Max, &mut DeviceVec::zeroed(a.device, a.len)?, &mut a.words);
            a.sorted.unique_into(&mut a.words);

            a.keys.sort();
            a.positions.sort_descending();
            a.floats.sorted();
            a.counts.sorted_descending();
            a.numbers.sort_into(&mut a.words);
            a.keys.sort_with_values(&mut a.words);
            a.keys.sort_descending_with_values(&mut a.odd_items);
            a.runs.sorted_with_values(&a.triples);
            a.runs.argsort_descending();
            a.odd_items.shuffle(1);

            a.sorted.merge(&a.also_sorted);
            a.sorted.slice(a.len / 2..)?.merge_into(&a.also_sorted, &mut a.words);
            a.sorted.merge_with_values(&a.numbers, &a.also_sorted, &a.also_sorted);
            a.sorted.difference_into(&a.also_sorted, &mut a.words);
            a.sorted.lower_bound(&a.indices);
            a.sorted.upper_bound_into(&a.indices, &mut a.positions);
            a.sorted.binary_search(&a.indices);

            a.starts.expand_into(a.offsets, &mut a.words);
            a.triples.gather_ranges_into(&a.starts, a.offsets, &mut a.odd_items);
            a.odd_items.scatter_rows(&a.starts, &a.offsets.over(&a.triples)?);
            a.offsets.lengths();
            a.offsets.row_indices();
            a.offsets.ranks();
            a.offsets.broadcast(&a.starts);
            a.rows()?.ranges();
            a.rows()?.to_jagged();
            a.rows()?.concat(a.few_rows);
            a.rows()?.concat_within_rows(&a.offsets.over(&a.indices)?);
            a.rows()?.gather_within_rows(&a.offsets.over(&a.offsets.ranks()?)?);
            a.rows()?.cartesian_concat(a.few_rows);
            a.offsets.over(&a.floats)?.sum_rows();
            a.offsets.over(&a.numbers)?.reduce_rows_into(5, Max, &mut a.per_row);
            a.rows()?.inclusive_scan_within_rows(WrappingSum);
            a.rows()?.widened_sum_rows();
            a.rows()?.widened_inclusive_sum_within_rows();
            a.rows()?.widened_exclusive_sum_within_rows(3);
            a.rows()?.exclusive_scan_within_rows(9, Min);

            a.triples.at(every_third(a.len))?.to_device_vec();
            a.odd_items.at_mut(every_third(a.len))?.fill([4; 3]);
            a.words.copy_within(Layout::strided(0, 1, a.len / 3), every_third(a.len));
            a.graph.edge_sources();
            a.triples.as_matrix(three_columns(a.len))?.transposed();
            a.floats.as_matrix(three_columns(a.len))?.reduce_rows(0.5, Sum);
            a.indices.as_matrix(three_columns(a.len))?.reduce_columns(1, Sum);
            a.numbers.as_matrix(three_columns(a.len))?.scan_rows(Max);

            pipelines::split_bytes(&a.numbers).collect().map(|(low, high, _)| (low, high));
            pipelines::negate_every(&mut a.words, 0, 2).run();
            pipelines::running_ranks(&DeviceVec::filled(a.device, 1, a.len)?).write_to(&mut a.words);
            pipelines::below(&a.numbers, 1 << 31).write_to(&mut a.words);
            merging::sorted(&a.numbers, 0xFFF).write_to(&mut a.words);
            trees::surroundings(a.tree).collect();
            folded(a, |tree, values| trees::in_preorder(tree, values).run().map(drop));
            folded(a, |tree, values| trees::along_paths(tree, values).run().map(drop));
        }
        Waits {
            a.triples.compact(&a.mask);
            a.numbers.partition(&a.mask);
            a.floats.partition_three_ways(2.0);
            a.vec.retain(&a.mask);
            a.vec.remove_if(&a.mask);
            a.vec.dedup();
            a.floats.sum().map(OnHost);
            a.runs.widened_sum().map(OnHost);
            a.numbers.positions_of_min_max().map(OnHost);
            a.counts.count(1).map(OnHost);
            a.floats.dot(&a.floats).map(OnHost);
            a.runs.widened_inclusive_sum()?.dot(&DeviceVec::filled(a.device, 1, a.len)?).map(OnHost);
            a.sorted.mismatch(&a.also_sorted).map(OnHost);
            a.indices.sorted_prefix_len().map(OnHost);
            a.mask.first_true().map(OnHost);

            a.floats.reduce_by_key(&a.runs, Sum);
            a.numbers.widened_sum_by_key(&a.runs);
            a.sorted.run_length_encode();
            a.runs.unique();
            a.triples.unique_by_key(&a.runs);
            a.triples.group_by_key(&a.runs);
            a.numbers.group_into_rows(&a.indices, a.len + 2);

            a.sorted.union(&a.also_sorted);
            a.sorted.intersection(&a.also_sorted);
            a.sorted.difference_with_values(&a.triples, &a.also_sorted);
            a.sorted.symmetric_difference_with_values(&a.numbers, &a.also_sorted, &a.also_sorted);
            a.indices.inner_join(&a.also_sorted);

            a.triples.expand(&a.counts);
            a.numbers.gather_ranges(&a.starts, &a.offsets.lengths()?);
            Offsets::from_lengths(&a.counts);
            Offsets::new(a.offsets.to_device_vec()?);
            a.few_rows.gather_rows(&a.counts);
            a.rows()?.compact_rows(&a.starts.flags_in(1..)?);
            a.rows()?.compact_within_rows(&a.mask);
            a.offsets.over(&a.runs)?.unique_within_rows();
            a.owned_rows.sort_within_rows();
            a.offsets.over(&a.counts)?.sorted_descending_within_rows();
            a.offsets.over(&a.runs)?.argsort_within_rows();
            Product::of(a.few_rows).and(&a.rows()?)?.and(a.few_rows)?.rows(1..8);

            Graph::from_labelled_edges(a.len, &a.indices, &a.numbers, &a.sorted);
            a.numbers.top_k(5);
            a.floats.positions_of_bottom_k(a.len / 2);
            a.floats.nth_least(2).map(OnHost);
            a.rows()?.top_k_within_rows(2);
            a.offsets.over(&a.runs)?.positions_of_bottom_k_within_rows(1);
            a.floats.reduce_groups(&a.counts, Sum);
            a.numbers.reduce_groups(&a.indices, Max);
            a.floats.counts();
            a.numbers.distinct();
            float_bins(a, 3, &a.counts);
            float_bins(a, a.len + 9100, &a.indices);
            a.indices.as_matrix(three_columns(a.len))?.scan_columns(Sum);
            aggregates::grouped(&a.floats, &DeviceVec::filled(a.device, 9, a.len)?).collect();
            selections::best(&a.numbers, 5).collect();
            matrices::transposed(&DeviceVec::filled(a.device, [1, 2], a.len)?, 1, a.len).collect();
            matrices::column_totals(&DeviceVec::filled(a.device, [1, 2], a.len)?, a.len, 1).collect();

            a.graph.transpose();
            a.graph.layers(LayerRule::All);
            a.graph.split_by_leaves(&DeviceVec::filled(a.device, 1, 1)?, &a.graph.edge_sources()?);
            a.graph.bisimulation();

            pipelines::joined_below(&a.numbers, 1 << 31).get().map(OnHost);
            pipelines::parity_below(&a.numbers, 1 << 31).split();
            pipelines::places_below(&a.numbers, 1 << 31).count().map(OnHost);
            pipelines::lucky_partners(&a.numbers.slice(..a.len.min(90))?, 3).collect_rows();
            pipelines::lucky_triangles(&DeviceVec::filled(a.device, 9, a.len.min(20))?, 3).collect_rows();
            pipelines::halves_above_in_rows(&a.numbers, a.offsets, 1 << 30).collect_rows();
            merging::sorted_rows(&a.rows()?, 0xFF).collect_rows();
            replayed(a);
        }
        Transfers {
            a.triples.to_vec().map(OnHost);
            a.vec.extend(0..a.len as i32);
            a.vec.pop().map(OnHost);
            a.words.copy_from_slice_at(&Vec::from_iter(0..3 * a.len as u32), every_third(3 * a.len));
            a.numbers.at(&Vec::from_iter((0..a.len).rev()))?.to_vec().map(OnHost);
            a.odd_items.at_mut(&[every_third(a.len); 2])?.copy_from_slice(&vec![[5; 3]; a.len / 3 * 2]);
            downloaded_to_places(a);
            Transfer::upload(PinnedBuffer::filled(a.device, 3, a.len)?, a.numbers.to_device_vec()?)?.wait().map(|ends| ends.1);
            Jagged::from_rows(a.device, a.rows()?.to_rows()?);
            Product::of(&a.rows()?).and(a.few_rows)?.batches(2 * a.len + 9).map(|batch| batch?.to_host()).collect::<Result<Vec<_>>>().map(OnHost);
            concatenated(pipelines::below(&a.numbers, 1 << 31).pages(a.len / 5 + 1));
            FlatTree::from_handles(a.device, 0u32, |&id| id, |&id| id + 1..2, |&id| (id, ""))?.to_host(|id, _, below| id + below.len() as u32).map(OnHost);
        }
    }
}

fn every_third(len: usize) -> Layout {
    Layout::strided(0, 3, len / 3)
}

fn three_columns(len: usize) -> DenseMatrix {
    DenseMatrix::row_major(len / 3, 3)
}

fn float_bins<I: Integer>(a: &Arguments, bins: usize, indices: &DeviceSlice<I>) -> Result<DeviceVec<f32>> {
    let mut totals = DeviceVec::filled(a.device, 0.5, bins)?;
    totals.scatter_reduce(indices, &a.floats, Sum)?;
    totals.to_device_vec()
}

type Fold = fn(&FlatTree<u32, u16>, &mut DeviceVec<pipelines::Affine>) -> Result<()>;

fn folded(a: &Arguments, fold: Fold) -> Result<impl Answer + use<>> {
    let mut values = DeviceVec::zeroed(a.device, a.tree.node_count())?;
    fold(a.tree, &mut values).map(|()| values)
}

/// The replay sees other items than the recorded calls did.
fn replayed(a: &Arguments) -> Result<impl Answer + use<>> {
    let mut input = a.numbers.to_device_vec()?;
    let (mut recording, mut output) = a.device.record(|| input.inclusive_scan(WrappingSum)?.sorted())?;
    input.copy_from(&a.indices)?;
    recording.replay((&input, &mut output)).map(|()| output)
}

fn downloaded_to_places(a: &Arguments) -> Result<impl Answer + use<>> {
    let mut host = vec![0; 3 * a.len];
    a.counts.copy_to_slice_at(&mut host, every_third(3 * a.len)).map(|()| OnHost(host))
}

fn concatenated<T: Item + fmt::Debug>(pages: Pages<T>) -> Result<OnHost<Vec<T>>> {
    Ok(OnHost(pages.map(|page| Ok(page?.to_vec())).collect::<Result<Vec<_>>>()?.concat()))
}
