//! The kernel that compacts a source whose positions far outnumber the bytes that it reads, such as all pairs.
//!
//! A warp goes through many spans before its tile looks back, and lines up what it keeps in shared memory. Once that
//! is full it only counts, and goes through those spans again when their place in the output is known.

use core::marker::PhantomData;

use super::prefix::Tile;
use super::{Grid, context, spans_per_warp, specialise, workspace_bytes};
use crate::arch::{self, WARP_SIZE};
use crate::block::Shared;
use crate::fault::{Cause, Fault};
use crate::plan::Work;
use crate::sink::Sink;
use crate::source::{Source, Value};
use crate::tile::{Batch, Layout, Span};
use crate::tuning::{SIFT_STAGE_BYTES, Shape};
use crate::warp;

struct Tiling<T, S>(PhantomData<(T, S)>);

impl<T, S: Source> Layout for Tiling<T, S> {
    const SHAPE: Shape = Shape::sift(S::PROFILE, size_of::<T>());
}

impl<T, S: Source> Tiling<T, S> {
    const WARP_BYTES: u32 = SIFT_STAGE_BYTES + workspace_bytes::<S, Self>();
}

pub fn grid<T, S: Source>(len: usize) -> Grid {
    let spans = spans_per_warp(Tiling::<T, S>::SHAPE, len, S::PROFILE.rows.spans_to_sift);
    Tile::<usize, Tiling<T, S>>::grid(len, spans, Tiling::<T, S>::WARP_BYTES)
}

/// A bit for each item that is present and flagged.
#[inline(always)]
fn chosen_of<T: Copy, L: Layout>(span: Span<L>, batch: &Batch<(T, bool), L>) -> u64 {
    let mut chosen = 0;
    for item in 0..L::ITEMS {
        chosen |= u32::from(batch.get(span, item).is_some_and(|(_, is_kept)| is_kept)) << item;
    }
    chosen.into()
}

#[inline(always)]
pub unsafe fn run<T: Value, S: Source<Item = (T, bool)>>(Work { source, range, launch }: Work<S>, sink: &impl Sink<T>) {
    arch::launch_bounds::<Tiling<T, S>>();
    let mut context = context(Tile::<usize, Tiling<T, S>>::FREE, Tiling::<T, S>::WARP_BYTES);
    let (stage, spans) = (Shared::<T>::at(context.workspace), launch.spans_per_warp);
    context.workspace += SIFT_STAGE_BYTES;
    // SAFETY: the launch is as `grid` asked. Only present items are chosen; their ranks are distinct, and are written
    // only within the stage and below the capacity.
    unsafe {
        let Some((tile, first)) = Tile::<usize, Tiling<T, S>>::draw(launch, &range, spans) else { return };
        let (mut count, mut staged, mut unstaged_span, mut cursor) = (0, 0, 0, S::Cursor::default());
        for number in 0..spans as u32 {
            specialise(
                &source,
                Span::<Tiling<T, S>>::nth(&range, first + number as usize),
                &mut cursor,
                #[inline(always)]
                |span, cursor| {
                    let batch = source.load(span, cursor, &mut context);
                    let chosen = chosen_of(span, &batch);
                    if arch::warp_vote_ballot(chosen != 0) == 0 {
                        return;
                    }
                    count += warp::sum(chosen.count_ones());
                    if count as usize * size_of::<T>() <= SIFT_STAGE_BYTES as usize {
                        warp::rank_span::<Tiling<T, S>>(
                            chosen,
                            #[inline(always)]
                            |item, rank| stage.write(staged + rank, batch.slot(item).assume_init().0),
                        );
                        (staged, unstaged_span) = (count, number + 1);
                    }
                },
            );
        }
        let add = &usize::wrapping_add;
        let finish = |total: Option<usize>| launch.finish_count(0, total.unwrap_or(0));
        let start = tile.resolve(tile.publish(Some(count as usize), add), None, add, finish).unwrap_or(0);

        let fitting = launch.capacities[0].saturating_sub(start).min(count as usize) as u32;
        let mut rank = warp::lane();
        while rank < staged.min(fitting) {
            let _ = sink.put(start + rank as usize, stage.read(rank));
            rank += WARP_SIZE;
        }
        let (mut written, mut cursor) = (staged, S::Cursor::default());
        while written < fitting {
            let span = Span::<Tiling<T, S>>::nth(&range, first + unstaged_span as usize);
            if unstaged_span == spans as u32 {
                // An impure filter kept less this time, which leaves a gap that nobody may read.
                context.faults.sift::<()>(Err(Fault::new(Cause::Invalid, span.origin.min(range.end) - 1)));
                break;
            }
            let batch = source.load(span, &mut cursor, &mut context);
            let chosen = chosen_of(span, &batch);
            warp::rank_span::<Tiling<T, S>>(
                chosen,
                #[inline(always)]
                |item, rank| {
                    if written + rank < fitting {
                        let _ = sink.put(start + (written + rank) as usize, batch.slot(item).assume_init().0);
                    }
                },
            );
            (written, unstaged_span) = (written + warp::sum(chosen.count_ones()), unstaged_span + 1);
        }
        launch.report(context.faults);
    }
}
