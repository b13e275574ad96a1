//! The [first pass](super::first_pass) over rows of narrow items, which is as quick whatever their lengths.
//!
//! A block puts a tile of items in shared memory, and marks where each of its rows ends. It scans the tile afresh from each
//! mark, after which a row's total is in the place of its last item. No block waits for another: [`RowTiles`] has found its
//! rows beforehand, and afterwards completes the one that began in an earlier tile.

use core::ops::Range;

use super::first_pass::{load_or_loop, overflows};
use super::row_tiles::{BACK, FRONT, RowTiles, Tiling};
use super::span::scan_lanes;
use super::tail::{Tail, Tails};
use crate::arch;
use crate::base::{Operation, Shape, TileLayout};
use crate::coop::block::Shared;
use crate::coop::{Batch, Joining, Span, block, warp};
use crate::engines::tuning::{LONGEST_PART_OF_ONE_LANE, PREFETCH_BYTES, ROWS_READ_AT_ONCE, WIDEST_TILED_ROW_ITEM};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Sink, Source, Work};

/// Whether a source's rows can go this way. A thread must have room for a few of its items at every stage.
pub const fn suits<S: Source>() -> bool {
    let (profile, widest) = (S::PROFILE, WIDEST_TILED_ROW_ITEM);
    !profile.steps && size_of::<S::Item>() <= widest && profile.loaded <= 4 * widest && profile.widest <= 4 * widest
}

/// Gives the sink the total of `initial` and the items of each row that lies within a tile. The source must not filter.
pub struct TiledRows<'a, S: Source, F, K> {
    pub work: Work<'a, S>,
    pub initial: S::Item,
    pub operation: F,
    pub sink: K,
    pub tiles: RowTiles<S::Item>,
}

const IS_TRYING: Shared<u32> = Shared::at(0);
const HAS_FAILED: Shared<u32> = Shared::at(IS_TRYING.end(1));

