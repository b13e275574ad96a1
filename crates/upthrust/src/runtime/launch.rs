//! Queues one launch.

use upthrust_device::internal::{Grid, Launch, MAX_LEN, prefetch_distance};

use super::{Purpose, Tally, Zeroed};
use crate::backend::Program;
use crate::{Cause, Device, Error, Result};

pub(crate) fn scratch_bytes(device: &Device, grid: Grid) -> usize {
    if device.backend().runs_grids() { grid.scratch_bytes } else { 0 }
}

/// Gives the launch its scratch, which others may have once this returns, and queues it.
///
/// # Safety
/// The launch and the grid must have been made for this program, and their memory must be this device's.
pub(crate) unsafe fn queue(device: &Device, program: &dyn Program, launch: &mut Launch, grid: Grid) -> Result<()> {
    let (backend, scratch_bytes) = (device.backend(), scratch_bytes(device, grid));
    if backend.runs_grids() && grid.blocks > i32::MAX as usize {
        return Err(Error::at(Cause::Overflow, MAX_LEN.min(launch.end)));
    }
    let scratch = (scratch_bytes > 0).then(|| Zeroed::new(device, Purpose::Scratch, scratch_bytes)).transpose()?;
    launch.scratch = scratch.as_ref().map_or(std::ptr::null_mut(), |scratch| scratch.address().cast());
    (launch.spans_per_warp, launch.prefetch_distance) = (grid.spans_per_warp, prefetch_distance(backend.cache_bytes()));
    device.tally(Tally::Launches, 1);
    // SAFETY: the caller's promise. Whoever gets the scratch next is queued behind it.
    unsafe { backend.launch(program, launch, grid) }
}
