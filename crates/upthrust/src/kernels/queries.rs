//! Pipelines that ask questions of numbers, and give small answers. Each reads its numbers at a width that is known
//! only at run time.

use bytemuck::{Pod, Zeroable};
use upthrust::internal::{ExactSum, Format, Integers, Least, OfProducts, Order, Plus, Reduction, Totalling};
use upthrust::prelude::*;

/// A position beyond any sequence.
pub const NOWHERE: usize = usize::MAX;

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

#[inline(always)]
fn first_set(flags: impl View<Item = bool>) -> impl Reduce<Item = usize> {
    Totalling(
        flags.enumerate().map(|(position, is_set)| if is_set { position } else { NOWHERE }),
        Reduction { initial: None, operation: Least },
    )
}

#[pipeline]
pub fn count_within(numbers: Slice<u8>, interval: Interval) -> impl Reduce<Item = usize> {
    Totalling(interval.test(numbers).map(usize::from), Reduction { initial: None, operation: Plus })
}

#[pipeline]
pub fn first_within(numbers: Slice<u8>, interval: Interval) -> impl Reduce<Item = usize> {
    first_set(interval.test(numbers))
}

#[pipeline]
pub fn flag_within(numbers: Slice<u8>, interval: Interval) -> impl View<Item = bool> {
    interval.test(numbers)
}

#[pipeline]
pub fn first_descent(numbers: Slice<u8>, order: Order) -> impl Reduce<Item = usize> {
    first_set(ranks(numbers, order).map_adjacent(|previous, rank| previous.unwrap_or(0) > rank))
}

#[pipeline]
pub fn first_mismatch(left: Slice<u8>, right: Slice<u8>, format: Format) -> impl Reduce<Item = usize> {
    let pairs = Integers::new(left, format).zip(Integers::new(right, format));
    first_set(pairs.map(move |(left, right)| !format.are_equal(left, right)))
}

#[pipeline]
pub fn integer_dot(left: Slice<u8>, right: Slice<u8>, format: Format) -> impl Reduce<Item = u64> {
    Totalling(Integers::new(left, format).zip(Integers::new(right, format)), ExactSum(OfProducts(format)))
}

#[pipeline(T = [f32, f64])]
pub fn float_dot<T: Number + Float>(left: Slice<T>, right: Slice<T>) -> impl Reduce<Item = T> {
    left.zip(right).map(|(left, right)| left * right).sum()
}
