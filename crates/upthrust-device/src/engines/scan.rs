//! The kernel that scans in one pass. Items stay in registers while the tile learns its prefix.

use core::marker::PhantomData;

use super::loading::{context, sized_for_gpu, workspace_bytes};
use super::prologue::Head;
use super::single_pass::{Tile, prefetch_ahead};
use super::sums::steps;
use super::tuning::SPREAD_SCAN_ITEMS;
use crate::arch;
#[cfg(not(target_arch = "nvptx64"))]
use crate::base::Running;
use crate::base::{Faults, Operation, Shape, Start, TileLayout, join};
use crate::coop::block::Shared;
use crate::coop::{Batch, Regrouping, Span, block, warp};
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::cpu::chunks::Chunks;
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::cpu::totals::{ChunkScan, Scanned};
use crate::engines::sums::steps::Steps;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{Context, GpuSize, Grid, Kernel, Launch, Sink, Source, Work};

struct Tiling<S>(PhantomData<S>);

impl<S: Source> TileLayout for Tiling<S> {
    const SHAPE: Shape = Shape::scan(S::PROFILE, size_of::<S::Item>());
    const KEEPS_TESTS: bool = S::IS_PADDED && Self::ITEMS <= 24;
}

/// The layout of an input so short that it would leave most warps of the usual one idle.
struct Spread<S>(PhantomData<S>);

impl<S: Source> TileLayout for Spread<S> {
    const SHAPE: Shape = Tiling::<S>::SHAPE.with_at_most(SPREAD_SCAN_ITEMS);
    const KEEPS_TESTS: bool = true;
}

/// A span with a fault is left out, and has no total: nobody will see the output.
#[inline(always)]
unsafe fn scan_unless_failed<S: Source, L: TileLayout>(
    span: Span<L>,
    batch: &mut Batch<S::Item, L>,
    operator: &impl Fn(S::Item, S::Item) -> S::Item,
) -> Option<S::Item> {
    let failed = S::PROFILE.fallible && arch::warp_vote_ballot(batch.dropped != 0) != 0;
    // SAFETY: the span has items, and none is dropped.
    if span.len == 0 || failed { None } else { Some(unsafe { warp::scan_span(span, batch, operator) }) }
}

/// Finds the first total that does not fit, from the totals within a span and a bound on its items. An exclusive scan
/// shows each total one position later, and so does not show the last.
#[inline(always)]
fn overflow<T: Copy, L: TileLayout, O: Operation<T>>(
    operation: &O,
    (span, totals, reach): (Span<L>, &mut Batch<T, L>, O::Reach),
    prefix: Option<T>,
    (is_exclusive, end): (bool, usize),
) -> Faults {
    if !steps::may_wrap(operation, reach, L::SHAPE.span(), prefix) {
        return Faults::default();
    }
    let shown_at = |position| Some(position + usize::from(is_exclusive)).filter(|&shown| shown < end);
    Steps::of(operation, (span, totals, None), prefix).overflow(shown_at)
}

/// Turns the totals within a span into totals from the beginning.
#[inline(always)]
fn add_prefix<T: Copy, L: TileLayout>(
    span: Span<L>,
    batch: &mut Batch<T, L>,
    prefix: T,
    is_exclusive: bool,
    operator: &impl Fn(T, T) -> T,
) {
    if is_exclusive {
        warp::shift_span(batch);
    }
    for item in 0..L::ITEMS {
        if is_exclusive && item == 0 && warp::lane() == 0 {
            batch.set(item, prefix);
        } else if let Some(total) = batch.get(span, item) {
            batch.set(item, operator(prefix, total));
        }
    }
}

/// Scans in one block, whose warps have the whole range between them.
#[inline(always)]
unsafe fn run_spread<S: Source>(
    Work { source, range, launch }: Work<S>,
    mut context: Context,
    start: Start<S::Item>,
    operation: &impl Operation<S::Item>,
    sink: &impl Sink<S::Item>,
    finish: impl Fn(Option<S::Item>),
) {
    let span = Span::<Spread<S>>::nth(&range, block::warp_index() as usize);
    let (operator, is_exclusive) = (&sized_for_gpu(operation), matches!(start, Start::Exclusive(_)));
    // SAFETY: the launch is as `grid` asked, and the span is within the range and this warp's alone.
    unsafe {
        let mut batch = source.load(span, &mut S::Cursor::default(), &mut context);
        let scanned = if S::IS_PADDED { span.assume_full() } else { span };
        let reach = steps::reach(operation, scanned, &batch);
        let total = if span.len > 0 { scan_unless_failed::<S, _>(scanned, &mut batch, operator) } else { None };
        let (before, all) = block::scan_warps::<_, Spread<S>>(Shared::at(0), total, operator);
        if total.is_some() {
            batch.dropped = 0;
            let prefix = join(start.initial(), before, operator);
            launch.report(overflow(operation, (scanned, &mut batch, reach), prefix, (is_exclusive, range.end)));
            if let Some(prefix) = prefix {
                add_prefix(scanned, &mut batch, prefix, is_exclusive, operator);
            }
            sink.put_all(span, &batch, &mut context.faults);
        }
        if arch::thread_idx_x() == 0 {
            finish(join(start.initial(), all, operator));
        }
        launch.report(context.faults);
    }
}

