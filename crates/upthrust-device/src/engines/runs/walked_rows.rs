//! The pass before the totals of nested loops within rows, in which a thread steps through a whole row.
//!
//! That spares each item the search for its row and its indices. Such rows differ much in length, so a block first
//! sorts its rows by that, roughly, and the lanes of a warp then finish together. As `first_pass` says, the first block to
//! meet a row that is too long leaves all the work to the main pass.

use super::first_pass::LongRowFlag;
use crate::arch;
use crate::base::{Shape, TileLayout, Value, WARP_SIZE};
use crate::coop::block::Shared;
use crate::coop::{block, warp};
use crate::engines::tuning::{WALKED_ROWS, longest_walked_row};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Sink, Source, Work};

const IS_TRYING: Shared<u32> = Shared::at(0);
/// For each class of length, its number of rows, and later the rank of its next row.
const CLASSES: Shared<u32> = Shared::at(IS_TRYING.end(1));
/// The block's rows, from the longest.
const ORDER: Shared<u16> = Shared::at(CLASSES.end(WARP_SIZE));

/// Whether a source's rows can be totalled so.
pub const fn suits<S: Source>() -> bool {
    S::PROFILE.walks_rows && !S::PROFILE.fallible
}

/// There are two classes for each doubling of the length, and the longest rows come first.
#[inline(always)]
fn class_of(len: u32) -> u32 {
    (WARP_SIZE - 1).saturating_sub(u32::BITS - len.saturating_mul(len).leading_zeros())
}

pub struct WalkedRows<'a, S: Source, F, K> {
    pub work: Work<'a, S>,
    pub initial: S::Item,
    pub operator: F,
    pub sink: &'a K,
    pub long_row: LongRowFlag,
}

impl<S: Source, F, K> TileLayout for WalkedRows<'_, S, F, K> {
    const SHAPE: Shape = WALKED_ROWS;
}

impl<S: Source, F, K> WalkedRows<'_, S, F, K> {
    /// Fills [`ORDER`] with the ranks of the rows that start at `first`, and says whether they may be walked.
    ///
    /// # Safety
    /// The launch must be as `grid` asked, and the whole block must call it.
    #[inline(always)]
    unsafe fn sort_rows(&self, first: usize) -> bool {
        let (Work { source, range, .. }, thread) = (&self.work, arch::thread_idx_x());
        let (longest, mut classes) = (longest_walked_row(source.extent()), [0; WALKED_ROWS.items]);
        // SAFETY: only rows that exist are read. Barriers part the steps, and each rank is drawn once.
        unsafe {
            if thread < WARP_SIZE {
                CLASSES.write(thread, 0);
            }
            arch::sync_threads();
            let mut is_short = range.start == 0 && range.end == source.extent();
            for item in 0..Self::ITEMS {
                let row = first + item * Self::SHAPE.threads() as usize + thread as usize;
                let len = if row < source.row_count() { source.row_start(row + 1) - source.row_start(row) } else { 0 };
                (is_short, classes[item]) = (is_short && len <= longest, class_of(len as u32));
                arch::add_shared(CLASSES.address(classes[item]), 1);
            }
            if !is_short {
                self.long_row.give_up();
                arch::thread_fence();
            }
            arch::sync_threads();
            if block::warp_index() == 0 {
                let count = CLASSES.read(thread);
                CLASSES.write(thread, warp::scan(count, WARP_SIZE, u32::wrapping_add) - count);
            }
            arch::sync_threads();
            for item in 0..Self::ITEMS {
                let rank = arch::add_shared(CLASSES.address(classes[item]), 1);
                ORDER.write(rank, (item as u32 * Self::SHAPE.threads() + thread) as u16);
            }
            block::broadcast(IS_TRYING, || self.long_row.all_are_short().into()) != 0
        }
    }
}

impl<S: Source, F: Fn(S::Item, S::Item) -> S::Item + Value, K: Sink<S::Item>> Kernel for WalkedRows<'_, S, F, K> {
    fn grid(&self, _: GpuSize) -> Grid {
        Grid::new(WALKED_ROWS, self.work.source.row_count(), 1, ORDER.end(WALKED_ROWS.tile() as u32))
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Self>();
        let (source, first) = (&self.work.source, arch::block_idx_x() as usize * WALKED_ROWS.tile());
        // SAFETY: only rows that exist are walked and put, each by one thread, and only if the range holds them all.
        unsafe {
            let is_trying = self.sort_rows(first);
            for round in 0..arch::opaque(Self::ITEMS as u32) {
                arch::keep_rolled();
                let rank = round * Self::SHAPE.threads() + arch::thread_idx_x();
                let (row, mut total) =
                    (first + if is_trying { ORDER.read(rank).into() } else { rank as usize }, self.initial);
                if row < source.row_count() {
                    if is_trying {
                        source.walk_row(
                            row,
                            #[inline(always)]
                            |_, item| total = (self.operator)(total, item),
                        );
                    }
                    _ = self.sink.put(row, total);
                }
            }
        }
    }

    /// As in `staged_rows`, this only gives each row its initial value.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        // SAFETY: the caller's promise.
        unsafe { super::first_pass::fill_rows(&self.work, self.initial, self.sink).run_on_cpu(launch, cores) }
    }
}
