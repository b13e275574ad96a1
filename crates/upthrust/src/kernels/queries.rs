//! Pipelines that ask questions of numbers, and give small answers. Most read their numbers at a width that is known
//! only at run time.

use core::cmp::Ordering;

use bytemuck::{Pod, Zeroable};
use upthrust::internal::{Combine, ExactSum, Format, Integers, OfProducts, Order, Plus, Reduction, Totalling};
use upthrust::prelude::*;

/// The rank of each number.
#[inline(always)]
pub(super) fn ranks(numbers: Slice<u8>, order: Order) -> impl View<Item = u64> {
    Integers::new(numbers, order.format()).map(move |bits| order.rank(bits as u64))
}

/// The ranks from `low` to `high`, both included.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Interval {
    pub low: u64,
    pub high: u64,
    pub order: Order,
}

impl Interval {
    #[inline(always)]
    pub(super) fn holds(self, rank: u64) -> bool {
        (self.low <= rank) & (rank <= self.high)
    }

    #[inline(always)]
    fn test(self, numbers: Slice<u8>) -> impl View<Item = bool> {
        ranks(numbers, self.order).map(move |rank| self.holds(rank))
    }
}

#[pipeline]
pub fn count_within(numbers: Slice<u8>, interval: Interval) -> impl Reduce<Item = usize> {
    Totalling(interval.test(numbers).map(usize::from), Reduction { initial: None, operation: Plus })
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn first_within<T: Number>(numbers: Slice<T>, interval: Interval) -> impl Reduce<Item = usize> {
    numbers.position(move |number| interval.holds(interval.order.rank(number.to_bits())))
}

/// The least rank under `Min`, and that under `Max`.
#[pipeline(T = [u8, u16, u32, u64])]
pub fn extreme_ranks<T: Number + Ord>(numbers: Slice<T>, min: Combine, max: Combine) -> impl Reduce<Item = [T; 2]> {
    numbers
        .map(move |number| [min.rank(number), max.rank(number)])
        .reduce(|left, right| [left[0].min(right[0]), left[1].min(right[1])])
}

/// The same ranks, each with its first position, of numbers among which those that are equal have been given the same bits.
#[pipeline(T = [u8, u16, u32, u64])]
pub fn extreme_positions<T: Number>(
    numbers: Slice<T>,
    min: Combine,
    max: Combine,
) -> impl Reduce<Item = [[u64; 2]; 2]> {
    let first = |left: [u64; 2], right: [u64; 2]| if right[0] < left[0] { right } else { left };
    let ranked = move |(position, number): (usize, T)| {
        let number = min.format().canonical(number);
        [[min.rank(number).to_bits(), position as u64], [max.rank(number).to_bits(), position as u64]]
    };
    numbers.enumerate().map(ranked).reduce(move |left, right| [first(left[0], right[0]), first(left[1], right[1])])
}

/// The first of the least numbers, as its bits and its position, once these bits have been flipped in each. A NaN is less
/// than all others. An unsigned `T` stands for any integer of its size.
#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn least_position<T: Number>(numbers: Slice<T>, flipped: u64) -> impl Reduce<Item = [u64; 2]> {
    let flip = move |number: T| T::from_bits(number.to_bits() ^ flipped).to_bits();
    numbers.enumerate().map(move |(position, number)| [flip(number), position as u64]).min_by(|left, right| {
        let (least, next) = (T::from_bits(left[0]).to_accumulator(), T::from_bits(right[0]).to_accumulator());
        if (least <= next) | least.partial_cmp(&least).is_none() { Ordering::Less } else { Ordering::Greater }
    })
}

#[pipeline]
pub fn flag_within(numbers: Slice<u8>, interval: Interval) -> impl View<Item = bool> {
    interval.test(numbers)
}

#[pipeline]
pub fn first_descent(numbers: Slice<u8>, order: Order) -> impl Reduce<Item = usize> {
    ranks(numbers, order).map_adjacent(|previous, rank| previous.unwrap_or(0) > rank).position(|descends| descends)
}

#[pipeline]
pub fn first_mismatch(left: Slice<u8>, right: Slice<u8>, format: Format) -> impl Reduce<Item = usize> {
    let pairs = Integers::new(left, format).zip(Integers::new(right, format));
    pairs.position(move |(left, right)| !format.are_equal(left, right))
}

#[pipeline]
pub fn integer_dot(left: Slice<u8>, right: Slice<u8>, format: Format) -> impl Reduce<Item = u64> {
    Totalling(Integers::new(left, format).zip(Integers::new(right, format)), ExactSum(OfProducts(format)))
}

#[pipeline(T = [f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn float_dot<T: Number<Accumulator: Float>>(left: Slice<T>, right: Slice<T>) -> impl Reduce<Item = T::Accumulator> {
    left.zip(right).map(|(left, right)| left.to_accumulator() * right.to_accumulator()).sum()
}
