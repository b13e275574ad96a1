//! Pipelines on sorted numbers. An unsigned `T` stands for any number of its size, and is compared by its rank.

use bytemuck::{Pod, Zeroable};
use upthrust::internal::merge::{SetOperation, combine_sets, each_needle, merge};
use upthrust::internal::{Divisor, in_parts};
use upthrust::prelude::*;

/// The order of a type of number, as the bits to flip for its rank. A merge is bound by its instructions, and a
/// `Combine` takes twice as many for a rank.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Order {
    always: u64,
    /// Never the top bit.
    if_top_is_set: u64,
}

impl Order {
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn of<T: Number>() -> Self {
        let flipped = |bits| upthrust::internal::Combine::of::<Min, T>().rank(T::from_bits(bits)).to_bits() ^ bits;
        Self { always: flipped(0), if_top_is_set: flipped(0) ^ flipped(1 << (8 * size_of::<T>() - 1)) }
    }

    #[inline(always)]
    fn flip_by_top<T: Number>(self, item: T) -> T {
        let top = (item.to_bits() as i64) << (64 - 8 * size_of::<T>()) >> 63;
        T::from_bits(item.to_bits() ^ if size_of::<T>() < 4 { 0 } else { top as u64 & self.if_top_is_set })
    }

    #[inline(always)]
    fn rank<T: Number>(self, item: T) -> T {
        T::from_bits(self.flip_by_top(item).to_bits() ^ self.always)
    }

    #[inline(always)]
    fn unrank<T: Number>(self, rank: T) -> T {
        self.flip_by_top(T::from_bits(rank.to_bits() ^ self.always))
    }
}

#[inline(always)]
fn ranks<T: Number>(items: Slice<T>, order: Order) -> impl View<Item = T> {
    items.map(move |item| order.rank(item))
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn merged<T: Number + Ord>(left: Slice<T>, right: Slice<T>, order: Order) -> impl View<Item = T> {
    merge(ranks(left, order), ranks(right, order), T::cmp, move |pick| order.unrank(pick.item))
}

/// Also each item's position in the two slices, end to end.
#[pipeline(T = [u8, u16, u32, u64])]
pub fn merged_with_origins<T>(left: Slice<T>, right: Slice<T>, order: Order) -> impl View<Item = (T, usize)>
where
    T: Number + Ord,
{
    merge(ranks(left, order), ranks(right, order), T::cmp, move |pick| (order.unrank(pick.item), pick.origin))
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn combined<T>(left: Slice<T>, right: Slice<T>, order: Order, operation: SetOperation) -> impl Source<Item = T>
where
    T: Number + Ord,
{
    combine_sets(ranks(left, order), ranks(right, order), T::cmp, operation, move |pick| order.unrank(pick.item))
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn combined_origins<T: Number + Ord>(
    left: Slice<T>,
    right: Slice<T>,
    order: Order,
    operation: SetOperation,
) -> impl Source<Item = usize> {
    combine_sets(ranks(left, order), ranks(right, order), T::cmp, operation, |pick| pick.origin)
}

/// The items at positions of two slices, end to end.
#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn gather_from_both<U: Item + Default>(
    left: Slice<U>,
    right: Slice<U>,
    parts: Divisor,
    origins: Slice<usize>,
) -> impl View<Item = U> {
    in_parts(origins, parts, move |origin, part| {
        let index = origin * parts.get() + part;
        let (side, index) = if index < left.len() { (left, index) } else { (right, index - left.len()) };
        side.get(index).unwrap_or_default()
    })
}

/// A guide to sorted items holds the last of each group of this many.
const GROUP: usize = 16;

#[pipeline(T = [u8, u16, u32, u64])]
pub fn guide<T: Number>(items: Slice<T>) -> impl View<Item = T> {
    items.stride(GROUP - 1, GROUP)
}

/// The number of items at the front that pass a test. Each level is a guide to the next, or is empty.
#[inline(always)]
fn count_passing<T: Number>(levels: [Slice<T>; 3], passes: impl Fn(&T) -> bool) -> usize {
    let (mut count, mut guide_len) = (0, 0);
    for level in levels {
        let start = count * GROUP;
        let end = if count == guide_len { level.len() } else { start + GROUP - 1 };
        (count, guide_len) =
            (start + level.slice(start..end).map_or(0, |group| group.partition_point(&passes)), level.len());
    }
    count
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn bounds<T: Number>(
    coarse: Slice<T>,
    fine: Slice<T>,
    items: Slice<T>,
    needles: Slice<T>,
    order: Order,
    is_upper: bool,
) -> impl View<Item = usize> {
    each_needle(
        ranks(needles, order),
        #[inline(always)]
        move |needle| {
            count_passing([coarse, fine, items], |&item| {
                (order.rank(item) < needle) | is_upper & (order.rank(item) == needle)
            })
        },
    )
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn found<T: Number>(
    coarse: Slice<T>,
    fine: Slice<T>,
    items: Slice<T>,
    needles: Slice<T>,
    order: Order,
) -> impl View<Item = bool> {
    each_needle(
        needles,
        #[inline(always)]
        move |needle| {
            items.get(count_passing([coarse, fine, items], |&item| order.rank(item) < order.rank(needle)))
                == Some(needle)
        },
    )
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn inner_join<T: Number + Ord>(left: Slice<T>, right: Slice<T>, order: Order) -> impl View<Item = (usize, usize)> {
    let (left, right) = (ranks(left, order).enumerate(), ranks(right, order).enumerate());
    left.inner_join_by(right, |left, right| left.1.cmp(&right.1)).map(|(left, right)| (left.0, right.0))
}
