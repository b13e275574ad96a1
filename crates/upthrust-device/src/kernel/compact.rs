//! The kernel that compacts or partitions in one pass. Each warp lines its items up in shared memory while the
//! tile's counts travel to the later tiles, and then writes them out contiguously.

use core::marker::PhantomData;

use super::prefix::{Tile, prefetch_ahead};
use super::{Grid, compact_short, context, workspace_bytes};
use crate::arch::{self, WARP_SIZE};
use crate::block::Shared;
use crate::joining::Counts;
use crate::plan::Work;
use crate::profile::max;
use crate::sink::Sink;
use crate::source::{Context, Source, Value};
use crate::tile::{Batch, Layout, Span};
use crate::tuning::{LONGEST_SHORT_COMPACTION, Shape, WIDEST_STAGED_ITEM};
use crate::warp;

struct Tiling<T, S>(PhantomData<(T, S)>);

impl<T, S: Source> Layout for Tiling<T, S> {
    const SHAPE: Shape = Shape::compact(S::PROFILE, size_of::<T>());
}

impl<T, S: Source> Tiling<T, S> {
    const IS_STAGED: bool = size_of::<T>() <= WIDEST_STAGED_ITEM;
    const STAGE_BYTES: usize = if Self::IS_STAGED { Self::SHAPE.span() * size_of::<T>() } else { 0 };
    /// The stage takes the place of the source's workspace.
    const WARP_BYTES: u32 = max(Self::STAGE_BYTES, workspace_bytes::<S, Self>() as usize) as u32;
}

pub fn grid<T, S: Source, const SIDES: usize>(len: usize) -> Grid {
    Tile::<[usize; SIDES], Tiling<T, S>>::grid(len, 1, Tiling::<T, S>::WARP_BYTES)
}

/// A thread's items of a span, and for each side a bit for each item that goes there.
///
/// # Safety
/// As for [`Source::load`].
#[inline(always)]
pub(super) unsafe fn choose<T: Value, S: Source<Item = (T, bool)>, L: Layout>(
    source: &S,
    span: Span<L>,
    context: &mut Context,
) -> (Batch<T, L>, [u64; 2]) {
    // SAFETY: the caller's promise.
    let batch = unsafe { source.load(span, &mut S::Cursor::default(), context) };
    let (mut items, mut chosen) = (Batch::unset(), [0u64; 2]);
    for item in 0..L::ITEMS {
        if let Some((value, is_first)) = batch.get(span, item) {
            items.set(item, value);
            chosen[0] |= u64::from(is_first) << item;
            chosen[1] |= u64::from(!is_first) << item;
        }
    }
    (items, chosen)
}

#[inline(always)]
pub unsafe fn run<T: Value, S: Source<Item = (T, bool)>, const SIDES: usize>(
    Work { source, range, launch }: Work<S>,
    sinks: [&impl Sink<T>; SIDES],
) {
    arch::launch_bounds::<Tiling<T, S>>();
    if const { compact_short::suits::<T, S>() } && arch::grid_dim_x() == 1 && range.len() <= LONGEST_SHORT_COMPACTION {
        // SAFETY: the caller's promise, and those conditions.
        return unsafe { compact_short::run(Work { source, range, launch }, sinks) };
    }
    let mut context = context(Tile::<[usize; SIDES], Tiling<T, S>>::FREE, Tiling::<T, S>::WARP_BYTES);
    let stage = Shared::<T>::at(context.workspace);
    // SAFETY: the launch is as `grid` asked. Only present items are chosen; their ranks are distinct, within the
    // warp's stage, and written only below the capacities.
    unsafe {
        let Some((tile, span)) = Tile::<[usize; SIDES], Tiling<T, S>>::draw(launch, &range, 1) else { return };
        let span = Span::<Tiling<T, S>>::nth(&range, span);
        prefetch_ahead(&source, span, range.end);
        let (items, chosen) = span.specialise(
            #[inline(always)]
            |span| choose(&source, span, &mut context),
        );
        launch.report(context.faults);
        let mut counts = [0; SIDES];
        for side in 0..SIDES {
            counts[side] = warp::sum(chosen[side].count_ones()) as usize;
        }
        let published = tile.publish(Some(counts), &Counts);

        let stage_starts = [0, counts[0] as u32];
        for side in 0..SIDES {
            if Tiling::<T, S>::IS_STAGED && counts[side] > 0 {
                warp::rank_span::<Tiling<T, S>>(
                    chosen[side],
                    #[inline(always)]
                    |item, rank| stage.write(stage_starts[side] + rank, items.slot(item).assume_init()),
                );
            }
        }
        let finish = |totals: Option<[usize; SIDES]>| {
            for side in 0..SIDES {
                launch.finish_count(side, totals.unwrap_or([0; SIDES])[side]);
            }
        };
        let starts = tile.resolve(published, None, &Counts, finish).unwrap_or([0; SIDES]);

        for side in 0..SIDES {
            let (sink, start) = (sinks[side], starts[side]);
            let fitting = launch.capacities[side].saturating_sub(start).min(counts[side]) as u32;
            if Tiling::<T, S>::IS_STAGED {
                // Lanes are turned so that each round of stores begins on a multiple of 32 items.
                let mut rank = warp::lane().wrapping_sub(start as u32 % WARP_SIZE);
                for _ in 0..(fitting + start as u32 % WARP_SIZE).div_ceil(WARP_SIZE) {
                    if rank < fitting {
                        let _ = sink.put(start + rank as usize, stage.read(stage_starts[side] + rank));
                    }
                    rank = rank.wrapping_add(WARP_SIZE);
                }
            } else {
                warp::rank_span::<Tiling<T, S>>(
                    chosen[side],
                    #[inline(always)]
                    |item, rank| {
                        if rank < fitting {
                            let _ = sink.put(start + rank as usize, items.slot(item).assume_init());
                        }
                    },
                );
            }
        }
    }
}
