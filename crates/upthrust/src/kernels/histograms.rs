//! Pipelines that count numbers in bins.

use upthrust::internal::{Divisor, Format, Integers, histogram};
use upthrust::prelude::*;

use super::{Interval, NOWHERE};

/// An integer's bin is its distance from `low`, times the number of bins, over `width`. That product must be below
/// 2^63.
#[pipeline]
pub fn count_in_even_bins(
    numbers: Slice<u8>,
    format: Format,
    low: usize,
    width: Divisor,
    counts: SliceMut<usize>,
) -> impl Store {
    let bins = counts.len();
    // Any distance from the width on gives the bin after the last.
    let bin = move |number: usize| width.divide(number.wrapping_sub(low).min(width.get()) * bins).0;
    histogram::<false, _>(Integers::new(numbers, format).map(bin), counts)
}

/// The bin of a float in the interval is its distance from `low`, times `scale`.
#[pipeline]
pub fn count_in_float_bins(
    numbers: Slice<u8>,
    interval: Interval,
    low: f64,
    scale: f64,
    counts: SliceMut<usize>,
) -> impl Store {
    let (format, last) = (interval.order.format(), counts.len().saturating_sub(1));
    let bin = move |bits: usize| {
        let number = if format.bytes() == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) };
        let bin = (((number - low) * scale) as usize).min(last);
        if interval.holds(interval.order.rank(bits as u64)) { bin } else { NOWHERE }
    };
    histogram::<false, _>(Integers::new(numbers, format).map(bin), counts)
}

/// Each bin has the ranks from its start up to the next bin's, and the last goes to the end of the interval.
#[pipeline]
pub fn count_between_edges(
    numbers: Slice<u8>,
    interval: Interval,
    starts: Slice<u64>,
    counts: SliceMut<usize>,
) -> impl Store {
    let bin = move |rank| {
        if interval.holds(rank) { starts.partition_point(|&start| start <= rank).wrapping_sub(1) } else { NOWHERE }
    };
    histogram::<false, _>(interval.order.ranks(numbers).map(bin), counts)
}
