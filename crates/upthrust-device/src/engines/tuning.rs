//! The numbers that decide the kernels' speed, and nothing else. They were measured on an H100.

use crate::base::{Shape, max, min};
use crate::coop::{BATCH_BYTES, MAX_ITEMS};
use crate::protocol::Profile;

/// The most that a thread may take, before that is fitted to a source.
struct Budget {
    warps: u32,
    bytes: usize,
    items: usize,
    resident_blocks: u32,
}

impl Shape {
    pub(crate) const fn map(source: Profile, held: usize, written: usize) -> Self {
        let resident_blocks = match source.loaded {
            _ if !source.searches() => 0,
            ..=8 => 10,
            9..=12 => 5,
            _ => 4,
        };
        Self::fit(Budget { warps: 4, bytes: 64, items: 16, resident_blocks }, source, held, written)
    }

    pub(crate) const fn reduce(source: Profile, held: usize) -> Self {
        Self::fit(Budget { warps: 8, bytes: 64, items: 32, resident_blocks: 0 }, source, held, held)
    }

    /// Half of a thread's registers hold items, unless stages, faults or pairs of registers need some of them.
    pub(crate) const fn scan(source: Profile, held: usize) -> Self {
        let items = if source.fallible {
            32
        } else if source.computes {
            48
        } else if held == 8 {
            60
        } else {
            64
        };
        Self::fit(Budget { warps: 8, bytes: 4 * items, items, resident_blocks: 2 }, source, held, held)
    }

    /// The kept items of a tile must fit in the 64 KiB of shared memory that every supported GPU has.
    pub(crate) const fn compact(source: Profile, held: usize) -> Self {
        // Wide items that are computed, not loaded, need registers to be made in.
        let is_made = held >= 16 && source.loaded < held;
        let (bytes, resident_blocks) = if source.loaded > held || is_made { (192, 2) } else { (224, 3) };
        Self::fit(Budget { warps: 8, bytes, items: 56, resident_blocks }, source, held, 0)
    }

    /// The same threads, with fewer items.
    pub(crate) const fn with_at_most(self, items: usize) -> Self {
        let items = min(self.items, items);
        Self { items, run: min(self.run, 1 << items.ilog2()), ..self }
    }

    /// Where a thread has few items they are wide, and as many of them would spill.
    pub(crate) const fn of_partial_tile(self) -> Self {
        self.with_at_most(if self.items < 3 * PARTIAL_TILE_ITEMS { PARTIAL_TILE_ITEMS / 2 } else { PARTIAL_TILE_ITEMS })
    }

    pub(crate) const fn run_scan(source: Profile, held: usize) -> Self {
        Self::fit(Budget { warps: 8, bytes: 256, items: 32, resident_blocks: 2 }, source, held, held)
    }

    /// As in a compaction, the totals of a tile must fit in shared memory. Longer runs take fewer shuffles.
    pub(crate) const fn run_totals(source: Profile, held: usize) -> Self {
        let items = if held == 4 { 40 } else { min(max(192 / (held + 2), 1), 32) };
        let shape = Self::fit(Budget { warps: 8, bytes: 320, items, resident_blocks: 2 }, source, held, 0);
        let run = if shape.run == 4 && shape.items.is_multiple_of(8) { 8 } else { shape.run };
        Self { run, ..shape }.staging(held)
    }

    pub(crate) const fn row_totals(source: Profile, held: usize) -> Self {
        let resident_blocks = if held == 4 && source.loaded <= 12 { 6 } else { 3 };
        Self::fit(Budget { warps: 4, bytes: 128, items: 16, resident_blocks }, source, held, 0).staging(held)
    }

    pub(crate) const fn histogram(source: Profile) -> Self {
        Self::fit(Budget { warps: 8, bytes: 64, items: 8, resident_blocks: 4 }, source, size_of::<usize>(), 0)
    }

    /// Shared memory has room for only one warp's wide items.
    const fn staging(self, held: usize) -> Self {
        if held > WIDEST_STAGED_ITEM { Self { warps: 1, ..self } } else { self }
    }

    pub(crate) const fn sift(source: Profile, held: usize) -> Self {
        Self::fit(Budget { warps: 4, bytes: 128, items: 4, resident_blocks: 0 }, source, held, 0)
    }

    /// Up to four spans of this shape at once, unless going back for some of them would take a search.
    pub(crate) const fn scouting(self, source: Profile) -> Self {
        let most = min(BATCH_BYTES / max(source.widest, 1), 256 / max(source.loaded, 1));
        let spans = if source.searches() { 1 } else { min(max(most / self.items, 1), 4) };
        Self { items: spans * self.items, ..self }
    }

