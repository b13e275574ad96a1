//! The ways to open a device, which put a back end together with the kernels that the runtime needs.

#[cfg(feature = "emulator")]
use upthrust_device::internal::GpuSize;

use crate::backend::{self, Backend, Host};
use crate::runtime::{Cpu, StatusKernels};
use crate::{Device, Error, ForeignStream, Result, kernels};

// SAFETY: making a job reads no address, and whoever launches its program vouches for them.
const STATUS_KERNELS: StatusKernels = unsafe {
    StatusKernels {
        post_status: |device, post| kernels::post_status(device, post).into_request().program,
        post_panic: |device, post| kernels::post_panic(device, post).into_request().program,
        merge: |device, merge| kernels::merge_statuses(device, merge).into_request().program,
    }
};

impl Device {
    /// The first GPU, or else the CPU; see [`Self::fallback_reason`].
    pub fn best() -> Result<Self> {
        Self::cuda(0).or_else(|reason| Ok(Self::open(Box::new(Host::Cpu(&Cpu)), Some(reason))))
    }

    /// All the CPU's cores, through rayon.
    pub fn cpu() -> Self {
        Self::open(Box::new(Host::Cpu(&Cpu)), None)
    }

    /// The GPU of that number, counted from 0, in its primary context. If there is none, or it or its driver is too
    /// old, the error says what to do.
    pub fn cuda(number: usize) -> Result<Self> {
        Ok(Self::open(backend::cuda(number, None)?, None))
    }

    /// A device that runs the GPU's kernels on one CPU core, slowly, and reports their mistakes. The seed decides how
    /// threads interleave.
    #[cfg(feature = "emulator")]
    pub fn emulator(seed: u64) -> Self {
        Self::open(
            Box::new(Host::Emulator { seed: seed.into(), most_shared_bytes: u32::MAX, size: GpuSize::H100 }),
            None,
        )
    }

    /// An emulator of a GPU with one multiprocessor, which gives one block at most this much shared memory. A kernel
    /// that needs more is [`Error::SharedMemory`], as it would be there. Every supported GPU gives at least 64 KiB.
    ///
    /// ```
    /// let turing = upthrust::Device::emulator_with_shared_memory(1, 64 << 10);
    /// upthrust::DeviceVec::from_slice(&turing, &[3u32, 1, 2])?.sort()?;
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[cfg(feature = "emulator")]
    pub fn emulator_with_shared_memory(seed: u64, most_shared_bytes: u32) -> Self {
        let size = GpuSize { resident_threads: 1024 };
        Self::open(Box::new(Host::Emulator { seed: seed.into(), most_shared_bytes, size }), None)
    }

    /// The GPU of that number, with its work queued on a stream of its primary context that other code owns. The two
    /// sides' work is then in the order of their calls.
    ///
    /// The stream must outlast the device, and all its clones and buffers. That is what `'static` means to
    /// [`ForeignStream::from_raw`].
    ///
    /// ```no_run
    /// let device = upthrust::Device::cuda_on_stream(0, upthrust::ForeignStream::DEFAULT)?;
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn cuda_on_stream(number: usize, stream: impl Into<ForeignStream<'static>>) -> Result<Self> {
        Ok(Self::open(backend::cuda(number, Some(stream.into()))?, None))
    }

    fn open(backend: Box<dyn Backend>, fallback_reason: Option<Error>) -> Self {
        Self::new(backend, STATUS_KERNELS, fallback_reason)
    }
}
