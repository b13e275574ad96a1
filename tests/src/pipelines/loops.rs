//! Nested loops, and filters whose output is paged.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use upthrust::prelude::*;

use super::{Affine, Joinable};

#[pipeline]
pub fn all_pairs(items: Slice<u32>) -> impl View<Item = (u32, u32)> {
    items.pairs()
}

/// Whether a pair is kept, as it is one time in `odds`.
pub fn is_lucky(first: u32, second: u32, odds: u32) -> bool {
    (first.wrapping_mul(31) ^ second).is_multiple_of(odds)
}

#[pipeline]
pub fn lucky_pairs(items: Slice<u32>, odds: u32) -> impl Source<Item = [u32; 2]> {
    items.combinations().filter(move |&[first, second]| is_lucky(first, second, odds))
}

#[pipeline]
pub fn lucky_partners(items: Slice<u32>, odds: u32) -> impl ByRow<Item = u32> {
    items.pairs().filter_map(move |(first, second)| is_lucky(first, second, odds).then_some(second)).by_row()
}

#[pipeline]
pub fn joined_pairs(items: Slice<Affine>) -> impl Reduce<Item = Affine> {
    items.pairs().map(|(first, second)| first.join(second)).reduce(Affine::join)
}

#[pipeline]
pub fn running_lucky_pairs(items: Slice<u32>, odds: u32) -> impl Scan<Item = u32> {
    lucky_pairs::plan(items, odds).map(|[first, _]| first).inclusive_scan(WrappingSum::apply)
}

#[pipeline]
pub fn pairs_by_luck(items: Slice<u32>, odds: u32) -> impl Partition<Item = [u32; 2]> {
    items.combinations().partition(move |&[first, second]| is_lucky(first, second, odds))
}

#[pipeline]
pub fn wide_lucky_pairs(items: Slice<u32>, odds: u32) -> impl Source<Item = [u32; 256]> {
    lucky_pairs::plan(items, odds).map(|[first, second]| [first ^ second; 256])
}

/// An array of indices, as long as a combination.
pub trait Combination: Item {
    fn all(len: usize) -> impl View<Item = Self>;
    fn within(segments: Segments) -> impl View<Item = Self>;
}

impl<const K: usize> Combination for [usize; K] {
    #[inline(always)]
    fn all(len: usize) -> impl View<Item = Self> {
        counting(0..len).combinations()
    }

    #[inline(always)]
    fn within(segments: Segments) -> impl View<Item = Self> {
        counting(0..segments.total()).in_rows(segments).combinations()
    }
}

#[pipeline(C = [[usize; 1], [usize; 2], [usize; 3], [usize; 4], [usize; 8]])]
pub fn index_combinations<C: Combination>(len: usize) -> impl View<Item = C> {
    C::all(len)
}

#[pipeline(C = [[usize; 2], [usize; 3], [usize; 4]])]
pub fn combinations_in_rows<C: Combination>(segments: Segments) -> impl ByRow<Item = C> {
    C::within(segments).by_row()
}

#[pipeline]
pub fn index_product(left: usize, right: usize) -> impl ByRow<Item = (usize, usize)> {
    counting(0..left).cartesian_product(counting(0..right)).by_row()
}

#[pipeline]
pub fn index_product_items(left: usize, right: usize) -> impl View<Item = [usize; 2]> {
    counting(0..left).cartesian_product(counting(0..right)).map(|(i, j)| [i, j])
}

/// The pairs of indices that are `gap` apart, and whose first is a multiple of `period`.
#[pipeline]
pub fn spaced_pairs(len: usize, gap: usize, period: usize) -> impl Source<Item = [usize; 2]> {
    counting(0..len).combinations().filter(move |&[i, j]| j - i == gap && i % period == 0)
}

#[pipeline]
pub fn lucky_matches(left: Rows<u32>, right: Rows<u16>, odds: u32) -> impl ByRow<Item = (u32, u16)> {
    left.each_row().cartesian_product(right.each_row()).filter(move |&(a, b)| is_lucky(a, b.into(), odds)).by_row()
}

#[pipeline]
pub fn halves_above_in_rows(values: Slice<u32>, segments: Segments, floor: u32) -> impl ByRow<Item = u32> {
    values.in_rows(segments).map(|value| value / 2).filter(move |&half| half > floor).by_row()
}

/// For each size, the lucky pairs of a rank below it and a rank below that.
#[pipeline]
pub fn lucky_triangles(sizes: Slice<u32>, odds: u32) -> impl ByRow<Item = [u32; 2]> {
    let outer = sizes.expand(|&size| size as usize, |_, rank| rank as u32);
    let inner = outer.expand(|&rank| rank as usize, |outer, rank| [outer, rank as u32]);
    inner.filter(move |&[outer, inner]| is_lucky(outer, inner, odds)).by_row()
}

#[pipeline]
pub fn lucky_ranks(sizes: Slice<u32>, odds: u32) -> impl Source<Item = (u32, u16)> {
    sizes
        .expand(|&size| size as usize, |size, rank| (size, rank as u16))
        .filter(move |&(size, rank)| is_lucky(size, rank.into(), odds))
}

#[pipeline]
pub fn pairs_of_ranks(sizes: Slice<u32>) -> impl View<Item = [usize; 2]> {
    sizes.expand(|&size| size as usize, |_, rank| rank).combinations()
}

/// Fails at `bad`.
#[pipeline]
pub fn checked_positions(len: usize, bad: usize) -> impl View<Item = usize> {
    counting(0..len).try_map(move |position| if position == bad { Err(Cause::Invalid) } else { Ok(position) })
}

/// Keeps only the positions in a window.
#[pipeline]
pub fn burst(len: usize, start: usize, end: usize) -> impl Source<Item = usize> {
    counting(0..len).filter(move |position| (start..end).contains(position))
}

/// An impure filter: it keeps `wanted` pairs in every million calls.
#[pipeline]
pub fn fickle_pairs(len: usize, wanted: u32) -> impl Source<Item = [usize; 2]> {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    counting(0..len).combinations().filter(move |_| CALLS.fetch_add(1, Relaxed) % 1_000_000 < wanted)
}
