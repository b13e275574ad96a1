//! The numbers that decide the speed of merging and sorting. They were measured on an H100.

use crate::base::{Shape, max, min};

/// The widest item, or key, that whole blocks merge. A sort leaves wider ones in place, and moves their positions.
pub const WIDEST_SORTED_ITEM: usize = 32;

/// The most tiles that a block looks through in a round of a sort within rows, where nearly all may have nothing to do.
/// Each takes two lanes of a warp.
pub const MOST_TILES_PER_BLOCK: usize = 16;
/// It takes several only as far as leaves this many blocks.
pub const ENOUGH_MERGING_BLOCKS: usize = 2048;

/// The kernel that sorts a tile of records of this size. A tile must fit in 64 KiB of shared memory.
pub const fn tile_sort(record: usize) -> Shape {
    // An item that does not fill whole words is likely to take a register for each byte.
    let bytes = if record > 2 && !record.is_multiple_of(4) { 4 * record } else { max(record, 4) };
    // With an odd number, the lanes' items start in different banks.
    let items = (min(max(120 / bytes, 1), 25) - 1) | 1;
    Shape { warps: 16, items, run: 1, resident_blocks: if bytes <= 8 { 2 } else { 1 } }
}

/// The kernels that merge a tile. Two of theirs make one of a sort's.
pub const fn tile_merge(record: usize) -> Shape {
    let sort = tile_sort(record);
    Shape { warps: sort.warps / 2, resident_blocks: 2 * sort.resident_blocks, ..sort }
}

/// The one of those that merges two views. Of 32-bit items it needs few enough registers for a fifth block, but ptxas
/// takes more unless it is told. Of bytes it would spill in a fourth.
pub const fn plain_merge(record: usize) -> Shape {
    match record {
        1 => Shape { resident_blocks: 3, ..tile_merge(record) },
        4 => Shape { resident_blocks: 5, ..tile_merge(record) },
        _ => tile_merge(record),
    }
}

/// The kernel that finds their splits. Its threads are few and wait long, so they are spread thinly.
pub const SPLITTING: Shape = Shape { warps: 2, items: 1, run: 1, resident_blocks: 0 };
