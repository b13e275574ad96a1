//! The numbers that decide how quickly views are read. They were measured on an H100.

use crate::protocol::RowTuning;

/// What an item of a layout counts as in a thread's budget, since finding its index takes many registers.
pub(crate) const LAID_OUT_ITEM_BYTES: usize = 16;

/// The mean length below which rows count as short.
pub(crate) const SHORT_ROW: usize = 16;

/// The mean length below which a warp prefetches its rows.
pub(crate) const PREFETCHED_ROW: usize = 128;

/// The widest entry in a warp's list of rows. Wider rows are listed by number.
pub(crate) const WIDEST_ROW_ENTRY: usize = 64;

/// The rows that a warp fetches into the cache for its first span of short rows, divided by 32.
pub(crate) const FIRST_PREFETCHED_ROWS_PER_LANE: u32 = 4;

/// The most for any later span.
pub(crate) const MOST_PREFETCHED_ROWS_PER_LANE: u32 = 16;

/// Above this many rows for each item, searching for an item's row is cheaper than reading every row.
pub(crate) const SPARSE_ROWS_PER_ITEM: u32 = 8;

/// A merge's items come out of shared memory one to a lane.
pub const MERGING: RowTuning =
    RowTuning { spans_per_warp: 8, spans_of_short_rows: 8, spans_to_sift: SPANS_PER_SEARCH, allows_runs: false };

/// A warp's first span usually starts at a multiple of this many.
pub const SPANS_PER_SEARCH: usize = 4;

/// The widest item that a warp merges in shared memory.
pub const WIDEST_MERGED_ITEM: usize = 64;

/// The bytes of registers that a search is taken to need, which keeps a thread's searches few.
pub const SEARCH_BYTES: usize = 28;

/// The same, for an item of a set operation that is read on its own.
pub const SET_SEARCH_BYTES: usize = 88;

impl RowTuning {
    pub(crate) const COMPUTED: Self =
        Self { spans_per_warp: 3, spans_of_short_rows: 2, spans_to_sift: 4, allows_runs: true };
    pub(crate) const GATHERED: Self =
        Self { spans_per_warp: 2, spans_of_short_rows: 1, allows_runs: false, ..Self::COMPUTED };
    pub(crate) const PRODUCT: Self = Self { spans_per_warp: 8, spans_of_short_rows: 8, ..Self::GATHERED };
    pub(crate) const LOOPS: Self = Self { spans_to_sift: 32, ..Self::PRODUCT };
}
