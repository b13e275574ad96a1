//! A warp's part in a reduction, where each thread folds a stretch of consecutive items by itself.
//!
//! That keeps the order, and the warp combines its totals once for each 32 stretches. Combining them for each run, as it
//! does for narrow items, would spend all its time on the shuffles of a wide total.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::choice;
use super::loading::sized_for_gpu;
use super::tuning::{LONGEST_THIN_REDUCTION, THIN_REDUCTION_THREADS, WIDEST_KEPT_TOTAL};
use crate::arch;
use crate::base::{Operation, Shape, TileLayout, WARP_SIZE, join};
use crate::coop::{Span, warp};
use crate::protocol::{Context, Source, Work};

/// The stretches of a source that an operation totals.
pub struct Stretches<S, O>(PhantomData<(S, O)>);

impl<S: Source, O> TileLayout for Stretches<S, O> {
    const SHAPE: Shape = Shape::stretch(S::PROFILE);
}

impl<S: Source, O: Operation<S::Item>> Stretches<S, O> {
    const LEN: usize = Self::RUN * Self::SHAPE.runs_per_stretch(S::PROFILE, size_of::<S::Item>());

    /// Whether the source is always reduced so. Where it is not contiguous, only a wide total makes up for the way in which
    /// lanes that are far apart load it. A [`choice`] is quicker still.
    pub const ALWAYS: bool = !choice::suits::<S::Item, O>()
        && !S::PROFILE.steps
        && !S::PROFILE.shuffles
        && if S::PROFILE.stream > 0 {
            S::PROFILE.computes || size_of::<S::Item>() > 16 || !S::PROFILE.stream.is_power_of_two()
        } else {
            size_of::<S::Item>() >= 16
        };
    /// Whether a short input is, so that costly closures fill the GPU.
    pub const IF_SHORT: bool = Self::ALWAYS || S::PROFILE.computes && !S::PROFILE.steps;

    /// How many of that many items each thread takes, or zero if they do not go by stretches.
    #[inline(always)]
    pub fn items_per_thread(len: usize) -> usize {
        let thin = len.div_ceil(THIN_REDUCTION_THREADS).max(1);
        if Self::IF_SHORT && len <= LONGEST_THIN_REDUCTION {
            thin
        } else if Self::ALWAYS {
            let blocks = Shape::most_stretching_blocks(S::PROFILE, size_of::<S::Item>());
            let least = len.div_ceil(Self::SHAPE.threads() as usize * blocks);
            let wanted = thin.min(Self::LEN).max(least);
            wanted.next_multiple_of(if wanted < Self::LEN { Self::RUN } else { Self::LEN })
        } else {
            0
        }
    }

    /// The total of the items of a warp of that number, in every lane.
    ///
    /// # Safety
    /// As for `Source::load`, of the whole range.
    #[inline(always)]
    pub unsafe fn total(
        Work { source, range, .. }: &Work<S>,
        (warp, items_per_thread): (usize, usize),
        operation: &O,
        context: &mut Context,
    ) -> Option<S::Item> {
        let (len, lanes, lane) = (items_per_thread.min(Self::LEN), WARP_SIZE as usize, warp::lane() as usize);
        let mut origin = range.start + warp * lanes * items_per_thread;
        let (end, mut total) = (range.end.min(origin + lanes * items_per_thread), None);
        while origin < end {
            let mut position = origin + lane * len;
            let stop = end.min(position + len);
            let hands_on = size_of::<S::Item>() > WIDEST_KEPT_TOTAL;
            let mut own = if hands_on && lane == 0 { total } else { None };
            // SAFETY: the positions are within the range.
            unsafe {
                while Self::ALWAYS && Self::RUN > 1 && position + Self::RUN <= stop {
                    arch::keep_rolled();
                    let span = Span::<Self>::of_one_thread(position);
                    let batch = source.load(span, &mut S::Cursor::default(), context);
                    for item in 0..Self::RUN {
                        if let Some(item) = batch.get(span, item) {
                            own = Some(pushed(own, item, operation));
                        }
                    }
                    position += Self::RUN;
                }
                while position < stop {
                    arch::keep_rolled();
                    if let Some(Some(item)) = context.faults.ok(source.read(position)) {
                        own = Some(pushed(own, item, operation));
                    }
                    position += 1;
                }
            }
            let operator = &sized_for_gpu(operation);
            let of_warp = if const { S::PROFILE.filters || S::PROFILE.fallible } {
                warp::total_of_lanes(own, operator)
            } else {
                let (count, own) = (
                    arch::warp_vote_ballot(own.is_some()).count_ones(),
                    own.map_or(MaybeUninit::zeroed(), MaybeUninit::new),
                );
                // SAFETY: the lanes that have items are the first, and there is one.
                Some(unsafe { warp::total_of_first_lanes(own, count, &|left, right| operation.apply(left, right)) })
            };
            total = if hands_on { of_warp } else { join(total, of_warp, operator) };
            origin += lanes * len;
        }
        total
    }
}

#[inline(always)]
fn pushed<T: Copy>(total: Option<T>, item: T, operation: &impl Operation<T>) -> T {
    if let Some(total) = total { operation.apply(total, item) } else { item }
}
