//! Searches of sorted numbers for many needles, and the join.

use super::{Keys, kernels, with_float_or_bits};
use crate::{DeviceSlice, DeviceVec, Number, Pages, Result};

const LEAST_GUIDED_BYTES: usize = 32 << 20;
const MOST_GUIDED_BYTES_PER_NEEDLE: usize = 512;

/// Searching numbers that are in ascending order, that of [`sort_cmp`](Number::sort_cmp). The needles may be in
/// any order. Many searches of a long slice use scratch of a fifteenth of its size.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let device = Device::best()?;
/// let (sorted, needles) = (DeviceVec::from_slice(&device, &[2, 4, 4])?, DeviceVec::from_slice(&device, &[4, 3, 2])?);
/// assert_eq!(sorted.lower_bound(&needles)?.to_vec()?, [1, 1, 0]);
/// assert_eq!(sorted.upper_bound(&needles)?.to_vec()?, [3, 1, 1]);
/// assert_eq!(sorted.binary_search(&needles)?.to_vec()?, [true, false, true]);
///
/// let (left, right) = needles.inner_join(&sorted)?;
/// assert_eq!((left.to_vec()?, right.to_vec()?), (vec![0, 0, 2], vec![1, 2, 0]));
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// For each needle, the number of items that are less.
    pub fn lower_bound(&self, needles: &Self) -> Result<DeviceVec<usize>> {
        DeviceVec::written_by(self.device(), needles.len(), |output| self.lower_bound_into(needles, output))
    }

    /// [`lower_bound`](Self::lower_bound), into an output as long as the needles.
    pub fn lower_bound_into(&self, needles: &Self, output: &mut DeviceSlice<usize>) -> Result<()> {
        bounds(Keys::of(self, needles), false, output)
    }

    /// For each needle, the number of items that are less or equal.
    pub fn upper_bound(&self, needles: &Self) -> Result<DeviceVec<usize>> {
        DeviceVec::written_by(self.device(), needles.len(), |output| self.upper_bound_into(needles, output))
    }

    /// [`upper_bound`](Self::upper_bound), into an output as long as the needles.
    pub fn upper_bound_into(&self, needles: &Self, output: &mut DeviceSlice<usize>) -> Result<()> {
        bounds(Keys::of(self, needles), true, output)
    }

    /// For each needle, whether an item is equal to it.
    pub fn binary_search(&self, needles: &Self) -> Result<DeviceVec<bool>> {
        DeviceVec::written_by(self.device(), needles.len(), |output| self.binary_search_into(needles, output))
    }

    /// [`binary_search`](Self::binary_search), into an output as long as the needles.
    pub fn binary_search_into(&self, needles: &Self, output: &mut DeviceSlice<bool>) -> Result<()> {
        find(Keys::of(self, needles), output)
    }

    /// The positions, here and in `other`, of each pair of equal items, ordered by the first and then the second. Only
    /// `other` need be sorted. It waits for their number, and needs 8 bytes of scratch for each item of this slice.
    pub fn inner_join(&self, other: &Self) -> Result<(DeviceVec<usize>, DeviceVec<usize>)> {
        join(Keys::of(self, other))
    }

    /// [`inner_join`](Self::inner_join), brought to the host in pages of `capacity` pairs, however many there are.
    pub fn inner_join_pages<'a>(&'a self, other: &'a Self, capacity: usize) -> Pages<'a, (usize, usize)> {
        join_pages(Keys::of(self, other), capacity)
    }
}

/// Two guides to the items, the coarse one first. With them a search misses the cache twice, not once for each of its
/// last steps. They are empty unless the items overflow the cache, and the needles repay a pass over them.
fn guides<T: Number>(
    items: &DeviceSlice<T>,
    needles: &DeviceSlice<T>,
    guide_to: impl Fn(&DeviceSlice<T>) -> Result<DeviceVec<T>>,
) -> Result<[DeviceVec<T>; 2]> {
    let bytes = items.len() * size_of::<T>();
    if bytes < LEAST_GUIDED_BYTES || bytes / MOST_GUIDED_BYTES_PER_NEEDLE > needles.len() {
        return Ok([DeviceVec::new(items.device()), DeviceVec::new(items.device())]);
    }
    let fine = guide_to(items)?;
    Ok([guide_to(&fine)?, fine])
}

fn bounds(Keys { left, right, order }: Keys, is_upper: bool, output: &mut DeviceSlice<usize>) -> Result<()> {
    with_float_or_bits!(order.format(), T => {
        let [coarse, fine] = guides::<T>(left.cast(), right.cast(), |items| kernels::guide(items).collect())?;
        kernels::bounds(&coarse, &fine, left.cast(), right.cast(), order, is_upper).write_to(output).map(drop)
    })
}

fn find(Keys { left, right, order }: Keys, output: &mut DeviceSlice<bool>) -> Result<()> {
    with_float_or_bits!(order.format(), T => {
        let [coarse, fine] = guides::<T>(left.cast(), right.cast(), |items| kernels::guide(items).collect())?;
        kernels::found(&coarse, &fine, left.cast(), right.cast(), order).write_to(output).map(drop)
    })
}

fn join(Keys { left, right, order }: Keys) -> Result<(DeviceVec<usize>, DeviceVec<usize>)> {
    let bits = kernels::KeyBits::of(order.format());
    with_float_or_bits!(order.format(), T => kernels::inner_join::<T>(left.cast(), right.cast(), bits).collect())
}

fn join_pages(Keys { left, right, order }: Keys<'_>, capacity: usize) -> Pages<'_, (usize, usize)> {
    let bits = kernels::KeyBits::of(order.format());
    with_float_or_bits!(order.format(), T => kernels::inner_join::<T>(left.cast(), right.cast(), bits).pages(capacity))
}
