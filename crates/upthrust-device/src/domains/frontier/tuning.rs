//! The numbers that decide the speed of loops over frontiers. They were measured on an H100.

use crate::base::Shape;

/// A tile of a loop over frontiers. A narrow step has fewer items for each thread.
pub const FRONTIER: Shape = Shape { warps: 8, items: 4, run: 1, resident_blocks: 0 };

/// The most blocks of such a loop: as many as can run at once.
pub const FRONTIER_BLOCKS: usize = 132 * 4;

/// The first and the longest pause of a block that waits for a step.
pub const FRONTIER_PAUSES_NS: (u32, u32) = (64, 1024);

/// The items of a step that one CPU thread takes at a time.
#[cfg(not(target_arch = "nvptx64"))]
pub const FRONTIER_TASK_ITEMS: u32 = 4096;

/// The rows that it adds to a list at a time.
#[cfg(not(target_arch = "nvptx64"))]
pub const FRONTIER_TASK_ROWS: usize = 64;
