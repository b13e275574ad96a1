//! The total of each row of a source.
//!
//! Work is divided by position. A warp goes through several spans with the total of its open row in hand, and writes
//! each row as it ends. Only the first, which may have begun earlier, waits for the tile to look back. Empty rows are
//! never visited: a pass before this one gives every row a value (`first_pass`).

use core::marker::PhantomData;
use core::num::NonZeroUsize;

use super::first_pass::LongRowFlag;
use super::row_wraps::RowWraps;
use super::span::scan_runs;
use super::tail::{Tail, Tails};
use crate::arch;
#[cfg(not(target_arch = "nvptx64"))]
use crate::base::Running;
use crate::base::{Cause, Fault, Faults, Operation, Shape, TileLayout, Total, TotalOf, WARP_SIZE, join, max};
use crate::coop::block::Shared;
use crate::coop::{Batch, Span, warp};
use crate::engines::loading::{context, sized_for_gpu, spans_per_warp, specialise, workspace_bytes};
use crate::engines::partial_tile;
use crate::engines::single_pass::{Tile, prefetch_span};
use crate::engines::sums::steps;
use crate::engines::sums::steps::Steps;
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::tuning::CPU_CHUNK;
use crate::engines::tuning::{ROW_TOTAL_SPANS, ROW_TOTAL_SPANS_AHEAD};
use crate::protocol::{Context, GpuSize, Grid, Kernel, Launch, Sink, Source, Work};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::{Cores, map_on};
use crate::views::expand::finder::RowFinder;
use crate::views::expand::locate;

/// The way through a stretch of positions.
#[derive(Clone, Copy)]
struct Progress<T> {
    /// One more than the first row that ended, which spares a register for the tag, and its total within the stretch.
    first: Option<(NonZeroUsize, T)>,
    total: Option<T>,
    row: usize,
    /// Where that row ends, or the range does.
    row_end: usize,
}

impl<T: Copy> Progress<T> {
    const START: Self = Self { first: None, total: None, row: 0, row_end: 0 };

    /// Ends the open row, which has an item, and returns its total unless it is the first.
    #[inline(always)]
    fn close(&mut self) -> Option<T> {
        let total = self.total.take();
        if self.first.is_none() {
            self.first = total.map(|total| (NonZeroUsize::MIN.saturating_add(self.row), total));
            return None;
        }
        total
    }
}

/// Gives the sink the total of each row that has an item.
pub struct RowTotals<'a, S, F, K> {
    pub work: Work<'a, S>,
    pub operation: F,
    pub sink: K,
    /// Whether the pass before has done the work.
    pub long_row: LongRowFlag,
}

struct Tiling<S>(PhantomData<S>);

impl<S: Source> TileLayout for Tiling<S> {
    const SHAPE: Shape = Shape::row_totals(S::PROFILE, size_of::<S::Item>());
}

impl<S: Source> Tiling<S> {
    const LIST_BYTES: u32 = locate::workspace_bytes(Self::SHAPE, size_of::<usize>());
    /// The most items that a warp takes.
    const WARP_ITEMS: usize = ROW_TOTAL_SPANS * Self::SHAPE.span();
    /// The list of rows and their totals take the place of the source's workspace.
    const WARP_BYTES: u32 = max(
        Self::LIST_BYTES as usize + Self::SHAPE.span() * size_of::<S::Item>(),
        workspace_bytes::<S, Self>() as usize,
    ) as u32;
}

