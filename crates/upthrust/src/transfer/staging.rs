//! The way between host items and device memory.
//!
//! A GPU copies at full speed only to and from pinned memory, and one thread cannot fill that as fast as the bus
//! empties it. So several threads each take chunks in turn, and pack one pinned buffer while their other is copied.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{mem, slice};

use rayon::prelude::*;

use super::HostItems;
use super::tuning::*;
use crate::backend::Direction::{self, Download, Upload};
use crate::memory::{HostBuffer, Region};
use crate::{Device, Result};

/// Copies all the items, and is done with the host's when it returns.
///
/// # Safety
/// The items must be valid, and have the region's size. Nothing else may use the side that is written.
pub(crate) unsafe fn copy(direction: Direction, region: &Region, items: &HostItems) -> Result<()> {
    let (device, on_device, bytes) = (region.device(), region.address(), region.bytes());
    let (backend, is_small) = (device.backend(), bytes <= MOST_UNSTAGED_BYTES);
    // SAFETY: the caller's promise; and the buffers made here have the region's size.
    unsafe {
        if backend.shares_host_memory() {
            items.exchange_all(direction, on_device);
            return Ok(());
        }
        match (items.address(), direction) {
            (Some(on_host), _) if !is_small && !backend.is_pinned(on_host)? => in_chunks(direction, region, items),
            (Some(on_host), Upload) => backend.upload(on_device, slice::from_raw_parts(on_host, bytes)),
            (Some(on_host), Download) => backend.download(on_host, on_device, bytes),
            (None, _) if !is_small => in_chunks(direction, region, items),
            (None, Upload) => {
                // A pinned buffer would have to be waited for, behind all the queued work.
                let mut packed = Vec::with_capacity(bytes);
                items.exchange_all(Upload, packed.as_mut_ptr());
                packed.set_len(bytes);
                backend.upload(on_device, &packed)
            }
            (None, Download) => {
                let packed = HostBuffer::new(device, bytes)?;
                backend.download(packed.address(), on_device, bytes)?;
                items.exchange_all(Download, packed.address());
                Ok(())
            }
        }
    }
}

/// # Safety
/// As for [`copy`].
unsafe fn in_chunks(direction: Direction, region: &Region, items: &HostItems) -> Result<()> {
    let most_threads = if items.needs_order(direction) { 1 } else { knob("THREADS", MOST_STAGING_THREADS) };
    let threads = rayon::current_num_threads().min(most_threads).min(region.bytes().div_ceil(2 * LEAST_CHUNK_BYTES));
    // Few sizes of buffer, so that the pool has them.
    let share = (region.bytes() / (8 * threads)).next_power_of_two();
    let chunk_bytes = share.clamp(LEAST_CHUNK_BYTES, knob("CHUNK", MOST_CHUNK_BYTES)).max(items.item_size);
    let chunks = Chunks { region, items, len: chunk_bytes / items.item_size, taken: AtomicUsize::new(0) };

    let mut pairs = (0..threads).map(|_| buffer_pair(region.device(), chunk_bytes)).collect::<Result<Vec<_>>>()?;
    // SAFETY: the caller's promise. Each chunk goes to one thread, and fits its buffers.
    pairs.par_iter_mut().with_max_len(1).try_for_each(|pair| unsafe {
        match direction {
            Upload => chunks.upload(pair),
            Download => chunks.download(pair),
        }
    })?;
    pairs.iter_mut().flatten().try_for_each(HostBuffer::settle)
}

fn buffer_pair(device: &Device, bytes: usize) -> Result<[HostBuffer; 2]> {
    Ok([HostBuffer::new(device, bytes)?, HostBuffer::new(device, bytes)?])
}

/// A copy whose positions are handed out in order, `len` at a time.
struct Chunks<'a> {
    region: &'a Region,
    items: &'a HostItems<'a>,
    len: usize,
    taken: AtomicUsize,
}

impl Chunks<'_> {
    fn take(&self) -> Option<Range<usize>> {
        let start = self.taken.fetch_add(self.len, Relaxed);
        (start < self.items.len).then(|| start..self.items.len.min(start + self.len))
    }

    fn on_device(&self, chunk: &Range<usize>) -> Region {
        self.region.part(chunk.start * self.items.item_size..chunk.end * self.items.item_size)
    }

    unsafe fn upload(&self, [buffer, other]: &mut [HostBuffer; 2]) -> Result<()> {
        while let Some(chunk) = self.take() {
            buffer.settle()?;
            // SAFETY: the promise of `in_chunks`; and the buffer's last copy is done.
            unsafe {
                self.items.exchange(Upload, chunk.clone(), buffer.address());
                buffer.start_staged_copy(Upload, &self.on_device(&chunk))?;
            }
            mem::swap(buffer, other);
        }
        Ok(())
    }

    unsafe fn download(&self, [buffer, other]: &mut [HostBuffer; 2]) -> Result<()> {
        let send_for_next = |buffer: &mut HostBuffer| {
            // SAFETY: the promise of `in_chunks`.
            let start = |chunk| unsafe { buffer.start_staged_copy(Download, &self.on_device(&chunk)) }.map(|()| chunk);
            self.take().map(start).transpose()
        };
        let mut arriving = send_for_next(buffer)?;
        while let Some(chunk) = arriving {
            arriving = send_for_next(other)?;
            buffer.settle()?;
            // SAFETY: the promise of `in_chunks`; and the chunk has arrived.
            unsafe { self.items.exchange(Download, chunk, buffer.address()) };
            mem::swap(buffer, other);
        }
        Ok(())
    }
}
