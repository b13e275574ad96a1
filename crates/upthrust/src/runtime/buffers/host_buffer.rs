//! Host memory that a device fills, or reads, while the host does something else.

use std::slice;

use crate::backend::{Direction, Place, Queue};
use crate::runtime::{Allocation, Mark, Region};
use crate::{Device, Result};

/// Pooled host memory, pinned if its device is a GPU. Any device can download to it.
pub struct HostBuffer {
    allocation: Allocation,
    /// The last unfinished copy of each device.
    copies: Vec<Mark>,
}

impl HostBuffer {
    pub(crate) fn new(device: &Device, bytes: usize) -> Result<Self> {
        Ok(Self { allocation: Allocation::at(device, Place::Host, bytes)?, copies: Vec::new() })
    }

    pub(crate) fn address(&self) -> *mut u8 {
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
        self.copies.last().map_or(Ok(()), |downloaded| downloaded.hold_back(Queue::Work))
    }

    unsafe fn download(
        &mut self,
        device: &Device,
        queue: Queue,
        offset: usize,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        device.tally_copy(Direction::Download, bytes);
        let to = self.address().wrapping_add(offset);
        // SAFETY: the caller's promise; and the buffer waits for the mark before it is read or reused.
        self.note_copy(unsafe { Mark::after_copy(device, queue, Direction::Download, from.cast_mut(), to, bytes) }?);
        Ok(())
    }

    /// Queues one chunk of a larger copy, which has been counted, behind the device's work.
    ///
    /// # Safety
    /// The region must fit in the buffer, and for an upload nothing else may be using it.
    pub(crate) unsafe fn start_staged_copy(&mut self, direction: Direction, region: &Region) -> Result<()> {
        let (device, on_device, bytes) = (region.device(), region.address(), region.bytes());
        // SAFETY: as in `download`.
        self.note_copy(unsafe { Mark::after_copy(device, Queue::Work, direction, on_device, self.address(), bytes) }?);
        Ok(())
    }

    /// Waits for such a chunk.
    pub(crate) fn settle(&mut self) -> Result<()> {
        self.copies.drain(..).map(|mark| mark.wait_uncounted()).fold(Ok(()), Result::and)
    }

    fn note_copy(&mut self, end: Mark) {
        self.copies.retain(|earlier| earlier.device() != end.device());
        self.copies.push(end);
    }

    pub(crate) fn has_arrived(&self) -> Result<bool> {
        self.copies.iter().try_fold(true, |all, mark| Ok(all && mark.has_passed()?))
    }

    /// Waits for the copies.
    pub(crate) fn wait(&mut self) -> Result<()> {
        self.copies.drain(..).map(|mark| mark.wait()).fold(Ok(()), Result::and)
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
    /// That many valid items must have been written, or downloaded and waited for.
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
