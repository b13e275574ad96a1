//! Host memory that a device fills while the host does something else.

use std::slice;

use super::{Allocation, Region};
use crate::backend::{Mark, Place, Queue};
use crate::device::Tally;
use crate::{Device, Result};

/// Pooled host memory, pinned if its device is a GPU. Any device can download to it.
pub struct HostBuffer {
    allocation: Allocation,
    /// The last unfinished download of each device.
    downloads: Vec<Mark>,
}

impl HostBuffer {
    pub(crate) fn new(device: &Device, bytes: usize) -> Result<Self> {
        Ok(Self { allocation: Allocation::at(device, Place::Host, bytes)?, downloads: Vec::new() })
    }

    fn address(&self) -> *const u8 {
        self.allocation.address()
    }

    /// Queues a download behind the device's work.
    ///
    /// # Safety
    /// The bytes must be the device's, and must fit.
    pub(crate) unsafe fn download_in_turn(&mut self, device: &Device, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.download(device, Queue::Work, 0, from, bytes) }
    }

    /// Downloads a region beside the work that is already queued, once `written` has passed. Later work waits for it,
    /// so the region may be dropped at once.
    ///
    /// # Safety
    /// The region must fit at `offset`, and must be sound and unchanged from `written` on.
    pub(crate) unsafe fn download_beside(&mut self, offset: usize, from: &Region, written: &Mark) -> Result<()> {
        written.hold_back(Queue::Downloads)?;
        // SAFETY: the caller's promise.
        unsafe { self.download(from.device(), Queue::Downloads, offset, from.address(), from.bytes()) }?;
        self.downloads.last().map_or(Ok(()), |downloaded| downloaded.hold_back(Queue::Work))
    }

    unsafe fn download(
        &mut self,
        device: &Device,
        queue: Queue,
        offset: usize,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        device.tally(Tally::Downloads, 1);
        device.tally(Tally::DownloadedBytes, bytes);
        // SAFETY: the caller's promise; and the buffer waits for the mark before it is read or reused.
        unsafe { device.backend().start_download(queue, self.allocation.address().wrapping_add(offset), from, bytes) }?;
        let mark = Mark::new(device, queue).inspect_err(|_| _ = device.synchronize())?;
        self.downloads.retain(|earlier| earlier.device() != device);
        self.downloads.push(mark);
        Ok(())
    }

    pub(crate) fn has_arrived(&self) -> Result<bool> {
        self.downloads.iter().try_fold(true, |all, mark| Ok(all && mark.has_passed()?))
    }

    /// Waits for the downloads.
    pub(crate) fn wait(&mut self) -> Result<()> {
        self.downloads.drain(..).map(|mark| mark.wait()).fold(Ok(()), Result::and)
    }

    /// Waits for the first `kept` bytes, and moves them to a buffer of another size.
    pub(crate) fn resize(&mut self, kept: usize, bytes: usize) -> Result<()> {
        let moved = Self::new(self.allocation.device(), bytes.max(kept))?;
        self.wait()?;
        // SAFETY: the new buffer has room, and callers keep only bytes that they have downloaded.
        unsafe { moved.allocation.address().copy_from_nonoverlapping(self.address(), kept) };
        *self = moved;
        Ok(())
    }

    /// # Safety
    /// That many valid items must have been downloaded, and waited for.
    pub(crate) unsafe fn items<T>(&self, len: usize) -> &[T] {
        // SAFETY: the caller's promise; and allocations are aligned for any item.
        unsafe { slice::from_raw_parts(self.address().cast(), len) }
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        // Only a lost context can fail here, and it copies no more.
        _ = self.wait();
    }
}
