//! Algorithms on sorted numbers: merging here, and searches and set operations in the modules below.

mod search;
mod sets;

use upthrust_device::internal::Order;

use super::{Erased, parts, with_float_or_bits, with_unit};
use crate::kernels::merge as kernels;
use crate::{DeviceSlice, DeviceVec, Error, Item, Number, Result};

/// Two slices of numbers of some type.
#[derive(Clone, Copy)]
struct Keys<'a> {
    left: &'a DeviceSlice<u8>,
    right: &'a DeviceSlice<u8>,
    order: Order,
}

impl<'a> Keys<'a> {
    fn of<T: Number>(left: &'a DeviceSlice<T>, right: &'a DeviceSlice<T>) -> Self {
        Self { left: left.cast(), right: right.cast(), order: Order::ascending(T::FORMAT) }
    }
}

/// Merging numbers that are in ascending order, that of [`sort_cmp`](Number::sort_cmp). Unsorted input gives
/// unspecified items of it. Other orders need a pipeline, and [`Ordered`](crate::prelude::Ordered).
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let device = Device::best()?;
/// let (odd, round) = (DeviceVec::from_slice(&device, &[1, 5, 9])?, DeviceVec::from_slice(&device, &[0, 5])?);
/// assert_eq!(odd.merge(&round)?.to_vec()?, [0, 1, 5, 5, 9]);
///
/// let (lower, upper) = (DeviceVec::from_slice(&device, b"abc")?, DeviceVec::from_slice(&device, b"XY")?);
/// let (_keys, letters) = odd.merge_with_values(&lower, &round, &upper)?;
/// assert_eq!(letters.to_vec()?, b"XabYc");
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// The items of both slices, in order.
    pub fn merge(&self, other: &Self) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len() + other.len(), |output| self.merge_into(other, output))
    }

    /// [`merge`](Self::merge), into an output as long as both.
    pub fn merge_into(&self, other: &Self, output: &mut Self) -> Result<()> {
        merge(Keys::of(self, other), output.cast_mut())
    }

    /// Merges keys that have a value each. Of equal keys, this slice's come first. Each takes 8 bytes of scratch.
    pub fn merge_with_values<V: Item>(
        &self,
        values: &DeviceSlice<V>,
        other: &Self,
        other_values: &DeviceSlice<V>,
    ) -> Result<(DeviceVec<T>, DeviceVec<V>)> {
        Error::unless_equal(self.len(), values.len())?;
        Error::unless_equal(other.len(), other_values.len())?;
        let (device, len) = (self.device(), self.len() + other.len());
        let (mut keys, mut origins) = (DeviceVec::<T>::unwritten(device, len)?, DeviceVec::unwritten(device, len)?);
        merge_with_origins(Keys::of(self, other), keys.cast_mut(), &mut origins)?;
        Ok((keys, items_at(&origins, values, other_values)?))
    }
}

/// The items at positions of two slices, end to end.
fn items_at<T: Item>(
    origins: &DeviceSlice<usize>,
    left: &DeviceSlice<T>,
    right: &DeviceSlice<T>,
) -> Result<DeviceVec<T>> {
    DeviceVec::written_by(origins.device(), origins.len(), |output| {
        gather_from_both(left.erased(), right.cast(), origins, output.cast_mut())
    })
}

fn merge(Keys { left, right, order }: Keys, output: &mut DeviceSlice<u8>) -> Result<()> {
    with_float_or_bits!(order.format(), T => kernels::merged::<T>(left.cast(), right.cast(), order).write_to(output.cast_mut())).map(drop)
}

fn merge_with_origins(
    Keys { left, right, order }: Keys,
    output: &mut DeviceSlice<u8>,
    origins: &mut DeviceSlice<usize>,
) -> Result<()> {
    with_float_or_bits!(order.format(), T => {
        kernels::merged_with_origins::<T>(left.cast(), right.cast(), order)
            .write_to((output.cast_mut(), origins))
    })
    .map(drop)
}

fn gather_from_both(
    Erased { bytes, item_size }: Erased,
    right: &DeviceSlice<u8>,
    origins: &DeviceSlice<usize>,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    with_unit!(item_size, U => {
        let job = kernels::gather_from_both::<U>(bytes.cast(), right.cast(), parts(item_size), origins);
        job.write_to(output.cast_mut())
    })
    .map(drop)
}
