//! The kernel that puts each item at its position. Its warps are independent.

use core::marker::PhantomData;
use core::ops::Range;

use super::head::Head;
use super::{Grid, context, spans_per_warp, specialise, workspace_bytes};
use crate::plan::Work;
use crate::sink::Sink;
use crate::source::Source;
use crate::tile::{Layout, Span};
use crate::tuning::Shape;
use crate::{arch, block};

struct Tiling<S, K>(PhantomData<(S, K)>);

impl<S: Source, K: Sink<S::Item>> Layout for Tiling<S, K> {
    const SHAPE: Shape = Shape::map(S::PROFILE, size_of::<S::Item>(), K::STREAM);
}

/// A source that steps has no registers to spare for one.
#[inline(always)]
fn head<S: Source, K: Sink<S::Item>>(sink: &K, range: &Range<usize>) -> Head {
    if S::PROFILE.steps { Head::NONE } else { Head::of::<_, Tiling<S, K>>(sink, range) }
}

pub fn grid<S: Source, K: Sink<S::Item>>(work: &Work<S>, sink: &K) -> Grid {
    let (shape, len) = (Tiling::<S, K>::SHAPE, head::<S, K>(sink, &work.range).padded_len::<Tiling<S, K>>(&work.range));
    let spans = spans_per_warp(shape, len, work.source.spans_per_warp());
    Grid::new(shape, len, spans, shape.warps * workspace_bytes::<S, Tiling<S, K>>())
}

#[inline(always)]
pub unsafe fn run<S: Source, K: Sink<S::Item>>(Work { source, range, launch }: Work<S>, sink: &K) {
    arch::launch_bounds::<Tiling<S, K>>();
    let (mut context, mut cursor) = (context(0, workspace_bytes::<S, Tiling<S, K>>()), S::Cursor::default());
    let warp = arch::block_idx_x() as usize * Tiling::<S, K>::SHAPE.warps as usize + block::warp_index() as usize;
    let spans = if S::PROFILE.steps { launch.spans_per_warp } else { 1 };
    let head = head::<S, K>(sink, &range).within_grid::<Tiling<S, K>>(&range);
    for number in warp * spans..(warp + 1) * spans {
        let span = head.span::<Tiling<S, K>>(&range, number);
        // SAFETY: the span is within the range, and no other warp takes it.
        unsafe {
            if const { K::IS_INTRICATE && !S::PROFILE.steps } {
                let batch = span.specialise_if(
                    S::PROFILE.streams() && span.len == Span::<Tiling<S, K>>::CAPACITY,
                    #[inline(always)]
                    |span| source.load(span, &mut cursor, &mut context),
                );
                sink.put_all(span, &batch, &mut context.faults);
            } else {
                specialise(
                    &source,
                    span,
                    &mut cursor,
                    #[inline(always)]
                    |span, cursor| sink.put_all(span, &source.load(span, cursor, &mut context), &mut context.faults),
                );
            }
        }
    }
    // SAFETY: the launch is valid.
    unsafe { launch.report(context.faults) };
}