impl<S: Source, F: Operation<S::Item>, K: Sink<S::Item>> TiledRows<'_, S, F, K> {
    const SHAPE: Shape = Tiling::<S>::SHAPE;
    const REACHES: Shared<Option<F::Reach>> = Shared::at(HAS_FAILED.end(1));
    const TAILS: Shared<Tail<S::Item>> = Shared::at(Self::REACHES.end(Self::SHAPE.warps));
    /// It is 1 at each position that follows the last item of a row, which may be the one after the tile.
    const HEADS: Shared<u8> = Shared::at(Self::TAILS.end(Self::SHAPE.warps));
    const ITEMS: Shared<S::Item> = Shared::at(Self::HEADS.end(Tiling::<S>::LEN as u32 + 1));

    /// Calls `visit` with the rank of each of this thread's rows, and with how far its end lies from `origin`. That is zero
    /// if it is empty.
    ///
    /// # Safety
    /// The source must be ready to read, and the rows must be those of the tile that starts there.
    #[inline(always)]
    unsafe fn for_each_row(&self, rows: &Range<usize>, origin: usize, visit: impl Fn(u32, u32)) {
        let (count, threads) = ((rows.end - rows.start) as u32, Self::SHAPE.threads());
        let mut first = arch::thread_idx_x();
        while first < count {
            arch::keep_rolled();
            let mut ends = [0; ROWS_READ_AT_ONCE];
            for step in 0..ROWS_READ_AT_ONCE {
                // Reading the last row again costs less than a branch, which would make each read wait for the one before.
                let row = rows.start + (first + step as u32 * threads).min(count - 1) as usize;
                // SAFETY: the caller's promise.
                let (start, end) = unsafe { (self.work.source.row_start(row), self.work.source.row_start(row + 1)) };
                ends[step] = if start == end { 0 } else { end.wrapping_sub(origin) as u32 };
            }
            for step in 0..ROWS_READ_AT_ONCE {
                if first + step as u32 * threads < count {
                    visit(first + step as u32 * threads, ends[step]);
                }
            }
            first += ROWS_READ_AT_ONCE as u32 * threads;
        }
    }

    /// The marks of a thread's items from `first` on, as bits. Each position from `len` on is a head, so that the operator
    /// never meets what stands in for an item there.
    ///
    /// # Safety
    /// The marks must have been written, with a barrier since.
    #[inline(always)]
    unsafe fn heads(first: u32, len: u32) -> u32 {
        let (mut words, mut heads) = ([0u32; 8], u32::MAX.unbounded_shl(len.saturating_sub(first)));
        // SAFETY: the caller's promise, and a thread has at most 32 items.
        unsafe { arch::read_shared_run(Self::HEADS.address(first), words.as_mut_ptr(), Self::SHAPE.items / 4) };
        for word in 0..Self::SHAPE.items / 4 {
            // The product has the lowest bit of each byte in its top four.
            heads |= words[word].wrapping_mul(0x1020_4080) >> 28 << (4 * word);
        }
        heads
    }

    /// Puts each row's total in the place of its last item. The last thread gets the total after the last row.
    ///
    /// # Safety
    /// The items and their marks must have been written, with a barrier since. The whole block must call it.
    #[inline(always)]
    unsafe fn scan(&self, len: u32) -> S::Item {
        let (operator, each) = (&|left, right| self.operation.apply(left, right), Self::SHAPE.items);
        let (first, mut batch) = (arch::thread_idx_x() * each as u32, Batch::<S::Item, Tiling<S>>::unset());
        let (lane, mut warp) = (warp::lane(), block::warp_index());
        // SAFETY: the caller's promise. A thread uses only its own items, and reads other warps' tails after a barrier.
        unsafe {
            let heads = Self::heads(first, len);
            arch::read_shared_run(Self::ITEMS.address(first), batch.address_mut(0), each);
            for item in 1..each {
                if heads >> item & 1 == 0 {
                    batch.set(item, operator(batch.slot(item - 1).assume_init(), batch.slot(item).assume_init()));
                }
            }
            arch::write_shared_run(Self::ITEMS.address(first), batch.address(0), each);
            let first_head = heads.trailing_zeros().min(each as u32);
            let (mut through, cut_so_far) =
                scan_lanes(batch.slot(each - 1).assume_init(), (true, first_head < each as u32), operator);
            if lane == warp::LAST_LANE {
                Self::TAILS.write(warp, Tail::new(cut_so_far != 0, through));
            }
            arch::sync_threads();

            let mut before = None;
            if warp > 0 {
                let (then, mut tail) = (Tails(operator), Self::TAILS.read(warp - 1));
                while warp > 1 && !then.stands_alone(&tail) {
                    arch::keep_rolled();
                    warp -= 1;
                    tail = then.join(Self::TAILS.read(warp - 1), tail);
                }
                before = Some(tail.total);
                if cut_so_far == 0 {
                    through = operator(tail.total, through);
                }
            }
            let of_earlier_lanes = arch::warp_shuffle_up(through, 1);
            // Of a thread's totals that go on from earlier items, only the last can be that of a row.
            if let Some(before) = if lane > 0 { Some(of_earlier_lanes) } else { before }
                && first_head > 0
            {
                let last = first + first_head - 1;
                Self::ITEMS.write(last, operator(before, Self::ITEMS.read(last)));
            }
            arch::sync_threads();
            through
        }
    }

    /// Gives up unless no row with an item in this tile overflows, as far as this tile's items bear on that. Each thread has
    /// a bound on some of them.
    ///
    /// # Safety
    /// As for `for_each_row`. The whole block must call it, once.
    #[inline(always)]
    unsafe fn check_totals(&self, rows: &Range<usize>, reach: F::Reach) {
        let (source, greater) = (&self.work.source, &|left, right| if right > left { right } else { left });
        let (of_warp, end) = (warp::total_of_lanes(Some(reach), greater), source.row_count().min(rows.end + 1));
        // SAFETY: the caller's promise, and only rows that exist are read.
        unsafe {
            let reach = block::scan_warps::<_, Tiling<S>>(Self::REACHES, of_warp, greater).1.unwrap_or_default();
            let may_overflow = |positions: &Range<usize>| reach > self.operation.safe_reach(positions.len(), None);
            let mut row = rows.start + arch::thread_idx_x() as usize;
            if may_overflow(&(source.row_start(rows.start)..source.row_start(end))) {
                while row < end {
                    arch::keep_rolled();
                    let positions = source.row_start(row)..source.row_start(row + 1);
                    let is_long = positions.len() > LONGEST_PART_OF_ONE_LANE as usize;
                    if may_overflow(&positions) && (is_long || overflows(source, &self.operation, positions)) {
                        self.tiles.long_row.give_up();
                    }
                    row += Self::SHAPE.threads() as usize;
                }
            }
        }
    }
}

