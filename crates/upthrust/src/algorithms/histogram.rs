//! Histograms of numbers.

use std::ops::{Bound, RangeBounds};

use upthrust_device::internal::Divisor;

use super::queries::interval;
use super::with_bits;
use crate::kernels::{self, EvenBins, FloatBins, Interval};
use crate::{Cause, Device, DeviceSlice, DeviceVec, Error, Number, Result, Sum};

/// Histograms. Items outside all the bins, and NaNs, are not counted.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let ages = DeviceVec::from_slice(&Device::best()?, &[4u8, 17, 18, 70, 29, 200])?;
/// assert_eq!(ages.histogram(0..100, 4)?.to_vec()?, [3, 1, 1, 0]);
/// assert_eq!(ages.histogram_by_edges(&[0, 18, 65])?.to_vec()?, [2, 2]);
///
/// let hours = DeviceVec::from_slice(ages.device(), &[0.5, 2.0, 1.0, 4.0, 1.5, 9.0])?;
/// assert_eq!(ages.weighted_histogram_by_edges(&[0, 18, 65], &hours)?.to_vec()?, [2.5, 2.5]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// The number of items in each of `bins` equal parts of a range. Each is placed as by exact arithmetic, and one
    /// on an edge is in the later bin. A range of floats that lacks a finite end is an [`Overflow`](Cause::Overflow).
    pub fn histogram(&self, range: impl RangeBounds<T>, bins: usize) -> Result<DeviceVec<usize>> {
        Bins::even(self.device(), range, bins)?.count(self.cast())
    }

    /// The number of items from each edge up to, but not including, the next. The edges must not decrease.
    pub fn histogram_by_edges(&self, edges: &[T]) -> Result<DeviceVec<usize>> {
        Bins::by_edges(self.device(), edges)?.count(self.cast())
    }

    /// The [`Sum`] of the items' weights in each bin of a [`histogram`](Self::histogram), of which there must be fewer than
    /// 2^32 − 1. Sums of floats have the same bits on every run of one back end.
    pub fn weighted_histogram<W: Number>(
        &self,
        range: impl RangeBounds<T>,
        bins: usize,
        weights: &DeviceSlice<W>,
    ) -> Result<DeviceVec<W>> {
        Error::unless_equal(self.len(), weights.len())?;
        Bins::even(self.device(), range, bins)?.total(self.cast(), weights)
    }

    /// The same, in the bins of [`histogram_by_edges`](Self::histogram_by_edges).
    pub fn weighted_histogram_by_edges<W: Number>(
        &self,
        edges: &[T],
        weights: &DeviceSlice<W>,
    ) -> Result<DeviceVec<W>> {
        Error::unless_equal(self.len(), weights.len())?;
        Bins::by_edges(self.device(), edges)?.total(self.cast(), weights)
    }
}

/// The bins of a histogram.
struct Bins {
    len: usize,
    /// It is missing if no number is in any bin.
    placing: Option<Placing>,
}

/// How a number's bin is found. The vectors hold the start of each bin.
enum Placing {
    /// With the size of the integers.
    Even(EvenBins, usize),
    Floats(FloatBins, DeviceVec<u64>),
    Between(Interval, DeviceVec<u64>),
}

impl Bins {
    fn even<T: Number>(device: &Device, range: impl RangeBounds<T>, len: usize) -> Result<Self> {
        let end = |bound: Bound<&T>| match bound {
            Bound::Included(end) | Bound::Excluded(end) => end.to_f64().unwrap_or(f64::NAN),
            Bound::Unbounded => f64::NAN,
        };
        let floats = T::FORMAT.is_float().then(|| (end(range.start_bound()), end(range.end_bound())));
        if floats.is_some_and(|(low, high)| !low.is_finite() || !high.is_finite()) {
            return Err(Error::at(Cause::Overflow, 0));
        }
        Ok(Self { len, placing: place_evenly(device, interval(range), floats, len)? })
    }

    fn by_edges<T: Number>(device: &Device, edges: &[T]) -> Result<Self> {
        let is_in_order = |(position, edge): (usize, &T)| edges[position.saturating_sub(1)] <= *edge;
        if let Some(position) = edges.iter().enumerate().position(|edge| !is_in_order(edge)) {
            return Err(Error::at(Cause::DecreasingOffset, position));
        }
        let [starts @ .., end] = edges else { return Ok(Self { len: 0, placing: None }) };
        let placing = place_from_listed(interval(edges[0]..*end), DeviceVec::from_slice(device, starts)?.cast())?;
        Ok(Self { len: starts.len(), placing: Some(placing) })
    }

