//! The scan that starts again at each head.

use core::marker::PhantomData;
use core::ops::Range;

use super::span::{Ends, load_runs};
use super::tail::{Tail, Tails};
use crate::arch;
#[cfg(not(target_arch = "nvptx64"))]
use crate::base::{Cause, Fault, Running};
use crate::base::{Faults, Operation, Shape, TileLayout, Value, join};
use crate::coop::{Batch, Joining, Span, warp};
use crate::engines::loading::{context, sized_for_gpu, workspace_bytes};
use crate::engines::partial_tile;
use crate::engines::single_pass::{Tile, prefetch_ahead};
use crate::engines::sums::steps;
use crate::engines::sums::steps::Steps;
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::tuning::CPU_CHUNK;
use crate::protocol::{
    Accepts, Algorithm, Checked, Context, Division, Fusing, GpuSize, Grid, Kernel, Launch, Launches, Length, Nth, Room,
    Sink, Source, Terms, View, Work,
};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::{Cores, map_on};

/// The scan of each run of a view of `(is_head, value)`.
#[derive(Clone, Copy)]
pub struct ScanningRuns<T, F> {
    /// The initial value of each run, if the scan is exclusive.
    pub exclusive_from: Option<T>,
    /// An associative operator. If it is checked, its origin must be that initial value, or else zero.
    pub operator: F,
}

impl<V: View<Item = (bool, T)>, T: Value, F: Operation<T> + Value> Algorithm<V> for ScanningRuns<T, F> {
    type Item = T;
    const TERMS: Terms =
        Terms { can_fail: F::IS_CHECKED, ..Terms::one_kernel(Length::PerPosition, Division::Indivisible) };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<T>>) {
        let sink = &output.sink_for(Length::PerPosition);
        // SAFETY: the view is checked, and the sink has room for each position.
        unsafe { on.launch(Nth::<0>, RunScan { plan: self, work: input.work(), sink }) }
    }
}

impl<V: View<Item = (bool, T)>, T: Value, F: Operation<T> + Value> Fusing<V> for ScanningRuns<T, F> {
    const ACCEPTS: Accepts = Accepts::Maps;
}

struct RunScan<'a, V, T, F, K> {
    plan: &'a ScanningRuns<T, F>,
    work: Work<'a, V>,
    sink: &'a K,
}

struct Tiling<V, T>(PhantomData<(V, T)>);

impl<V: Source, T> TileLayout for Tiling<V, T> {
    const SHAPE: Shape = Shape::run_scan(V::PROFILE, size_of::<T>());
}

impl<V: View<Item = (bool, T)>, T: Value, F: Operation<T>, K: Sink<T>> RunScan<'_, V, T, F, K> {
    /// Where the total through a position is in the result. An exclusive scan shows it at the next, if the run goes on.
    ///
    /// # Safety
    /// The position must be within the range.
    #[inline(always)]
    unsafe fn shown_at(&self, position: usize) -> Option<usize> {
        if self.plan.exclusive_from.is_none() {
            return Some(position);
        }
        // SAFETY: the next position is read only if it is within the range.
        let goes_on = |&next: &usize| matches!(unsafe { self.work.source.read(next) }, Ok(Some((false, _))));
        Some(position + 1).filter(|&next| next < self.work.range.end).filter(goes_on)
    }

    /// Completes a scanned span with the tail of all that came before it, and writes it.
    ///
    /// # Safety
    /// The span must be this warp's alone, and [`load_runs`] must have given the rest for it.
    #[inline(always)]
    unsafe fn write<L: TileLayout>(
        &self,
        span: Span<L>,
        (mut batch, heads, reach, ends): (Batch<T, L>, u64, F::Reach, &Ends<T>),
        prefix: Option<Tail<T>>,
        faults: &mut Faults,
        operator: &impl Fn(T, T) -> T,
    ) {
        let prefix = prefix.map(|tail| tail.total);
        let open = ends.first_head.min(span.len) as i32 - span.offset(0) as i32;
        // SAFETY: a span that has ends has all its items, and the shift leaves only the first without one.
        unsafe {
            if steps::may_wrap(&self.plan.operator, reach, L::SHAPE.span(), prefix) {
                let steps = Steps::of(&self.plan.operator, (span, &mut batch, Some(heads)), prefix);
                self.work.launch.report(steps.overflow(|position| self.shown_at(position)));
            }
            if let Some(prefix) = prefix {
                for item in 0..L::ITEMS {
                    if (Span::<L>::distance(item) as i32) < open {
                        batch.set(item, operator(prefix, batch.slot(item).assume_init()));
                    }
                }
            }
            if let Some(initial) = self.plan.exclusive_from {
                warp::shift_span(&mut batch);
                for item in 0..L::ITEMS {
                    if span.covers(item) {
                        let is_first = item == 0 && warp::lane() == 0;
                        let before = if is_first { prefix } else { Some(batch.slot(item).assume_init()) };
                        let before = before.filter(|_| heads >> item & 1 == 0);
                        batch.set(item, before.map_or(initial, |before| operator(initial, before)));
                    }
                }
            }
            self.sink.put_all(span, &batch, faults);
        }
    }

    /// Joins a warp's share of the partial tile to `tail`. A warp goes through its share twice: for its own tail, and after
    /// the look-back to write. A span with a fault is left out, since nobody will see the output.
    ///
    /// # Safety
    /// As for [`load_runs`], with a share that is this warp's alone.
    #[inline(always)]
    unsafe fn scan_share<const WRITES: bool>(
        &self,
        share: Range<usize>,
        mut tail: Option<Tail<T>>,
        context: &mut Context,
        operator: &impl Fn(T, T) -> T,
    ) -> Option<Tail<T>> {
        let Work { source, range, .. } = &self.work;
        partial_tile::for_each_span::<Tiling<V, T>>(
            share,
            #[inline(always)]
            // SAFETY: the caller's promise.
            |span| unsafe {
                let (batch, heads, reach, Some(ends)) =
                    load_runs(source, span, range.start, context, &self.plan.operator)
                else {
                    return;
                };
                if WRITES {
                    self.write(span, (batch, heads, reach, &ends), tail, &mut context.faults, operator);
                }
                let own = Tail::new(ends.first_head < span.len, ends.last_total);
                // If the compiler knew that there is now a tail, it would make a copy of the loop for the first span.
                let own = Some(own).filter(|_| arch::opaque(1) > 0);
                tail = join(tail, own, &|left, right| Tails(operator).join(left, right));
            },
        );
        tail
    }
}