#[inline(always)]
unsafe fn run<S: Source, O: Operation<S::Item>>(
    Work { source, range, launch }: Work<S>,
    start: Start<S::Item>,
    operation: &O,
    sink: &impl Sink<S::Item>,
    finish: impl Fn(Option<S::Item>),
) {
    const { assert!(S::IS_PADDED || !O::IS_CHECKED, "only a padded scan is checked") };
    arch::launch_bounds::<Tiling<S>>();
    let operator = &sized_for_gpu(operation);
    let mut context = context(Tile::<S::Item, Tiling<S>>::FREE, workspace_bytes::<S, Tiling<S>>());
    // SAFETY: the launch is as `grid` asked, and the span is within the range and this warp's alone.
    unsafe {
        if const { Tiling::<S>::ITEMS >= 3 * SPREAD_SCAN_ITEMS } && range.end - range.start <= Spread::<S>::SHAPE.tile()
        {
            if arch::block_idx_x() == 0 {
                run_spread(Work { source, range, launch }, context, start, operation, sink, finish);
            }
            return;
        }
        let head = Head::of::<_, Tiling<S>>(sink, &range).within_grid::<Tiling<S>>(&range);
        let slots = 0..head.padded_len::<Tiling<S>>(&range);
        let Some((tile, span)) = Tile::<S::Item, Tiling<S>>::draw(launch, &slots, 1) else { return };
        let span = head.span::<Tiling<S>>(&range, span);
        prefetch_ahead(&source, span, range.end, launch);
        let (mut batch, mut total) = span.specialise(
            #[inline(always)]
            |span| {
                let mut batch = source.load(span, &mut S::Cursor::default(), &mut context);
                let total =
                    if const { S::IS_PADDED } { None } else { scan_unless_failed::<S, _>(span, &mut batch, operator) };
                (batch, total)
            },
        );
        let reach = steps::reach(operation, span.assume_full(), &batch);
        if const { S::IS_PADDED } && span.len > 0 {
            total = scan_unless_failed::<S, _>(span.assume_full(), &mut batch, operator);
        }
        let joining = &Regrouping(operator, source.exact_identity());
        let prefix = tile.resolve(tile.publish(total, joining), start.initial(), joining, finish);
        let is_exclusive = matches!(start, Start::Exclusive(_));
        if total.is_some() {
            batch.dropped = 0;
            launch.report(overflow(
                operation,
                (span.assume_full(), &mut batch, reach),
                prefix,
                (is_exclusive, range.end),
            ));
            if const { S::IS_PADDED }
                && let Some(prefix) = prefix
            {
                add_prefix(span.assume_full(), &mut batch, prefix, is_exclusive, operator);
            }
            span.specialise(
                #[inline(always)]
                |span| {
                    if const { !S::IS_PADDED }
                        && let Some(prefix) = prefix
                    {
                        add_prefix(span, &mut batch, prefix, is_exclusive, operator);
                    }
                    sink.put_all(span, &batch, &mut context.faults);
                },
            );
        }
        launch.report(context.faults);
    }
}

/// Puts each running total at its position, and calls `finish` once, with the last. The source must not filter, and
/// the sink must have room for every position.
pub struct PrefixScan<'a, S: Source, O, K, F> {
    pub work: Work<'a, S>,
    pub start: Start<S::Item>,
    pub operation: &'a O,
    pub sink: K,
    pub finish: F,
}

impl<S: Source, O: Operation<S::Item>, K: Sink<S::Item>, F: Fn(Option<S::Item>)> Kernel for PrefixScan<'_, S, O, K, F> {
    #[inline(always)]
    fn grid(&self, _: GpuSize) -> Grid {
        let len = Head::of::<_, Tiling<S>>(&self.sink, &self.work.range).padded_len::<Tiling<S>>(&self.work.range);
        Tile::<S::Item, Tiling<S>>::grid(len, 1, workspace_bytes::<S, Tiling<S>>())
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { run(self.work.of(self.work.source), self.start, self.operation, &self.sink, &self.finish) }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let &Self { work: Work { source, ref range, .. }, start, operation, ref sink, ref finish } = self;
        let scan = ChunkScan { source, start, operation, end: range.end };
        let chunks = Chunks::new::<S::Item>(cores, range.clone());
        if chunks.count() == 1 {
            // SAFETY: the range can be read, and the launch is valid.
            unsafe {
                let (total, faults) = scan.put_all(range.clone(), sink);
                launch.report(faults);
                return finish(total);
            }
        }
        let mut total = Running::new(operation, start.initial());
        chunks.in_rounds(
            // SAFETY: the chunk is part of the range.
            &|state: &mut Scanned<S::Item, _>, chunk| unsafe { launch.report(scan.fill(state, chunk)) },
            &mut |state| {
                state.prefix = total.value();
                state.totals.last().into_iter().for_each(|&of_chunk| total.push_block(of_chunk));
            },
            // SAFETY: the chunk's positions are this task's.
            &|state, chunk| unsafe { launch.report(scan.drain(state, chunk, sink)) },
        );
        finish(total.value());
    }
}
