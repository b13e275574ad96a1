//! The [first pass](super::first_pass) over short rows of narrow items that lie in memory.
//!
//! A thread totals each row by itself, and leaves it to the cache to bring neighbouring rows' items together. The whole
//! warp takes a row that is somewhat longer. One that may overflow makes it give up, since only the main pass can report that.

use core::mem::MaybeUninit;

use super::first_pass::{LongRowFlag, overflows};
use crate::arch;
use crate::base::{Operation, Shape, TileLayout, WARP_SIZE};
use crate::coop::block::Shared;
use crate::coop::{block, warp};
use crate::engines::tuning::{
    LONGEST_ROW_OF_ONE_THREAD, LONGEST_ROW_OF_ONE_WARP, MOST_PREFETCHED_ROW_BYTES, ROW_ITEMS_AT_ONCE, SHORT_ROWS,
};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Sink, Source, Work};

const IS_TRYING: Shared<u32> = Shared::at(0);

/// Whether a source's items can be read by any thread, cheaply and without fail.
pub const fn suits<S: Source>() -> bool {
    let profile = S::PROFILE;
    super::tiled_rows::suits::<S>() && profile.streams() && !profile.fallible && profile.widest <= 16
}

/// Gives the sink the total of `initial` and each row's items. The source must not filter.
pub struct ShortRows<'a, S: Source, F, K> {
    pub work: Work<'a, S>,
    pub initial: S::Item,
    pub operation: F,
    pub sink: K,
    pub long_row: LongRowFlag,
}

impl<S: Source, F, K> TileLayout for ShortRows<'_, S, F, K> {
    const SHAPE: Shape = SHORT_ROWS;
}

impl<S: Source, F: Operation<S::Item>, K: Sink<S::Item>> ShortRows<'_, S, F, K> {
    /// Folds up to [`ROW_ITEMS_AT_ONCE`] of `len` items into a total, or in place of it unless it `has_value`. It widens
    /// `reach` to hold for them.
    ///
    /// # Safety
    /// The positions must be within the range.
    #[inline(always)]
    unsafe fn fold(
        &self,
        (start, len): (usize, u32),
        (mut total, has_value): (S::Item, bool),
        reach: &mut F::Reach,
    ) -> S::Item {
        let mut items = [self.initial; ROW_ITEMS_AT_ONCE];
        for item in 0..ROW_ITEMS_AT_ONCE {
            if (item as u32) < len
                // SAFETY: the caller's promise.
                && let Ok(Some(found)) = unsafe { self.work.source.read(start + item) }
            {
                items[item] = found;
            }
        }
        for item in 0..ROW_ITEMS_AT_ONCE {
            if (item as u32) < len {
                total = if has_value || item > 0 { self.operation.apply(total, items[item]) } else { items[item] };
                *reach = self.operation.with_item(*reach, items[item]);
            }
        }
        total
    }

    /// The total of a row, by one thread.
    ///
    /// # Safety
    /// As for `fold`.
    #[inline(always)]
    unsafe fn total_alone(&self, start: usize, len: u32, reach: &mut F::Reach) -> S::Item {
        let (mut total, mut done) = (self.initial, 0);
        while done < len {
            // SAFETY: the caller's promise.
            total = unsafe { self.fold((start + done as usize, len - done), (total, true), reach) };
            done += ROW_ITEMS_AT_ONCE as u32;
        }
        total
    }

    /// The total of a row, in every lane. The whole warp must call it.
    ///
    /// # Safety
    /// As for `fold`, and the flag must be valid.
    #[inline(always)]
    unsafe fn total_together(&self, start: usize, len: u32) -> S::Item {
        let (operator, each) = (&|left, right| self.operation.apply(left, right), ROW_ITEMS_AT_ONCE as u32);
        let (mut total, mut done, mut reach) = (self.initial, 0, F::Reach::default());
        // SAFETY: the caller's promise. The lanes that have items are the first, and there is one.
        unsafe {
            while done < len {
                arch::keep_rolled();
                let first = done + warp::lane() * each;
                let own = self.fold((start + first as usize, len.saturating_sub(first)), (total, false), &mut reach);
                let lanes = (len - done).div_ceil(each).min(WARP_SIZE);
                total = operator(total, warp::total_of_first_lanes(MaybeUninit::new(own), lanes, operator));
                done += WARP_SIZE * each;
            }
            if reach > self.operation.safe_reach(len as usize, None) {
                self.long_row.give_up();
            }
        }
        total
    }

    /// The first position of a row, and its length as far as a word can hold that. Any row after the last stands for the last,
    /// which costs less than a branch that would make each read wait for the one before.
    ///
    /// # Safety
    /// The source must be ready to read, and have a row.
    #[inline(always)]
    unsafe fn stretch(&self, row: usize) -> (usize, u32) {
        let (source, row) = (&self.work.source, row.min(self.work.source.row_count() - 1));
        // SAFETY: the caller's promise, and the row exists.
        let (start, end) = unsafe { (source.row_start(row), source.row_start(row + 1)) };
        (start, (end - start).min(u32::MAX as usize) as u32)
    }

    /// The row of that number among this thread's. Working it out afresh spares the registers that would keep it.
    #[inline(always)]
    fn own_row(item: usize) -> usize {
        let (block, thread) = (arch::opaque(arch::block_idx_x()), arch::opaque(arch::thread_idx_x()));
        block as usize * SHORT_ROWS.tile() + item * SHORT_ROWS.threads() as usize + thread as usize
    }

    /// Totals the warp's rows that are too long for a thread, and looks for overflows in the rest if `may_overflow`.
    ///
    /// # Safety
    /// As for `total_together`. No row may be longer than a warp takes.
    #[inline(always)]
    unsafe fn finish_rare_rows(&self, may_overflow: bool) {
        for item in 0..arch::opaque(Self::ITEMS as u32) as usize {
            arch::keep_rolled();
            let row = Self::own_row(item);
            // SAFETY: the caller's promise, and each row is put by its own thread.
            unsafe {
                let (start, len) = self.stretch(row);
                let is_long = len > LONGEST_ROW_OF_ONE_THREAD;
                if may_overflow
                    && !is_long
                    && overflows(&self.work.source, &self.operation, start..start + len as usize)
                {
                    self.long_row.give_up();
                }
                let mut long_lanes = arch::warp_vote_ballot(is_long && row < self.work.source.row_count());
                while long_lanes != 0 {
                    arch::keep_rolled();
                    let owner = long_lanes.trailing_zeros();
                    let total =
                        self.total_together(arch::warp_shuffle_idx(start, owner), arch::warp_shuffle_idx(len, owner));
                    if warp::lane() == owner {
                        _ = self.sink.put(row, total);
                    }
                    long_lanes &= long_lanes - 1;
                }
            }
        }
    }
}

