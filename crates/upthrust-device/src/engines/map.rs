//! The kernel that puts each item at its position. Its warps are independent.

use core::marker::PhantomData;

use super::loading::{context, spans_per_warp, specialise, workspace_bytes};
use super::prologue::Head;
use super::tuning::{LONGEST_THIN_MAP, MOST_THIN_WARPS};
use crate::arch;
use crate::base::{Shape, TileLayout, WARP_SIZE};
use crate::coop::{Span, block, warp};
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::cpu::chunks::Chunks;
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::cpu::loops::put_chunk;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{Context, GpuSize, Grid, Kernel, Launch, Sink, Source, Work};

struct Tiling<S, K>(PhantomData<(S, K)>);

impl<S: Source, K: Sink<S::Item>> TileLayout for Tiling<S, K> {
    const SHAPE: Shape = Shape::map(S::PROFILE, size_of::<S::Item>(), K::STREAM);
}

fn grid<S: Source, K: Sink<S::Item>>(work: &Work<S>, gpu: GpuSize) -> Grid {
    let (shape, len) = (Tiling::<S, K>::SHAPE, work.len());
    if S::PROFILE.steps {
        let spans = spans_per_warp(gpu, shape, len, work.source.spans_per_warp());
        return Grid::new(shape, len, spans, shape.warps * workspace_bytes::<S, Tiling<S, K>>());
    }
    // Nothing says what a closure costs, so a short input is spread over as many threads as the GPU has.
    let is_thin = S::PROFILE.computes && len <= LONGEST_THIN_MAP;
    let warps = if is_thin {
        (len / WARP_SIZE as usize).min(gpu.scale(MOST_THIN_WARPS))
    } else {
        len / shape.span() + shape.items
    };
    Grid {
        blocks: warps / shape.warps as usize + 1,
        threads: shape.threads(),
        spans_per_warp: usize::from(!is_thin),
        ..Grid::default()
    }
}

/// The first warps take a full span each. What is left, before the output's first boundary and after the last full span,
/// goes to the other warps, an item to a thread. That takes one more copy of the closures, where a partial span would
/// take one for each item.
#[inline(always)]
unsafe fn run_flat<S: Source, K: Sink<S::Item>>(
    Work { source, range, launch }: &Work<S>,
    sink: &K,
    warp: usize,
    context: &mut Context,
) {
    let (shape, len) = (Tiling::<S, K>::SHAPE, range.end - range.start);
    let (head, warps) =
        (Head::of::<_, Tiling<S, K>>(sink, range).len(), arch::grid_dim_x() as usize * shape.warps as usize);
    let spans = if launch.spans_per_warp == 0 { 0 } else { ((len - head) / shape.span()).min(warps - 1) };
    // SAFETY: each position is within the range, and one thread takes it.
    unsafe {
        if warp < spans {
            let span = Span::<Tiling<S, K>>::nth(&(range.start + head..range.end), warp).assume_full();
            return sink.put_all(span, &source.load(span, &mut S::Cursor::default(), context), &mut context.faults);
        }
        let mut index = (warp - spans) * WARP_SIZE as usize + warp::lane() as usize;
        while index < len - spans * shape.span() {
            arch::keep_rolled();
            let position = range.start + index + if index < head { 0 } else { spans * shape.span() };
            if let Some(Some(item)) = context.faults.ok(source.read(position)) {
                context.faults.ok(sink.put(position, item));
            }
            index += (warps - spans) * WARP_SIZE as usize;
        }
    }
}

#[inline(always)]
unsafe fn run<S: Source, K: Sink<S::Item>>(work: Work<S>, sink: &K) {
    arch::launch_bounds::<Tiling<S, K>>();
    let (mut context, mut cursor) = (context(0, workspace_bytes::<S, Tiling<S, K>>()), S::Cursor::default());
    let warp = arch::block_idx_x() as usize * Tiling::<S, K>::SHAPE.warps as usize + block::warp_index() as usize;
    let Work { source, range, launch } = &work;
    // SAFETY: the spans are within the range, no other warp takes them, and the launch is valid.
    unsafe {
        if const { !S::PROFILE.steps } {
            run_flat(&work, sink, warp, &mut context);
        } else {
            for number in warp * launch.spans_per_warp..(warp + 1) * launch.spans_per_warp {
                specialise(
                    source,
                    Span::<Tiling<S, K>>::nth(range, number),
                    &mut cursor,
                    #[inline(always)]
                    |span, cursor| sink.put_all(span, &source.load(span, cursor, &mut context), &mut context.faults),
                );
            }
        }
        launch.report(context.faults);
    }
}

/// Puts each item at its position. The sink must have room for them all.
pub struct ForEach<'a, S, K> {
    pub work: Work<'a, S>,
    pub sink: K,
}

impl<S: Source, K: Sink<S::Item>> Kernel for ForEach<'_, S, K> {
    #[inline(always)]
    fn grid(&self, gpu: GpuSize) -> Grid {
        grid::<S, K>(&self.work, gpu)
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
