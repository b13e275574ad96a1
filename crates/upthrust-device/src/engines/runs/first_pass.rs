//! What the passes before the totals of rows share. Each gives every row a value, and tries to make that its total.
//!
//! They are quicker than the main pass, but cannot cope with every shape of rows, nor say which fault or overflow is the
//! first. A thread that meets one of those gives up. Every row then gets some value, the empty ones their initial value, and
//! the main pass does all the work.

use core::ops::Range;

use crate::arch;
use crate::base::{Faults, Operation, TileLayout, WARP_SIZE};
use crate::coop::{Span, warp};
use crate::engines::map::ForEach;
use crate::protocol::{Context, Kernel, Launches, Sink, Source, Work};
use crate::views::generated::constant;

/// A word, at first zero, that is set by a thread which gives up. It is null if the first pass is not to try at all.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LongRowFlag(*mut u64);

// SAFETY: it only carries an address, and using that is unsafe.
unsafe impl Send for LongRowFlag {}
// SAFETY: as above.
unsafe impl Sync for LongRowFlag {}

impl LongRowFlag {
    #[inline(always)]
    pub fn new(on: &mut impl Launches, is_trying: bool) -> Self {
        Self(if is_trying { on.zeroed(1) } else { core::ptr::null_mut() })
    }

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

/// Hands `stage` each run of a warp's span at the front of some positions: its offset, its address and its length. Beyond the
/// positions, `filler` stands in for the items. It returns a bound on this thread's items, unless one of the warp's fails.
///
/// # Safety
/// As for `Source::load`, of a source that neither filters nor needs a workspace.
#[inline(always)]
pub unsafe fn load_or_loop<S: Source, L: TileLayout, O: Operation<S::Item>>(
    (source, positions): (&S, Range<usize>),
    (filler, operation): (S::Item, &O),
    stage: impl Fn(u32, *const S::Item, usize),
) -> Option<O::Reach> {
    let (span, mut reach) = (Span::<L>::nth(&positions, 0), O::Reach::default());
    // Which fault is the first is of no interest here, so the compiler leaves out the work of finding that.
    let (mut context, mut has_failed) = (Context { faults: Faults::default(), workspace: 0 }, false);
    if span.len == Span::<L>::CAPACITY {
        let span = span.assume_full();
        // SAFETY: the caller's promise.
        let batch = unsafe { source.load(span, &mut S::Cursor::default(), &mut context) };
        (reach, has_failed) = (operation.reach_of(L::ITEMS, |item| batch.get(span, item)), batch.dropped != 0);
        for row in 0..L::ROWS {
            stage(span.offset(row * L::RUN), batch.address(row * L::RUN), L::RUN);
        }
    } else {
        // A loop spares the kernel a second unrolled copy of the closures.
        for round in 0..arch::opaque(L::ITEMS as u32) {
            arch::keep_rolled();
            let (offset, mut item) = (round * WARP_SIZE + warp::lane(), filler);
            if offset < span.len {
                // SAFETY: the caller's promise.
                match unsafe { source.read(span.origin + offset as usize) } {
                    Ok(Some(found)) => (item, reach) = (found, operation.with_item(reach, found)),
                    _ => has_failed = true,
                }
            }
            stage(offset, &raw const item, 1);
        }
    }
    (!S::PROFILE.fallible || arch::warp_vote_ballot(has_failed) == 0).then_some(reach)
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