impl<S: Source, F: Operation<S::Item>, K: Sink<S::Item>> RowTotals<'_, S, F, K> {
    /// # Safety
    /// The row must exist, and only one thread may give it a total.
    #[inline(always)]
    unsafe fn put(&self, row: usize, total: Option<TotalOf<S::Item, F>>) {
        if let Some(total) = total {
            // SAFETY: the caller's promise.
            _ = unsafe { self.sink.put(row, total.value) };
            if !total.fits() {
                self.report_overflow(row);
            }
        }
    }

    /// # Safety
    /// As for `put`, of a total that has been checked already.
    #[inline(always)]
    unsafe fn put_checked(&self, row: usize, total: Option<S::Item>) {
        // SAFETY: the caller's promise.
        unsafe { self.put(row, total.map(|total| Total::new(total, 0))) }
    }

    #[inline(always)]
    fn report_overflow(&self, row: usize) {
        // SAFETY: a kernel runs only in a valid launch.
        unsafe { self.work.launch.report(Faults(Fault::new(Cause::Overflow, row).pack())) }
    }

    /// # Safety
    /// The row must exist.
    #[inline(always)]
    unsafe fn end_of(&self, row: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.work.source.row_start(row + 1) }.min(self.work.range.end)
    }

    /// Takes the next span, and says whether it was free of faults.
    ///
    /// # Safety
    /// As for `Source::load` and `take_rows`.
    #[inline(always)]
    unsafe fn take_span<L: TileLayout>(
        &self,
        span: Span<L>,
        (progress, wraps): (&mut Progress<S::Item>, &mut RowWraps<F::Reach>),
        (cursor, row_cursor): (&mut S::Cursor, &mut locate::Cursor<()>),
        context: &mut Context,
        operator: &impl Fn(S::Item, S::Item) -> S::Item,
    ) -> bool {
        // SAFETY: the caller's promise, and no item was dropped.
        unsafe {
            let mut batch = self.work.source.load(span, cursor, context);
            if S::PROFILE.fallible && arch::warp_vote_ballot(batch.dropped != 0) != 0 {
                return false;
            }
            let reach = steps::reach(&self.operation, span, &batch);
            if F::IS_CHECKED {
                wraps.large_lanes |= arch::warp_vote_ballot(reach > wraps.safe_reach);
            }
            if span.known_full && progress.row_end >= span.end() && !wraps.is_counting() {
                let total = warp::scan_span(span, &mut batch, operator);
                progress.total = join(progress.total, Some(total), operator);
            } else {
                self.take_rows((span, batch, reach), (progress, wraps, row_cursor), context, operator);
            }
        }
        true
    }

    /// Closes the open row if it ends with the span that was just taken. As part of `take_span`, it would make the
    /// kernels of fallible sources over a third larger, and spill more.
    ///
    /// # Safety
    /// That span must end at `span_end`, and be this warp's alone.
    #[inline(always)]
    unsafe fn close_at(&self, span_end: usize, progress: &mut Progress<S::Item>) {
        if progress.row_end == span_end {
            let total = progress.close();
            // SAFETY: a row ends in one span only.
            unsafe { self.put_checked(progress.row, total.filter(|_| warp::lane() == 0)) };
        }
    }

    /// Takes a span in which the open row may end, and others begin.
    ///
    /// # Safety
    /// As for `scan_runs` and `RowFinder::list`.
    #[inline(always)]
    unsafe fn take_rows<L: TileLayout>(
        &self,
        (span, mut batch, reach): (Span<L>, Batch<S::Item, L>, F::Reach),
        (progress, wraps, cursor): (&mut Progress<S::Item>, &mut RowWraps<F::Reach>, &mut locate::Cursor<()>),
        context: &mut Context,
        operator: &impl Fn(S::Item, S::Item) -> S::Item,
    ) {
        let totals = Shared::<S::Item>::at(context.workspace + Tiling::<S>::LIST_BYTES);
        // SAFETY: the caller's promise. Each head but the span's first has an item before it, and a barrier parts the
        // writes of the totals from their reads.
        unsafe {
            let rows = RowFinder::new(self.work.source).list(span, cursor, context);
            let last_row = rows.entry(rows.len() - 1);
            progress.row_end = self.end_of(last_row);
            let heads = rows.heads(span) & !u64::from(warp::lane() == 0);
            let last_total = scan_runs(span, &mut batch, heads, operator).last_total;
            if wraps.is_counting() {
                let mut of_span = steps::Wraps::NONE;
                if steps::may_wrap(&self.operation, reach, L::SHAPE.span(), progress.total) {
                    of_span = Steps::of(&self.operation, (span, &mut batch, Some(heads)), progress.total).count();
                }
                let (has_closed, ends_with_span) = (progress.first.is_some(), progress.row_end == span.end());
                if let Some(rank) = wraps.take_span(of_span, rows.len(), has_closed, ends_with_span) {
                    self.report_overflow(rows.entry(rank));
                }
            }
            if rows.len() > 1 {
                warp::shift_span(&mut batch);
                warp::rank_span::<L>(
                    heads,
                    #[inline(always)]
                    |item, rank| totals.write(rank, batch.slot(item).assume_init()),
                );
                arch::sync_warp();
                (progress.row, progress.total) = (rows.entry(0), join(progress.total, Some(totals.read(0)), operator));
                let (first_total, mut rank) = (progress.close(), warp::lane());
                while rank < rows.len() - 1 {
                    arch::keep_rolled();
                    self.put_checked(rows.entry(rank), if rank == 0 { first_total } else { Some(totals.read(rank)) });
                    rank += WARP_SIZE;
                }
            }
            (progress.row, progress.total) = (last_row, join(progress.total, Some(last_total), operator));
            arch::sync_warp();
        }
    }

    /// # Safety
    /// The chunk must be part of the range, and no other thread's.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn walk(&self, chunk: core::ops::Range<usize>) -> Progress<TotalOf<S::Item, F>> {
        let (finder, mut progress) = (RowFinder::new(self.work.source), Progress::START);
        let mut running = Running::new(&self.operation, None);
        // SAFETY: the caller's promise; a row ends in one chunk only.
        unsafe {
            self.work.launch.report(self.work.source.walk(chunk, |position, item| {
                if position >= progress.row_end {
                    progress.row = finder.row_at(position, progress.row);
                    progress.row_end = self.end_of(progress.row);
                }
                running.push(item);
                if position + 1 == progress.row_end {
                    progress.total = running.take();
                    self.put(progress.row, progress.close());
                }
            }));
        }
        Progress { total: running.total(), ..progress }
    }
}

