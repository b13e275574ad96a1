//! What the kernels share in loading from a source: a warp's spans, its workspace, and code for full spans.

use super::tuning::{ENOUGH_BLOCKS, WIDEST_INLINED_OPERAND};
use crate::base::{Faults, Operation, Shape, TileLayout};
use crate::coop::{Span, block};
use crate::protocol::{Context, GpuSize, Source};
use crate::views::expand::locate;

/// The spans for each warp, up to `most`, that leave enough blocks.
pub(crate) fn spans_per_warp(gpu: GpuSize, shape: Shape, len: usize, most: usize) -> usize {
    (len / shape.tile() / gpu.scale(ENOUGH_BLOCKS)).clamp(1, most)
}

/// Calls `work` from one of two places, so that a full span that the source finds straight gets code of its own.
#[inline(always)]
pub(crate) fn specialise<S: Source, L: TileLayout, R>(
    source: &S,
    span: Span<L>,
    cursor: &mut S::Cursor,
    work: impl FnOnce(Span<L>, &mut S::Cursor) -> R,
) -> R {
    let capacity = Span::<L>::CAPACITY;
    span.specialise_if(
        span.len == capacity && source.approach(span.origin, capacity, cursor),
        #[inline(always)]
        |span| work(span, cursor),
    )
}

/// The shared memory that a warp needs in order to load from a source.
pub(crate) const fn workspace_bytes<S: Source, L: TileLayout>() -> u32 {
    if S::PROFILE.searches() { locate::workspace_bytes(L::SHAPE, S::PROFILE.entry) } else { 0 }
}

/// This warp's context, when each warp has `bytes` of shared memory from `start` on.
#[inline(always)]
pub(crate) fn context(start: u32, bytes: u32) -> Context {
    Context { faults: Faults::default(), workspace: start + block::warp_index() * bytes }
}

/// Keeps an operator on wide items out of line. A copy at each of its many uses takes the driver seconds to compile.
#[inline(always)]
pub(crate) fn sized_for_gpu<T: Copy>(operation: &impl Operation<T>) -> impl Fn(T, T) -> T {
    #[inline(never)]
    fn out_of_line<T: Copy>(operation: &impl Operation<T>, left: T, right: T) -> T {
        operation.apply(left, right)
    }
    #[inline(always)]
    move |left, right| {
        if size_of::<T>() > WIDEST_INLINED_OPERAND {
            out_of_line(operation, left, right)
        } else {
            operation.apply(left, right)
        }
    }
}
