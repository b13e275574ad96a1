//! The numbers that decide the speed of a tree's folds.

use crate::base::Shape;

/// A thread takes one node.
pub const FOLD: Shape = Shape { warps: 8, items: 1, run: 1, resident_blocks: 0 };
/// The most children that one thread totals. A warp shares those of a node that has more.
pub const MOST_CHILDREN_OF_A_THREAD: u32 = 64;
/// The nodes of one level that a task on the CPU takes.
#[cfg(not(target_arch = "nvptx64"))]
pub const CPU_NODES: usize = 1 << 12;
