//! The numbers that decide the kernels' speed, and nothing else. They were measured on an H100.

use crate::arch::access_width;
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
            ..=8 if !source.computes => 12,
            ..=8 => 10,
            9..=12 => 5,
            _ => 4,
        };
        // A closure is likely to read near its own position, which coalesces only if neighbouring lanes have neighbouring items.
        let written = if source.stream == 0 && !source.steps && written >= 4 { 0 } else { written };
        // Items of three bytes are done with as soon as they are made, so they need not be as few as in other kernels.
        let bytes = if held == 3 { 192 } else { 64 };
        Self::fit(Budget { warps: 4, bytes, items: 16, resident_blocks }, source, held, written)
    }

    pub(crate) const fn reduce(source: Profile, held: usize) -> Self {
        Self::fit(Budget { warps: 8, bytes: 64, items: 32, resident_blocks: 0 }, source, held, held)
    }

    /// A search has few blocks, so its threads need not be sparing with registers.
    pub(crate) const fn search(source: Profile, held: usize) -> Self {
        Self::fit(Budget { warps: 8, bytes: 64, items: 16, resident_blocks: 2 }, source, held, held)
    }

    /// The run that a thread loads at once, where it folds a stretch of its own: a whole sector of the cache, if that fits.
    /// Wide items leave room for few threads, each of which must then ask for a whole line to keep the memory busy.
    pub(crate) const fn stretch(source: Profile) -> Self {
        let stream = max(source.stream, 1);
        let whole_loads = max(if stream >= 32 { 128 } else { 32 } / stream, 16 / access_width(stream));
        let most = min(min(128 / max(source.loaded, 1), BATCH_BYTES / max(source.widest, 1)), 16);
        let run = if source.stream == 0 { 2 } else { whole_loads };
        let run = 1 << max(min(run, most), 1).ilog2();
        Self { warps: 8, items: run, run, resident_blocks: 0 }
    }

    /// How many such runs make a stretch, which must outweigh the shuffles of its total. An odd number spreads the lanes
    /// over the banks of the cache.
    pub(crate) const fn runs_per_stretch(self, source: Profile, held: usize) -> usize {
        let items = max(4 * held / max(source.loaded, 4), max(held / 8, 4));
        let items = if held > WIDEST_INLINED_OPERAND { 8 * items } else { items };
        // A source that drops items shuffles whether each lane has any, too.
        let fewest = if source.stream == 0 || source.filters || source.fallible { 3 } else { 1 };
        min(max(items.div_ceil(self.run), fewest), if held > WIDEST_INLINED_OPERAND { 1025 } else { 33 }) | 1
    }

    /// The most blocks of such a reduction. Each must have enough items to outweigh the handing on of its total.
    pub(crate) const fn most_stretching_blocks(source: Profile, held: usize) -> usize {
        match (held, source.stream) {
            _ if held > WIDEST_INLINED_OPERAND => 2 * MULTIPROCESSORS,
            // A closure may need more warps to hide its latency than the loads do.
            (24.., 24..) => MULTIPROCESSORS * if source.computes { 8 } else { 2 },
            _ => MOST_REDUCING_BLOCKS,
        }
    }

    pub(crate) const fn bins(source: Profile, held: usize) -> Self {
        // Left to itself, ptxas spills wide keys and values in order to fit more warps.
        let resident_blocks = if source.loaded >= 16 { 1 } else { 0 };
        let budget = Budget { warps: 1, bytes: 224, items: MOST_BINNED_ITEMS, resident_blocks };
        Self { warps: 1, ..Self::fit(budget, source, held, 0) }.with_at_most(MOST_BINNED_ITEMS)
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
        // The look-back folds one tile after another, and each step takes an item of an odd size apart and packs it again. So
        // those need fewer tiles, and longer runs.
        let is_odd = held > 2 && !held.is_multiple_of(4);
        let bytes = if is_odd { 6 * items } else { 4 * items };
        let shape = Self::fit(Budget { warps: 8, bytes, items, resident_blocks: 2 }, source, held, held);
        if is_odd { shape.in_runs_of(16 / access_width(held)) } else { shape }
    }

    /// The kept items of a tile must fit in the 64 KiB of shared memory that every supported GPU has. A tile of 48 KiB costs
    /// from 4% to 19% more time.
    pub(crate) const fn compact(source: Profile, held: usize) -> Self {
        // Wide items that are computed, not loaded, need registers to be made in.
        let is_made = held >= 16 && source.loaded < held;
        let (bytes, resident_blocks) = if source.loaded > held || is_made { (192, 2) } else { (224, 3) };
        Self::fit(Budget { warps: 8, bytes, items: 56, resident_blocks }, source, held, 0)
    }

    /// The tile of such a compaction, if its source is so wide that it must be loaded in several rounds to fill the stage.
    /// A tile of one round would leave the look-back to set the pace.
    pub(crate) const fn in_rounds(self, held: usize) -> Option<Self> {
        let items = min(160 / max(held, 4), 32) / self.items * self.items;
        if self.items <= PARTIAL_TILE_ITEMS && items >= 2 * self.items {
            Some(Self { items, resident_blocks: 2, ..self })
        } else {
            None
        }
    }

    /// The rows of a table that a thread tests at once. Without runs, the lanes' votes come in the order of the rows.
    pub(crate) const fn tested_rows(source: Profile) -> Self {
        let items = min(min(384 / max(source.loaded, 1), BATCH_BYTES / max(source.widest, 1)), 8);
        Self { items: 1 << max(items, 1).ilog2(), ..LISTED_ROWS }
    }

    /// The same threads, with fewer items.
    pub(crate) const fn with_at_most(self, items: usize) -> Self {
        let items = min(self.items, items);
        Self { items, run: min(self.run, 1 << items.ilog2()), ..self }
    }

    /// The same threads, with runs of up to that length if they have runs at all.
    const fn in_runs_of(self, run: usize) -> Self {
        let run = if self.run > 1 { min(max(run, self.run), 1 << self.items.ilog2()) } else { 1 };
        Self { items: self.items / run * run, run, ..self }
    }

    /// Where a thread has few items they are wide, and as many of them would spill.
    pub(crate) const fn of_partial_tile(self) -> Self {
        self.with_at_most(if self.items < 3 * PARTIAL_TILE_ITEMS { PARTIAL_TILE_ITEMS / 2 } else { PARTIAL_TILE_ITEMS })
    }

    pub(crate) const fn run_scan(source: Profile, held: usize) -> Self {
        Self::fit(Budget { warps: 8, bytes: 256, items: 32, resident_blocks: 2 }, source, held, held)
    }

    /// As in a compaction, the totals of a tile must fit in shared memory. A tile of 48 KiB costs 7% more time.
    /// Longer runs take fewer shuffles.
    pub(crate) const fn run_totals(source: Profile, held: usize) -> Self {
        let items = if held == 4 || held == 8 { 240 / (held + 2) } else { min(max(192 / (held + 2), 1), 32) };
        let shape = Self::fit(Budget { warps: 8, bytes: 320, items, resident_blocks: 2 }, source, held, 0);
        let run = if shape.run == 4 && shape.items.is_multiple_of(8) { 8 } else { shape.run };
        Self { run, ..shape }.staging(held)
    }

    pub(crate) const fn row_totals(source: Profile, held: usize) -> Self {
        let resident_blocks = if held == 4 && source.loaded <= 12 { 6 } else { 3 };
        Self::fit(Budget { warps: 4, bytes: 128, items: 16, resident_blocks }, source, held, 0).staging(held)
    }

    /// A thread's items fill an odd number of 16 bytes where they can, so that the lanes read different banks. The items' marks
    /// fill whole words.
    pub(crate) const fn tiled_rows(source: Profile, held: usize) -> Self {
        let items = match held {
            1 => 32,
            2 => 24,
            3 | 4 => 28,
            _ => 12,
        };
        let shape = Self::fit(Budget { warps: 8, bytes: 192, items, resident_blocks: 4 }, source, held, 0);
        Self { items: max(shape.items / 4 * 4, 4), ..shape }
    }

    pub(crate) const fn staged_rows(source: Profile, held: usize) -> Self {
        Self::fit(Budget { warps: 4, bytes: 128, items: 16, resident_blocks: 4 }, source, held, 0)
    }

    /// How many rows a warp of that shape takes. They hold a few thousand items, as far as that leaves enough warps.
    pub(crate) const fn rows_per_warp(self, rows: usize, items: usize) -> usize {
        let wanted = min(max(items >> 13, self.span()), 4096);
        let rows = min(max((wanted as u128 * rows as u128 / max(items, 1) as u128) as usize, 1), min(wanted, 512));
        if rows > 32 { rows / 32 * 32 } else { rows }
    }

    pub(crate) const fn histogram(source: Profile) -> Self {
        // Sums of 64-bit weights would spill if there were more of them.
        let bytes = if source.loaded < 16 { 96 } else { 64 };
        Self::fit(
            Budget { warps: 8, bytes, items: MOST_TALLIED_ITEMS, resident_blocks: 4 },
            source,
            size_of::<usize>(),
            0,
        )
        .with_at_most(MOST_TALLIED_ITEMS)
    }

    /// The warps of a strip pass their totals on through shared memory, which has no room for wide ones.
    pub(crate) const fn strip(held: usize) -> Self {
        // Held to the registers of two blocks, ptxas spills bytes as well as wide items.
        let resident_blocks = if matches!(held, 3..=8) { 2 } else { 1 };
        let items = min(max(128 / max(held, 1), 1), MOST_STRIP_ROWS);
        Self { warps: if held <= 32 { 16 } else { 1 }, items, run: 1, resident_blocks }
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
        let run = match stream {
            _ if !source.rows.allows_runs => 1,
            1 | 2 | 4 | 8 => 16 / stream,
            // A run of items of another size fills whole words.
            3..16 => max(4 / access_width(stream), 1),
            _ => 1,
        };
        let run = min(run, 1 << items.ilog2());
        // Wide items would only spill under a cap on registers.
        let resident_blocks = if bytes >= 32 { 1 } else { budget.resident_blocks };
        Self { warps: budget.warps, items: items / run * run, run, resident_blocks }
    }
}

