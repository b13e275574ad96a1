//! The kernels of the radix sort, which goes a byte at a time from the lowest.
//!
//! Long rows, of which a whole slice is one, are read once to `count` every digit, and then moved by one `sweep` (a
//! onesweep pass) for each digit. `short` rows, or a `lone` one, are sorted by one launch, in shared memory.

pub mod count;
#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
pub mod ends;
pub mod key;
pub mod lone;
mod look_back;
pub mod pieces;
mod rank;
pub mod short;
mod slots;
pub mod sweep;
mod tuning;

/// The values that a digit can have. A block has a thread for each.
const BINS: u32 = 256;
