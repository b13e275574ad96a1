//! Borrowed device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Deref, DerefMut, Range, RangeBounds};
use std::ptr;

use super::DeviceVec;
use crate::runtime::staging::HostItems;
use crate::runtime::{Region, host_vec};
use crate::{Cause, Device, Error, Item, Result};

/// Contiguous items on a [`Device`]. It is to [`DeviceVec`] what `[T]` is to `Vec`: it is always behind a reference,
/// and the algorithms are its methods.
///
/// ```
/// use upthrust::{Device, DeviceVec, Sum};
///
/// let mut numbers = DeviceVec::from_slice(&Device::best()?, &[1, 2, 3, 0, 0, 0])?;
/// let (front, mut back) = numbers.split_at_mut(3)?;
/// front.inclusive_scan_into(Sum, &mut back)?;
/// assert_eq!(numbers.slice(2..)?.to_vec()?, [3, 1, 3, 6]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[repr(C)]
pub struct DeviceSlice<T> {
    region: Region,
    items: PhantomData<T>,
    /// Being unsized keeps safe code from swapping what two references point to.
    unsized_tail: [()],
}

/// A part of a [`DeviceSlice`], which it dereferences to.
#[derive(Clone)]
pub struct SubSlice<'a, T> {
    region: Region,
    borrow: PhantomData<&'a [T]>,
}

/// A part of a [`DeviceSlice`], which it dereferences to, mutably.
pub struct SubSliceMut<'a, T> {
    region: Region,
    borrow: PhantomData<&'a mut [T]>,
}

/// Makes a range explicit. One that is not within `len` is out of range at its start or at `len`.
pub(crate) fn resolve(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    match (start <= end, end <= len) {
        (true, true) => Ok(start..end),
        (true, false) => Err(Error::at(Cause::OutOfRange, start.max(len))),
        (false, _) => Err(Error::at(Cause::OutOfRange, start)),
    }
}

impl<T: Item> DeviceSlice<T> {
    pub(crate) const ITEM_SIZE: usize = {
        assert!(size_of::<T>() > 0 && align_of::<T>() <= 256, "items must have a size, and an alignment up to 256");
        size_of::<T>()
    };

    /// # Safety
    /// The region must hold whole, aligned items of this type, and only those that have been written may be read.
    pub(crate) unsafe fn wrap(region: &Region) -> &Self {
        // SAFETY: the region is the only field that takes space.
        unsafe { &*(ptr::slice_from_raw_parts(ptr::from_ref(region).cast::<()>(), 0) as *const Self) }
    }

    /// # Safety
    /// As for [`Self::wrap`], and nothing else may be using the region.
    pub(crate) unsafe fn wrap_mut(region: &mut Region) -> &mut Self {
        // SAFETY: as in `wrap`.
        unsafe { &mut *(ptr::slice_from_raw_parts_mut(ptr::from_mut(region).cast::<()>(), 0) as *mut Self) }
    }

    pub(crate) fn region(&self) -> &Region {
        &self.region
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.region.bytes() / Self::ITEM_SIZE
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds the items.
    pub fn device(&self) -> &Device {
        self.region.device()
    }

    fn part(&self, range: impl RangeBounds<usize>) -> Result<Region> {
        let Range { start, end } = resolve(range, self.len())?;
        Ok(self.region.part(start * Self::ITEM_SIZE..end * Self::ITEM_SIZE))
    }

    /// The items in a range.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<SubSlice<'_, T>> {
        Ok(SubSlice { region: self.part(range)?, borrow: PhantomData })
    }

