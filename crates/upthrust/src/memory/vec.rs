//! Owned device memory.

use std::marker::PhantomData;
use std::ops::DerefMut;

use bytemuck::Zeroable;

use super::DeviceSlice;
use crate::backend::Place;
use crate::runtime::{Allocation, Region, host_vec, log};
use crate::{Device, Item, Result};

/// A growable array on a [`Device`]. It dereferences to a [`DeviceSlice`], which has the algorithms.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let mut numbers = DeviceVec::filled(&Device::best()?, 7u32, 2)?;
/// numbers.push(8)?;
/// numbers.extend_from_slice(&[9, 10])?;
/// numbers.truncate(4);
/// assert_eq!(numbers.to_vec()?, [7, 7, 8, 9]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub struct DeviceVec<T> {
    pub(super) region: Region,
    capacity: usize,
    items: PhantomData<T>,
}

impl<T: Item> DeviceVec<T> {
    const ITEM_SIZE: usize = DeviceSlice::<T>::ITEM_SIZE;

    /// # Safety
    /// The region must be the whole of a buffer that nothing else uses. Its items must be written, or truncated, before
    /// anything reads them.
    pub(crate) unsafe fn from_region(region: Region) -> Self {
        Self { capacity: region.bytes() / Self::ITEM_SIZE, region, items: PhantomData }
    }

    /// # Safety
    /// The items must be written, or truncated, before anything reads them.
    pub(crate) unsafe fn uninit(device: &Device, len: usize) -> Result<Self> {
        // SAFETY: the caller's promise, and the region is new.
        Ok(unsafe { Self::from_region(Region::unwritten(device, len, Self::ITEM_SIZE)?) })
    }

    /// `copy` must write every item, and read none.
    pub(super) fn copied_by(
        device: &Device,
        len: usize,
        copy: impl FnOnce(&mut DeviceSlice<T>) -> Result<()>,
    ) -> Result<Self> {
        // SAFETY: the vector is returned only once its items have been written.
        let mut vec = unsafe { Self::uninit(device, len) }?;
        copy(&mut vec)?;
        vec.region.note_first_items();
        Ok(vec)
    }

    /// An empty vector, which allocates nothing.
    pub fn new(device: &Device) -> Self {
        Self { region: Region::of(Allocation::empty(device), 0), capacity: 0, items: PhantomData }
    }

    /// An empty vector with room for `capacity` items.
    pub fn with_capacity(device: &Device, capacity: usize) -> Result<Self> {
        let allocation = Allocation::new(device, capacity.saturating_mul(Self::ITEM_SIZE))?;
        Ok(Self { region: Region::of(allocation, 0), capacity, items: PhantomData })
    }

    /// A copy of a host slice.
    pub fn from_slice(device: &Device, items: &[T]) -> Result<Self> {
        Self::copied_by(device, items.len(), |vec| vec.copy_from_slice(items))
    }

    /// `len` items whose bytes are zero.
    pub fn zeroed(device: &Device, len: usize) -> Result<Self>
    where
        T: Zeroable,
    {
        let bytes = len.saturating_mul(Self::ITEM_SIZE);
        Ok(Self { region: Region::of(Allocation::zeroed(device, bytes)?, bytes), capacity: len, items: PhantomData })
    }

    /// A copy on the same device. `clone` does the same, and panics where this fails.
    pub fn try_clone(&self) -> Result<Self> {
        self.to_device_vec()
    }

    /// The items that fit before the vector has to move.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Makes room for `additional` more items. The capacity at least doubles, if the device has room for that.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        let needed = self.len().checked_add(additional).ok_or(Place::Device.lacks(usize::MAX))?;
        if needed <= self.capacity {
            return Ok(());
        }
        self.move_to(needed.max(2 * self.capacity)).or_else(|_| self.move_to(needed))
    }

    /// Moves the items to memory of just their size.
    pub fn shrink_to_fit(&mut self) -> Result<()> {
        if self.len() < self.capacity { self.move_to(self.len()) } else { Ok(()) }
    }

    fn move_to(&mut self, capacity: usize) -> Result<()> {
        let mut moved = Self::with_capacity(self.device(), capacity)?;
        moved.extend_from_device(self)?;
        moved.region.succeed(&self.region);
        *self = moved;
        Ok(())
    }

    /// Drops the items from `len` on. If a call failed to write them, its error is still reported, once.
    pub fn truncate(&mut self, len: usize) {
        self.region.set_bytes(self.len().min(len) * Self::ITEM_SIZE);
    }

    /// Keeps the first `len` items of an output that was sized for the worst case, in memory that suits them.
    pub(crate) fn trimmed(mut self, len: usize) -> Self {
        if len < self.capacity {
            // A recording takes it that all the items of a new vector are written.
            log::spoil(self.device());
            self.truncate(len);
        }
        if len < self.capacity / 4 {
            // If there is no room for the smaller copy, the larger one is still right.
            _ = self.shrink_to_fit();
        }
        self
    }

    /// Drops all the items, and any error that came with them.
    pub fn clear(&mut self) {
        self.truncate(0);
        // SAFETY: no items are left to read.
        unsafe { self.region.note_overwrite() };
    }

    /// Appends an item. Each call is a transfer, so prefer [`Self::extend_from_slice`] for many.
    pub fn push(&mut self, item: T) -> Result<()> {
        self.extend_from_slice(&[item])
    }

    /// Removes the last item, and waits for it.
    pub fn pop(&mut self) -> Result<Option<T>> {
        let Some(last) = self.len().checked_sub(1) else { return Ok(None) };
        let item = self.get(last)?;
        self.truncate(last);
        Ok(Some(item))
    }

    /// Appends the items of an iterator, in one transfer.
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) -> Result<()> {
        self.extend_from_slice(&host_vec::collect(items)?)
    }

    /// Appends a host slice.
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<()> {
        // SAFETY: a copy writes every item.
        unsafe { self.append(items.len(), |tail| tail.copy_from_slice(items)) }
    }

    /// Appends a slice of the same device.
    pub fn extend_from_device(&mut self, items: &DeviceSlice<T>) -> Result<()> {
        // SAFETY: a copy writes every item.
        unsafe { self.append(items.len(), |tail| tail.copy_from(items)) }
    }

    /// # Safety
    /// `write` must write every item, and read none.
    pub(crate) unsafe fn append(
        &mut self,
        additional: usize,
        write: impl FnOnce(&mut DeviceSlice<T>) -> Result<()>,
    ) -> Result<()> {
        self.reserve(additional)?;
        let (start, end) = (self.region.bytes(), (self.len() + additional) * Self::ITEM_SIZE);
        // SAFETY: the caller's promise, and the spare capacity is this vector's own.
        unsafe { write(DeviceSlice::wrap_mut(&mut self.region.part(start..end))) }?;
        self.region.set_bytes(end);
        Ok(())
    }
}

impl<T: Item> DerefMut for DeviceVec<T> {
    fn deref_mut(&mut self) -> &mut DeviceSlice<T> {
        // SAFETY: it has items of this type, to itself.
        unsafe { DeviceSlice::wrap_mut(&mut self.region) }
    }
}

impl<T: Item> Clone for DeviceVec<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        self.try_clone().expect("could not clone a DeviceVec")
    }
}
