//! The total of each run. A head is where the run before it is written out, and where its own key is.

use core::marker::PhantomData;

use super::span::load_runs;
use super::stage::Stage;
use super::tally::{Tallies, Tally};
use crate::arch;
#[cfg(not(target_arch = "nvptx64"))]
use crate::base::Running;
use crate::base::{Cause, Fault, Faults, Operation, Shape, TileLayout, Total, TotalOf, Value, WARP_SIZE, join, max};
use crate::coop::{Batch, Span, warp};
use crate::engines::loading::{context, sized_for_gpu, workspace_bytes};
use crate::engines::partial_tile;
use crate::engines::single_pass::{Tile, prefetch_ahead};
use crate::engines::sums::steps;
use crate::engines::sums::steps::{Steps, Wraps};
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::tuning::CPU_CHUNK;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::{Cores, map_on};
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Sink, Source, View, Work};

/// For each run of `(is_head, value)`, gives `starts` its first position and `totals` its total, as far as the launch's
/// capacity allows. It counts them all.
pub struct RunTotals<'a, V, F, H, K> {
    pub work: Work<'a, V>,
    pub operation: &'a F,
    pub starts: H,
    pub totals: K,
}

struct Tiling<V, T>(PhantomData<(V, T)>);

impl<V: Source, T> TileLayout for Tiling<V, T> {
    const SHAPE: Shape = Shape::run_totals(V::PROFILE, size_of::<T>());
}

impl<V: Source, T: Copy> Tiling<V, T> {
    /// The stage takes the place of the source's workspace.
    const WARP_BYTES: u32 = max(Stage::<T>::bytes(Self::SHAPE), workspace_bytes::<V, Self>() as usize) as u32;
}

impl<V: View<Item = (bool, T)>, T: Value, F: Operation<T>, H: Sink<usize>, K: Sink<T>> RunTotals<'_, V, F, H, K> {
    /// # Safety
    /// Only one thread may call this for a run.
    #[inline(always)]
    unsafe fn put_start(&self, run: usize, position: usize) -> Faults {
        let mut faults = Faults::default();
        if run < self.work.launch.capacities[0] {
            // SAFETY: the run is below the capacity.
            faults.ok(unsafe { self.starts.put(run, position) });
        }
        faults
    }

    /// Writes the total of the run before the given one, if there is such a run.
    ///
    /// # Safety
    /// As for `put_start`.
    #[inline(always)]
    unsafe fn put_total_before(&self, run: usize, total: TotalOf<T, F>) {
        if run.wrapping_sub(1) < self.work.launch.capacities[0] {
            // SAFETY: as in `put_start`; and the launch is valid.
            unsafe {
                _ = self.totals.put(run - 1, total.value);
                if !total.fits() {
                    self.work.launch.report(Faults(Fault::new(Cause::Overflow, run - 1).pack()));
                }
            }
        }
    }

    /// # Safety
    /// Only one thread may call this.
    #[inline(always)]
    unsafe fn finish(&self, all: Option<Tally<TotalOf<T, F>>>) {
        // SAFETY: no head follows the last run.
        unsafe {
            self.work.launch.finish_count(0, all.map_or(0, |all| all.heads));
            if let Some(all) = all {
                self.put_total_before(all.heads, all.total);
            }
        }
    }
}

