//! Queued work, kept so that it can be queued again.

use upthrust_device::internal::{Grid, Launch};

use crate::backend::Program;

/// A call of one of a back end's methods. Whoever keeps it must also keep the memory that it names.
pub(crate) enum Operation {
    Launch { program: Box<dyn Program>, launch: Box<Launch>, grid: Grid },
    Copy { to: *mut u8, from: *const u8, bytes: usize },
    Zero { address: *mut u8, bytes: usize },
}

// SAFETY: it only carries addresses, and using them is unsafe.
unsafe impl Send for Operation {}
// SAFETY: as above.
unsafe impl Sync for Operation {}
