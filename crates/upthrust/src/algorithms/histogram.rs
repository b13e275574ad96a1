//! Histograms of numbers.

use std::ops::{Bound, RangeBounds};

use upthrust_device::internal::Divisor;

use super::queries::interval;
use super::with_bits;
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
    /// The number of items in each of `bins` equal parts of a range. Each is placed as by exact arithmetic, and one
    /// on an edge is in the later bin. A range of floats that lacks a finite end is an [`Overflow`](Cause::Overflow).
    pub fn histogram(&self, range: impl RangeBounds<T>, bins: usize) -> Result<DeviceVec<usize>> {
        let end = |bound: Bound<&T>| match bound {
            Bound::Included(end) | Bound::Excluded(end) => end.to_f64().unwrap_or(f64::NAN),
            Bound::Unbounded => f64::NAN,
        };
        let floats = T::FORMAT.is_float().then(|| (end(range.start_bound()), end(range.end_bound())));
        if floats.is_some_and(|(low, high)| !low.is_finite() || !high.is_finite()) {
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
            let starts = DeviceVec::from_slice(self.device(), starts)?;
            count_from_listed(self.cast(), interval(edges[0]..*end), starts.cast(), &mut counts)?;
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
    let (device, bins) = (numbers.device(), counts.len());
    let width = (u128::from(interval.high) + 1).saturating_sub(interval.low.into());
    match floats {
        _ if bins == 0 || width == 0 => numbers.verify(),
        // A range of one float has no width to divide, and goes to the first bin, as a range of one integer does.
        Some((low, high)) if low == high => count_between(numbers, interval, &DeviceVec::zeroed(device, 1)?, counts),
        Some((low, high)) => {
            let mut starts = DeviceVec::zeroed(device, bins)?;
            kernels::float_bin_starts(interval, low, high, &mut starts).run()?;
            match bins as f64 / (high - low) {
                scale if scale.is_normal() => {
                    let counted = [interval.low, interval.high].map(|rank| interval.order.float_at(rank));
                    kernels::count_in_float_bins(numbers, interval, counted, low, scale, &starts, counts)
                        .run()
                        .map(drop)
                }
                // The width is too great or too small for an estimate.
                _ => count_between(numbers, interval, &starts, counts),
            }
        }
        None if width * (bins as u128) < 1 << 63 => {
            // An integer's rank is its distance from the least of its type.
            let low = interval.low.wrapping_sub(interval.order.rank(0)) as usize;
            let scale = ((bins as u128) << 64).div_ceil(width);
            let (scale, width) = ([(scale >> 64) as u64, scale as u64], Divisor::new(width as usize));
            with_bits!(interval.order.format().bytes(), T => {
                kernels::count_in_even_bins::<T>(numbers.cast(), low, width, scale, counts).run().map(drop)
            })
        }
        None => {
            let mut starts = DeviceVec::zeroed(device, bins)?;
            kernels::integer_bin_starts((width - 1) as u64, (width / bins as u128) as u64, &mut starts).run()?;
            count_between(numbers, interval, &starts, counts)
        }
    }
}

fn count_from_listed(
    numbers: &DeviceSlice<u8>,
    interval: Interval,
    edges: &DeviceSlice<u8>,
    counts: &mut DeviceSlice<usize>,
) -> Result<()> {
    count_between(numbers, interval, &kernels::listed_bin_starts(edges, interval).collect()?, counts)
}

fn count_between(
    numbers: &DeviceSlice<u8>,
    interval: Interval,
    starts: &DeviceVec<u64>,
    counts: &mut DeviceSlice<usize>,
) -> Result<()> {
    kernels::count_between_edges(numbers, interval, starts, counts).run().map(drop)
}
