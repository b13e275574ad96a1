//! The total of each run. A head is where the run before it is written out, and where its own key is.

use core::marker::PhantomData;

use super::span::load_runs;
use super::stage::Stage;
use super::tally::{Tallies, Tally};
use crate::arch::{self, WARP_SIZE};
use crate::fault::Faults;
use crate::kernel::prefix::{Tile, prefetch_ahead};
use crate::kernel::{Grid, context, remnant, sized_for_gpu, workspace_bytes};
use crate::launch::Launch;
use crate::plan::{Kernel, Work};
use crate::profile::max;
use crate::sink::Sink;
use crate::source::{Source, Value, View};
use crate::tile::{Batch, Layout, Span};
use crate::tuning::Shape;
use crate::warp;

/// For each run of `(is_head, value)`, gives `starts` its first position and `totals` its total, as far as the launch's
/// capacity allows. It counts them all.
pub struct RunTotals<'a, V, F, H, K> {
    pub work: Work<'a, V>,
    pub operator: &'a F,
    pub starts: H,
    pub totals: K,
}

struct Tiling<V, T>(PhantomData<(V, T)>);

impl<V: Source, T> Layout for Tiling<V, T> {
    const SHAPE: Shape = Shape::run_totals(V::PROFILE, size_of::<T>());
}

impl<V: Source, T: Copy> Tiling<V, T> {
    /// The stage takes the place of the source's workspace.
    const WARP_BYTES: u32 = max(Stage::<T>::bytes(Self::SHAPE), workspace_bytes::<V, Self>() as usize) as u32;
}

impl<V: View<Item = (bool, T)>, T: Value, F: Fn(T, T) -> T + Sync, H: Sink<usize>, K: Sink<T>>
    RunTotals<'_, V, F, H, K>
{
    /// # Safety
    /// Only one thread may call this for a run.
    #[inline(always)]
    unsafe fn put_start(&self, run: usize, position: usize) -> Faults {
        let mut faults = Faults::default();
        if run < self.work.launch.capacities[0] {
            // SAFETY: the run is below the capacity.
            faults.sift(unsafe { self.starts.put(run, position) });
        }
        faults
    }

    /// Writes the total of the run before the given one, if there is such a run.
    ///
    /// # Safety
    /// As for `put_start`.
    #[inline(always)]
    unsafe fn put_total_before(&self, run: usize, total: T) {
        if run.wrapping_sub(1) < self.work.launch.capacities[0] {
            // SAFETY: as in `put_start`.
            _ = unsafe { self.totals.put(run - 1, total) };
        }
    }

    /// # Safety
    /// Only one thread may call this.
    #[inline(always)]
    unsafe fn finish(&self, all: Option<Tally<T>>) {
        // SAFETY: no head follows the last run.
        unsafe {
            self.work.launch.finish_count(0, all.map_or(0, |all| all.heads));
            if let Some(all) = all {
                self.put_total_before(all.heads, all.total);
            }
        }
    }
}

impl<V: View<Item = (bool, T)>, T: Value, F: Fn(T, T) -> T + Sync, H: Sink<usize>, K: Sink<T>> Kernel
    for RunTotals<'_, V, F, H, K>
{
    fn grid(&self) -> Grid {
        Tile::<Tally<T>, Tiling<V, T>>::grid(self.work.range.len(), 1, Tiling::<V, T>::WARP_BYTES)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling<V, T>>();
        let (Work { source, range, .. }, operator) = (&self.work, &sized_for_gpu(self.operator));
        let mut context = context(Tile::<Tally<T>, Tiling<V, T>>::FREE, Tiling::<V, T>::WARP_BYTES);
        let stage = Stage::<T>::at(context.workspace, Tiling::<V, T>::SHAPE);
        let join = &Tallies(operator);
        // SAFETY: the launch is as `grid` asked. Ranks are distinct and within the warp's stage, and each head but one
        // at the span's start has a total before it.
        unsafe {
            let Some((tile, span)) = Tile::<Tally<T>, Tiling<V, T>>::draw(launch, range, 1) else { return };
            let loops = const { remnant::suits::<V, Tiling<V, T>>() };
            let share = if loops { remnant::share::<Tiling<V, T>>(range, span) } else { None };
            let span = Span::<Tiling<V, T>>::nth(range, span);
            let (is_remnant, origin) = (share.is_some(), share.as_ref().map_or(span.origin, |share| share.start));
            let (batch, heads, tally) = if let Some(share) = share {
                let tally = stage.fill_from::<V, Tiling<V, T>>(source, share, range.start, &mut context, operator);
                (Batch::blank(), 0, tally)
            } else {
                prefetch_ahead(source, span, range.end);
                let (batch, heads, ends) = span.specialise_if(
                    loops || span.len == Span::<Tiling<V, T>>::CAPACITY,
                    #[inline(always)]
                    |span| load_runs(source, span, range.start, &mut context, operator),
                );
                let count = warp::sum(heads.count_ones()) as usize;
                (batch, heads, ends.map(|ends| Tally { heads: count, total: ends.last_total }))
            };
            let (published, count) = (tile.publish(tally, join), tally.map_or(0, |tally| tally.heads as u32));
            if !is_remnant && count > 0 {
                stage.append(0, origin, span, batch, heads);
            }
            let prefix = tile.resolve(published, None, join, |all| self.finish(all));
            let mut rank = warp::lane();
            while rank < count {
                let (run, (offset, own)) = (prefix.map_or(0, |prefix| prefix.heads) + rank as usize, stage.head(rank));
                context.faults = context.faults.and(self.put_start(run, origin + offset));
                if let Some(total) = warp::join(prefix.filter(|_| rank == 0).map(|prefix| prefix.total), own, operator)
                {
                    self.put_total_before(run, total);
                }
                rank += WARP_SIZE;
            }
            launch.report(context.faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn crate::plan::Cores) {
        use crate::joining::Joining;

        let (chunks, first) = (self.work.chunks(crate::tuning::CPU_CHUNK), self.work.range.start);
        let join = &|left, right| Tallies(self.operator).join(left, right);
        let mut all = None;
        // A few chunks at a time, so that their heads stay in cache until they are written.
        for chunks in chunks.chunks(4 * cores.count()) {
            let found = crate::plan::map_on(cores, chunks.len(), |number| {
                let (mut heads, mut running) = (Vec::new(), None);
                let visit = |position, (is_head, value)| {
                    if is_head || position == first {
                        heads.push((position, running.take()));
                    }
                    running = warp::join(running, Some(value), self.operator);
                };
                // SAFETY: the chunk is part of the range.
                unsafe { launch.report(self.work.source.walk(chunks[number].clone(), visit)) };
                (running.map(|total| Tally { heads: heads.len(), total }), heads)
            });
            let prefixes = Vec::from_iter(found.iter().map(|&(own, _)| {
                let through = warp::join(all, own, join);
                core::mem::replace(&mut all, through)
            }));
            // SAFETY: each head has a run of its own.
            cores.for_each(chunks.len(), &|number| unsafe {
                let (mut open, runs) =
                    (prefixes[number].map(|prefix| prefix.total), prefixes[number].map_or(0, |prefix| prefix.heads)..);
                for (run, &(position, before)) in runs.zip(&found[number].1) {
                    launch.report(self.put_start(run, position));
                    if let Some(total) = warp::join(open.take(), before, self.operator) {
                        self.put_total_before(run, total);
                    }
                }
            });
        }
        // SAFETY: it is called once.
        unsafe { self.finish(all) };
    }
}
