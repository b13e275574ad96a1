//! A device and all that it keeps track of, in bytes and without types: its memory, the errors that follow its data,
//! and the log of a recording.

mod buffers;
mod cores;
mod device;
mod launch;
pub(crate) mod log;
mod mark;
pub(crate) mod staging;
mod status;

pub(crate) use buffers::*;
pub(crate) use cores::{Cpu, waiting_for_rayon};
pub(crate) use device::Tally;
pub use device::{Counters, Device};
pub(crate) use launch::{queue, scratch_bytes};
pub(crate) use mark::Mark;
pub use status::Count;
pub(crate) use status::*;
