//! What the passes before the totals of rows share. Each gives every row a value, and tries to make that its total.
//!
//! They divide their work by row, which is quicker than by position unless some rows are far longer than the rest. The
//! first thread to meet such rows gives up. The rest then write only the initial value, and the main pass does all the work.

use crate::arch;
use crate::engines::map::ForEach;
use crate::engines::tuning::{LONGEST_WALKED_MEAN, most_staged_row_items};
use crate::protocol::{Kernel, Sink, Source, Work};
use crate::views::generated::constant;

/// A word, at first zero, that is set by a thread which gives up.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LongRowFlag(pub *mut u64);

// SAFETY: it only carries an address, and using that is unsafe.
unsafe impl Sync for LongRowFlag {}

impl LongRowFlag {
    /// Whether every row that has been seen is short. After the first pass, that means that every row has its total.
    ///
    /// # Safety
    /// The word must be valid.
    #[inline(always)]
    pub unsafe fn all_are_short<S: Source>(self, source: &S) -> bool {
        let longest_mean = if S::PROFILE.steps { LONGEST_WALKED_MEAN } else { most_staged_row_items(source.extent()) };
        let is_mean_short = source.extent() <= source.row_count().saturating_mul(longest_mean);
        // SAFETY: the caller's promise.
        is_mean_short && unsafe { arch::load_relaxed(self.0) } == 0
    }

    /// Leaves the work to the main pass.
    ///
    /// # Safety
    /// The word must be valid.
    #[inline(always)]
    pub unsafe fn give_up(self) {
        // SAFETY: the caller's promise.
        unsafe { arch::store_relaxed_quietly(self.0, 1) }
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
