//! The numbers that decide the radix sort's speed. They were measured on an H100.

use super::BINS;
use crate::base::{Shape, WARP_SIZE};

const fn shape(items: usize, resident_blocks: u32) -> Shape {
    Shape { warps: BINS / WARP_SIZE, items, run: GROUP, resident_blocks }
}

/// A larger tile writes longer runs, but gains under 3% beyond 48 KiB of shared memory, of which many GPUs fit only one.
pub const fn sweep(key_size: usize, value_size: usize) -> Shape {
    match (key_size, value_size) {
        // Here 48 KiB costs 3% on the longest inputs.
        (4, 0) => shape(52, 3),
        (8, 0) => shape(20, 3),
        (_, 0) => shape(24, 3),
        // A third block would fit, but is a tenth slower on random keys.
        (..=4, 4) => shape(36, 2),
        (8.., _) | (_, 8..) => shape(20, 2),
        _ => shape(24, 2),
    }
}

/// How many of its bare keys a thread writes in each round of a loop. It must divide their number.
pub const fn plain_keys_at_once(items: usize) -> usize {
    if items > 24 { items / GROUP } else { items }
}

pub const COUNT: Shape = shape(16, 4);
/// Counting shares a slice among about this many blocks, each of which ends with an atomic for every bin.
pub const COUNTING_BLOCKS: usize = 2048;

pub const fn short_rows(key_size: usize) -> Shape {
    shape(SHORT_ROW_ITEMS, if key_size <= 4 { 4 } else { 3 })
}

/// One block is bound by latency, which more warps hide. Its keys and their ranks must fit in 64 KiB of shared memory.
pub const fn lone_row(key_size: usize) -> Shape {
    Shape { warps: 16, run: 2, ..shape(if key_size <= 4 { LONE_ROW_ITEMS } else { 8 }, 1) }
}

pub const LONE_ROW_ITEMS: usize = 12;
pub const SHORT_ROW_ITEMS: usize = 16;
/// Up to this mean length of an item's row, comparing it with the whole row beats sorting by digits.
pub const LONGEST_COMPARED_ROW: u32 = 64;

/// A tile that is not full skips its threads' items in groups of this many.
pub const GROUP: usize = 4;
/// The wait, in nanoseconds, for a tile that has published nothing.
pub const POLL_PAUSE: u32 = 100;

/// The fewest keys that are worth a task on the CPU.
#[cfg(not(target_arch = "nvptx64"))]
pub const KEYS_PER_TASK: usize = 1 << 15;
