//! The way between host items and device memory.
//!
//! A GPU copies at full speed only to and from pinned memory, and one thread cannot fill that as fast as the bus
//! empties it. So a large copy goes in chunks, and several threads pack one while the last is on the bus. Only the
//! caller talks to the driver: with a dozen threads in it, a copy took three times as long.

mod crew;
mod host_items;
mod tuning;
mod upload_slabs;

use std::mem;
use std::ops::Range;

pub(crate) use host_items::{HostItems, Run, Walk};
use tuning::*;
pub(super) use upload_slabs::UploadSlabs;

use crate::Result;
use crate::backend::Direction::{self, Download, Upload};
use crate::backend::Queue;
use crate::runtime::{HostBuffer, Region};

/// Copies all the items, and is done with the host's when it returns. Pinned buffers are slow to allocate, so their
/// sizes are powers of two, which the pool is likely to have.
///
/// # Safety
/// The items must be valid, and have the region's size. Nothing else may use the side that is written.
pub(crate) unsafe fn copy(direction: Direction, region: &Region, items: &HostItems) -> Result<()> {
    let (device, on_device, bytes) = (region.device(), region.address(), region.bytes());
    let (backend, is_small) = (device.backend(), bytes <= MOST_UNSTAGED_BYTES);
    // SAFETY: the caller's promise; and the buffers made here have room for the region.
    unsafe {
        if backend.shares_host_memory() {
            items.exchange(direction, 0..items.len, on_device);
            return Ok(());
        }
        match (items.address(), direction) {
            (Some(on_host), _) if !is_small && !backend.is_pinned(on_host)? => in_chunks(direction, region, items),
            (Some(on_host), Upload) if bytes >= LEAST_PINNED_BYTES && backend.is_pinned(on_host)? => {
                backend.start_copy(Queue::Work, Upload, on_device, on_host, bytes)?;
                backend.finish(Queue::Work)
            }
            (Some(on_host), Download) => backend.download(on_host, on_device, bytes),
            _ if !is_small => in_chunks(direction, region, items),
            (_, Upload) => device.upload_slabs().upload(region, items),
            (None, Download) => {
                let packed = HostBuffer::new(device, bytes.next_power_of_two())?;
                backend.download(packed.address(), on_device, bytes)?;
                items.exchange(Download, 0..items.len, packed.address());
                Ok(())
            }
        }
    }
}

/// # Safety
/// As for [`copy`].
unsafe fn in_chunks(direction: Direction, region: &Region, items: &HostItems) -> Result<()> {
    let share = (region.bytes() / LEAST_CHUNKS).next_power_of_two();
    let chunk_bytes = share.clamp(LEAST_CHUNK_BYTES, MOST_CHUNK_BYTES).max(items.item_size);
    let per_chunk = chunk_bytes / items.item_size;
    let mut chunks = (0..items.len).step_by(per_chunk).map(|start| start..items.len.min(start + per_chunk));

    let new_buffer = || HostBuffer::new(region.device(), chunk_bytes);
    let (mut buffer, mut other) = (new_buffer()?, new_buffer()?);
    let send = |buffer: &mut HostBuffer, chunk: Range<usize>| {
        let on_device = region.part(chunk.start * items.item_size..chunk.end * items.item_size);
        // SAFETY: the caller's promise; and a chunk fits in a buffer.
        unsafe { buffer.start_staged_copy(direction, &on_device) }.map(|()| chunk)
    };
    let exchange = |buffer: &mut HostBuffer, chunk: Range<usize>| {
        // SAFETY: the same; and the buffer's last copy is done.
        buffer.settle().map(|()| unsafe { items.exchange(direction, chunk, buffer.address()) })
    };

    if direction == Upload {
        for chunk in chunks {
            exchange(&mut buffer, chunk.clone())?;
            send(&mut buffer, chunk)?;
            mem::swap(&mut buffer, &mut other);
        }
    } else {
        let mut arriving = chunks.next().map(|chunk| send(&mut buffer, chunk)).transpose()?;
        while let Some(chunk) = arriving {
            arriving = chunks.next().map(|chunk| send(&mut other, chunk)).transpose()?;
            exchange(&mut buffer, chunk)?;
            mem::swap(&mut buffer, &mut other);
        }
    }
    buffer.settle().and(other.settle())
}
