//! What the kernels' bodies for the CPU share.
//!
//! Scan and compaction read each item once, into buffers that stay in cache until their place in the output is known.

pub mod chunks;
pub mod loops;
pub mod pieces;
pub mod totals;
