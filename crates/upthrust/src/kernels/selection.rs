//! The passes by which the built-in selections narrow down what they must sort; see [`Sample`].

use upthrust::internal::{LeastOfRows, Order, Planned, Sample, is_within_cut, spread};
use upthrust::prelude::*;

use super::queries::ranks;

#[pipeline]
pub fn sampled_ranks(numbers: Slice<u8>, order: Order, sample: Sample) -> impl View<Item = u64> {
    ranks(numbers, order).permute(tabulate(sample.len, move |number| sample.position(number)))
}

/// The positions of the numbers that come no later than the one at `last`, which has that rank.
#[pipeline(T = [u8, u16, u32, u64])]
pub fn candidates<T: Number>(
    numbers: Slice<T>,
    order: Order,
    last: usize,
    last_rank: u64,
) -> impl Source<Item = usize> {
    // The compiler then knows that the ranks are no wider than the numbers.
    let last_rank = T::from_bits(last_rank).to_bits();
    numbers.enumerate().filter_map(move |(position, number)| {
        is_within_cut((order.rank_of_bits(number), position), (last_rank, last)).then_some(position)
    })
}

/// The offsets of the samples of rows, whose own offsets count from `first`.
#[pipeline]
pub fn sampled_offsets(offsets: Slice<usize>, first: usize, sample: Sample) -> impl View<Item = usize> {
    offsets.map(move |offset| sample.count_before(offset - first))
}

/// The positions, among all numbers and within their rows, of those that come no later than their row's cut. The samples
/// have these ranks, and would be sorted by gathering them at `sorting` within each row.
#[pipeline]
pub fn candidates_in_rows(
    numbers: Slice<u8>,
    order: Order,
    rows: Segments,
    sample: Sample,
    sampled: Slice<u64>,
    sorting: Slice<usize>,
) -> impl Source<Item = (usize, usize)> {
    let cut_of = move |(start, end)| {
        let number = sample.count_before(start) + sorting.get(sample.cut_of_row((start, end))?)?;
        Some((sampled.get(number)?, sample.position(number)))
    };
    let cuts = spread(rows.map(move |row| (row.0, cut_of(row).unwrap_or((u64::MAX, usize::MAX)))), rows);
    cuts.zip(ranks(numbers, order).enumerate()).filter_map(|((start, cut), (position, rank))| {
        is_within_cut((rank, position), cut).then_some((position, position - start))
    })
}

/// The places in their rows that [`LeastOfRows`] picks. The numbers' ranks must fit `W`.
#[pipeline(W = [u32, u64])]
pub fn least_of_rows<W: Number + SortKey>(
    numbers: Slice<u8>,
    order: Order,
    rows: Segments,
    k: usize,
) -> impl View<Item = usize> {
    let picking =
        LeastOfRows { rows: rows.len(), k, key: |&rank: &u64| W::from_bits(rank), finish: |place, _| place as usize };
    Planned::new(ranks(numbers, order).in_rows(rows).items(), picking)
}

/// The start of each row, and the number of its items up to `k`. If they `are_padded`, the rows start `k` apart.
#[pipeline]
pub fn fronts(rows: Segments, k: usize, are_padded: bool) -> impl View<Item = (usize, usize)> {
    rows.enumerate().map(move |(row, (start, end))| (if are_padded { row * k } else { start }, k.min(end - start)))
}