/// Those of an H100. A grid that decides the order in which floats are added is sized by this on every GPU.
const MULTIPROCESSORS: usize = 132;

/// A warp takes several spans only as far as leaves the kernel this many blocks.
pub(crate) const ENOUGH_BLOCKS: usize = 4096;

/// A map with a closure gives each thread one item at a time, up to this length, and takes at most this many warps.
pub(crate) const LONGEST_THIN_MAP: usize = 1 << 20;
pub(crate) const MOST_THIN_WARPS: usize = 8192;
/// A reduction with a closure does so up to this length, and first gives this many threads an item each.
pub(crate) const LONGEST_THIN_REDUCTION: usize = 1 << 19;
pub(crate) const THIN_REDUCTION_THREADS: usize = 1 << 17;
/// A wider total is not kept in registers beside a thread's own.
pub(crate) const WIDEST_KEPT_TOTAL: usize = 32;
pub(crate) const EACH_INDEX: Shape = Shape { warps: 4, items: 1, run: 1, resident_blocks: 0 };
/// The blocks of a search for the first item. Each takes one span for each warp at first, and later this many.
pub(crate) const SEARCHING_BLOCKS: usize = 512;
pub(crate) const SPANS_PER_TICKET: usize = 4;

/// The side of the tile that a transposition takes through shared memory, and the widest item that goes that way.
pub(crate) const TRANSPOSED_SIDE: usize = 32;
pub(crate) const WIDEST_TRANSPOSED_ITEM: usize = 32;
pub(crate) const TRANSPOSITION: Shape = Shape { warps: 4, items: 8, run: 1, resident_blocks: 0 };
/// The most rows that a thread of a scan of columns takes at a time.
pub(crate) const MOST_STRIP_ROWS: usize = 12;
/// The tile of a compaction of a table.
pub(crate) const LISTED_ROWS: Shape = Shape { warps: 8, items: 16, run: 1, resident_blocks: 0 };
/// A count of nested loops holds this many outer items in registers.
pub(crate) const HELD_ROWS: usize = 8;
/// It cuts them into about this many cells, of these widths, unless there would then be more than the most.
pub(crate) const WANTED_CELLS: usize = 1 << 18;
pub(crate) const CELL_COLUMNS: core::ops::Range<usize> = 1024..8192;
pub(crate) const MOST_CELLS: usize = 1 << 21;
/// A look-back adds the counts of 32 tiles, of 32 cells each, in 32 bits.
pub(crate) const WIDEST_CELL: usize = 1 << 21;
/// The cells are written by at least this many tiles, if there are enough of them.
pub(crate) const WRITING_TILES: usize = 8192;
/// Counting first is worth a launch for this many positions, in rows that are this long on average.
pub(crate) const FEWEST_COUNTED_PAIRS: usize = 1 << 22;
pub(crate) const SHORTEST_COUNTED_ROW: usize = 512;