    /// The items in a range, for writing.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SubSliceMut<'_, T>> {
        Ok(SubSliceMut { region: self.part(range)?, borrow: PhantomData })
    }

    /// The items before `middle`, and the rest.
    pub fn split_at(&self, middle: usize) -> Result<(SubSlice<'_, T>, SubSlice<'_, T>)> {
        Ok((self.slice(..middle)?, self.slice(middle..)?))
    }

    /// The items before `middle`, and the rest, for writing.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(SubSliceMut<'_, T>, SubSliceMut<'_, T>)> {
        // SAFETY: the two parts are apart, and borrow the whole.
        Ok(unsafe { (SubSliceMut::new(self.part(..middle)?), SubSliceMut::new(self.part(middle..)?)) })
    }

    /// The items themselves, if the device is the CPU. It counts as a wait.
    pub(crate) fn on_cpu(&self) -> Result<Option<&[T]>>
    where
        T: bytemuck::Pod,
    {
        // SAFETY: the items are borrowed.
        Ok(unsafe { self.region.on_cpu() }?.map(bytemuck::cast_slice))
    }

    /// Waits for one item.
    pub fn get(&self, index: usize) -> Result<T> {
        Ok(self.slice(index..=index)?.to_vec()?[0])
    }

    /// Writes one item.
    pub fn set(&mut self, index: usize, item: T) -> Result<()> {
        self.slice_mut(index..=index)?.copy_from_slice(&[item])
    }

    /// Waits for the items, and copies them to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut items = host_vec::with_capacity::<T>(self.len())?;
        // SAFETY: there is room for the items, and the download writes them all.
        unsafe {
            self.region.download(&HostItems::contiguous(items.as_mut_ptr().cast(), self.region.bytes()))?;
            items.set_len(self.len());
        }
        Ok(items)
    }

    /// Waits for the items, and copies them to a host slice of the same length.
    pub fn copy_to_slice(&self, host: &mut [T]) -> Result<()> {
        Error::unless_equal(self.len(), host.len())?;
        // SAFETY: the lengths are equal.
        unsafe { self.region.download(&HostItems::contiguous(host.as_mut_ptr().cast(), size_of_val(host))) }
    }

    /// Copies a host slice of the same length over the items.
    pub fn copy_from_slice(&mut self, host: &[T]) -> Result<()> {
        Error::unless_equal(self.len(), host.len())?;
        // SAFETY: the lengths are equal, and the borrow is exclusive.
        unsafe { self.region.upload(&HostItems::contiguous(host.as_ptr().cast_mut().cast(), size_of_val(host))) }
    }

    /// Copies a slice of the same length and device over the items.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        Error::unless_equal(self.len(), other.len())?;
        // SAFETY: as in `copy_from_slice`.
        unsafe { self.region.copy_from(&other.region) }
    }

    /// A copy on the same device.
    pub fn to_device_vec(&self) -> Result<DeviceVec<T>> {
        let copy = DeviceVec::copied_by(self.device(), self.len(), |copy| copy.copy_from(self))?;
        copy.region.label_as(&self.region);
        Ok(copy)
    }

    /// Reports bad data that was met on the way to these items, waiting if it has to. No item is copied.
    ///
    /// An error anywhere in a vector is reported by the first wait on any part of it. From then on, only the items
    /// that the failed call was writing hold it.
    ///
    /// ```
    /// use upthrust::{Device, DeviceVec};
    ///
    /// let device = Device::best()?;
    /// let mut slots = DeviceVec::from_slice(&device, &[10, 20, 30])?;
    /// slots.scatter(&DeviceVec::from_slice(&device, &[0, 3])?, &DeviceVec::from_slice(&device, &[1, 2])?)?;
    /// assert!(slots.verify().is_err());
    /// // A scatter with a bad index writes nothing.
    /// assert_eq!(slots.to_vec()?, [10, 20, 30]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn verify(&self) -> Result<()> {
        self.region.verify()
    }
}

/// Waits for the first items, and shows them. An error that it shows is still reported by the next wait.
impl<T: Item + fmt::Debug> fmt::Debug for DeviceSlice<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 32;
        match self.region.peek().and_then(|()| self.slice(..self.len().min(SHOWN))?.to_vec()) {
            Ok(items) if self.len() <= SHOWN => items.fmt(formatter),
            Ok(items) => {
                formatter.debug_list().entries(items).entry(&format_args!("and {} more", self.len() - SHOWN)).finish()
            }
            Err(error) => write!(formatter, "[{} items: {error}]", self.len()),
        }
    }
}

impl<T> SubSlice<'_, T> {
    /// # Safety
    /// As for [`DeviceSlice::wrap`], during the lifetime that is chosen.
    pub(crate) unsafe fn new(region: Region) -> Self {
        Self { region, borrow: PhantomData }
    }
}

impl<T> SubSliceMut<'_, T> {
    /// # Safety
    /// As for [`DeviceSlice::wrap_mut`], during the lifetime that is chosen.
    pub(crate) unsafe fn new(region: Region) -> Self {
        Self { region, borrow: PhantomData }
    }
}

/// Makes a holder of a `region` act as a slice.
macro_rules! acts_as_slice {
    ($($holder:ty),*) => {$(
        impl<T: Item> Deref for $holder {
            type Target = DeviceSlice<T>;

            fn deref(&self) -> &DeviceSlice<T> {
// SAFETY: the holder has items of this type.
unsafe { DeviceSlice::wrap(&self.region) }
            }
        }

        impl<T: Item + fmt::Debug> fmt::Debug for $holder {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                (**self).fmt(formatter)
            }
        }
    )*};
}
acts_as_slice!(SubSlice<'_, T>, SubSliceMut<'_, T>, DeviceVec<T>);

impl<T: Item> DerefMut for SubSliceMut<'_, T> {
    fn deref_mut(&mut self) -> &mut DeviceSlice<T> {
        // SAFETY: it has items of this type, to itself.
        unsafe { DeviceSlice::wrap_mut(&mut self.region) }
    }
}
