//! Copies that run beside the host and beside the device's later work.
//!
//! A guard that borrowed the memory and waited when dropped would be unsound, since it can be forgotten. So a copy
//! either owns its memory, which forgetting only leaks, or belongs to a scope that nobody else can end.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Mutex;

use super::PinnedBuffer;
use crate::backend::Direction::{self, Download, Upload};
use crate::backend::{Queue, lock};
use crate::runtime::{Mark, Region};
use crate::{Device, DeviceSlice, DeviceVec, Error, Item, Result};

/// A copy that is under way. Dropping this waits for it.
struct InFlight(Mark);

impl InFlight {
    /// Queues a copy behind the device's work so far, and beside what follows.
    ///
    /// # Safety
    /// The host's memory must have the region's size. Until this is dropped both must stay valid, nothing may write
    /// to either, and nothing may read the one that is written.
    unsafe fn start(direction: Direction, region: &Region, on_host: *mut u8) -> Result<Self> {
        let (device, queue) = (region.device(), if direction == Upload { Queue::Uploads } else { Queue::Downloads });
        Mark::new(device, Queue::Work)?.hold_back(queue)?;
        device.tally_copy(direction, region.bytes());
        // SAFETY: the caller's promise.
        let mark = unsafe { Mark::after_copy(device, queue, direction, region.address(), on_host, region.bytes()) }?;
        if direction == Upload {
            // SAFETY: the copy writes every item.
            unsafe { region.note_overwrite() };
        }
        Ok(Self(mark))
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        // Only a lost context can fail here, and it copies no more.
        _ = self.0.wait_uncounted();
    }
}

/// A copy in the background, which owns the memory at both its ends until it is done.
///
/// It starts once the work that is already queued has finished, and runs beside work that is queued later. Dropping
/// it waits. Forgetting it leaks the memory, and does no other harm.
///
/// ```
/// use upthrust::{Device, DeviceVec, PinnedBuffer, Sum, Transfer};
///
/// let device = Device::best()?;
/// let current = DeviceVec::from_slice(&device, &[1, 2, 3])?;
/// let upload = Transfer::upload(PinnedBuffer::filled(&device, 5, 3)?, DeviceVec::zeroed(&device, 3)?)?;
/// assert_eq!(current.reduce(Sum)?, Some(6));
///
/// let (_buffer, next) = upload.wait()?;
/// assert_eq!(next.reduce(Sum)?, Some(15));
/// # Ok::<(), upthrust::Error>(())
/// ```
#[must_use = "dropping a transfer waits for it, and frees its memory"]
pub struct Transfer<T> {
    /// It comes first, so that it is dropped before the memory.
    copy: InFlight,
    buffer: PinnedBuffer<T>,
    vec: DeviceVec<T>,
}

impl<T: Item> Transfer<T> {
    /// Starts to copy a buffer over a vector of the same length.
    pub fn upload(from: PinnedBuffer<T>, to: DeviceVec<T>) -> Result<Self> {
        Self::start(Upload, from, to)
    }

    /// Starts to copy a vector over a buffer of the same length.
    pub fn download(from: DeviceVec<T>, to: PinnedBuffer<T>) -> Result<Self> {
        Self::start(Download, to, from)
    }

    fn start(direction: Direction, buffer: PinnedBuffer<T>, vec: DeviceVec<T>) -> Result<Self> {
        Error::unless_equal(buffer.len(), vec.len())?;
        // SAFETY: the sizes are equal, and only `wait` gives the memory back.
        let copy = unsafe { InFlight::start(direction, vec.region(), buffer.first().cast()) }?;
        Ok(Self { copy, buffer, vec })
    }

    /// Whether the copy has finished. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.copy.0.has_passed()
    }

    /// Waits for the copy, and gives the memory back. If bad data had spoilt a downloaded vector, that is the error.
    pub fn wait(self) -> Result<(PinnedBuffer<T>, DeviceVec<T>)> {
        self.copy.0.wait()?;
        // Spoilt bytes need not be valid items, so the buffer goes with the error.
        self.vec.verify()?;
        Ok((self.buffer, self.vec))
    }
}