    fn count(&self, numbers: &DeviceSlice<u8>) -> Result<DeviceVec<usize>> {
        let mut counts = DeviceVec::zeroed(numbers.device(), self.len)?;
        match &self.placing {
            None => numbers.verify(),
            Some(Placing::Even(even, size)) => with_bits!(*size, T => {
                kernels::count_in_even_bins::<T>(numbers.cast(), *even, &mut counts).run().map(drop)
            }),
            Some(Placing::Floats(floats, starts)) => {
                kernels::count_in_float_bins(numbers, *floats, starts, &mut counts).run().map(drop)
            }
            Some(Placing::Between(interval, starts)) => {
                kernels::count_between_edges(numbers, *interval, starts, &mut counts).run().map(drop)
            }
        }?;
        Ok(counts)
    }

    /// The weights of the numbers that are in no bin go to one more, which is then dropped.
    fn total<W: Number>(&self, numbers: &DeviceSlice<u8>, weights: &DeviceSlice<W>) -> Result<DeviceVec<W>> {
        let beyond = u32::try_from(self.len).ok().filter(|&len| len < u32::MAX).ok_or(Error::at(Cause::Overflow, 0))?;
        numbers.device().expect_same(weights.device())?;
        let mut totals = DeviceVec::zeroed(numbers.device(), self.len + 1)?;
        match &self.placing {
            None => numbers.verify().and(weights.verify())?,
            Some(placing) => {
                let places = placing.places(numbers, beyond)?;
                // An overflow in that bin would be an error too.
                let write = |copy: &mut DeviceSlice<W>| {
                    keep_within(weights.cast(), size_of::<W>(), (&places, beyond), copy.cast_mut())
                };
                let within =
                    (!W::FORMAT.is_float()).then(|| DeviceVec::written_by(numbers.device(), weights.len(), write));
                totals.scatter_reduce(&places, within.transpose()?.as_deref().unwrap_or(weights), Sum)?;
            }
        }
        // The target of a failed scatter reports the error only once. A copy of it keeps the error, as a new result must.
        totals.slice(..self.len)?.to_device_vec()
    }
}

impl Placing {
    fn places(&self, numbers: &DeviceSlice<u8>, beyond: u32) -> Result<DeviceVec<u32>> {
        match self {
            Self::Even(even, size) => {
                with_bits!(*size, T => kernels::place_in_even_bins::<T>(numbers.cast(), *even, beyond).collect())
            }
            Self::Floats(floats, starts) => kernels::place_in_float_bins(numbers, *floats, starts, beyond).collect(),
            Self::Between(interval, starts) => {
                kernels::place_between_edges(numbers, *interval, starts, beyond).collect()
            }
        }
    }
}

fn keep_within(
    weights: &DeviceSlice<u8>,
    size: usize,
    (places, beyond): (&DeviceSlice<u32>, u32),
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    with_bits!(size, T => kernels::weights_within::<T>(weights.cast(), places, beyond).write_to(output.cast_mut()).map(drop))
}

fn place_evenly(
    device: &Device,
    interval: Interval,
    floats: Option<(f64, f64)>,
    bins: usize,
) -> Result<Option<Placing>> {
    let width = (u128::from(interval.high) + 1).saturating_sub(interval.low.into());
    Ok(Some(match floats {
        _ if bins == 0 || width == 0 => return Ok(None),
        // A range of one float has no width to divide, and goes to the first bin, as a range of one integer does.
        Some((low, high)) if low == high => Placing::Between(interval, DeviceVec::zeroed(device, 1)?),
        Some((low, high)) => {
            let mut starts = DeviceVec::zeroed(device, bins)?;
            kernels::float_bin_starts(interval, low, high, &mut starts).run()?;
            match bins as f64 / (high - low) {
                scale if scale.is_normal() => {
                    let counted = [interval.low, interval.high].map(|rank| interval.order.float_at(rank));
                    Placing::Floats(FloatBins { interval, counted, low, scale }, starts)
                }
                // The width is too great or too small for an estimate.
                _ => Placing::Between(interval, starts),
            }
        }
        None if width * (bins as u128) < 1 << 63 => {
            // An integer's rank is its distance from the least of its type.
            let low = interval.low.wrapping_sub(interval.order.rank(0)) as usize;
            let scale = ((bins as u128) << 64).div_ceil(width);
            let (scale, width) = ([(scale >> 64) as u64, scale as u64], Divisor::new(width as usize));
            Placing::Even(EvenBins { bins, low, width, scale }, interval.order.format().bytes())
        }
        None => {
            let mut starts = DeviceVec::zeroed(device, bins)?;
            kernels::integer_bin_starts((width - 1) as u64, (width / bins as u128) as u64, &mut starts).run()?;
            Placing::Between(interval, starts)
        }
    }))
}

fn place_from_listed(interval: Interval, edges: &DeviceSlice<u8>) -> Result<Placing> {
    Ok(Placing::Between(interval, kernels::listed_bin_starts(edges, interval).collect()?))
}