/// A warp that picks the least keys of a row reads this many for each lane at a time, and sorts them if it must take in
/// more than a few.
pub(crate) const PICKING: Shape = Shape { warps: 4, items: 4, run: 1, resident_blocks: 0 };
pub(crate) const MOST_INSERTED_KEYS: u32 = 8;
/// It takes several rows if they have fewer keys than this between them.
pub(crate) const PICKED_KEYS_PER_WARP: usize = 2048;
/// The most keys that one thread picks from a row, and how many it reads at a time.
pub(crate) const MOST_PICKS_OF_THREAD: usize = 16;
pub(crate) const KEYS_MERGED_AT_ONCE: usize = 8;

/// Such a thread takes a row that is shorter than this, and so not far longer than its neighbours' rows are likely to be.
#[inline(always)]
pub(crate) const fn shortest_row_picked_by_warp(keys: usize, rows: usize) -> u32 {
    let mean = keys / max(rows, 1);
    if mean <= 256 { max(4 * mean, 64) as u32 } else { 0 }
}

/// The logarithm of the length of the pieces that long rows are cut into. One warp goes through up to two pieces' keys of
/// a row, and `k` for each of its other pieces.
#[inline(always)]
pub(crate) const fn picked_piece_shift(keys: usize, rows: usize, k: usize) -> u32 {
    let balanced = max(keys / max(rows, 1) * k, 1).ilog2() / 2;
    max(max(keys >> 14, 2048).ilog2() as usize, balanced as usize) as u32
}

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
/// The rows of the pass that gives each a thread, the longest mean for which it does, and the items that a thread reads at
/// a time.
pub(crate) const SHORT_ROWS: Shape = Shape { warps: 8, items: 4, run: 1, resident_blocks: 0 };
pub(crate) const LONGEST_SHORT_MEAN: usize = 12;
pub(crate) const ROW_ITEMS_AT_ONCE: usize = 8;
/// If its threads prefetched longer rows, they would ask for more between them than the cache holds.
pub(crate) const MOST_PREFETCHED_ROW_BYTES: usize = 32;
/// The longest row that one thread of that pass totals, and the longest that its warp does.
pub(crate) const LONGEST_ROW_OF_ONE_THREAD: u32 = 48;
pub(crate) const LONGEST_ROW_OF_ONE_WARP: u32 = 2048;
/// The widest item whose rows are totalled by tiles, the fewest items that make up for the launches of that, and the most
/// rows for each item.
pub(crate) const WIDEST_TILED_ROW_ITEM: usize = 8;
pub(crate) const FEWEST_TILED_ROW_ITEMS: usize = 1 << 16;
pub(crate) const MOST_ROWS_PER_TILED_ITEM: usize = 2;
/// The rows whose ends a thread of such a tile reads at a time.
pub(crate) const ROWS_READ_AT_ONCE: usize = 4;
/// The rows to which a thread gives their initial value. Where that is seldom needed, it is left to this many threads.
pub(crate) const ROWS_FILLED_BY_THREAD: usize = 4;
pub(crate) const FEWEST_FILLING_THREADS: usize = 1 << 15;

