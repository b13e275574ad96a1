//! The total of each run. A head is where the run before it is written out, and where its own key is.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::span::load_runs;
use crate::arch::{self, WARP_SIZE};
use crate::block::Shared;
use crate::fault::Faults;
use crate::joining::{Joining, fold_few, if_wanted};
use crate::kernel::prefix::{Tile, prefetch_ahead};
use crate::kernel::{Grid, context, sized_for_gpu, workspace_bytes};
use crate::launch::Launch;
use crate::plan::{Kernel, Work};
use crate::profile::max;
use crate::sink::Sink;
use crate::source::{Source, Value, View};
use crate::tile::{Layout, Span};
use crate::tuning::Shape;
use crate::warp;

/// The number of heads in a stretch, and its total from the last of them on.
#[derive(Clone, Copy)]
struct Tally<T> {
    heads: usize,
    total: T,
}

/// Joins tallies, with an operator on their totals.
struct Tallies<F>(F);

impl<T: Copy, F: Fn(T, T) -> T> Joining<Tally<T>> for Tallies<F> {
    #[inline(always)]
    fn join(&self, left: Tally<T>, right: Tally<T>) -> Tally<T> {
        let total = if right.heads > 0 { right.total } else { self.0(left.total, right.total) };
        Tally { heads: left.heads + right.heads, total }
    }

    #[inline(always)]
    unsafe fn fold(&self, total: Tally<T>, value: MaybeUninit<Tally<T>>, wanted: u32) -> Tally<T> {
        // SAFETY: the caller's promise.
        unsafe {
            let heads = if_wanted(value, wanted).map_or(0, |tally| tally.heads as u32);
            let from_last_head = wanted & !0 << (arch::warp_vote_ballot(heads > 0) | 1).ilog2();
            let last = fold_few(total, value, from_last_head, |left, right| self.join(left, right));
            Tally { heads: total.heads + warp::sum(heads) as usize, total: last.total }
        }
    }
}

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

impl<V: Source, T> Tiling<V, T> {
    const OFFSET_BYTES: usize = Self::SHAPE.span() * size_of::<u16>();
    /// The stage takes the place of the source's workspace.
    const WARP_BYTES: u32 =
        max(Self::OFFSET_BYTES + Self::SHAPE.span() * size_of::<T>(), workspace_bytes::<V, Self>() as usize) as u32;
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
        let offsets = Shared::<u16>::at(context.workspace);
        let totals_before = Shared::<MaybeUninit<T>>::at(context.workspace + Tiling::<V, T>::OFFSET_BYTES as u32);
        let join = &Tallies(operator);
        // SAFETY: the launch is as `grid` asked. Ranks are distinct and within the warp's stage, and each head but one
        // at the span's start has a total before it.
        unsafe {
            let Some((tile, span)) = Tile::<Tally<T>, Tiling<V, T>>::draw(launch, range, 1) else { return };
            let span = Span::<Tiling<V, T>>::nth(range, span);
            prefetch_ahead(source, span, range.end);
            let (mut batch, heads, ends) = load_runs(source, span, range.start, &mut context, operator);
            let count = warp::sum(heads.count_ones());
            let published =
                tile.publish(ends.map(|ends| Tally { heads: count as usize, total: ends.last_total }), join);
            if count > 0 {
                warp::shift_span(&mut batch);
                warp::rank_span::<Tiling<V, T>>(
                    heads,
                    #[inline(always)]
                    |item, rank| {
                        offsets.write(rank, span.offset(item) as u16);
                        totals_before.write(rank, batch.slot(item));
                    },
                );
            }
            let prefix = tile.resolve(published, None, join, |all| self.finish(all));
            let mut rank = warp::lane();
            while rank < count {
                let (run, offset) = (prefix.map_or(0, |prefix| prefix.heads) + rank as usize, offsets.read(rank));
                context.faults = context.faults.and(self.put_start(run, span.origin + usize::from(offset)));
                let own = if offset > 0 { Some(totals_before.read(rank).assume_init()) } else { None };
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
