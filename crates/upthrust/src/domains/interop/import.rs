//! Views other code's memory as slices.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Mutex;

#[cfg(feature = "cuda")]
use cust::memory::{DeviceBuffer, DeviceCopy};
use upthrust_device::internal::access_width;

use crate::backend::{Queue, lock};
use crate::runtime::{Region, Tally};
use crate::{Device, DeviceSlice, Error, ForeignStream, Item, Result, SubSlice, SubSliceMut};

/// # Safety
/// As for [`SubSlice::from_raw_parts`].
unsafe fn foreign_region<T: Item>(device: &Device, first: *const T, len: usize) -> Result<Region> {
    let item_size = DeviceSlice::<T>::ITEM_SIZE;
    if len > 0 {
        // Items are moved in the widest units that divide them, which may be more than their type's alignment.
        if !first.addr().is_multiple_of(access_width(item_size).max(align_of::<T>())) {
            return Err(Error::NotShareable { reason: "the address is not aligned for items of this size" });
        }
        device.backend().sharing().map_or(Ok(()), |gpu| gpu.check_memory(first.cast()))?;
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { Region::foreign(device, first.cast_mut().cast(), len * item_size) })
}

impl<T: Item> SubSlice<'_, T> {
    /// Views memory that other code owns, and neither waits nor orders anything. [`Device::import_scope`] does both.
    ///
    /// The address must be a multiple of the largest power of two, up to 16, that divides the size of an item; any
    /// item of a CUDA allocation is. That, and that it is this GPU's, is checked: see [`Error::NotShareable`].
    ///
    /// # Safety
    /// `first` must point to `len` valid items in the device's memory, which for the CPU is the host's. What writes
    /// them must be [in order](Device::queue_after) before the device's work. They must stay allocated and unchanged
    /// until all the work that is queued on the slice is done, which may be after it is dropped.
    ///
    /// ```
    /// let (device, host) = (upthrust::Device::cpu(), [1, 2, 3]);
    /// // SAFETY: the CPU's memory is the host's, and its work is done when a call returns.
    /// let numbers = unsafe { upthrust::SubSlice::from_raw_parts(&device, host.as_ptr(), host.len()) }?;
    /// assert_eq!(numbers.reduce(upthrust::Sum)?, Some(6));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub unsafe fn from_raw_parts(device: &Device, first: *const T, len: usize) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Ok(Self::new(foreign_region(device, first, len)?)) }
    }
}

impl<T: Item> SubSliceMut<'_, T> {
    /// Like [`SubSlice::from_raw_parts`], for writing.
    ///
    /// # Safety
    /// As there, and nothing else may use the items until the work that is queued on the slice is done. Bad data
    /// leaves arbitrary bytes in them, of which only [`verify`](DeviceSlice::verify) or a download of this slice tells.
    pub unsafe fn from_raw_parts(device: &Device, first: *mut T, len: usize) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Ok(Self::new(foreign_region(device, first, len)?)) }
    }
}

/// Views other code's buffers as slices, and keeps them borrowed until the end of a [`Device::import_scope`].
///
/// Work on a slice starts after what the default stream and all of cust's streams had been given when it was imported.
/// A non-blocking stream needs [`Device::queue_after`]. With the `cuda` feature, `buffer` and `buffer_mut` take cust's
/// `DeviceBuffer`s safely. With `cudarc`, `cudarc_view` and `cudarc_view_mut` take its slices, on any of its streams.
pub struct ImportScope<'memory> {
    pub(super) device: Device,
    written: Mutex<Vec<Region>>,
    /// Invariant, so that it cannot be shortened to admit memory that ends within the scope.
    borrows: PhantomData<&'memory mut &'memory ()>,
}