/// The most rows of such a tile, and the longest row, among that many. Neither a tile's block nor the thread that joins a
/// row's parts may take much longer than all the rest.
#[inline(always)]
pub(crate) const fn most_rows_of_tile(rows: usize) -> usize {
    min(max(rows >> 10, 1 << 15), 1 << 30)
}

#[inline(always)]
pub(crate) const fn longest_tiled_row(items: usize) -> usize {
    max(items >> 6, 1 << 17)
}

/// The longest part of a row that one lane folds, out of a span that its warp has staged.
pub(crate) const LONGEST_PART_OF_ONE_LANE: u32 = 96;

/// The most items of the rows that such a warp takes, among that many. It must not take much longer than all the rest.
#[inline(always)]
pub(crate) const fn most_staged_row_items(items: usize) -> usize {
    min(max(items >> 11, 1 << 14), 1 << 30)
}

/// The rows of the pass that gives a thread the nested loops of each, and the longest mean for which it does. The
/// items of more rows would not stay in the cache.
pub(crate) const WALKED_ROWS: Shape = Shape { warps: 4, items: 2, run: 1, resident_blocks: 0 };
pub(crate) const LONGEST_WALKED_MEAN: usize = 512;

/// The longest such row among that many items. One thread must not take much longer than all the rest.
#[inline(always)]
pub(crate) const fn longest_walked_row(items: usize) -> usize {
    min(max(items >> 15, 256), 1 << 15)
}

