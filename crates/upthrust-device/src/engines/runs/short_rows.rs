//! The pass before the totals of rows, which gives every row a value.
//!
//! Where rows are short on average, a thread totals each one by itself, at nearly the speed of memory. The first to
//! meet a long row says so; the rest then write only the initial value, and the main pass does all the work. A row
//! whose sum overflows counts as long, since only the main pass can report it.

use crate::arch;
use crate::base::{Operation, Shape, TileLayout};
use crate::coop::block;
use crate::coop::block::Shared;
use crate::engines::map::ForEach;
use crate::engines::tuning::{
    LONGEST_MEAN_OF_ONE_THREAD, LONGEST_ROW_OF_ONE_THREAD, LONGEST_WALKED_MEAN, ROW_ITEMS_AT_ONCE, SHORT_ROWS,
};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Sink, Source, Work};
use crate::views::generated::constant;

const IS_TRYING: Shared<u32> = Shared::at(0);

/// Whether a source's items can be read by any thread, cheaply and without fail.
pub const fn suits<S: Source>() -> bool {
    S::PROFILE.streams() && !S::PROFILE.filters && !S::PROFILE.fallible && S::PROFILE.widest <= 16
}

/// A word, at first zero, that is set by a thread which meets a long row.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LongRowFlag(pub *mut u64);

// SAFETY: it only carries an address, and using that is unsafe.
unsafe impl Sync for LongRowFlag {}

impl LongRowFlag {
    /// Whether every row that has been seen is short. After this pass, that means that every row has its total.
    ///
    /// # Safety
    /// The word must be valid.
    #[inline(always)]
    pub unsafe fn all_are_short<S: Source>(self, source: &S) -> bool {
        let longest_mean = if S::PROFILE.walks_rows { LONGEST_WALKED_MEAN } else { LONGEST_MEAN_OF_ONE_THREAD };
        let is_mean_short = source.extent() / longest_mean < source.row_count();
        // SAFETY: the caller's promise.
        is_mean_short && unsafe { arch::load_relaxed(self.0) } == 0
    }
}

pub struct ShortRows<'a, S: Source, F, K> {
    pub work: Work<'a, S>,
    pub initial: S::Item,
    pub operator: F,
    pub sink: &'a K,
    pub long_row: LongRowFlag,
}

impl<S: Source, F, K> TileLayout for ShortRows<'_, S, F, K> {
    const SHAPE: Shape = SHORT_ROWS;
}

impl<S: Source, F: Operation<S::Item>, K: Sink<S::Item>> ShortRows<'_, S, F, K> {
    /// The total of some positions. It widens `reach` to hold for their items.
    ///
    /// # Safety
    /// The positions must be within the range.
    #[inline(always)]
    unsafe fn total(&self, start: usize, len: u32, reach: &mut F::Reach) -> S::Item {
        let (mut total, mut done) = (self.initial, 0);
        while done < len {
            let mut items = [self.initial; ROW_ITEMS_AT_ONCE];
            for item in 0..ROW_ITEMS_AT_ONCE {
                if done + (item as u32) < len
                    // SAFETY: the caller's promise.
                    && let Ok(Some(found)) = unsafe { self.work.source.read(start + done as usize + item) }
                {
                    items[item] = found;
                }
            }
            for item in 0..ROW_ITEMS_AT_ONCE {
                if done + (item as u32) < len {
                    total = self.operator.apply(total, items[item]);
                    *reach = self.operator.with_item(*reach, items[item]);
                }
            }
            done += ROW_ITEMS_AT_ONCE as u32;
        }
        total
    }

    /// # Safety
    /// The row must exist.
    #[inline(always)]
    unsafe fn overflows(&self, row: usize) -> bool {
        let (Work { source, range, .. }, mut total, mut wraps) = (&self.work, None, 0);
        // SAFETY: the caller's promise, and the positions are within the range.
        unsafe {
            for position in source.row_start(row).max(range.start)..source.row_start(row + 1).min(range.end) {
                arch::keep_rolled();
                if let Ok(Some(item)) = source.read(position) {
                    wraps += self.operator.wrap(total, item);
                    total = Some(total.map_or(item, |total| self.operator.apply(total, item)));
                }
            }
        }
        wraps != 0
    }
}

impl<S: Source, F: Operation<S::Item>, K: Sink<S::Item>> Kernel for ShortRows<'_, S, F, K> {
    fn grid(&self, _: GpuSize) -> Grid {
        Grid::new(SHORT_ROWS, self.work.source.row_count(), 1, IS_TRYING.end(1))
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Self>();
        let (Work { source, range, .. }, threads) = (&self.work, SHORT_ROWS.threads() as usize);
        let first = arch::block_idx_x() as usize * SHORT_ROWS.tile() + arch::thread_idx_x() as usize;
        // SAFETY: only rows that exist are read and put, each by one thread, and only within the range.
        unsafe {
            let is_trying = block::broadcast(IS_TRYING, || self.long_row.all_are_short(source).into()) != 0;
            let (mut stretches, mut is_short) = ([(0, 0); SHORT_ROWS.items], true);
            for item in 0..Self::ITEMS {
                let row = first + item * threads;
                if is_trying && row < source.row_count() {
                    let start = source.row_start(row).max(range.start);
                    let len = source.row_start(row + 1).min(range.end).saturating_sub(start);
                    is_short &= len <= LONGEST_ROW_OF_ONE_THREAD;
                    stretches[item] = (start, len as u32);
                }
            }
            if !is_short {
                arch::store_relaxed_quietly(self.long_row.0, 1);
            }
            for item in 1..Self::ITEMS {
                if stretches[item].1 > 0 {
                    source.prefetch(stretches[item].0);
                }
            }
            let mut reach = F::Reach::default();
            for item in 0..Self::ITEMS {
                let (row, (start, len)) = (first + item * threads, stretches[item]);
                if row < source.row_count() {
                    _ = self.sink.put(row, self.total(start, if is_short { len } else { 0 }, &mut reach));
                }
            }
            // Only a thread that has totalled its rows has a bound above zero.
            if reach > self.operator.safe_reach(LONGEST_ROW_OF_ONE_THREAD, None) {
                for item in 0..arch::opaque(Self::ITEMS as u32) as usize {
                    arch::keep_rolled();
                    // Finding the first row again spares the registers that would have kept it.
                    let block = arch::opaque(arch::block_idx_x()) as usize;
                    let row = block * SHORT_ROWS.tile() + item * threads + arch::opaque(arch::thread_idx_x()) as usize;
                    if row < source.row_count() && self.overflows(row) {
                        arch::store_relaxed_quietly(self.long_row.0, 1);
                    }
                }
            }
        }
    }

    /// A thread on the CPU is as quick on short rows as on long ones, so this only gives each row its initial value.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        // SAFETY: the caller's promise.
        unsafe { fill_rows(&self.work, self.initial, self.sink).run_on_cpu(launch, cores) }
    }
}

/// The kernel that gives each row of a source its initial value.
#[inline(always)]
pub fn fill_rows<'a, S: Source, K: Sink<S::Item>>(
    work: &Work<'a, S>,
    initial: S::Item,
    sink: K,
) -> impl Kernel + use<'a, S, K> {
    let rows = work.source.row_count();
    ForEach { work: Work { source: constant(initial, rows), range: 0..rows, launch: work.launch }, sink }
}
