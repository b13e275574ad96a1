//! Pipelines that find where the bins of a histogram start, exactly. A start is the rank of the least number in its bin or
//! a later one, less the lowest rank that is counted.

use num_traits::float::FloatCore;
use upthrust::internal::{Scatter, ScatterIndices, effect};
use upthrust::prelude::*;

use super::Interval;

/// The least of `low..=high` that passes a test, which `high` is taken to pass. Its steps double from a guess, so a good
/// one takes few tests.
#[inline(always)]
fn least_passing(mut low: u64, mut high: u64, guess: u64, passes: impl Fn(u64) -> bool) -> u64 {
    let (mut probe, mut step) = (guess.max(low).min(high.saturating_sub(1)), 1u64);
    while low < high {
        if !(low..high).contains(&probe) {
            probe = low + (high - low) / 2;
        }
        if passes(probe) {
            (high, probe) = (probe, probe.saturating_sub(step));
        } else {
            (low, probe) = (probe + 1, probe.saturating_add(step));
        }
        step = step.saturating_mul(2);
    }
    low
}

/// Stores `start(bin)` for each bin. A scatter has one copy of that closure for each of a few items, where a map would
/// have four times as many for the driver to compile.
#[inline(always)]
fn fill_starts(starts: SliceMut<u64>, start: impl Fn(usize) -> u64 + Copy + Send + Sync) -> impl Store {
    let placed = tabulate(starts.len(), move |bin| (bin, start(bin)));
    // SAFETY: each position writes to itself.
    effect(placed, unsafe { Scatter::knowing(ScatterIndices::Trusted, starts) })
}

/// The starts of equal bins of `last + 1` integers. `quotient` is about the width of a bin.
#[pipeline]
pub fn integer_bin_starts(last: u64, quotient: u64, starts: SliceMut<u64>) -> impl Store {
    let bins = starts.len();
    fill_starts(starts, move |bin| {
        let edge = bin as u128 * (u128::from(last) + 1);
        let guess = quotient.saturating_mul(bin as u64);
        least_passing(0, last.saturating_add(1), guess, |distance| u128::from(distance) * bins as u128 >= edge)
    })
}

/// A finite float times an integer, exactly: a mantissa, and its power of two.
#[inline(always)]
fn product(float: f64, factor: usize) -> (i128, i16) {
    let (mantissa, exponent, sign) = FloatCore::integer_decode(float);
    (i128::from(mantissa as i64 * i64::from(sign)) * factor as i128, exponent)
}

/// Whether the sum of three such products is at least zero.
#[inline(always)]
fn is_at_least_zero(first: (i128, i16), second: (i128, i16), third: (i128, i16)) -> bool {
    let by_exponent =
        |left: (i128, i16), right: (i128, i16)| if left.1 <= right.1 { (left, right) } else { (right, left) };
    let (first, second) = by_exponent(first, second);
    let (second, greatest) = by_exponent(second, third);
    let (least, middle) = by_exponent(first, second);
    // Rounding down to the next term's units changes no sum from at least zero to below it, or back.
    let add = |lesser: (i128, i16), greater: (i128, i16)| {
        ((lesser.0 >> (greater.1 - lesser.1).min(127)) + greater.0, greater.1)
    };
    add(add(least, middle), greatest).0 >= 0
}

/// The starts of equal bins of the floats from `low` to `high`, which are finite.
#[pipeline]
pub fn float_bin_starts(interval: Interval, low: f64, high: f64, starts: SliceMut<u64>) -> impl Store {
    let (order, bins) = (interval.order, starts.len());
    fill_starts(starts, move |bin| {
        let share = bin as f64 / bins as f64;
        let guess = order.rank(order.format().float_bits(low * (1.0 - share) + high * share));
        // The edge is `(low * (bins - bin) + high * bin) / bins`.
        let (of_low, of_high) = (product(-low, bins - bin), product(-high, bin));
        let is_from_edge = |rank| is_at_least_zero(product(order.float_at(rank), bins), of_low, of_high);
        least_passing(interval.low, interval.high + 1, guess, is_from_edge) - interval.low
    })
}

/// The starts of bins that begin at these numbers.
#[pipeline]
pub fn listed_bin_starts(edges: Slice<u8>, interval: Interval) -> impl View<Item = u64> {
    super::ranks(edges, interval.order).map(move |rank| rank.saturating_sub(interval.low))
}
