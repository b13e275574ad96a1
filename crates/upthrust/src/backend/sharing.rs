//! What a back end does for other CUDA code in the process.

use crate::{ForeignStream, Result};

/// Whose work so far goes before the other's later work.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    OursFirst,
    TheirsFirst,
}

pub(crate) trait Sharing {
    fn gpu_number(&self) -> usize;
    /// Calls `work` once, unless it fails.
    fn run_in_context(&self, work: &mut dyn FnMut()) -> Result<()>;
    fn check_stream(&self, stream: ForeignStream) -> Result<()>;
    /// Checks that kernels of this context can reach the address.
    fn check_memory(&self, address: *const u8) -> Result<()>;
    /// Orders the work queue with a stream, which it checks. It does not wait.
    fn order(&self, order: Order, stream: ForeignStream) -> Result<()>;
}
