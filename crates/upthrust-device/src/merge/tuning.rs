//! The numbers that decide the speed of merging and sorting. They were measured on an H100.

use crate::profile::{max, min};
use crate::tuning::{RowTuning, Shape};

/// A merge's items come out of shared memory one to a lane.
pub const MERGING: RowTuning =
    RowTuning { spans_per_warp: 8, spans_of_short_rows: 8, spans_to_sift: SPANS_PER_SEARCH, allows_runs: false };
/// A warp's first span usually starts at a multiple of this many. In a sort, it is the spans that a warp takes.
pub const SPANS_PER_SEARCH: usize = 4;
/// The widest item that is merged in shared memory.
pub const WIDEST_MERGED_ITEM: usize = 64;
/// The widest item, or key, that a sort moves in every round. Wider ones stay put, and their positions move.
pub const WIDEST_SORTED_ITEM: usize = 32;
/// The bytes of registers that a search is taken to need, which keeps a thread's searches few.
pub const SEARCH_BYTES: usize = 28;

/// The kernel that sorts a tile of records of this size. A tile must fit in 64 KiB of shared memory.
pub const fn tile_sort(record: usize) -> Shape {
    // An item that does not fill whole words is likely to take a register for each byte.
    let bytes = if record > 2 && !record.is_multiple_of(4) { 4 * record } else { max(record, 4) };
    // With an odd number, the lanes' items start in different banks.
    let items = (min(max(120 / bytes, 1), 25) - 1) | 1;
    Shape { warps: 16, items, run: 1, resident_blocks: if bytes <= 8 { 2 } else { 1 } }
}

/// The kernel that merges those tiles. A block takes one.
pub const fn sort_round(record: usize) -> Shape {
    let tile = tile_sort(record);
    Shape { warps: tile.warps / SPANS_PER_SEARCH as u32, resident_blocks: 4 * tile.resident_blocks, ..tile }
}
