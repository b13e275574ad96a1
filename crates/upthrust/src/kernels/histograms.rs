//! Pipelines that count numbers in bins.

use upthrust::internal::{Counting, Divisor, Format, Integers, effect};
use upthrust::prelude::*;

use super::{Interval, ranks};

/// A bin beyond any histogram.
const NOWHERE: usize = usize::MAX;

/// The share of a bin, on either side of an edge, in which rounding could have put a float on the wrong side. An estimate
/// is out by a few parts in 2^53 of the number of bins, which is far less for as many as fit in memory.
const NEAR_AN_EDGE: f64 = 1.0 / 256.0;

/// An integer's bin is its distance from `low`, times the number of bins, over `width`. That product must be below
/// 2^63. Unless `scale` is zero, the width is at most 2^32, and it is the number of bins over that, in units of 2^-64 and
/// rounded up. It then gives the same bins for a fraction of the work.
#[pipeline]
pub fn count_in_even_bins(
    numbers: Slice<u8>,
    format: Format,
    low: usize,
    width: Divisor,
    scale: u64,
    counts: SliceMut<usize>,
) -> impl Store {
    let bins = counts.len();
    let bin = move |number: usize| match number.wrapping_sub(low) {
        distance if distance >= width.get() => NOWHERE,
        distance if scale > 0 => ((u128::from(distance as u32) * u128::from(scale)) >> 64) as usize,
        distance => width.divide(distance * bins).0,
    };
    effect(Integers::new(numbers, format).map(bin), Counting::<_, false>(counts))
}

/// The bin of a float in the interval is about its distance from `low`, times `scale`. Near an edge, that bin's start
/// decides. `counted` has the interval's ends as floats, which take no registers as an argument.
#[pipeline]
pub fn count_in_float_bins(
    numbers: Slice<u8>,
    interval: Interval,
    counted: [f64; 2],
    low: f64,
    scale: f64,
    starts: Slice<u64>,
    counts: SliceMut<usize>,
) -> impl Store {
    let (order, format) = (interval.order, interval.order.format());
    let bin = move |bits: usize| {
        let number = format.float_value(bits as u64);
        if !(counted[0]..=counted[1]).contains(&number) {
            return NOWHERE;
        }
        let estimate = (number - low) * scale + NEAR_AN_EDGE;
        let bin = estimate as usize;
        let is_in_the_one_before = estimate - (bin as f64) < 2.0 * NEAR_AN_EDGE
            && starts.get(bin).is_none_or(|start| number < order.float_at(interval.low + start));
        bin.wrapping_sub(is_in_the_one_before.into())
    };
    effect(Integers::new(numbers, format).map(bin), Counting::<_, false>(counts))
}

/// Each bin has the numbers from its start up to the next bin's, and the last goes to the end of the interval.
#[pipeline]
pub fn count_between_edges(
    numbers: Slice<u8>,
    interval: Interval,
    starts: Slice<u64>,
    counts: SliceMut<usize>,
) -> impl Store {
    let bin = move |rank| match interval.holds(rank) {
        true => starts.partition_point(|&start| start <= rank - interval.low).wrapping_sub(1),
        false => NOWHERE,
    };
    effect(ranks(numbers, interval.order).map(bin), Counting::<_, false>(counts))
}