impl<S: Source, F: Operation<S::Item>, K: Sink<S::Item>> Kernel for RowTotals<'_, S, F, K> {
    fn grid(&self, gpu: GpuSize) -> Grid {
        let len = self.work.range.len();
        let spans = spans_per_warp(gpu, Tiling::<S>::SHAPE, len, ROW_TOTAL_SPANS);
        Tile::<Tail<Option<TotalOf<S::Item, F>>>, Tiling<S>>::grid(len, spans, Tiling::<S>::WARP_BYTES)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling<S>>();
        // SAFETY: the flag is that of the pass before.
        if unsafe { self.long_row.all_are_short() } {
            return;
        }
        let (Work { source, range, .. }, operator, spans) =
            (&self.work, &sized_for_gpu(&self.operation), launch.spans_per_warp);
        let mut context = context(Tile::<Tail<Option<TotalOf<S::Item, F>>>, Tiling<S>>::FREE, Tiling::<S>::WARP_BYTES);
        let (mut progress, mut cursor, mut row_cursor) = (Progress::START, S::Cursor::default(), Default::default());
        // Without the shuffle, ptxas would work the bound out again for each span.
        let safe_reach = arch::warp_shuffle_idx(self.operation.safe_reach(Tiling::<S>::WARP_ITEMS, None), 0);
        let mut wraps = RowWraps { safe_reach, ..RowWraps::default() };
        // SAFETY: the launch is as `grid` asked, the spans are consecutive and within the range, and a row ends in one
        // of them only.
        unsafe {
            let Some((tile, first)) = Tile::<Tail<Option<TotalOf<S::Item, F>>>, Tiling<S>>::draw(launch, range, spans)
            else {
                return;
            };
            let (tile, first) = (if F::IS_CHECKED { tile.voted() } else { tile }, arch::warp_shuffle_idx(first, 0));
            let own_end = range.end.min(range.start + (first + spans) * Tiling::<S>::SHAPE.span());
            for number in first..first + spans {
                let span = Span::<Tiling<S>>::nth(range, number);
                prefetch_span::<S, Tiling<S>>(
                    source,
                    span.origin + ROW_TOTAL_SPANS_AHEAD * Tiling::<S>::SHAPE.span(),
                    own_end,
                );
                if const { partial_tile::suits::<S, Tiling<S>>() } && span.len < Span::<Tiling<S>>::CAPACITY {
                    let mut is_sound = true;
                    partial_tile::for_each_span::<Tiling<S>>(
                        span.origin..span.end(),
                        #[inline(always)]
                        |span| {
                            let cursors = (&mut cursor, &mut row_cursor);
                            is_sound = is_sound
                                && self.take_span(span, (&mut progress, &mut wraps), cursors, &mut context, operator);
                            if is_sound {
                                self.close_at(span.end(), &mut progress);
                            }
                        },
                    );
                    break;
                }
                let is_sound = span.len > 0
                    && specialise(
                        source,
                        span,
                        &mut cursor,
                        #[inline(always)]
                        |span, cursor| {
                            self.take_span(
                                span,
                                (&mut progress, &mut wraps),
                                (cursor, &mut row_cursor),
                                &mut context,
                                operator,
                            )
                        },
                    );
                if !is_sound {
                    break;
                }
                self.close_at(span.end(), &mut progress);
            }
            launch.report(context.faults);
            let operator = &|left: TotalOf<S::Item, F>, right| left.join(right, &self.operation, operator);
            let then = &Tails(|left, right| join(left, right, operator));
            let tail = Tail::new(progress.first.is_some(), progress.total.map(|total| Total::new(total, wraps.open)));
            let prefix = tile.resolve(tile.publish(Some(tail), then), None, then, |_| {});
            if let Some((row, total)) = progress.first.filter(|_| warp::lane() == 0) {
                self.put(
                    row.get() - 1,
                    join(prefix.and_then(|prefix| prefix.total), Some(Total::new(total, wraps.first)), operator),
                );
            }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, cores: &dyn Cores) {
        let chunks = self.work.chunks(CPU_CHUNK);
        let mut open = Running::new(&self.operation, None);
        // SAFETY: the chunks are distinct parts of the range.
        for progress in map_on(cores, chunks.len(), &|number| unsafe { self.walk(chunks[number].clone()) }) {
            if let Some((row, total)) = progress.first {
                open.push_total(total);
                // SAFETY: the row ended in this chunk.
                unsafe { self.put(row.get() - 1, open.take()) };
            }
            if let Some(total) = progress.total {
                open.push_total(total);
            }
        }
    }
}
