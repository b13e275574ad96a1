//! The back ends whose memory is the host's, and whose work is done when its call returns.

use std::alloc::{self, Layout};
use std::ptr;
use std::sync::LazyLock;
#[cfg(feature = "emulator")]
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use upthrust_device::internal::{Cores, GpuSize, Grid, Launch};

use super::{ALIGNMENT, Backend, Direction, Operation, Place, Queue};
use crate::Result;
use crate::backend::{Program, catch_panic};

pub(crate) enum Host {
    Cpu(&'static dyn Cores),
    #[cfg(feature = "emulator")]
    Emulator {
        /// The seed of the next launch.
        seed: AtomicU64,
        /// The shared memory that one block can have.
        most_shared_bytes: u32,
        size: GpuSize,
    },
}

impl Backend for Host {
    fn name(&self) -> &str {
        if self.runs_grids() { "emulator" } else { "CPU" }
    }

    fn allocate(&self, place: Place, bytes: usize) -> Result<*mut u8> {
        let layout = Layout::from_size_align(bytes, ALIGNMENT).map_err(|_| place.lacks(bytes))?;
        // SAFETY: the size is not zero.
        let address = unsafe { alloc::alloc(layout) };
        if address.is_null() {
            return Err(place.lacks(bytes));
        }
        if self.runs_grids() {
            // A kernel that counts on fresh memory being zero should fail its tests.
            // SAFETY: the bytes were just allocated.
            unsafe { address.write_bytes(0xA5, bytes) };
        }
        Ok(address)
    }

    unsafe fn free(&self, _: Place, address: *mut u8, bytes: usize) {
        // SAFETY: it came from `allocate`, with this layout.
        unsafe { alloc::dealloc(address, Layout::from_size_align_unchecked(bytes, ALIGNMENT)) }
    }

    fn pins_host_memory(&self) -> bool {
        false
    }

    fn is_pinned(&self, _: *const u8) -> Result<bool> {
        Ok(false)
    }

    /// The emulator says no, so that it tests a GPU's staging.
    fn shares_host_memory(&self) -> bool {
        !self.runs_grids()
    }

    unsafe fn download(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(to, from, bytes) }
    }

    unsafe fn start_copy(
        &self,
        _: Queue,
        direction: Direction,
        on_device: *mut u8,
        on_host: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        let (to, from) = if direction == Direction::Upload { (on_device, on_host) } else { (on_host, on_device) };
        // SAFETY: the caller's promise.
        unsafe { self.copy(to, from, bytes) }
    }

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { ptr::copy_nonoverlapping(from, to, bytes) };
        Ok(())
    }

    unsafe fn zero(&self, address: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { address.write_bytes(0, bytes) };
        Ok(())
    }

    fn size(&self) -> GpuSize {
        match self {
            Self::Cpu(_) => GpuSize::H100,
            #[cfg(feature = "emulator")]
            Self::Emulator { size, .. } => *size,
        }
    }

    fn cache_bytes(&self) -> usize {
        0
    }

    fn runs_grids(&self) -> bool {
        !matches!(self, Self::Cpu(_))
    }

    unsafe fn launch(&self, program: &dyn Program, launch: &Launch, _grid: Grid) -> Result<()> {
        let pipeline = program.kernels().pipeline;
        match self {
            // SAFETY: the caller's promise.
            Self::Cpu(cores) => catch_panic(pipeline, &mut || unsafe { program.run_on_cpu(launch, *cores) }),
            #[cfg(feature = "emulator")]
            Self::Emulator { seed, most_shared_bytes, .. } => {
                let Grid { blocks, threads, shared_bytes, .. } = _grid;
                crate::Error::unless_shared_memory_fits(pipeline, shared_bytes, *most_shared_bytes)?;
                let entry = || program.kernels().entry(launch.kernel);
                super::launch_log::note(entry, threads, shared_bytes);
                let dimensions = upthrust_emulator::Dimensions { blocks: blocks as u32, threads, shared_bytes };
                // SAFETY: the caller's promise.
                let thread = || unsafe { program.run_gpu_thread(launch) };
                let (seed, mut outcome) = (seed.fetch_add(1, Relaxed), Ok(()));
                catch_panic(pipeline, &mut || outcome = upthrust_emulator::launch(dimensions, seed, &thread))?;
                outcome.map_err(|hazard| crate::Error::Emulator { pipeline, hazard: hazard.to_string() })
            }
        }
    }

    fn prepare_replay(&self, _: &[Operation]) -> Result<usize> {
        Ok(0)
    }

    unsafe fn replay(&self, _: usize, operations: &[Operation]) -> Result<()> {
        // SAFETY: the caller's promise.
        operations.iter().try_for_each(|operation| unsafe {
            match *operation {
                Operation::Launch { ref program, ref launch, grid } => self.launch(&**program, launch, grid),
                Operation::Copy { to, from, bytes } => self.copy(to, from, bytes),
                Operation::Zero { address, bytes } => self.zero(address, bytes),
            }
        })
    }

    unsafe fn forget_replay(&self, _: usize) {}

    fn finish(&self, _: Queue) -> Result<()> {
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    /// A mark is its time, in nanoseconds.
    fn mark(&self, _: Queue) -> Result<usize> {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        Ok(EPOCH.elapsed().as_nanos() as usize)
    }

    unsafe fn move_mark(&self, _: usize, queue: Queue) -> Result<usize> {
        self.mark(queue)
    }

    unsafe fn has_passed(&self, _: usize) -> Result<bool> {
        Ok(true)
    }

    unsafe fn wait_for(&self, _: usize) -> Result<()> {
        Ok(())
    }

    unsafe fn hold_back(&self, _: Queue, _: usize) -> Result<()> {
        Ok(())
    }

    unsafe fn time_between(&self, start: usize, end: usize) -> Result<Duration> {
        Ok(Duration::from_nanos(end.saturating_sub(start) as u64))
    }

    unsafe fn forget_mark(&self, _: usize) {}
}
