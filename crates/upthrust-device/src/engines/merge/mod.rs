//! The kernels that merge by whole blocks: merges, set operations, and the rounds of the merge sort.

pub mod set_tiles;
pub mod splits;
pub mod tiled;
pub mod tuning;
