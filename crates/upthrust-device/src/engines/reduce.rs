//! The kernel that totals a source in order. Each block totals a long stretch, but for the last to start, which gathers
//! their totals while they are still at work.

use core::marker::PhantomData;

use super::choice;
use super::loading::{context, sized_for_gpu, specialise, workspace_bytes};
use super::stretches::Stretches;
use super::tuning::MOST_REDUCING_BLOCKS;
use crate::arch;
#[cfg(not(target_arch = "nvptx64"))]
use crate::base::Running;
use crate::base::{Operation, Shape, TileLayout, Value, join};
use crate::coop::block::Shared;
use crate::coop::warp::total_of_lanes;
use crate::coop::{Batch, Span, Tiles, block, warp};
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::cpu::chunks::Chunks;
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::cpu::totals::total_chunk;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{
    Algorithm, Checked, Division, GpuSize, Grid, Kernel, Launch, Launches, Length, Nth, Room, Sink, Source, Terms, Work,
};

struct Tiling<S, O>(PhantomData<(S, O)>);

impl<S: Source, O: Operation<S::Item>> TileLayout for Tiling<S, O> {
    /// An operation that chooses is done with each item as soon as that is made.
    const SHAPE: Shape =
        Shape::reduce(S::PROFILE, if choice::suits::<S::Item, O>() { 0 } else { size_of::<S::Item>() });
}

impl<S: Source, O: Operation<S::Item>> Tiling<S, O> {
    const TICKET: Shared<usize> = Shared::at(0);
    const WARP_TOTALS: Shared<Option<S::Item>> = Shared::at(Self::TICKET.end(1));
    const WORKSPACES: u32 = Self::WARP_TOTALS.end(Self::SHAPE.warps);
}

fn grid<S: Source, O: Operation<S::Item>>(len: usize, items_per_thread: usize) -> Grid {
    let shape = if items_per_thread > 0 { Shape { items: 1, ..Tiling::<S, O>::SHAPE } } else { Tiling::<S, O>::SHAPE };
    let spans_per_warp =
        if items_per_thread > 0 { items_per_thread } else { len.div_ceil(shape.tile() * MOST_REDUCING_BLOCKS).max(1) };
    let shared_bytes = Tiling::<S, O>::WORKSPACES + shape.warps * workspace_bytes::<S, Tiling<S, O>>();
    let grid = Grid::new(shape, len, spans_per_warp, shared_bytes);
    let blocks = grid.blocks + usize::from(grid.blocks > 1);
    Grid { blocks, scratch_bytes: Tiles::<S::Item>::bytes(grid.blocks), ..grid }
}

/// The total of a span's present items, in every lane.
#[inline(always)]
fn total_of_span<T: Copy, L: TileLayout>(
    span: Span<L>,
    batch: &mut Batch<T, L>,
    may_drop: bool,
    operator: &impl Fn(T, T) -> T,
) -> Option<T> {
    if !may_drop {
        // SAFETY: the span has items, and none is dropped.
        return if span.len == 0 { None } else { Some(unsafe { warp::scan_span(span, batch, operator) }) };
    }
    let mut total = None;
    for row in 0..L::ROWS {
        let mut of_run = None;
        for item in row * L::RUN..(row + 1) * L::RUN {
            of_run = join(of_run, batch.get(span, item), operator);
        }
        total = join(total, total_of_lanes(of_run, operator), operator);
    }
    total
}

#[inline(always)]
unsafe fn run<S: Source, O: Operation<S::Item>>(
    work: &Work<S>,
    items_per_thread: usize,
    operation: &O,
    finish: impl Fn(Option<S::Item>),
) {
    arch::launch_bounds::<Tiling<S, O>>();
    let (Work { source, range, launch }, operator) = (work, &sized_for_gpu(operation));
    let (shape, spans) = (Tiling::<S, O>::SHAPE, launch.spans_per_warp);
    let (mut context, mut cursor) =
        (context(Tiling::<S, O>::WORKSPACES, workspace_bytes::<S, Tiling<S, O>>()), S::Cursor::default());
    // SAFETY: the launch has the memory that `grid` asked for, and the spans are within the range.
    unsafe {
        let (tiles, last) = (Tiles::new(launch.scratch), arch::grid_dim_x() as usize - 1);
        let tile = if last == 0 {
            0
        } else {
            block::broadcast(
                Tiling::<S, O>::TICKET,
                #[inline(always)]
                || tiles.draw(),
            )
        };
        // The shuffle tells ptxas that the lanes agree.
        let (tile, warp) = (arch::warp_shuffle_idx(tile as u32, 0) as usize, block::warp_index() as usize);
        let (first, mut total) = ((tile * shape.warps as usize + warp) * spans, None);
        if last > 0 && tile == last {
            let share = last.div_ceil(shape.warps as usize);
            total = tiles.await_all(warp * share..last.min((warp + 1) * share), operator);
        } else if const { Stretches::<S, O>::ALWAYS } || const { Stretches::<S, O>::IF_SHORT } && items_per_thread > 0 {
            total =
                Stretches::total(work, (tile * shape.warps as usize + warp, items_per_thread), operation, &mut context);
            launch.report(context.faults);
        } else if const { choice::suits::<S::Item, O>() } {
            total = choice::total::<S, Tiling<S, O>>(work, first..first + spans, operation, &mut context);
            launch.report(context.faults);
        } else {
            for number in first..first + spans {
                let of_span = specialise(
                    source,
                    Span::<Tiling<S, O>>::nth(range, number),
                    &mut cursor,
                    #[inline(always)]
                    |span, cursor| {
                        let mut batch = source.load(span, cursor, &mut context);
                        total_of_span(span, &mut batch, S::PROFILE.filters || S::PROFILE.fallible, operator)
                    },
                );
                total = join(total, of_span, operator);
            }
            launch.report(context.faults);
        }
        (_, total) = block::scan_warps::<_, Tiling<S, O>>(Tiling::<S, O>::WARP_TOTALS, total, operator);
        if arch::thread_idx_x() == 0 {
            if tile == last { finish(total) } else { tiles.publish_own(tile, total) }
        }
    }
}

