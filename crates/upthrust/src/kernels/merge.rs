//! Pipelines on sorted numbers. An unsigned `T` stands for any integer of its size, and is compared by its code.

use bytemuck::{Pod, Zeroable};
use upthrust::internal::merge::{SetOperation, combine_sets, each_needle, merge};
use upthrust::internal::{Divisor, Order, in_parts};
use upthrust::prelude::*;

#[inline(always)]
fn codes<T: Number>(items: Slice<T>, order: Order) -> impl View<Item = T> {
    items.map(move |item| order.encode(item))
}

#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn merged<T: Number>(left: Slice<T>, right: Slice<T>, order: Order) -> impl View<Item = T> {
    merge(codes(left, order), codes(right, order), T::sort_cmp, move |pick| order.decode(pick.item))
}

/// Also each item's position in the two slices, end to end.
#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn merged_with_origins<T: Number>(left: Slice<T>, right: Slice<T>, order: Order) -> impl View<Item = (T, usize)> {
    merge(codes(left, order), codes(right, order), T::sort_cmp, move |pick| (order.decode(pick.item), pick.origin))
}

#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn combined<T: Number>(
    left: Slice<T>,
    right: Slice<T>,
    order: Order,
    operation: SetOperation,
) -> impl Source<Item = T> {
    combine_sets(codes(left, order), codes(right, order), T::sort_cmp, operation, move |pick| order.decode(pick.item))
}

#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn combined_origins<T: Number>(
    left: Slice<T>,
    right: Slice<T>,
    order: Order,
    operation: SetOperation,
) -> impl Source<Item = usize> {
    combine_sets(codes(left, order), codes(right, order), T::sort_cmp, operation, |pick| pick.origin)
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

#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn guide<T: Number>(items: Slice<T>) -> impl View<Item = T> {
    items.stride(GROUP - 1, GROUP)
}

/// The number of items at the front that pass a test. Each level is a guide to the next, or is empty.
#[inline(always)]
fn count_passing<T: Number>(levels: [Slice<T>; 3], passes: impl Fn(&T) -> bool) -> usize {
    let (mut count, mut guide_len) = (0, 0);
    // An iterator would keep the levels in local memory.
    let mut descend = |level: Slice<T>| {
        let start = count * GROUP;
        let end = if count == guide_len { level.len() } else { start + GROUP - 1 };
        (count, guide_len) =
            (start + level.slice(start..end).map_or(0, |group| group.partition_point(&passes)), level.len());
    };
    descend(levels[0]);
    descend(levels[1]);
    descend(levels[2]);
    count
}

#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn bounds<T: Number>(
    coarse: Slice<T>,
    fine: Slice<T>,
    items: Slice<T>,
    needles: Slice<T>,
    order: Order,
    is_upper: bool,
) -> impl View<Item = usize> {
    each_needle(
        codes(needles, order),
        #[inline(always)]
        move |needle| {
            count_passing([coarse, fine, items], |&item| {
                let ordering = order.encode(item).sort_cmp(&needle);
                ordering.is_lt() | is_upper & ordering.is_eq()
            })
        },
    )
}

#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn found<T: Number>(
    coarse: Slice<T>,
    fine: Slice<T>,
    items: Slice<T>,
    needles: Slice<T>,
    order: Order,
) -> impl View<Item = bool> {
    each_needle(
        codes(needles, order),
        #[inline(always)]
        move |needle| {
            let compare = |item| order.encode::<T>(item).sort_cmp(&needle);
            let first = count_passing([coarse, fine, items], |&item| compare(item).is_lt());
            items.get(first).is_some_and(|item| compare(item).is_eq())
        },
    )
}

/// What a join is told of its keys. Stored cursors hold a hash of these bytes, so they must never change.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct KeyBits {
    /// The sign bit, if the keys have one.
    sign: u64,
    /// The other bits, if they are floats.
    magnitude: u64,
}

impl KeyBits {
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn of(format: upthrust::internal::Format) -> Self {
        let sign = u64::from(format.is_signed() || format.is_float()) << (8 * format.bytes() - 1);
        Self { sign, magnitude: if format.is_float() { sign - 1 } else { 0 } }
    }
}

#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn inner_join<T: Number>(left: Slice<T>, right: Slice<T>, bits: KeyBits) -> impl View<Item = (usize, usize)> {
    let code = move |key: T| if T::FORMAT.is_float() { key } else { T::from_bits(key.to_bits() ^ bits.sign) };
    let (left, right) = (left.map(code).enumerate(), right.map(code).enumerate());
    left.inner_join_by(right, |left, right| left.1.sort_cmp(&right.1)).map(|(left, right)| (left.0, right.0))
}