impl<V: View<Item = (bool, T)>, T: Value, F: Operation<T> + Value, K: Sink<T>> Kernel for RunScan<'_, V, T, F, K> {
    fn grid(&self, _: GpuSize) -> Grid {
        Tile::<Tail<T>, Tiling<V, T>>::grid(self.work.range.len(), 1, workspace_bytes::<V, Tiling<V, T>>())
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling<V, T>>();
        let (Work { source, range, .. }, operator) = (&self.work, &sized_for_gpu(&self.plan.operator));
        let mut context = context(Tile::<Tail<T>, Tiling<V, T>>::FREE, workspace_bytes::<V, Tiling<V, T>>());
        let joining = &Tails(operator);
        // SAFETY: the launch is as `grid` asked, and the span or the share is within the range and this warp's alone.
        unsafe {
            let Some((tile, span)) = Tile::<Tail<T>, Tiling<V, T>>::draw(launch, range, 1) else { return };
            let loops = const { partial_tile::suits::<V, Tiling<V, T>>() };
            let share = if loops { partial_tile::share::<Tiling<V, T>>(range, span) } else { None };
            let span = Span::<Tiling<V, T>>::nth(range, span);
            let is_plain = loops || span.len == Span::<Tiling<V, T>>::CAPACITY;
            let (batch, heads, reach, ends, own) = if let Some(share) = share.clone() {
                (
                    Batch::blank(),
                    0,
                    F::Reach::default(),
                    None,
                    self.scan_share::<false>(share, None, &mut context, operator),
                )
            } else {
                prefetch_ahead(source, span, range.end, launch);
                let (batch, heads, reach, ends) = span.specialise_if(
                    is_plain,
                    #[inline(always)]
                    |span| load_runs(source, span, range.start, &mut context, &self.plan.operator),
                );
                let own = ends.as_ref().map(|ends| Tail::new(ends.first_head < span.len, ends.last_total));
                (batch, heads, reach, ends, own)
            };
            let prefix = tile.resolve(tile.publish(own, joining), None, joining, |_| {});
            if let Some(share) = share {
                self.scan_share::<true>(share, prefix, &mut context, operator);
            } else if let Some(ends) = ends {
                span.specialise_if(
                    is_plain,
                    #[inline(always)]
                    |span| self.write(span, (batch, heads, reach, &ends), prefix, &mut context.faults, operator),
                );
            }
            launch.report(context.faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let (source, chunks, operation) = (self.work.source, self.work.chunks(CPU_CHUNK), &self.plan.operator);
        // The last chunk's tail is not needed, so a short input is read once.
        let tails = map_on(cores, chunks.len().saturating_sub(1), &|number| {
            let (mut is_cut, mut running) = (false, Running::new(operation, None));
            let visit = |_, (is_head, value)| {
                if is_head {
                    is_cut = true;
                    running.take();
                }
                running.push(value);
            };
            // SAFETY: the chunk is part of the range. Its faults are reported below.
            unsafe { source.walk(chunks[number].clone(), visit) };
            (is_cut, running.value())
        });
        let (mut prefixes, mut open) = (vec![None], Running::new(operation, None));
        for (is_cut, total) in tails {
            if is_cut {
                open.take();
            }
            if let Some(total) = total {
                open.push(total);
            }
            prefixes.push(open.value());
        }
        // SAFETY: the chunks are distinct parts of the range.
        cores.for_each(chunks.len(), &|number| unsafe {
            let (mut running, mut overflow) = (Running::new(operation, prefixes[number]), None);
            launch.report(source.walk(chunks[number].clone(), |position, (is_head, value)| {
                if is_head {
                    running.take();
                }
                let before = running.value();
                if operation.wrap(before, value) != 0 && overflow.is_none() {
                    overflow = self.shown_at(position);
                }
                running.push(value);
                let exclusive = |initial| before.map_or(initial, |before| operation.apply(initial, before));
                if let Some(total) = self.plan.exclusive_from.map(exclusive).or_else(|| running.value()) {
                    _ = self.sink.put(position, total);
                }
            }));
            launch.report(Faults(overflow.map_or(0, |position| Fault::new(Cause::Overflow, position).pack())));
        });
    }
}
