//! The numbers that decide the kernels' speed, and nothing else. They were measured on an H100.

use crate::arch::WARP_SIZE;
use crate::profile::{Profile, max, min};
use crate::tile::{BATCH_BYTES, MAX_ITEMS};

const fn knob(text: Option<&str>, default: usize) -> usize {
    match text {
        Some(text) => match usize::from_str_radix(text, 10) { Ok(n) => n, Err(_) => panic!() },
        None => default,
    }
}
macro_rules! knob { ($name:literal, $default:expr) => { knob(option_env!($name), $default) }; }

/// How a kernel divides a tile among its threads.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub warps: u32,
    /// The items of one thread.
    pub items: usize,
    /// How many of them are consecutive.
    pub run: usize,
    /// The blocks that should fit on a multiprocessor at once, which caps their registers. Zero leaves that open.
    pub resident_blocks: u32,
}

/// The most that a thread may take, before that is fitted to a source.
struct Budget {
    warps: u32,
    bytes: usize,
    items: usize,
    resident_blocks: u32,
}

const MAP: Budget = Budget { warps: 4, bytes: knob!("K_MAP_BYTES", 32), items: 16, resident_blocks: 0 };
const REDUCE: Budget = Budget { warps: 8, bytes: 64, items: 32, resident_blocks: 0 };
const SCAN: Budget = Budget { warps: knob!("K_SCAN_WARPS", 8) as u32, bytes: knob!("K_SCAN_BYTES", 256), items: 64, resident_blocks: knob!("K_SCAN_RES", 2) as u32 };
/// The kept items of a tile must fit in the 64 KiB of shared memory that every supported GPU has.
const COMPACT: Budget = Budget { warps: knob!("K_CMP_WARPS", 8) as u32, bytes: knob!("K_CMP_BYTES", 192), items: 64, resident_blocks: knob!("K_CMP_RES", 2) as u32 };
/// Any kernel whose source searches for rows. That allows at most 32 items, and lists `bytes` in shared memory.
const SEARCH: Budget = Budget { warps: 4, bytes: knob!("K_S_BYTES", 192), items: knob!("K_S_ITEMS", 16), resident_blocks: knob!("K_S_RES", 0) as u32 };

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
        let budget = if source.searches() { SEARCH } else { budget };
        let bytes = max(max(source.loaded, held), 1);
        let most = min(min(budget.items, MAX_ITEMS), BATCH_BYTES / max(max(source.widest, held), 1));
        let items = max(min(budget.bytes / bytes, most), 1);
        let stream = max(source.stream, written);
        let run = if stream.is_power_of_two() { min(max(16 / stream, 1), 1 << items.ilog2()) } else { 1 };
        let run = if source.searches() && source.entry == 8 { min(run, knob!("K_S_RUN", 16)) } else { run };
        // Wide items would only spill under a cap on registers, and take too much shared memory in many warps.
        let (warps, resident_blocks) = if bytes > 16 { (min(budget.warps as usize, 8) as u32, 0) } else { (budget.warps, budget.resident_blocks) };
        Self { warps, items: items / run * run, run, resident_blocks }
    }

    pub(crate) const fn map(source: Profile, held: usize, written: usize) -> Self {
        Self::fit(MAP, source, held, written)
    }

    pub(crate) const fn reduce(source: Profile, held: usize) -> Self {
        Self::fit(REDUCE, source, held, held)
    }

    pub(crate) const fn scan(source: Profile, held: usize) -> Self {
        Self::fit(Budget { bytes: if source.fallible { SCAN.bytes / 2 } else { SCAN.bytes }, ..SCAN }, source, held, held)
    }

    pub(crate) const fn compact(source: Profile, held: usize) -> Self {
        Self::fit(COMPACT, source, held, 0)
    }
}

/// The widest entry in a warp's list of rows. Wider rows are listed by number.
pub(crate) const WIDEST_ROW_ENTRY: usize = 64;
/// How far ahead of the search rows are fetched into the cache.
pub(crate) const PREFETCHED_ROWS: usize = knob!("K_PREFETCH", 128);
/// Above this many rows for each item, searching for an item's row is cheaper than reading every row.
pub(crate) const SPARSE_ROWS_PER_ITEM: u32 = 8;
/// The most spans over which a warp spreads the cost of its first search.
pub(crate) const SEARCHING_SPANS_PER_WARP: usize = knob!("K_SPANS", 8);
/// It does so only as far as leaves the kernel this many blocks.
pub(crate) const ENOUGH_BLOCKS: usize = 4096;

/// The widest item that a compaction lines up in shared memory before it writes.
pub(crate) const WIDEST_STAGED_ITEM: usize = 128;
/// The most blocks of a reduction, whose totals the last of them has to gather.
pub(crate) const MOST_REDUCING_BLOCKS: usize = 4096;

/// The wait, in nanoseconds, before a tile first looks back: polling early only slows the writes it waits for.
pub(crate) const FIRST_POLL_PAUSE: u32 = knob!("K_PAUSE1", 800) as u32;
/// The wait between polls.
pub(crate) const POLL_PAUSE: u32 = knob!("K_PAUSE2", 400) as u32;
/// Tiles before this one do not pause first, since a short job is bound by latency.
pub(crate) const UNPAUSED_TILES: usize = 256;
