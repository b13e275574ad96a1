//! What the passes before the totals of rows share. Each gives every row a value, and tries to make that its total.
//!
//! They divide their work by row, which is quicker than by position unless some rows are far longer than the rest. The
//! first thread to meet such rows gives up. The rest then write only the initial value, and the main pass does all the work.

use core::ops::Range;

use crate::arch;
use crate::base::Operation;
use crate::engines::map::ForEach;
use crate::protocol::{Kernel, Sink, Source, Work};
use crate::views::generated::constant;

/// A word, at first zero, that is set by a thread which gives up. It is null if the first pass is not to try at all.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LongRowFlag(pub *mut u64);

// SAFETY: it only carries an address, and using that is unsafe.
unsafe impl Sync for LongRowFlag {}

impl LongRowFlag {
    /// Whether every row that has been seen is short. After the first pass, that means that every row has its total.
    ///
    /// # Safety
    /// The word must be valid, or null.
    #[inline(always)]
    pub unsafe fn all_are_short(self) -> bool {
        // SAFETY: the caller's promise.
        !self.0.is_null() && unsafe { arch::load_relaxed(self.0) } == 0
    }

    /// Leaves the work to the main pass.
    ///
    /// # Safety
    /// The word must be valid, or null.
    #[inline(always)]
    pub unsafe fn give_up(self) {
        if !self.0.is_null() {
            // SAFETY: the caller's promise.
            unsafe { arch::store_relaxed_quietly(self.0, 1) }
        }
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

/// Whether the total of some positions is out of range.
///
/// # Safety
/// The source must be ready to read at those.
#[inline(always)]
pub unsafe fn overflows<S: Source>(source: &S, operation: &impl Operation<S::Item>, positions: Range<usize>) -> bool {
    let (mut total, mut wraps) = (None, 0);
    for position in positions {
        arch::keep_rolled();
        // SAFETY: the caller's promise.
        if let Ok(Some(item)) = unsafe { source.read(position) } {
            wraps += operation.wrap(total, item);
            total = Some(total.map_or(item, |total| operation.apply(total, item)));
        }
    }
    wraps != 0
}