impl<S: Source, F: Operation<S::Item>, K: Sink<S::Item>> Kernel for TiledRows<'_, S, F, K> {
    fn grid(&self, _: GpuSize) -> Grid {
        Grid::new(Self::SHAPE, self.work.len(), 1, Self::ITEMS.end(Tiling::<S>::LEN as u32))
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Tiling<S>>();
        let (Self { work: Work { source, range, .. }, tiles, .. }, shape) = (self, Self::SHAPE);
        let (tile, thread) = (arch::block_idx_x() as usize, arch::thread_idx_x());
        let origin = tile * Tiling::<S>::LEN;
        if tile > 0 && origin >= range.len() {
            return;
        }
        // SAFETY: the launch is as `grid` asked. Unless the first kernel gave up, the range is all of the source. The rows are
        // this block's, no two that have items end together, and barriers part the uses of shared memory.
        unsafe {
            let rows = tiles.rows_of(tile);
            arch::write_shared_run(
                Self::HEADS.address(thread * shape.items as u32),
                [0u32; 8].as_ptr(),
                shape.items / 4,
            );
            if S::PROFILE.fallible && thread == 0 {
                HAS_FAILED.write(0, 0);
            }
            if block::broadcast(IS_TRYING, || tiles.long_row.all_are_short().into()) == 0 {
                return;
            }
            if let row = rows.start + thread as usize * (PREFETCH_BYTES / size_of::<usize>())
                && row <= rows.end
            {
                source.prefetch_row(row);
            }
            let first = block::warp_index() * Span::<Tiling<S>>::CAPACITY;
            let reach = load_or_loop::<S, Tiling<S>, F>(
                (source, origin + first as usize..range.end),
                (self.initial, &self.operation),
                #[inline(always)]
                |offset, items, count| arch::write_shared_run(Self::ITEMS.address(first + offset), items, count),
            );
            if reach.is_none() {
                arch::or_shared(HAS_FAILED.address(0), 1);
            }
            self.for_each_row(&rows, origin, |_, end| {
                if end > 0 {
                    Self::HEADS.write(end, 1);
                }
            });
            arch::sync_threads();
            if S::PROFILE.fallible && HAS_FAILED.read(0) != 0 {
                return tiles.long_row.give_up();
            }
            let back = self.scan((range.end - origin).min(Tiling::<S>::LEN) as u32);
            if thread == shape.threads() - 1 {
                arch::write(tiles.parts.at(tile, BACK), Some(back));
            }
            self.for_each_row(
                &rows,
                origin,
                #[inline(always)]
                |rank, end| {
                    let own = if end > 0 { Some(Self::ITEMS.read(end - 1)) } else { None };
                    if rank == 0 && tile > 0 {
                        arch::write(tiles.parts.at(tile, FRONT), own);
                    } else {
                        let total = own.map_or(self.initial, |own| self.operation.apply(self.initial, own));
                        _ = self.sink.put(rows.start + rank as usize, total);
                    }
                },
            );
            if F::IS_CHECKED {
                self.check_totals(&rows, reach.unwrap_or_default());
            }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn Cores) {
        arch::trap("the CPU does not total rows by tiles")
    }
}
