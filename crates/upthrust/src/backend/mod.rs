//! The three ways to run a plan, behind one trait. Addresses are those of the back end's own memory.

#[cfg(feature = "cuda")]
mod cuda;
mod host;
#[cfg(feature = "emulator")]
mod launch_log;
mod operation;
mod panic;
mod program;
#[cfg(any(feature = "cuda", test))]
mod requirements;
mod sharing;
mod stream;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

#[cfg(feature = "cudarc")]
pub(crate) use cuda::check_driver_code;
pub(crate) use host::Host;
pub(crate) use operation::Operation;
pub(crate) use panic::{catch_panic, on_worker};
pub use program::Kernels;
pub(crate) use program::Program;
pub(crate) use sharing::{Order, Sharing};
pub use stream::ForeignStream;
use upthrust_device::internal::{GpuSize, Grid, Launch};

use crate::{Error, Result};

/// Allocations start on, and are padded to, a multiple of this.
pub(crate) const ALIGNMENT: usize = 256;

/// Where memory lies.
#[derive(Clone, Copy, Default)]
pub(crate) enum Place {
    #[default]
    Device,
    /// On the host, where the device can copy to and from it unattended.
    Host,
}

impl Place {
    pub fn lacks(self, bytes: usize) -> Error {
        Error::OutOfMemory { bytes, on_host: matches!(self, Self::Host) }
    }
}

/// A line of operations.
#[derive(Clone, Copy)]
pub(crate) enum Queue {
    /// That of every operation that names none.
    Work,
    /// For downloads that overlap the work.
    Downloads,
    /// For uploads that overlap the work.
    Uploads,
}

/// Which way a copy between the host and a device goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Upload,
    Download,
}

/// Operations take effect in the order of their calls, within each queue.
///
/// # Safety
/// For the unsafe methods, every address must be valid for the bytes concerned, and no host reference may alias it.
/// Marks must be this back end's, and not forgotten.
pub(crate) trait Backend: Send + Sync {
    fn name(&self) -> &str;

    /// `bytes` is a multiple of [`ALIGNMENT`], and not zero.
    fn allocate(&self, place: Place, bytes: usize) -> Result<*mut u8>;
    /// Frees an allocation once queued work is done with it.
    unsafe fn free(&self, place: Place, address: *mut u8, bytes: usize);
    fn pins_host_memory(&self) -> bool;
    /// Whether the device can copy to and from this address of the host unattended.
    fn is_pinned(&self, on_host: *const u8) -> Result<bool>;
    /// Whether the host may itself read and write the device's memory, at any time.
    fn shares_host_memory(&self) -> bool;

    /// Waits for the copy.
    unsafe fn download(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()>;
    /// Does not wait, if the host's memory is pinned. That memory must stay as it is until the copy is done.
    unsafe fn start_copy(
        &self,
        queue: Queue,
        direction: Direction,
        on_device: *mut u8,
        on_host: *mut u8,
        bytes: usize,
    ) -> Result<()>;
    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()>;
    unsafe fn zero(&self, address: *mut u8, bytes: usize) -> Result<()>;

    /// Whether launches need the scratch memory of their grid.
    fn runs_grids(&self) -> bool;
    /// The size of a GPU's L2 cache. Other back ends have no use for it.
    fn cache_bytes(&self) -> usize;
    /// What its grids are sized for.
    fn size(&self) -> GpuSize;
    unsafe fn launch(&self, program: &dyn Program, launch: &Launch, grid: Grid) -> Result<()>;

    /// A handle with which to replay operations that have all run before.
    fn prepare_replay(&self, operations: &[Operation]) -> Result<usize>;
    unsafe fn replay(&self, handle: usize, operations: &[Operation]) -> Result<()>;
    unsafe fn forget_replay(&self, handle: usize);

    /// Makes sure that queued work starts, for a wait that watches memory and so never calls the driver.
    fn flush(&self, _queue: Queue) -> Result<()> {
        Ok(())
    }
    /// Waits for one queue.
    fn finish(&self, queue: Queue) -> Result<()>;
    /// Waits for every queue.
    fn synchronize(&self) -> Result<()>;

    /// These are the methods of `Mark`.
    fn mark(&self, queue: Queue) -> Result<usize>;
    /// Moves a mark to the queue's present end, which is quicker than making one. It returns the mark's new handle.
    unsafe fn move_mark(&self, mark: usize, queue: Queue) -> Result<usize>;
    unsafe fn has_passed(&self, mark: usize) -> Result<bool>;
    unsafe fn wait_for(&self, mark: usize) -> Result<()>;
    unsafe fn hold_back(&self, queue: Queue, mark: usize) -> Result<()>;
    unsafe fn time_between(&self, start: usize, end: usize) -> Result<Duration>;
    unsafe fn forget_mark(&self, mark: usize);

    /// Only a GPU has a context to share.
    fn sharing(&self) -> Option<&dyn Sharing> {
        None
    }
}

/// Its work goes on the given stream, or else on one of its own.
#[cfg(feature = "cuda")]
pub(crate) fn cuda(number: usize, stream: Option<ForeignStream<'static>>) -> Result<Box<dyn Backend>> {
    Ok(Box::new(cuda::Cuda::new(number, stream)?))
}

#[cfg(not(feature = "cuda"))]
pub(crate) fn cuda(_number: usize, _stream: Option<ForeignStream<'static>>) -> Result<Box<dyn Backend>> {
    Err(crate::Error::CudaDisabled)
}

/// No code that holds one of this crate's locks leaves its data half changed, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
