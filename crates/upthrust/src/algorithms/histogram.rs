//! Histograms of numbers.

use std::ops::{Bound, RangeBounds};

use upthrust_device::internal::Divisor;

use super::queries::interval;
use crate::kernels::{self, Interval};
use crate::{Cause, DeviceSlice, DeviceVec, Error, Number, Result};

/// Histograms. Items outside all the bins, and NaNs, are not counted.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let ages = DeviceVec::from_slice(&Device::best()?, &[4u8, 17, 18, 70, 29, 200])?;
/// assert_eq!(ages.histogram(0..100, 4)?.to_vec()?, [3, 1, 1, 0]);
/// assert_eq!(ages.histogram_by_edges(&[0, 18, 65])?.to_vec()?, [2, 2]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// The number of items in each of `bins` equal parts of a range. Integers are placed exactly, and floats in `f64`
    /// arithmetic. A range of floats whose width is not finite is an [`Overflow`](Cause::Overflow).
    pub fn histogram(&self, range: impl RangeBounds<T>, bins: usize) -> Result<DeviceVec<usize>> {
        let end = |bound: Bound<&T>| match bound {
            Bound::Included(end) | Bound::Excluded(end) => end.to_f64().unwrap_or(f64::NAN),
            Bound::Unbounded => f64::NAN,
        };
        let floats = T::FORMAT.is_float().then(|| (end(range.start_bound()), end(range.end_bound())));
        if floats.is_some_and(|(low, high)| !(high - low).is_finite()) {
            return Err(Error::at(Cause::Overflow, 0));
        }
        let mut counts = DeviceVec::zeroed(self.device(), bins)?;
        count_evenly(self.cast(), interval(range), floats, &mut counts)?;
        Ok(counts)
    }

    /// The number of items from each edge up to, but not including, the next. The edges must not decrease.
    pub fn histogram_by_edges(&self, edges: &[T]) -> Result<DeviceVec<usize>> {
        let is_in_order = |(position, edge): (usize, &T)| edges[position.saturating_sub(1)] <= *edge;
        if let Some(position) = edges.iter().enumerate().position(|edge| !is_in_order(edge)) {
            return Err(Error::at(Cause::DecreasingOffset, position));
        }
        let mut counts = DeviceVec::zeroed(self.device(), edges.len().saturating_sub(1))?;
        if let [starts @ .., end] = edges {
            // A float zero's lower rank is that of -0.0.
            let starts = Vec::from_iter(starts.iter().map(|&start| interval(start..).low));
            count_between(self.cast(), interval(edges[0]..*end), &starts, &mut counts)?;
        }
        Ok(counts)
    }
}

fn count_evenly(
    numbers: &DeviceSlice<u8>,
    interval: Interval,
    floats: Option<(f64, f64)>,
    counts: &mut DeviceSlice<usize>,
) -> Result<()> {
    let bins = counts.len();
    let width = (u128::from(interval.high) + 1).saturating_sub(interval.low.into());
    match floats {
        _ if bins == 0 || width == 0 => numbers.verify(),
        Some((low, high)) => {
            kernels::count_in_float_bins(numbers, interval, low, bins as f64 / (high - low), counts).run().map(drop)
        }
        None if width * (bins as u128) < 1 << 63 => {
            // An integer's rank is its distance from the least of its type.
            let (format, width) = (interval.order.format(), Divisor::new(width as usize));
            let low = interval.low.wrapping_sub(interval.order.rank(0)) as usize;
            kernels::count_in_even_bins(numbers, format, low, width, counts).run().map(drop)
        }
        None => {
            let start = |bin: u128| {
                (u128::from(interval.low) + (bin * width).div_ceil(bins as u128)).min(u64::MAX.into()) as u64
            };
            count_between(numbers, interval, &Vec::from_iter((0..bins as u128).map(start)), counts)
        }
    }
}

fn count_between(
    numbers: &DeviceSlice<u8>,
    interval: Interval,
    starts: &[u64],
    counts: &mut DeviceSlice<usize>,
) -> Result<()> {
    kernels::count_between_edges(numbers, interval, &DeviceVec::from_slice(numbers.device(), starts)?, counts)
        .run()
        .map(drop)
}
