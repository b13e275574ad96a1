//! Moves that have a direction or a condition.

use std::ops::Bound::{Excluded, Unbounded};

use super::moves::scatter_where;
use super::{Erased, Indices, parts, with_unit};
use crate::{DeviceSlice, DeviceVec, Error, Integer, Item, Number, Result, kernels};

/// Reversing, and moving the items whose flag is set. An index is not looked at where its flag is clear.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let device = Device::best()?;
/// let mut letters = DeviceVec::from_slice(&device, b"abc")?;
/// let mask = DeviceVec::from_slice(&device, &[true, false, false])?;
/// letters.reverse()?;
/// letters.fill_where(&mask, b'.')?;
/// assert_eq!(letters.to_vec()?, b".ba");
/// letters.remove_if(&mask)?;
/// assert_eq!(letters.to_vec()?, b"ba");
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Item> DeviceSlice<T> {
    /// The items from last to first.
    pub fn reversed(&self) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len(), |output| reverse(self.erased(), output.cast_mut()))
    }

    /// Reverses the items.
    pub fn reverse(&mut self) -> Result<()> {
        reverse_in_place(self.cast_mut(), size_of::<T>())
    }

    /// Sets the items whose flag is set to `value`.
    #[doc(alias = "replace_if")]
    pub fn fill_where(&mut self, mask: &DeviceSlice<bool>, value: T) -> Result<()> {
        Error::unless_equal(self.len(), mask.len())?;
        fill_where(DeviceVec::from_slice(self.device(), &[value])?.erased(), mask, self.cast_mut())
    }

    /// [`gather_into`](Self::gather_into), at the positions whose flag is set. The rest of the output stays as it was.
    #[doc(alias = "gather_if")]
    pub fn gather_where<I: Integer>(
        &self,
        indices: &DeviceSlice<I>,
        mask: &DeviceSlice<bool>,
        output: &mut Self,
    ) -> Result<()> {
        Error::unless_equal(indices.len(), mask.len())?;
        Error::unless_equal(indices.len(), output.len())?;
        gather_where(self.erased(), indices.indices(), mask, output.cast_mut())
    }

    /// [`scatter`](Self::scatter), of the values whose flag is set.
    #[doc(alias = "scatter_if")]
    pub fn scatter_where<I: Integer>(
        &mut self,
        indices: &DeviceSlice<I>,
        mask: &DeviceSlice<bool>,
        values: &Self,
    ) -> Result<()> {
        Error::unless_equal(indices.len(), mask.len())?;
        Error::unless_equal(indices.len(), values.len())?;
        scatter_where(values.erased(), indices.indices(), mask, self.cast_mut())
    }
}

impl<T: Item> DeviceVec<T> {
    /// Keeps the items whose flag is set, in order and in place. It waits for their number.
    pub fn retain(&mut self, mask: &DeviceSlice<bool>) -> Result<()> {
        self.keep_where(mask, true)
    }

    /// Like [`retain`](Self::retain), but drops those items and keeps the rest.
    pub fn remove_if(&mut self, mask: &DeviceSlice<bool>) -> Result<()> {
        self.keep_where(mask, false)
    }

    fn keep_where(&mut self, mask: &DeviceSlice<bool>, wanted: bool) -> Result<()> {
        Error::unless_equal(self.len(), mask.len())?;
        // A wait can fail, so both come before any item moves.
        let set = mask.count_true()?;
        self.verify()?;
        retain(self.cast_mut(), size_of::<T>(), mask, wanted)?;
        self.truncate(if wanted { set } else { mask.len() - set });
        Ok(())
    }
}

/// Reordering by value. Floats compare as by `==` and `<`.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let mut numbers = DeviceVec::from_slice(&Device::best()?, &[5, 0, 9, 1, 0])?;
/// numbers.replace(0, 5)?;
/// let [less, equal, greater] = numbers.partition_three_ways(5)?;
/// assert_eq!((less.to_vec()?, equal.len(), greater.to_vec()?), (vec![1], 3, vec![9]));
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// Sets the items that equal `old` to `new`.
    pub fn replace(&mut self, old: T, new: T) -> Result<()> {
        self.fill_where(&self.flags_in(old..=old)?, new)
    }

    /// The items less than `pivot`, those neither less nor greater, and those greater, each in order. It waits for
    /// their numbers.
    pub fn partition_three_ways(&self, pivot: T) -> Result<[DeviceVec<T>; 3]> {
        let (less, rest) = self.partition(&self.flags_in(..pivot)?)?;
        let (greater, equal) = rest.partition(&rest.flags_in((Excluded(pivot), Unbounded))?)?;
        Ok([less, equal, greater])
    }
}

fn reverse(Erased { bytes, item_size }: Erased, output: &mut DeviceSlice<u8>) -> Result<()> {
    with_unit!(item_size, U => kernels::reverse::<U>(bytes.cast(), parts(item_size)).write_to(output.cast_mut()))
        .map(drop)
}

fn reverse_in_place(bytes: &mut DeviceSlice<u8>, item_size: usize) -> Result<()> {
    with_unit!(item_size, U => kernels::reverse_in_place::<U>(bytes.cast_mut(), parts(item_size)).run()).map(drop)
}

fn retain(bytes: &mut DeviceSlice<u8>, item_size: usize, mask: &DeviceSlice<bool>, wanted: bool) -> Result<()> {
    let parts = parts(item_size);
    with_unit!(item_size, U => kernels::retain::<U>(bytes.cast_mut(), parts, mask, wanted).in_parts(parts).run())
        .map(drop)
}

fn fill_where(
    Erased { bytes, item_size }: Erased,
    mask: &DeviceSlice<bool>,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    with_unit!(item_size, U => kernels::fill_where::<U>(bytes.cast(), parts(item_size), mask, output.cast_mut()).run())
        .map(drop)
}

fn gather_where(
    Erased { bytes, item_size }: Erased,
    indices: Indices,
    mask: &DeviceSlice<bool>,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    with_unit!(item_size, U => {
        kernels::gather_where::<U>(bytes.cast(), parts(item_size), indices.bytes, indices.format, mask, output.cast_mut()).run()
    })
    .map(drop)
}
