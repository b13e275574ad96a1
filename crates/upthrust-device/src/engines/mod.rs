//! The kernels, each with a body for the GPU and one for the CPU.

pub mod bins;
mod choice;
pub mod compact;
#[cfg(not(target_arch = "nvptx64"))]
pub mod cpu;
pub mod each_index;
pub mod first;
pub mod loading;
pub mod loop_compact;
pub mod map;
pub mod merge;
pub mod merge_sort;
pub mod partial_tile;
pub mod pick;
pub mod prologue;
pub mod radix;
pub mod reduce;
pub mod runs;
pub mod scan;
pub mod single_pass;
pub mod sparse_compact;
pub mod status;
pub mod stretches;
pub mod strips;
pub mod sums;
pub mod table_compact;
pub mod tally;
pub mod transpose;
pub mod tuning;
