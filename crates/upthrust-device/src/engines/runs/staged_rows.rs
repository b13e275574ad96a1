//! The [first pass](super::first_pass) over rows of wide items, whose scan would spend all its time on shuffles.
//!
//! A warp takes some consecutive rows. It loads their items a span at a time, so that its loads are coalesced however the
//! rows lie, and puts them in shared memory. There each lane folds the part of its own row, and the whole warp folds a
//! part that is long. It gives up if its rows have far more items than other warps' have.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;

use super::first_pass::{LongRowFlag, load_or_loop};
use crate::arch;
use crate::base::{Operation, Shape, TileLayout, WARP_SIZE};
use crate::coop::{Span, block, warp};
use crate::engines::tuning::{LONGEST_PART_OF_ONE_LANE, WIDEST_STAGED_ITEM, most_staged_row_items};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Sink, Source, Work};

/// Whether a source's rows can go this way.
pub const fn suits<S: Source>() -> bool {
    !S::PROFILE.steps && size_of::<S::Item>() <= WIDEST_STAGED_ITEM
}

/// Gives the sink the total of `initial` and each row's items. The source must not filter, nor the operation be checked.
pub struct StagedRows<'a, S: Source, F, K> {
    pub work: Work<'a, S>,
    pub initial: S::Item,
    pub operation: F,
    pub sink: K,
    pub long_row: LongRowFlag,
}

struct Tiling<S>(PhantomData<S>);

impl<S: Source> TileLayout for Tiling<S> {
    const SHAPE: Shape = Shape::staged_rows(S::PROFILE, size_of::<S::Item>());
}

/// A warp's span of items in shared memory.
#[derive(Clone, Copy)]
struct Stage<T> {
    address: u32,
    items: PhantomData<T>,
}

/// After each group of items that fills whole rows of banks comes a gap, so that rows of one length start in different banks.
const GAP_BYTES: u32 = 16;

const fn group_len<T>() -> u32 {
    128 >> (size_of::<T>() | 128).trailing_zeros()
}

/// Where the item of an index lies in a stage.
#[inline(always)]
const fn offset_of<T>(index: u32) -> u32 {
    index * size_of::<T>() as u32 + index / group_len::<T>() * GAP_BYTES
}

impl<T: Copy> Stage<T> {
    /// Folds `len` items from `start` on into a total. Unless that `has_value`, the first item takes its place.
    ///
    /// # Safety
    /// They must have been staged, with a barrier since.
    #[inline(always)]
    unsafe fn fold(self, start: u32, len: u32, mut total: T, has_value: bool, operator: &impl Fn(T, T) -> T) -> T {
        for rank in 0..len {
            arch::keep_rolled();
            // SAFETY: the caller's promise.
            let item = unsafe { arch::read_shared(self.address + offset_of::<T>(start + rank)) };
            total = if has_value || rank > 0 { operator(total, item) } else { item };
        }
        total
    }

    /// Folds each lane's part of the stage into its total. The whole warp must call it.
    ///
    /// # Safety
    /// As for `fold`.
    #[inline(always)]
    unsafe fn fold_parts(self, start: u32, len: u32, total: T, operator: &impl Fn(T, T) -> T) -> T {
        let is_long = len > LONGEST_PART_OF_ONE_LANE;
        // SAFETY: the caller's promise.
        let mut total = unsafe { self.fold(start, if is_long { 0 } else { len }, total, true, operator) };
        let mut long_lanes = arch::warp_vote_ballot(is_long);
        while long_lanes != 0 {
            arch::keep_rolled();
            let owner = long_lanes.trailing_zeros();
            let (start, len) = (arch::warp_shuffle_idx(start, owner), arch::warp_shuffle_idx(len, owner));
            let each = len.div_ceil(WARP_SIZE);
            let (own, own_len) = (start + warp::lane() * each, len.saturating_sub(warp::lane() * each).min(each));
            // SAFETY: as above. The lanes that have items are the first, and there is one.
            let of_part = unsafe {
                let own = self.fold(own, own_len, total, false, operator);
                warp::total_of_first_lanes(
                    MaybeUninit::new(own),
                    arch::warp_vote_ballot(own_len > 0).count_ones(),
                    operator,
                )
            };
            if warp::lane() == owner {
                total = operator(total, of_part);
            }
            long_lanes &= long_lanes - 1;
        }
        total
    }
}

