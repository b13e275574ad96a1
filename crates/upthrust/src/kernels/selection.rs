//! The two passes by which the built-in selections narrow down what they must sort; see [`Sample`].

use upthrust::internal::{Order, Sample};
use upthrust::prelude::*;

use super::queries::ranks;

#[pipeline]
pub fn sampled_ranks(numbers: Slice<u8>, order: Order, sample: Sample) -> impl View<Item = u64> {
    ranks(numbers, order).permute(tabulate(sample.len, move |number| sample.position(number)))
}

/// The positions and the ranks of the numbers that come no later than the one at `last`, which has that rank.
#[pipeline(T = [u8, u16, u32, u64])]
pub fn candidates<T: Number>(
    numbers: Slice<T>,
    order: Order,
    last: usize,
    last_rank: u64,
) -> impl Source<Item = (usize, u64)> {
    numbers.enumerate().filter_map(move |(position, number)| {
        let rank = order.rank(number.to_bits());
        ((rank < last_rank) | (rank == last_rank) & (position <= last)).then_some((position, rank))
    })
}