/// Counts and stores the result of a reduction.
///
/// # Safety
/// The launch must be valid, the sink must have room for its capacity, and only one thread may call this.
#[inline(always)]
pub unsafe fn finish_total<T: Copy>(launch: &Launch, sink: &impl Sink<T>, total: Option<T>) {
    // SAFETY: the caller's promise.
    unsafe {
        launch.finish_count(0, total.is_some().into());
        if let Some(total) = total.filter(|_| launch.capacities[0] > 0) {
            let _ = sink.put(0, total);
        }
    }
}

/// The total of a source after an initial value, by an operation that is not checked.
pub struct Reduction<T, O> {
    /// What comes before the first item.
    pub initial: Option<T>,
    /// It must be associative.
    pub operation: O,
}

impl<S: Source, O: Operation<S::Item> + Value> Algorithm<S> for Reduction<S::Item, O> {
    type Item = S::Item;
    const TERMS: Terms = Terms::one_kernel(Length::Counted, Division::Shards);

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<S::Item>>) {
        let (work, sink) = (input.work(), output.sink_for(Length::Counted));
        let items_per_thread = Stretches::<S, O>::items_per_thread(work.len());
        // SAFETY: the source is checked, and the sink has room for the launch's capacity.
        unsafe {
            on.launch_with(Nth::<0>, items_per_thread, |items_per_thread| Reducing {
                work,
                items_per_thread,
                reduction: self,
                sink,
            })
        }
    }
}

struct Reducing<'a, S: Source, O, K> {
    work: Work<'a, S>,
    /// It is zero unless the threads take [`Stretches`].
    items_per_thread: usize,
    reduction: &'a Reduction<S::Item, O>,
    sink: K,
}

impl<S: Source, O: Operation<S::Item>, K: Sink<S::Item>> Reducing<'_, S, O, K> {
    /// # Safety
    /// As for [`finish_total`].
    #[inline(always)]
    unsafe fn finish(&self, total: Option<S::Item>) {
        let Reduction { initial, operation } = self.reduction;
        let total = join(*initial, total, &|left, right| operation.apply(left, right));
        // SAFETY: the caller's promise.
        unsafe { finish_total(self.work.launch, &self.sink, total) }
    }
}

impl<S: Source, O: Operation<S::Item>, K: Sink<S::Item>> Kernel for Reducing<'_, S, O, K> {
    #[inline(always)]
    fn grid(&self, _: GpuSize) -> Grid {
        grid::<S, O>(self.work.len(), self.items_per_thread)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        // SAFETY: the caller's promise; and only one thread finishes.
        unsafe {
            run(
                &self.work,
                self.items_per_thread,
                &self.reduction.operation,
                #[inline(always)]
                |total| self.finish(total),
            )
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let (Work { source, range, .. }, operation) = (&self.work, &self.reduction.operation);
        let (mut total, chunks) = (Running::new(operation, None), Chunks::new::<S::Item>(cores, range.clone()));
        // One chunk is likely to be in the cache already.
        let horizon = if chunks.count() > 1 { range.end } else { 0 };
        chunks.fold(
            // SAFETY: the chunk is part of the range.
            &|of_chunk: &mut Option<S::Item>, chunk| unsafe {
                let faults;
                (*of_chunk, faults) = total_chunk(*source, chunk, horizon, operation);
                launch.report(faults);
            },
            &mut |of_chunk| of_chunk.iter().for_each(|&of_chunk| total.push_block(of_chunk)),
        );
        // SAFETY: it is called once, after every chunk.
        unsafe { self.finish(total.value()) }
    }
}
