//! Compacts a short input in one block, by a loop over small tiles. Such a launch is bound by latency, and most of that
//! of the unrolled kernel goes on fetching its instructions.

use core::marker::PhantomData;

use super::compact::choose;
use crate::arch;
use crate::block::{self, Shared};
use crate::fault::Faults;
use crate::plan::Work;
use crate::sink::Sink;
use crate::source::{Context, Source, Value};
use crate::tile::{Layout, Span};
use crate::tuning::{LONGEST_SHORT_COMPACTION, Shape};
use crate::warp;

struct Tiling<T, S>(PhantomData<(T, S)>);

impl<T, S: Source> Layout for Tiling<T, S> {
    const SHAPE: Shape = Shape::compact(S::PROFILE, size_of::<T>()).shortened();
}

/// The bits of each side's count, in a word that has both.
const COUNT_BITS: usize = 16;

/// Whether the usual kernel's tiles are large enough for this loop to be quicker.
pub const fn suits<T, S: Source>() -> bool {
    !S::PROFILE.steps && Shape::compact(S::PROFILE, size_of::<T>()).tile() > LONGEST_SHORT_COMPACTION
}

/// # Safety
/// As for the usual kernel. The source must [suit](suits), and the grid must be one block.
#[inline(always)]
pub unsafe fn run<T: Value, S: Source<Item = (T, bool)>, const SIDES: usize>(
    Work { source, range, launch }: Work<S>,
    sinks: [&impl Sink<T>; SIDES],
) {
    const { assert!(LONGEST_SHORT_COMPACTION < 1 << COUNT_BITS) };
    let (warps, mut context) = (Tiling::<T, S>::SHAPE.warps, Context { faults: Faults::default(), workspace: 0 });
    let count_of = |counts: u32, side: usize| usize::from((counts >> (COUNT_BITS * side)) as u16);
    let (mut round, mut kept) = (0, 0);
    // SAFETY: rounds take turns with two arrays of totals, so a barrier lies between the uses of each. Only present
    // items are chosen; their places are distinct, and written only below the capacities.
    unsafe {
        while range.start + round as usize * Tiling::<T, S>::SHAPE.tile() < range.end {
            let span = Span::<Tiling<T, S>>::nth(&range, (round * warps + block::warp_index()) as usize);
            let (items, chosen) = choose(&source, span, &mut context);
            let mut counts = 0;
            for side in 0..SIDES {
                counts |= chosen[side].count_ones() << (COUNT_BITS * side);
            }
            let totals = Shared::at(Shared::<Option<u32>>::at(0).end(round % 2 * warps));
            let (before, own) =
                block::scan_warps::<_, Tiling<T, S>>(totals, Some(warp::sum(counts)), &u32::wrapping_add);
            for side in 0..SIDES {
                let start = count_of(kept + before.unwrap_or(0), side);
                warp::rank_span::<Tiling<T, S>>(
                    chosen[side],
                    #[inline(always)]
                    |item, rank| {
                        if start + (rank as usize) < launch.capacities[side] {
                            let _ = sinks[side].put(start + rank as usize, items.slot(item).assume_init());
                        }
                    },
                );
            }
            (round, kept) = (round + 1, kept + own.unwrap_or(0));
        }
        launch.report(context.faults);
        if arch::thread_idx_x() == 0 {
            for side in 0..SIDES {
                launch.finish_count(side, count_of(kept, side));
            }
        }
    }
}
