//! The numbers that decide the kernels' speed, and nothing else. They were measured on an H100.

use crate::arch::WARP_SIZE;
use crate::tile::{BATCH_BYTES, MAX_ITEMS};

/// What the types of a source say about how it should be run.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// Whether an item can fail.
    pub fallible: bool,
    /// Whether a stage can drop an item.
    pub filters: bool,
    /// How many expansions need a pass for their sizes.
    pub expansions: usize,
    /// Whether it searches for rows, which takes shared memory and favours consecutive spans.
    pub(crate) searches: bool,
    /// The size of the widest item that is read contiguously, or zero.
    pub(crate) stream: usize,
    /// The bytes that are loaded for one item.
    pub(crate) loaded: usize,
    /// The size of the widest item between stages.
    pub(crate) widest: usize,
}

pub(crate) const fn max(left: usize, right: usize) -> usize {
    if left > right { left } else { right }
}

const fn min(left: usize, right: usize) -> usize {
    if left < right { left } else { right }
}

impl Profile {
    /// A source that reads nothing.
    pub(crate) const GENERATED: Self =
        Self { fallible: false, filters: false, expansions: 0, searches: false, stream: 0, loaded: 0, widest: 0 };

    pub(crate) const fn contiguous(bytes: usize) -> Self {
        Self { stream: bytes, loaded: bytes, widest: bytes, ..Self::GENERATED }
    }

    /// This source, followed by a stage that yields a `T`.
    pub(crate) const fn yielding<T>(self) -> Self {
        Self { widest: max(self.widest, size_of::<T>()), ..self }
    }

    /// This source, read an item at a time.
    pub(crate) const fn scattered(self) -> Self {
        Self { searches: false, stream: 0, ..self }
    }

    pub(crate) const fn and(self, other: Self) -> Self {
        Self {
            fallible: self.fallible || other.fallible,
            filters: self.filters || other.filters,
            expansions: self.expansions + other.expansions,
            searches: self.searches || other.searches,
            stream: max(self.stream, other.stream),
            loaded: self.loaded + other.loaded,
            widest: max(self.widest, other.widest),
        }
    }
}

/// How a kernel divides a tile among its threads.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub warps: u32,
    /// The items of one thread.
    pub items: usize,
    /// How many of them are consecutive.
    pub run: usize,
    /// The blocks that should fit on a multiprocessor at once, which caps their registers.
    pub resident_blocks: u32,
}

/// A thread's share of a tile, before it is fitted to a source.
struct Budget {
    warps: u32,
    bytes: usize,
    items: usize,
    resident_blocks: u32,
}

impl Shape {
    pub const fn threads(self) -> u32 {
        self.warps * WARP_SIZE
    }

    /// The items of one warp.
    pub const fn span(self) -> usize {
        self.items * WARP_SIZE as usize
    }

    /// The items of one block.
    pub const fn tile(self) -> usize {
        self.span() * self.warps as usize
    }

    /// `held` is the size of the items that the kernel keeps, and `written` that of those it writes contiguously.
    const fn fit(budget: Budget, source: Profile, held: usize, written: usize) -> Self {
        let budget = if source.searches { Budget { warps: budget.warps, ..SEARCHING } } else { budget };
        let bytes = max(max(source.loaded, held), 1);
        let most = min(min(budget.items, MAX_ITEMS), BATCH_BYTES / max(max(source.widest, held), 1));
        let items = max(min(budget.bytes / bytes, most), 1);
        let stream = max(source.stream, written);
        let run = if stream.is_power_of_two() { min(max(16 / stream, 1), 1 << items.ilog2()) } else { 1 };
        // Wide items would only spill under a cap on registers.
        let resident_blocks = if bytes > 16 { 1 } else { budget.resident_blocks };
        Self { warps: budget.warps, items: items / run * run, run, resident_blocks }
    }

    pub(crate) const fn map(source: Profile, held: usize, written: usize) -> Self {
        Self::fit(Budget { warps: 4, bytes: 64, items: 16, resident_blocks: 1 }, source, held, written)
    }

    pub(crate) const fn reduce(source: Profile, held: usize) -> Self {
        Self::fit(Budget { warps: 8, bytes: 64, items: 32, resident_blocks: 1 }, source, held, held)
    }

    pub(crate) const fn scan(source: Profile, held: usize) -> Self {
        let bytes = if source.fallible { 128 } else { 256 };
        Self::fit(Budget { warps: 8, bytes, items: 64, resident_blocks: 2 }, source, held, held)
    }

    /// The kept items of a tile must fit in the 64 KiB of shared memory that every supported GPU has.
    pub(crate) const fn compact(source: Profile, held: usize) -> Self {
        Self::fit(Budget { warps: 8, bytes: 192, items: 48, resident_blocks: 2 }, source, held, 0)
    }
}

/// A search keeps one bit for each position of the span in a word per lane, so it allows at most 32 items.
const SEARCHING: Budget = Budget { warps: 0, bytes: 128, items: 16, resident_blocks: 1 };

/// The shared memory in which a warp lists the rows of its span.
pub(crate) const ROW_TABLE_BYTES: usize = 2560;
/// The widest entry of that list. Wider rows are listed by number.
pub(crate) const WIDEST_ROW_ENTRY: usize = 32;
/// How far ahead of the search rows are fetched into the cache.
pub(crate) const PREFETCHED_ROWS: usize = 256;
/// Above this many rows for each item, searching for an item's row is cheaper than reading every row.
pub(crate) const SPARSE_ROWS_PER_ITEM: usize = 8;

/// The widest item that a compaction gathers in shared memory before it writes.
pub(crate) const WIDEST_STAGED_ITEM: usize = 128;

/// The most spans over which a warp spreads the cost of its first search.
pub(crate) const SEARCHING_SPANS_PER_WARP: usize = 8;
/// A kernel that loops does so only as far as leaves it this many blocks.
pub(crate) const ENOUGH_BLOCKS: usize = 4096;

/// The most blocks of a reduction, whose totals the last of them has to gather.
pub(crate) const MOST_REDUCING_BLOCKS: usize = 4096;

/// The wait, in nanoseconds, before a tile first looks back: polling early only slows the writes it waits for.
pub(crate) const FIRST_POLL_PAUSE: u32 = 800;
/// The wait between polls.
pub(crate) const POLL_PAUSE: u32 = 400;
/// Tiles before this one do not pause first, since a short job is bound by latency.
pub(crate) const UNPAUSED_TILES: usize = 256;