/// The most items of a thread of a tally.
pub(crate) const MOST_TALLIED_ITEMS: usize = 8;
/// The most shared memory in which a block tallies, and how much of that may go to copies of few bins.
pub(crate) const MOST_TALLY_BYTES: usize = 48 << 10;
pub(crate) const COPIED_TALLY_BYTES: usize = 16 << 10;
/// The most blocks of a tally, each of which adds its bins to the result. With more bins than that, there are only
/// as many as run at once.
pub(crate) const TALLY_BLOCKS: usize = 2048;
pub(crate) const RESIDENT_TALLY_BLOCKS: usize = 4 * MULTIPROCESSORS;
/// The shared memory that a lane, or else a warp, may take for totals of its own.
pub(crate) const MOST_LANE_BIN_BYTES: usize = 384;
pub(crate) const MOST_WARP_BIN_BYTES: usize = 44 << 10;
/// The shared memory for a page of many bins. Larger pages need fewer sweeps, but leave room for fewer warps.
pub(crate) const MOST_PAGE_BYTES: usize = 20 << 10;
/// The most items of a lane whose bins are found together.
pub(crate) const MOST_BINNED_ITEMS: usize = 8;
/// The most stretches that have totals of their own, on a GPU and on the CPU.
pub(crate) const MOST_STRETCHES: [usize; 2] = [4096, 128];
pub(crate) const SHORTEST_STRETCH: [usize; 2] = [1 << 10, 1 << 15];
/// The rows of their table that one thread folds, and how many of those it reads at a time.
pub(crate) const ROWS_FOLDED_TOGETHER: usize = 64;
pub(crate) const TOTALS_READ_AT_ONCE: usize = 8;
/// A warp asks whether there are too many groups once in this many spans.
pub(crate) const SPANS_PER_POLL: usize = 8;

/// The warps that run at once if each has that many totals of that size. With more, the last would leave the GPU half idle.
#[inline(always)]
pub(crate) const fn resident_stretches(bins: usize, held: usize) -> usize {
    let bytes = bins.saturating_mul(held).saturating_add(bins / 4 + 1024);
    MULTIPROCESSORS * max((227 << 10) / bytes, 1)
}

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

/// How far ahead of its own input a tile of a scan or a compaction fetches input into a cache of that many bytes. An H100
/// has 50 MiB, and at twice this distance drops the input before it is used.
pub const fn prefetch_distance(cache_bytes: usize) -> u32 {
    min(cache_bytes / 12, 4 << 20) as u32
}

/// The bytes that one prefetch brings in.
pub(crate) const PREFETCH_BYTES: usize = 128;

/// One tile in this many looks back even if it has no use for the answer, to keep the others' way short.
pub(crate) const RESOLVING_PERIOD: u32 = 64;
