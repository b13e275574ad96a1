//! The totals of every stretch, in global memory.

use crate::arch;
use crate::base::{Value, WARP_SIZE, join};
use crate::engines::tuning::{
    MOST_BINNED_ITEMS, MOST_STRETCHES, ROWS_FOLDED_TOGETHER, SHORTEST_STRETCH, TOTALS_READ_AT_ONCE, resident_stretches,
};
use crate::protocol::{Buffer, Launches};

/// The length of each of some stretches that cover `len` items. It keeps their starts aligned.
#[inline(always)]
pub fn stretch_len(len: usize, stretches: usize) -> usize {
    len.div_ceil(stretches.max(1)).next_multiple_of(MOST_BINNED_ITEMS * WARP_SIZE as usize).max(1)
}

/// A row for each stretch, and a column for each bin.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BinTable<T> {
    totals: Buffer<Option<T>>,
    pub rows: usize,
    pub bins: usize,
}

impl<T: Value> BinTable<T> {
    /// A table for that many items. It has fewer totals than that, unless it has just one row.
    #[inline(always)]
    pub fn new(on: &mut impl Launches, items: usize, bins: usize) -> Self {
        Self::with_rows(on, Self::stretches(on, items, bins), bins)
    }

    /// The rows of such a table.
    #[inline(always)]
    pub fn stretches(on: &impl Launches, items: usize, bins: usize) -> usize {
        let side = usize::from(!on.runs_grids());
        let most = MOST_STRETCHES[side].min(resident_stretches(bins, size_of::<T>()));
        (items / SHORTEST_STRETCH[side].max(bins.saturating_mul(2))).clamp(1, most)
    }

    #[inline(always)]
    pub fn with_rows(on: &mut impl Launches, rows: usize, bins: usize) -> Self {
        Self { totals: Buffer::new(on, rows.saturating_mul(bins)), rows, bins }
    }

    #[inline(always)]
    pub fn at(self, row: usize, bin: usize) -> *mut Option<T> {
        self.totals.at(row * self.bins + bin)
    }

    /// Whether there are too many rows for one thread, so that groups of them are folded first.
    #[inline(always)]
    pub fn needs_groups(self) -> bool {
        self.rows > ROWS_FOLDED_TOGETHER
    }

    /// How many calls of `fold_group` there are.
    #[inline(always)]
    pub fn groups(self) -> usize {
        self.rows.div_ceil(ROWS_FOLDED_TOGETHER) * self.bins
    }

    /// Leaves the total of a part of one column in the first row of that part, if the column is below `used`.
    ///
    /// # Safety
    /// The table must have been written, and no other thread may fold that group.
    #[inline(always)]
    pub unsafe fn fold_group(self, group: usize, used: usize, operator: &impl Fn(T, T) -> T) {
        let (first, bin) = (group / self.bins.max(1) * ROWS_FOLDED_TOGETHER, group % self.bins.max(1));
        if self.needs_groups() && first < self.rows && bin < used {
            let end = self.rows.min(first + ROWS_FOLDED_TOGETHER);
            // SAFETY: the caller's promise.
            unsafe { arch::write(self.at(first, bin), self.fold(first, end, 1, bin, operator)) }
        }
    }

    /// The total of a bin.
    ///
    /// # Safety
    /// An earlier launch must have folded each of its groups, if it needs those.
    #[inline(always)]
    pub unsafe fn total(self, bin: usize, operator: &impl Fn(T, T) -> T) -> Option<T> {
        // SAFETY: the caller's promise.
        unsafe { self.fold(0, self.rows, if self.needs_groups() { ROWS_FOLDED_TOGETHER } else { 1 }, bin, operator) }
    }

    /// The total of a bin in every `step`th row of a range.
    ///
    /// # Safety
    /// Those rows must have been written.
    #[inline(always)]
    pub unsafe fn fold(
        self,
        mut row: usize,
        end: usize,
        step: usize,
        bin: usize,
        operator: &impl Fn(T, T) -> T,
    ) -> Option<T> {
        let (at_once, mut total) = (if size_of::<T>() <= 16 { TOTALS_READ_AT_ONCE } else { 1 }, None);
        while row < end {
            let mut totals = [None; TOTALS_READ_AT_ONCE];
            for index in 0..at_once {
                if row + index * step < end {
                    // SAFETY: the caller has vouched for the column, and the row exists.
                    totals[index] = unsafe { arch::read(self.at(row + index * step, bin)) };
                }
            }
            for index in 0..at_once {
                total = join(total, totals[index], operator);
            }
            row += at_once * step;
        }
        total
    }
}
