//! The kernel that puts each item at its position. Its warps are independent.

use core::marker::PhantomData;
use core::ops::Range;

use super::loading::{context, spans_per_warp, specialise, workspace_bytes};
use super::prologue::Head;
use crate::arch;
use crate::base::{Shape, TileLayout};
use crate::coop::{Span, block};
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::cpu::chunks::Chunks;
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::cpu::loops::put_chunk;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{Grid, Kernel, Launch, Sink, Source, Work};

struct Tiling<S, K>(PhantomData<(S, K)>);

impl<S: Source, K: Sink<S::Item>> TileLayout for Tiling<S, K> {
    const SHAPE: Shape = Shape::map(S::PROFILE, size_of::<S::Item>(), K::STREAM);
}

/// The first warp's short span, which aligns the stores of the others. A source that steps goes without, because the
/// extra bookkeeping would make its kernel spill registers.
#[inline(always)]
fn head<S: Source, K: Sink<S::Item>>(sink: &K, range: &Range<usize>) -> Head {
    if S::PROFILE.steps { Head::NONE } else { Head::of::<_, Tiling<S, K>>(sink, range) }
}

fn grid<S: Source, K: Sink<S::Item>>(work: &Work<S>, sink: &K) -> Grid {
    let (shape, len) = (Tiling::<S, K>::SHAPE, head::<S, K>(sink, &work.range).padded_len::<Tiling<S, K>>(&work.range));
    let spans = spans_per_warp(shape, len, work.source.spans_per_warp());
    Grid::new(shape, len, spans, shape.warps * workspace_bytes::<S, Tiling<S, K>>())
}

#[inline(always)]
unsafe fn run<S: Source, K: Sink<S::Item>>(Work { source, range, launch }: Work<S>, sink: &K) {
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

/// Puts each item at its position. The sink must have room for them all.
pub struct ForEach<'a, S, K> {
    pub work: Work<'a, S>,
    pub sink: K,
}

impl<S: Source, K: Sink<S::Item>> Kernel for ForEach<'_, S, K> {
    #[inline(always)]
    fn grid(&self) -> Grid {
        grid(&self.work, &self.sink)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { run(self.work.of(self.work.source), &self.sink) }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        Chunks::of_source::<S, S::Item>(cores, self.work.range.clone())
            // SAFETY: the chunks are distinct parts of the range.
            .for_each(&|chunk| unsafe { launch.report(put_chunk(self.work.source, chunk, &self.sink)) });
    }
}
