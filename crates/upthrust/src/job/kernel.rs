//! A user's kernel that has its arguments.

use std::ops::Bound;

use upthrust_device::internal::{Arguments, MAX_LEN};

use super::{Bindings, Request, new_job};
use crate::backend::Kernels;
use crate::prelude::Store;
use crate::{Device, Error, Result};

/// A call of a [`kernel`](crate::custom::kernel) that has not been launched yet.
///
/// ```
/// use upthrust::custom::*;
/// use upthrust::{Device, DeviceVec};
///
/// #[kernel]
/// fn count_threads(_block: Block<64>, count: Atomics<u32>) {
///     count.fetch_add(0, 1);
/// }
///
/// fn threads_of_three_blocks(device: &Device) -> upthrust::Result<u32> {
///     let mut count = DeviceVec::zeroed(device, 1)?;
///     count_threads(&mut count).launch(3)?;
///     count.get(0)
/// }
///
/// assert!(matches!(threads_of_three_blocks(&Device::cpu()), Err(upthrust::Error::KernelOnCpu { .. })));
/// ```
#[must_use = "a kernel does nothing until it is launched"]
pub struct KernelJob<'a>(Request<'a>);

/// Makes what a kernel's launcher returns.
///
/// # Safety
/// As for [`new_job`].
pub unsafe fn new_kernel_job<'a, A: Arguments + 'a, P: Store>(
    arguments: A,
    bindings: Bindings<'a>,
    body: impl Fn(A) -> P + Copy + Send + Sync + 'a,
    kernels: Kernels,
) -> KernelJob<'a> {
    // SAFETY: the caller's promise.
    KernelJob(unsafe { new_job(arguments, bindings, body, kernels) }.request)
}

impl KernelJob<'_> {
    /// Queues a grid of this many blocks, up to 2^31 − 1, without waiting. The kernel is skipped if an argument holds
    /// an error, which then follows its outputs, as does any that it reports itself.
    ///
    /// On the CPU this is [`Error::KernelOnCpu`]; see [`Device::runs_kernels`].
    pub fn launch(mut self, blocks: usize) -> Result<()> {
        if !self.0.device().runs_kernels() {
            return Err(Error::KernelOnCpu { kernel: self.0.program.kernels().pipeline });
        }
        self.0.range.1 = Bound::Excluded(blocks.min(MAX_LEN));
        self.0.write(&[], Default::default()).map(drop)
    }
}

impl Device {
    /// Whether it can launch a [`kernel`](crate::custom::kernel). A GPU and the emulator can. The CPU cannot, since it
    /// has no blocks of threads.
    pub fn runs_kernels(&self) -> bool {
        self.backend().runs_grids()
    }
}