impl<S: Source, F: Operation<S::Item>, K: Sink<S::Item>> StagedRows<'_, S, F, K> {
    const STAGE_BYTES: u32 = offset_of::<S::Item>(Span::<Tiling<S>>::CAPACITY).next_multiple_of(16);

    /// Where a row starts within the range, or where the last ends.
    ///
    /// # Safety
    /// The source must be ready to read.
    #[inline(always)]
    unsafe fn start_of(&self, row: usize) -> usize {
        let Work { source, range, .. } = &self.work;
        // SAFETY: the caller's promise, and the row is at most the count.
        unsafe { source.row_start(row.min(source.row_count())) }.max(range.start).min(range.end)
    }

    /// The positions of the rows that the warp of that number takes, unless they are too many.
    ///
    /// # Safety
    /// As for `start_of`, and the flag must be valid.
    #[inline(always)]
    unsafe fn share(&self, warp: usize, rows_per_warp: usize) -> Option<Range<usize>> {
        // SAFETY: the caller's promise.
        unsafe {
            let (start, end) = (self.start_of(warp * rows_per_warp), self.start_of((warp + 1) * rows_per_warp));
            if end - start > most_staged_row_items(self.work.source.extent()) {
                self.long_row.give_up();
                return None;
            }
            Some(start..end)
        }
    }

    /// Gives each of some rows its total, or only the initial value if they have no positions. Positions are counted from
    /// `origin` here, which lets them be narrow.
    ///
    /// # Safety
    /// As for the kernel's bodies. The rows must be this warp's, and the positions theirs or empty.
    #[inline(always)]
    unsafe fn total_rows(&self, rows: Range<usize>, positions: Range<usize>) {
        let (Work { source, range, .. }, operator) = (&self.work, &|left, right| self.operation.apply(left, right));
        let stage = Stage::<S::Item> { address: block::warp_index() * Self::STAGE_BYTES, items: PhantomData };
        let (span_len, origin) = (Span::<Tiling<S>>::CAPACITY, (positions.start / 32 * 32).max(range.start));
        let (mut last_end, mut all_end) = ((positions.start - origin) as u32, (positions.end - origin) as u32);
        // The stage holds the span that ends here.
        let mut staged_end = 0;
        // SAFETY: the caller's promise. The parts lie within the stage, and barriers part its uses.
        unsafe {
            let end_of = |row: usize| self.start_of(rows.end.min(row + 1)).wrapping_sub(origin) as u32;
            let mut row = rows.start + warp::lane() as usize;
            let mut next_end = end_of(row);
            while row - (warp::lane() as usize) < rows.end {
                let (end, mut total) = (next_end.min(all_end), self.initial);
                next_end = end_of(row + WARP_SIZE as usize);
                let earlier_end = arch::warp_shuffle_up(end, 1);
                let (mut start, first_start) = (if warp::lane() == 0 { last_end } else { earlier_end }, last_end);
                last_end = arch::warp_shuffle_idx(end, warp::LAST_LANE);
                loop {
                    if first_start < staged_end.min(last_end) {
                        let len = end.min(staged_end).saturating_sub(start);
                        total = stage.fold_parts(start.wrapping_sub(staged_end - span_len), len, total, operator);
                        start += len;
                    }
                    if last_end <= staged_end.max(first_start) {
                        break;
                    }
                    arch::sync_warp();
                    let loaded = load_or_loop::<S, Tiling<S>, F>(
                        (source, origin + staged_end as usize..range.end),
                        (self.initial, &self.operation),
                        #[inline(always)]
                        |offset, items, count| {
                            for item in 0..count {
                                let address = stage.address + offset_of::<S::Item>(offset + item as u32);
                                arch::write_shared_run(address, items.add(item), 1);
                            }
                        },
                    );
                    if loaded.is_none() {
                        self.long_row.give_up();
                        all_end = 0;
                        break;
                    }
                    arch::sync_warp();
                    staged_end += span_len;
                }
                if row < rows.end {
                    _ = self.sink.put(row, total);
                }
                row += WARP_SIZE as usize;
            }
        }
    }
}

impl<S: Source, F: Operation<S::Item>, K: Sink<S::Item>> Kernel for StagedRows<'_, S, F, K> {
    fn grid(&self, _: GpuSize) -> Grid {
        let (shape, rows) = (Tiling::<S>::SHAPE, self.work.source.row_count());
        let rows_per_warp = shape.rows_per_warp(rows, self.work.source.extent());
        Grid {
            blocks: rows.div_ceil(rows_per_warp * shape.warps as usize).max(1),
            threads: shape.threads(),
            shared_bytes: shape.warps * Self::STAGE_BYTES,
            scratch_bytes: 0,
            spans_per_warp: rows_per_warp,
        }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling<S>>();
        let (source, shape, rows_per_warp) = (&self.work.source, Tiling::<S>::SHAPE, launch.spans_per_warp);
        let warp = arch::block_idx_x() as usize * shape.warps as usize + block::warp_index() as usize;
        let rows = warp * rows_per_warp..source.row_count().min((warp + 1) * rows_per_warp);
        // SAFETY: the launch is as `grid` asked, and the rows are this warp's.
        unsafe {
            // The first warps look at the shares of all, so that long rows show before much work has been done in vain.
            let looked_at = warp * WARP_SIZE as usize + warp::lane() as usize;
            if looked_at * rows_per_warp < source.row_count() {
                self.share(looked_at, rows_per_warp);
            }
            if let row = rows.start + 16 * warp::lane() as usize
                && row < rows.end
            {
                source.prefetch_row(row);
            }
            let (are_short, share) = (self.long_row.all_are_short(), self.share(warp, rows_per_warp));
            let is_trying = arch::warp_vote_ballot(!are_short) == 0;
            let positions = share.filter(|_| is_trying).unwrap_or(self.work.range.start..self.work.range.start);
            self.total_rows(rows, positions);
        }
    }

    /// A thread on the CPU is as quick on short rows as on long ones, so this only gives each row its initial value.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        // SAFETY: the caller's promise.
        unsafe { super::first_pass::fill_rows(&self.work, self.initial, &self.sink).run_on_cpu(launch, cores) }
    }
}