impl<T> fmt::Debug for Transfer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Transfer").finish_non_exhaustive()
    }
}

/// Starts copies that borrow their memory until the end of a [`Device::transfer_scope`].
///
/// Each starts once the work that is already queued has finished, and runs beside work that is queued later. That
/// takes pinned host memory, such as part of a [`PinnedBuffer`]. Any other is copied before the call returns.
pub struct TransferScope<'memory> {
    device: Device,
    copies: Mutex<Vec<InFlight>>,
    /// Invariant, so that it cannot be shortened to admit memory that ends within the scope.
    borrows: PhantomData<&'memory mut &'memory ()>,
}

impl Device {
    /// Runs `work`, and then waits for the copies that it started, even if it fails or panics.
    ///
    /// ```
    /// use upthrust::{Device, DeviceVec, PinnedBuffer};
    ///
    /// let device = Device::best()?;
    /// let (input, mut output) = (PinnedBuffer::filled(&device, 1, 2)?, PinnedBuffer::zeroed(&device, 2)?);
    /// let (mut next, last) = (DeviceVec::zeroed(&device, 2)?, DeviceVec::filled(&device, 9, 2)?);
    /// device.transfer_scope(|scope| {
    ///     scope.upload(&input, &mut next)?;
    ///     scope.download(&last, &mut output)
    /// })?;
    /// assert_eq!((next.to_vec()?, &output[..]), (vec![1, 1], &[9, 9][..]));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    ///
    /// The memory must outlast the scope:
    ///
    /// ```compile_fail,E0597
    /// # let device = upthrust::Device::cpu();
    /// let mut on_device = upthrust::DeviceVec::filled(&device, 0, 2).unwrap();
    /// device.transfer_scope(|scope| {
    ///     let short_lived = vec![1, 2];
    ///     scope.upload(&short_lived, &mut on_device)
    /// });
    /// ```
    pub fn transfer_scope<'memory, R>(&self, work: impl FnOnce(&TransferScope<'memory>) -> Result<R>) -> Result<R> {
        let scope = TransferScope { device: self.clone(), copies: Mutex::default(), borrows: PhantomData };
        let value = work(&scope)?;
        lock(&scope.copies).iter().try_for_each(|copy| copy.0.wait())?;
        Ok(value)
    }
}

impl<'memory> TransferScope<'memory> {
    /// Starts to copy a host slice over a device slice of the same length.
    pub fn upload<T: Item>(&self, from: &'memory [T], to: &'memory mut DeviceSlice<T>) -> Result<()> {
        if !self.can_start(to, from)? {
            return to.copy_from_slice(from);
        }
        // SAFETY: the sizes are equal, and the borrows outlast the scope, which drops the copy.
        let copy = unsafe { InFlight::start(Upload, to.region(), from.as_ptr().cast_mut().cast()) }?;
        lock(&self.copies).push(copy);
        Ok(())
    }

    /// Starts to copy a device slice over a host slice of the same length. If the work that wrote the items could
    /// have met bad data, it first waits to learn whether it did.
    pub fn download<T: Item>(&self, from: &'memory DeviceSlice<T>, to: &'memory mut [T]) -> Result<()> {
        if !self.can_start(from, to)? {
            return from.copy_to_slice(to);
        }
        from.verify()?;
        // SAFETY: as in `upload`; and the items are sound.
        let copy = unsafe { InFlight::start(Download, from.region(), to.as_mut_ptr().cast()) }?;
        lock(&self.copies).push(copy);
        Ok(())
    }

    /// Whether the copy can run in the background, if it is valid at all.
    fn can_start<T: Item>(&self, on_device: &DeviceSlice<T>, on_host: &[T]) -> Result<bool> {
        self.device.expect_same(on_device.device())?;
        Error::unless_equal(on_device.len(), on_host.len())?;
        Ok(!on_host.is_empty() && self.device.backend().is_pinned(on_host.as_ptr().cast())?)
    }
}

impl fmt::Debug for TransferScope<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("TransferScope").field("device", &self.device).finish_non_exhaustive()
    }
}