impl Device {
    /// Runs `work`, and then waits for this device's work, even if it fails or panics. Bad data that has spoilt an
    /// imported slice is the scope's error, since the memory's owner has no other way to learn of it.
    ///
    /// ```
    /// use upthrust::{Device, Sum};
    ///
    /// let mut host = [1, 2, 3];
    /// Device::cpu().import_scope(|scope| {
    ///     // SAFETY: the CPU's memory is the host's, and nothing else uses the array during the scope.
    ///     unsafe { scope.raw_parts_mut(host.as_mut_ptr(), host.len()) }?.inclusive_scan_in_place(Sum)
    /// })?;
    /// assert_eq!(host, [1, 3, 6]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    ///
    /// A slice cannot leave the scope:
    ///
    /// ```compile_fail
    /// let host = [1, 2, 3];
    /// let escaped = upthrust::Device::cpu().import_scope(|scope| unsafe { scope.raw_parts(host.as_ptr(), 3) });
    /// ```
    pub fn import_scope<'memory, R>(&self, work: impl FnOnce(&ImportScope<'memory>) -> Result<R>) -> Result<R> {
        let scope = ImportScope { device: self.clone(), written: Mutex::default(), borrows: PhantomData };
        let value = work(&scope)?;
        self.backend().finish(Queue::Work)?;
        lock(&scope.written).iter().try_for_each(Region::verify)?;
        Ok(value)
    }
}

#[cfg(feature = "cuda")]
impl<'memory> ImportScope<'memory> {
    /// The items of one of cust's buffers, which must be on this GPU.
    ///
    /// It takes a whole buffer, since cust's `DeviceSlice` does not keep its memory alive.
    ///
    /// ```compile_fail,E0597
    /// # let device = upthrust::Device::cpu();
    /// device.import_scope(|scope| {
    ///     let short_lived = cust::memory::DeviceBuffer::from_slice(&[1, 2]).unwrap();
    ///     scope.buffer(&short_lived)?.to_device_vec()
    /// });
    /// ```
    pub fn buffer<T: Item + DeviceCopy>(&self, buffer: &'memory DeviceBuffer<T>) -> Result<SubSlice<'_, T>> {
        self.device.sharing()?;
        // SAFETY: the device is a GPU, which checks that the memory is its own; and the borrow outlasts the scope.
        unsafe { self.raw_parts(buffer.as_device_ptr().as_ptr(), buffer.len()) }
    }

    /// Like [`Self::buffer`], for writing. The items are `Pod` because bad data can leave any bytes in them.
    pub fn buffer_mut<T>(&self, buffer: &'memory mut DeviceBuffer<T>) -> Result<SubSliceMut<'_, T>>
    where
        T: Item + DeviceCopy + bytemuck::Pod,
    {
        self.device.sharing()?;
        // SAFETY: as in `buffer`, and the borrow is exclusive.
        unsafe { self.raw_parts_mut(buffer.as_device_ptr().as_mut_ptr(), buffer.len()) }
    }
}

impl ImportScope<'_> {
    /// The items at an address, which is checked as by [`SubSlice::from_raw_parts`].
    ///
    /// # Safety
    /// `first` must point to `len` valid items in the device's memory, which for the CPU is the host's. They must
    /// stay allocated and unchanged until the scope has ended.
    pub unsafe fn raw_parts<T: Item>(&self, first: *const T, len: usize) -> Result<SubSlice<'_, T>> {
        self.device.queue_after(ForeignStream::DEFAULT)?;
        // SAFETY: the caller's promise; the slice ends before the scope does, and that waits for its work.
        unsafe { SubSlice::from_raw_parts(&self.device, first, len) }
    }

    /// Like [`Self::raw_parts`], for writing.
    ///
    /// # Safety
    /// As there, and nothing else may use the items until the scope has ended. If it fails, they may hold any bytes.
    pub unsafe fn raw_parts_mut<T: Item>(&self, first: *mut T, len: usize) -> Result<SubSliceMut<'_, T>> {
        // SAFETY: the caller's promise.
        let region = unsafe { self.raw_parts(first, len) }?.region().clone();
        lock(&self.written).push(region.clone());
        // SAFETY: the caller's promise.
        Ok(unsafe { SubSliceMut::new(region) })
    }
}

impl Drop for ImportScope<'_> {
    fn drop(&mut self) {
        self.device.tally(Tally::Waits, 1);
        // Only a lost context can fail here, and it runs no more.
        _ = self.device.backend().finish(Queue::Work);
    }
}

impl fmt::Debug for ImportScope<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ImportScope").field("device", &self.device).finish_non_exhaustive()
    }
}