impl<S: Source, F: Operation<S::Item>, K: Sink<S::Item>> Kernel for ShortRows<'_, S, F, K> {
    fn grid(&self, _: GpuSize) -> Grid {
        Grid::new(SHORT_ROWS, self.work.source.row_count(), 1, IS_TRYING.end(1))
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Self>();
        let Work { source, range, .. } = &self.work;
        let put = |item, total| {
            if let row = Self::own_row(item)
                && row < source.row_count()
            {
                // SAFETY: the row exists, and is this thread's.
                _ = unsafe { self.sink.put(row, total) };
            }
        };
        // SAFETY: rows are read only if there are some, and the range has all their items.
        unsafe {
            let is_whole = *range == (0..source.extent()) && source.row_count() > 0;
            if !is_whole && Self::own_row(0) == 0 {
                self.long_row.give_up();
            }
            if !is_whole || block::broadcast(IS_TRYING, || self.long_row.all_are_short().into()) == 0 {
                return (0..Self::ITEMS).for_each(|item| put(item, self.initial));
            }
            let (mut stretches, mut longest) = ([(0, 0); SHORT_ROWS.items], 0);
            for item in 0..Self::ITEMS {
                let (start, len) = self.stretch(Self::own_row(item));
                longest = longest.max(len);
                stretches[item] = (start, if len > LONGEST_ROW_OF_ONE_THREAD { 0 } else { len });
            }
            if longest > LONGEST_ROW_OF_ONE_WARP {
                self.long_row.give_up();
            }
            for item in 1..Self::ITEMS {
                if (1..=MOST_PREFETCHED_ROW_BYTES / size_of::<S::Item>().max(1)).contains(&(stretches[item].1 as usize))
                {
                    source.prefetch(stretches[item].0);
                }
            }
            let mut reach = F::Reach::default();
            for item in 0..Self::ITEMS {
                put(item, self.total_alone(stretches[item].0, stretches[item].1, &mut reach));
            }
            let may_overflow = reach > self.operation.safe_reach(LONGEST_ROW_OF_ONE_THREAD as usize, None);
            if arch::warp_vote_ballot(may_overflow | (longest > LONGEST_ROW_OF_ONE_THREAD)) != 0
                && arch::warp_vote_ballot(longest > LONGEST_ROW_OF_ONE_WARP) == 0
            {
                self.finish_rare_rows(may_overflow);
            }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn Cores) {
        arch::trap("the CPU has no pass for short rows")
    }
}