    /// `held` is the size of the items that the kernel keeps, and `written` that of those it writes contiguously.
    const fn fit(mut budget: Budget, source: Profile, held: usize, written: usize) -> Self {
        if source.searches() {
            // A warp lists up to one entry for each item in shared memory.
            budget = Budget { warps: 4, bytes: 192, items: 16, ..budget };
        } else if source.steps {
            // Where a span carries, each item has indices of its own.
            budget.items = min(budget.items, 8);
        }
        // An item that does not fill whole words is likely to take a register for each byte.
        let registers = if held > 2 && !held.is_multiple_of(4) { 4 * held } else { held };
        let bytes = max(max(source.loaded, registers), 1);
        let most = min(min(budget.items, MAX_ITEMS), BATCH_BYTES / max(max(source.widest, held), 1));
        let items = max(min(budget.bytes / bytes, most), 1);
        let stream = max(source.stream, written);
        let has_runs = stream.is_power_of_two() && source.rows.allows_runs;
        let run = if has_runs { min(max(16 / stream, 1), 1 << items.ilog2()) } else { 1 };
        // Wide items would only spill under a cap on registers.
        let resident_blocks = if bytes >= 32 { 1 } else { budget.resident_blocks };
        Self { warps: budget.warps, items: items / run * run, run, resident_blocks }
    }
}

/// A warp takes several spans only as far as leaves the kernel this many blocks.
pub(crate) const ENOUGH_BLOCKS: usize = 4096;

/// The widest item whose operator is inlined into a scan or a reduction.
pub(crate) const WIDEST_INLINED_OPERAND: usize = 128;
/// The widest item that a compaction lines up in shared memory before it writes.
pub(crate) const WIDEST_STAGED_ITEM: usize = 128;
/// A thread's items in each round of the loop over a tile that is not whole.
pub(crate) const PARTIAL_TILE_ITEMS: usize = 8;
/// A thread's items in a scan that is short enough for one block to take it so.
pub(crate) const SPREAD_SCAN_ITEMS: usize = 16;
/// The shared memory in which a warp lines up what it keeps of many spans.
pub(crate) const SIFT_STAGE_BYTES: u32 = 4096;
/// The most spans in which a warp totals rows.
pub(crate) const ROW_TOTAL_SPANS: usize = 16;
/// How many of them ahead it prefetches.
pub(crate) const ROW_TOTAL_SPANS_AHEAD: usize = 1;
/// The rows of the pass that gives each a thread.
pub(crate) const SHORT_ROWS: Shape = Shape { warps: 8, items: 4, run: 1, resident_blocks: 0 };
/// The longest row, and the longest mean, for which that pass totals the rows.
pub(crate) const LONGEST_ROW_OF_ONE_THREAD: usize = 48;
pub(crate) const LONGEST_MEAN_OF_ONE_THREAD: usize = 10;
/// The items that such a thread reads at a time.
pub(crate) const ROW_ITEMS_AT_ONCE: usize = 8;
/// The most bins that a block keeps in shared memory.
pub(crate) const MOST_PRIVATE_BINS: usize = 8192;
/// The most blocks of a histogram, each of which adds its bins to the result.
pub(crate) const HISTOGRAM_BLOCKS: usize = 2048;
/// How many spans ahead a warp of a histogram prefetches.
pub(crate) const HISTOGRAM_SPANS_AHEAD: usize = 2;
/// The positions that a task on the CPU takes.
#[cfg(not(target_arch = "nvptx64"))]
pub(crate) const CPU_CHUNK: usize = 1 << 15;
/// A reduction on the CPU reads this much at a time, having asked for the lines that lie this far ahead.
#[cfg(not(target_arch = "nvptx64"))]
pub(crate) const CPU_PIECE_BYTES: usize = 2048;
#[cfg(not(target_arch = "nvptx64"))]
pub(crate) const CPU_PREFETCH_DISTANCE_BYTES: usize = 8192;
#[cfg(not(target_arch = "nvptx64"))]
pub(crate) const CPU_LINE_BYTES: usize = 64;
/// About how many rounds a warp takes to look at each step of a span's sums. Fewer are quicker, but take more code.
pub(crate) const ROUNDS_OF_STEPS: usize = 4;
/// The most bytes of 64-bit items that a thread takes in several such rounds.
pub(crate) const MOST_ROTATED_WIDE_BYTES: usize = 192;
/// The most blocks of a reduction, but for the one that gathers their totals.
pub(crate) const MOST_REDUCING_BLOCKS: usize = 4096;

/// How far ahead of its own input a tile of a scan or a compaction fetches input into the cache. At twice this
/// distance, the cache drops it before it is used.
pub(crate) const PREFETCH_DISTANCE_BYTES: usize = 4 << 20;
/// The bytes that one prefetch brings in.
pub(crate) const PREFETCH_BYTES: usize = 128;

/// One tile in this many looks back even if it has no use for the answer, to keep the others' way short.
pub(crate) const RESOLVING_PERIOD: u32 = 64;