impl<V: View<Item = (bool, T)>, T: Value, F: Operation<T>, H: Sink<usize>, K: Sink<T>> Kernel
    for RunTotals<'_, V, F, H, K>
{
    fn grid(&self, _: GpuSize) -> Grid {
        Tile::<Tally<TotalOf<T, F>>, Tiling<V, T>>::grid(self.work.range.len(), 1, Tiling::<V, T>::WARP_BYTES)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling<V, T>>();
        let (Work { source, range, .. }, operation) = (&self.work, self.operation);
        let operator = &|left: TotalOf<T, F>, right| left.join(right, operation, &sized_for_gpu(operation));
        let mut context = context(Tile::<Tally<TotalOf<T, F>>, Tiling<V, T>>::FREE, Tiling::<V, T>::WARP_BYTES);
        let stage = Stage::<T>::at(context.workspace, Tiling::<V, T>::SHAPE);
        let joining = &Tallies(operator);
        // SAFETY: the launch is as `grid` asked. Ranks are distinct and within the warp's stage, and each head but one
        // at the span's start has a total before it.
        unsafe {
            let Some((tile, span)) = Tile::<Tally<TotalOf<T, F>>, Tiling<V, T>>::draw(launch, range, 1) else { return };
            let loops = const { partial_tile::suits::<V, Tiling<V, T>>() };
            let share = if loops { partial_tile::share::<Tiling<V, T>>(range, span) } else { None };
            let span = Span::<Tiling<V, T>>::nth(range, span);
            let (is_partial, origin) = (share.is_some(), share.as_ref().map_or(span.origin, |share| share.start));
            let (batch, heads, tally, wraps) = if let Some(share) = share {
                let (tally, wraps) =
                    stage.fill_from::<V, Tiling<V, T>, F>(source, share, range.start, &mut context, operation);
                (Batch::blank(), 0, tally, wraps)
            } else {
                prefetch_ahead(source, span, range.end, launch);
                let (mut batch, heads, reach, ends) = span.specialise_if(
                    loops || span.len == Span::<Tiling<V, T>>::CAPACITY,
                    #[inline(always)]
                    |span| load_runs(source, span, range.start, &mut context, operation),
                );
                let count = warp::sum(heads.count_ones()) as usize;
                let mut wraps = Wraps::NONE;
                if steps::may_wrap(operation, reach, Tiling::<V, T>::SHAPE.span(), None) {
                    let span = if loops { span.assume_full() } else { span };
                    wraps = Steps::of(operation, (span, &mut batch, Some(heads)), None).count();
                }
                let tally = ends.map(|ends| Tally { heads: count, total: Total::new(ends.last_total, wraps.last) });
                (batch, heads, tally, wraps)
            };
            let (published, count) = (tile.publish(tally, joining), tally.map_or(0, |tally| tally.heads as u32));
            if !is_partial && count > 0 {
                stage.append(0, origin, span, batch, heads);
            }
            let prefix = tile.resolve(
                published,
                None,
                joining,
                #[inline(always)]
                |all| self.finish(all),
            );
            let mut rank = warp::lane();
            while rank < count {
                let (run, (offset, own)) = (prefix.map_or(0, |prefix| prefix.heads) + rank as usize, stage.head(rank));
                context.faults = context.faults.and(self.put_start(run, origin + offset));
                let own_wraps = if rank == 0 { wraps.first } else { i32::from(wraps.first_overflow == Some(rank)) };
                let own = own.map(|own| Total::new(own, own_wraps));
                if let Some(total) = join(prefix.filter(|_| rank == 0).map(|prefix| prefix.total), own, operator) {
                    self.put_total_before(run, total);
                }
                rank += WARP_SIZE;
            }
            launch.report(context.faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let (chunks, first) = (self.work.chunks(CPU_CHUNK), self.work.range.start);
        let (mut runs, mut open) = (0, Running::new(self.operation, None));
        // A few chunks at a time, so that their heads stay in cache until they are written.
        for chunks in chunks.chunks(4 * cores.count()) {
            let mut found = map_on(cores, chunks.len(), &|number| {
                let (mut heads, mut running) = (Vec::new(), Running::new(self.operation, None));
                let visit = |position, (is_head, value)| {
                    if is_head || position == first {
                        heads.push((position, running.take()));
                    }
                    running.push(value);
                };
                // SAFETY: the chunk is part of the range.
                unsafe { launch.report(self.work.source.walk(chunks[number].clone(), visit)) };
                (heads, running.total())
            });
            // The run that a chunk's first head ends may have begun in an earlier chunk.
            let mut first_runs = Vec::with_capacity(found.len());
            for (heads, last) in &mut found {
                if let Some((_, before)) = heads.first_mut() {
                    if let Some(total) = *before {
                        open.push_total(total);
                    }
                    *before = open.take();
                }
                if let Some(total) = *last {
                    open.push_total(total);
                }
                first_runs.push(runs);
                runs += heads.len();
            }
            // SAFETY: each head has a run of its own.
            cores.for_each(chunks.len(), &|number| unsafe {
                for (run, &(position, before)) in (first_runs[number]..).zip(&found[number].0) {
                    launch.report(self.put_start(run, position));
                    if let Some(total) = before {
                        self.put_total_before(run, total);
                    }
                }
            });
        }
        // SAFETY: it is called once.
        unsafe { self.finish(open.total().map(|total| Tally { heads: runs, total })) };
    }
}
