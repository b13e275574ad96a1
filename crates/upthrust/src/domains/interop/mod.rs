//! Working beside other CUDA code in the process, on the same memory.
//!
//! Memory crosses over in scopes, whose ends nobody can skip, and not by guards, which can be forgotten.

mod export;
mod import;
mod order;
#[cfg(feature = "cudarc")]
mod with_cudarc;

pub use export::ExportScope;
pub use import::ImportScope;

use crate::backend::Sharing;
use crate::{Device, Error, Result};

impl Device {
    /// The number by which other CUDA code knows this GPU, and which [`Self::cuda`] takes.
    ///
    /// ```
    /// assert_eq!(upthrust::Device::cpu().gpu_number(), None);
    /// ```
    pub fn gpu_number(&self) -> Option<usize> {
        self.backend().sharing().map(Sharing::gpu_number)
    }

    /// Runs `work` with this GPU's primary context current on this thread, as cust's calls need it to be. Afterwards,
    /// as after any of upthrust's calls, the thread has the context that it had before.
    ///
    /// What `work` makes in the context lasts only while this device, or something else, keeps the context alive. On
    /// the CPU, `work` is not run, and the result is [`Error::NotShareable`].
    ///
    /// ```no_run
    /// # #[cfg(feature = "cuda")] {
    /// let device = upthrust::Device::cuda(0)?;
    /// let buffer = device.in_context(|| cust::memory::DeviceBuffer::from_slice(&[1, 2, 3]))??;
    /// # }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn in_context<R>(&self, work: impl FnOnce() -> R) -> Result<R> {
        let (mut work, mut value) = (Some(work), None);
        self.sharing()?.run_in_context(&mut || value = work.take().map(|work| work()))?;
        Ok(value.expect("the back end has run the work"))
    }

    fn sharing(&self) -> Result<&dyn Sharing> {
        self.backend().sharing().ok_or(Error::NotShareable { reason: "the device is not a GPU" })
    }
}
