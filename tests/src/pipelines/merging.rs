//! Pipelines that take a comparison. Items are compared by some of their bits, so that the rest show stability.

use core::cmp::Ordering;

use upthrust::prelude::*;

/// The bits of an item under a mask.
pub trait Keyed: Item + bytemuck::Pod {
    fn key(&self, mask: u32) -> u32;
}

impl Keyed for u32 {
    fn key(&self, mask: u32) -> u32 {
        self & mask
    }
}

impl<T: Keyed, const N: usize> Keyed for [T; N] {
    fn key(&self, mask: u32) -> u32 {
        self[N / 2].key(mask)
    }
}

impl Keyed for u8 {
    fn key(&self, mask: u32) -> u32 {
        u32::from(*self) & mask
    }
}

/// With this mask, a comparison on the host or in the emulator panics unless both items have the mark of real ones.
pub const WARY: u32 = 0xFFF0_0000;

/// Compares keys. With an empty mask, it is no order at all.
pub fn by_key<T: Keyed>(mask: u32) -> impl Fn(&T, &T) -> Ordering + Copy + Send + Sync {
    move |left, right| match mask {
        0 => (left.key(!0).wrapping_mul(0x9E37_79B9).wrapping_add(right.key(!0)) >> 3 & 3).cmp(&1),
        #[cfg(not(target_arch = "nvptx64"))]
        WARY if [left, right].iter().any(|item| item.key(0xFF) != super::wary::MARK) => panic!("an item is not real"),
        _ => left.key(mask).cmp(&right.key(mask)),
    }
}

#[pipeline(T = [u8, u32, [u8; 3], [u32; 256]])]
pub fn sorted<T: Keyed>(items: Slice<T>, mask: u32) -> impl Sort<Item = T> {
    items.sort_by(by_key(mask))
}

/// The positions and items, in order. An item of all ones fails.
#[pipeline(T = [u32, [u32; 9]])]
pub fn sorted_with_positions<T: Keyed>(items: Slice<T>, mask: u32) -> impl Sort<Item = (T, usize)> {
    let checked = items.try_map(refuse_all_ones).enumerate();
    checked.sort_by_key(move |(_, item)| item.key(mask)).map(|(position, item)| (item, position))
}

#[pipeline]
pub fn order_of_floats(items: Slice<f32>) -> impl Sort<Item = usize> {
    items.enumerate().sort_by(|left, right| left.1.sort_cmp(&right.1)).map(|(position, _)| position)
}

#[pipeline]
pub fn sorted_rows(rows: Rows<u32>, mask: u32) -> impl ByRow<Item = u32> {
    rows.each_row().sort_by(by_key(mask)).by_row()
}

/// Each number below each count, in order.
#[pipeline]
pub fn sorted_ranks(counts: Slice<u32>) -> impl Sort<Item = u32> {
    counts.expand(|&count| count as usize, |_, rank| rank as u32).sort_by_key(|&rank| rank)
}

fn refuse_all_ones<T: Keyed>(item: T) -> Result<T, Cause> {
    if item.key(!0) == !0 { Err(Cause::Invalid) } else { Ok(item) }
}

#[pipeline(T = [u32, [u8; 3], [u32; 9], [u32; 256]])]
pub fn merged<T: Keyed>(left: Slice<T>, right: Slice<T>, mask: u32) -> impl View<Item = T> {
    left.merge_by(right, by_key(mask))
}

/// The running sum of a merge. An item of all ones fails.
#[pipeline]
pub fn merged_sums(left: Slice<u32>, right: Slice<u32>) -> impl Scan<Item = u32> {
    left.try_map(refuse_all_ones).merge_by(right, u32::cmp).inclusive_scan(WrappingSum::apply)
}

/// Zipped, a merge runs as any view does.
#[pipeline]
pub fn merged_and_inverted(left: Slice<u32>, right: Slice<u32>, mask: u32) -> impl View<Item = u32> {
    left.merge_by(right, by_key(mask)).zip(constant(!0, left.len() + right.len())).map(|(item, ones)| item ^ ones)
}

#[pipeline]
pub fn merged_backwards(left: Slice<u32>, right: Slice<u32>, mask: u32) -> impl View<Item = u32> {
    left.merge_by(right, by_key(mask)).rev()
}

#[pipeline]
pub fn union(left: Slice<u32>, right: Slice<u32>, mask: u32) -> impl Source<Item = u32> {
    left.enumerate().union_by(right.enumerate(), move |a, b| by_key(mask)(&a.1, &b.1)).map(|(_, item)| item)
}

#[pipeline]
pub fn intersection(left: Slice<u32>, right: Slice<u32>, mask: u32, kept: SliceMut<u32>) -> impl Store {
    left.intersection_by(right, by_key(mask)).store(kept)
}

/// With a filter after it, each position is read on its own.
#[pipeline]
pub fn difference(left: Slice<u32>, right: Slice<u32>, mask: u32) -> impl Source<Item = u32> {
    left.difference_by(right, by_key(mask)).filter(|_| true)
}

#[pipeline(T = [u32, [u32; 20]])]
pub fn symmetric_difference<T: Keyed>(left: Slice<T>, right: Slice<T>, mask: u32) -> impl Source<Item = T> {
    left.symmetric_difference_by(right, by_key(mask))
}

#[pipeline]
pub fn searches(items: Slice<u32>, needles: Slice<u32>, mask: u32) -> impl View<Item = (usize, usize, bool)> {
    let bounds = items.lower_bound_by(needles, by_key(mask)).zip(items.upper_bound_by(needles, by_key(mask)));
    bounds.zip(items.binary_search_by(needles, by_key(mask))).map(|((lower, upper), is_found)| (lower, upper, is_found))
}

#[pipeline]
pub fn partners(left: Slice<u32>, right: Slice<u32>, mask: u32) -> impl View<Item = [u32; 2]> {
    left.inner_join_by(right, by_key(mask)).map(|(left, right)| [left, right])
}
