//! A warp's part in a reduction that chooses one of the items, as a minimum does.
//!
//! Each lane keeps its best item so far and where it lay. The lanes can then load neighbouring runs, and need to compare
//! their choices only once, at the end, where the positions settle ties.

use core::ops::Range;

use super::loading::specialise;
use super::tuning::WIDEST_KEPT_TOTAL;
use crate::arch;
use crate::base::{Operation, TileLayout, WARP_SIZE};
use crate::coop::{Span, warp};
use crate::protocol::{Context, Source, Work};

/// Whether a reduction goes this way. Comparing wide items between lanes would take longer than finding them.
pub const fn suits<T: Copy, O: Operation<T>>() -> bool {
    O::CHOOSES && size_of::<T>() <= WIDEST_KEPT_TOTAL
}

/// The item that the operation chooses from the spans of these numbers, in every lane.
///
/// # Safety
/// As for `Source::load`, of the whole range.
#[inline(always)]
pub unsafe fn total<S: Source, L: TileLayout>(
    Work { source, range, .. }: &Work<S>,
    spans: Range<usize>,
    operation: &impl Operation<S::Item>,
    context: &mut Context,
) -> Option<S::Item> {
    let (mut best, mut best_position, mut cursor) = (None, 0, S::Cursor::default());
    for number in spans {
        specialise(
            source,
            Span::<L>::nth(range, number),
            &mut cursor,
            #[inline(always)]
            |span, cursor| {
                if span.known_full || S::PROFILE.steps {
                    // SAFETY: the caller's promise.
                    let (batch, span) = (unsafe { source.load(span, cursor, context) }, span.refreshed());
                    // A slot is a constant, so noting that is cheaper than noting a position for each item.
                    let mut best_slot = u32::MAX;
                    for slot in 0..L::ITEMS {
                        if takes(&mut best, batch.get(span, slot), operation) {
                            best_slot = slot as u32;
                        }
                    }
                    if best_slot != u32::MAX {
                        best_position = span.position(best_slot as usize);
                    }
                } else {
                    // A loop spares the kernel a second unrolled copy of the closures, and the registers for it.
                    let mut position = span.origin + warp::lane() as usize;
                    while position < span.end() {
                        arch::keep_rolled();
                        // SAFETY: the position is within the range.
                        if takes(&mut best, context.faults.ok(unsafe { source.read(position) }).flatten(), operation) {
                            best_position = position;
                        }
                        position += WARP_SIZE as usize;
                    }
                }
            },
        );
    }
    let choose = |one: (S::Item, usize), other: (S::Item, usize)| {
        let (earlier, later) = if one.1 < other.1 { (one, other) } else { (other, one) };
        if operation.takes_right(&earlier.0, &later.0) { later } else { earlier }
    };
    warp::total_of_lanes(best.map(|item| (item, best_position)), &choose).map(|(item, _)| item)
}

/// Makes a later item the best so far, if it is there and is better.
#[inline(always)]
fn takes<T: Copy>(best: &mut Option<T>, item: Option<T>, operation: &impl Operation<T>) -> bool {
    let is_better =
        item.as_ref().is_some_and(|item| best.as_ref().is_none_or(|best| operation.takes_right(best, item)));
    if is_better {
        *best = item;
    }
    is_better
}
