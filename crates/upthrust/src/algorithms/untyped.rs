//! Memory without its type, and memory that has not been written yet, as the built-in algorithms need them.
//!
//! Nothing here can check the rule that it states, so none of it is visible outside `algorithms`.

use upthrust_device::internal::Format;

use crate::runtime::Region;
use crate::{Count, Device, DeviceSlice, DeviceVec, Integer, Item, Offsets, Result};

/// A slice of items of some size.
#[derive(Clone, Copy)]
pub(super) struct Erased<'a> {
    pub bytes: &'a DeviceSlice<u8>,
    pub item_size: usize,
}

/// A slice of integers of some type.
#[derive(Clone, Copy)]
pub(super) struct Indices<'a> {
    pub bytes: &'a DeviceSlice<u8>,
    pub format: Format,
}

impl<T: Item> DeviceSlice<T> {
    pub(super) fn erased(&self) -> Erased<'_> {
        Erased { bytes: self.cast(), item_size: size_of::<T>() }
    }
}

impl<I: Integer> DeviceSlice<I> {
    pub(super) fn indices(&self) -> Indices<'_> {
        Indices { bytes: self.cast(), format: I::FORMAT }
    }
}

impl<T: Item> DeviceSlice<T> {
    /// The same bytes, as items whose size divides that of `T`.
    pub(super) fn cast<U: Item>(&self) -> &DeviceSlice<U> {
        self.region().items()
    }

    /// As [`Self::cast`]. What is written must make whole, valid items of `T`.
    pub(super) fn cast_mut<U: Item>(&mut self) -> &mut DeviceSlice<U> {
        // SAFETY: the rule above; and a slice's layout does not depend on the type of its items.
        unsafe { &mut *(std::ptr::from_mut(self) as *mut DeviceSlice<U>) }
    }
}

impl Region {
    /// It must hold whole, aligned items of that type.
    pub(super) fn items<T: Item>(&self) -> &DeviceSlice<T> {
        // SAFETY: the rule above.
        unsafe { DeviceSlice::wrap(self) }
    }

    /// As [`Self::items`], for a region that nothing else is using.
    pub(super) fn items_mut<T: Item>(&mut self) -> &mut DeviceSlice<T> {
        // SAFETY: the rule above.
        unsafe { DeviceSlice::wrap_mut(self) }
    }

    /// It must be a new buffer, whose items are written, or truncated, before anyone sees them.
    pub(super) fn into_vec<T: Item>(self) -> DeviceVec<T> {
        // SAFETY: the rule above.
        unsafe { DeviceVec::from_region(self) }
    }

    /// Drops the errors of items that are about to be written again.
    pub(super) fn begin_overwrite(&self) {
        // SAFETY: the rule above.
        unsafe { self.note_overwrite() }
    }
}

impl<T: Item> DeviceVec<T> {
    /// Items that must be written, or truncated, before anyone sees them.
    pub(super) fn unwritten(device: &Device, len: usize) -> Result<Self> {
        Ok(Region::unwritten(device, len, DeviceSlice::<T>::ITEM_SIZE)?.into_vec())
    }

    /// `write` must write every item, and read none.
    pub(super) fn written_by(
        device: &Device,
        len: usize,
        write: impl FnOnce(&mut DeviceSlice<T>) -> Result<()>,
    ) -> Result<Self> {
        let mut vec = Self::unwritten(device, len)?;
        write(&mut vec)?;
        vec.region().note_first_items();
        Ok(vec)
    }

    /// `write` must write as many items as it counts, at the front of room for `most`, and read none.
    pub(super) fn counted_by(
        device: &Device,
        most: usize,
        write: impl FnOnce(&mut DeviceSlice<T>) -> Result<Count>,
    ) -> Result<Self> {
        let mut vec = Self::unwritten(device, most)?;
        let len = write(&mut vec)?.get()?;
        Ok(vec.trimmed(len))
    }
}

impl DeviceVec<usize> {
    /// A kernel must have written offsets that rise from `first` to `first + total`.
    pub(super) fn into_offsets(self, first: usize, total: usize) -> Offsets {
        // SAFETY: the rule above, and nothing can write to a vector that has been given up.
        unsafe { Offsets::trusted(self.region().clone(), first, total) }
    }
}
