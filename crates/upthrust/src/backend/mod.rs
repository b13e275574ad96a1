//! The three ways to run a plan, behind one trait. Addresses are those of the back end's own memory.

mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
mod host;

use std::time::Duration;

pub(crate) use cpu::Cpu;
pub(crate) use host::Host;
use upthrust_device::internal::{Grid, Launch, Pass};

use crate::Result;
use crate::job::Program;

/// Allocations start on, and are padded to, a multiple of this.
pub(crate) const ALIGNMENT: usize = 256;

pub(crate) type StopClock<'a> = Box<dyn FnOnce() -> Result<Duration> + 'a>;

/// Operations take effect in the order of their calls.
///
/// # Safety
/// For the unsafe methods, every address must be valid for the bytes concerned, and no host reference may alias it.
pub(crate) trait Backend: Send + Sync {
    fn name(&self) -> &str;

    /// `bytes` is a multiple of [`ALIGNMENT`], and not zero.
    fn allocate(&self, bytes: usize) -> Result<*mut u8>;
    /// Frees an allocation once queued work is done with it.
    unsafe fn free(&self, address: *mut u8, bytes: usize);

    /// Is done with `from` when it returns.
    unsafe fn upload(&self, to: *mut u8, from: &[u8]) -> Result<()>;
    /// Waits for the copy.
    unsafe fn download(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()>;
    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()>;
    unsafe fn zero(&self, address: *mut u8, bytes: usize) -> Result<()>;

    /// Whether launches need the scratch memory of their grid.
    fn runs_grids(&self) -> bool;
    unsafe fn launch(&self, program: &dyn Program, pass: Pass, launch: &Launch, grid: Grid) -> Result<()>;

    fn synchronize(&self) -> Result<()>;
    fn start_clock(&self) -> Result<StopClock<'_>>;
}

#[cfg(feature = "cuda")]
pub(crate) fn cuda(number: usize) -> Result<Box<dyn Backend>> {
    Ok(Box::new(cuda::Cuda::new(number)?))
}

#[cfg(not(feature = "cuda"))]
pub(crate) fn cuda(_number: usize) -> Result<Box<dyn Backend>> {
    Err(crate::Error::CudaDisabled)
}
