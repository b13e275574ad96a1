//! Pipelines that count numbers in bins, or that find the bin of each so that weights can be totalled there.

use upthrust::internal::{Counting, Divisor, Integers, effect};
use upthrust::prelude::*;

use super::{Interval, ranks};

/// A bin beyond any histogram.
const NOWHERE: usize = usize::MAX;

/// The share of a bin, on either side of an edge, in which rounding could have put a float on the wrong side. An estimate
/// is out by a few parts in 2^53 of the number of bins, which is far less for as many as fit in memory.
const NEAR_AN_EDGE: f64 = 1.0 / 256.0;

/// An integer's bin is its distance from `low`, times the number of bins, over `width`. That product must be below
/// 2^63. For integers of up to 32 bits, multiplying by `scale` gives the same bins for less work. It is the number of
/// bins over the width, as a whole part and a fraction of 64 bits that is rounded up.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct EvenBins {
    pub bins: usize,
    pub low: usize,
    pub width: Divisor,
    pub scale: [u64; 2],
}

#[inline(always)]
fn even_bins<T: Number>(numbers: Slice<T>, even: EvenBins) -> impl View<Item = usize> {
    let EvenBins { bins, low, width, scale: [whole, fraction] } = even;
    let last = width.get() - 1;
    let bin = move |number: T| {
        let distance = T::from_bits(number.to_bits().wrapping_sub(low as u64)).to_bits();
        if size_of::<T>() == 8 {
            // Any distance from the width on gives the bin after the last.
            return width.divide((distance as usize).min(width.get()) * bins).0;
        }
        let high = distance * (fraction >> 32) + ((distance * u64::from(fraction as u32)) >> 32);
        if distance as u32 <= last as u32 { (distance * whole + (high >> 32)) as usize } else { NOWHERE }
    };
    numbers.map(bin)
}

/// The bin of a float in the interval is about its distance from `low`, times `scale`. Near an edge, that bin's start
/// decides. `counted` has the interval's ends as floats, which take no registers as an argument.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct FloatBins {
    pub interval: Interval,
    pub counted: [f64; 2],
    pub low: f64,
    pub scale: f64,
}

#[inline(always)]
fn float_bins(numbers: Slice<u8>, floats: FloatBins, starts: Slice<u64>) -> impl View<Item = usize> {
    let FloatBins { interval, counted, low, scale } = floats;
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
    Integers::new(numbers, format).map(bin)
}

/// Each bin has the numbers from its start up to the next bin's, and the last goes to the end of the interval.
#[inline(always)]
fn bins_between_edges(numbers: Slice<u8>, interval: Interval, starts: Slice<u64>) -> impl View<Item = usize> {
    let bin = move |rank| match interval.holds(rank) {
        true => starts.partition_point(|&start| start <= rank - interval.low).wrapping_sub(1),
        false => NOWHERE,
    };
    ranks(numbers, interval.order).map(bin)
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn count_in_even_bins<T: Number>(numbers: Slice<T>, even: EvenBins, counts: SliceMut<usize>) -> impl Store {
    effect(even_bins(numbers, even), Counting::<_, false>(counts))
}

#[pipeline]
pub fn count_in_float_bins(
    numbers: Slice<u8>,
    floats: FloatBins,
    starts: Slice<u64>,
    counts: SliceMut<usize>,
) -> impl Store {
    effect(float_bins(numbers, floats, starts), Counting::<_, false>(counts))
}

#[pipeline]
pub fn count_between_edges(
    numbers: Slice<u8>,
    interval: Interval,
    starts: Slice<u64>,
    counts: SliceMut<usize>,
) -> impl Store {
    effect(bins_between_edges(numbers, interval, starts), Counting::<_, false>(counts))
}

/// Each number's bin, or `beyond` if it is in none.
#[inline(always)]
fn places_of(bins: impl View<Item = usize>, beyond: u32) -> impl View<Item = u32> {
    bins.map(move |bin| bin.min(beyond as usize) as u32)
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn place_in_even_bins<T: Number>(numbers: Slice<T>, even: EvenBins, beyond: u32) -> impl View<Item = u32> {
    places_of(even_bins(numbers, even), beyond)
}

#[pipeline]
pub fn place_in_float_bins(
    numbers: Slice<u8>,
    floats: FloatBins,
    starts: Slice<u64>,
    beyond: u32,
) -> impl View<Item = u32> {
    places_of(float_bins(numbers, floats, starts), beyond)
}

#[pipeline]
pub fn place_between_edges(
    numbers: Slice<u8>,
    interval: Interval,
    starts: Slice<u64>,
    beyond: u32,
) -> impl View<Item = u32> {
    places_of(bins_between_edges(numbers, interval, starts), beyond)
}

/// The weights, with zeros for those whose places are `beyond`.
#[pipeline(T = [u8, u16, u32, u64])]
pub fn weights_within<T: Number>(weights: Slice<T>, places: Slice<u32>, beyond: u32) -> impl View<Item = T> {
    weights.zip(places).map(move |(weight, place)| if place < beyond { weight } else { T::from_bits(0) })
}
