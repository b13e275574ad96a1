//! Host memory that a GPU copies to and from by itself.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, slice};

use bytemuck::Zeroable;

use crate::runtime::HostBuffer;
use crate::{Device, DeviceSlice, Item, Result};

/// A fixed number of items in host memory that is pinned, if its device is a GPU. It dereferences to a slice.
///
/// Any copy to or from it goes at the speed of the bus, with no staging, and can run in the background: see
/// [`Transfer`](crate::Transfer) and [`Device::transfer_scope`]. The memory comes from a pool that the device's
/// memory cap does not count.
///
/// ```
/// use upthrust::{Device, DeviceVec, PinnedBuffer};
///
/// let device = Device::best()?;
/// let mut buffer = PinnedBuffer::zeroed(&device, 3)?;
/// buffer[1] = 7;
/// assert_eq!(DeviceVec::from_slice(&device, &buffer)?.to_vec()?, [0, 7, 0]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub struct PinnedBuffer<T> {
    memory: HostBuffer,
    len: usize,
    items: PhantomData<T>,
}

impl<T: Item> PinnedBuffer<T> {
    /// `len` copies of a value.
    pub fn filled(device: &Device, value: T, len: usize) -> Result<Self> {
        let buffer = Self::unwritten(device, len)?;
        // SAFETY: there is room for that many items.
        (0..len).for_each(|index| unsafe { buffer.first().add(index).write(value) });
        Ok(buffer)
    }

    /// `len` items whose bytes are zero.
    pub fn zeroed(device: &Device, len: usize) -> Result<Self>
    where
        T: Zeroable,
    {
        Self::filled(device, T::zeroed(), len)
    }

    /// A copy of a slice.
    pub fn from_slice(device: &Device, items: &[T]) -> Result<Self> {
        let buffer = Self::unwritten(device, items.len())?;
        // SAFETY: there is room for the items, in new memory.
        unsafe { buffer.first().copy_from_nonoverlapping(items.as_ptr(), items.len()) };
        Ok(buffer)
    }

    fn unwritten(device: &Device, len: usize) -> Result<Self> {
        let memory = HostBuffer::new(device, len.saturating_mul(DeviceSlice::<T>::ITEM_SIZE))?;
        Ok(Self { memory, len, items: PhantomData })
    }

    pub(super) fn first(&self) -> *mut T {
        self.memory.address().cast()
    }
}

impl<T: Item> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: every constructor writes the items, and nobody can reach a buffer while it is being copied to.
        unsafe { self.memory.items(self.len) }
    }
}

impl<T: Item> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and the borrow is exclusive.
        unsafe { slice::from_raw_parts_mut(self.first(), self.len) }
    }
}

impl<T: Item + fmt::Debug> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}
