//! The scan that starts again at each head.

use core::marker::PhantomData;

use super::span::load_runs;
use super::tail::{Tail, Tails};
use crate::kernel::prefix::{Tile, prefetch_ahead};
use crate::kernel::{Grid, context, sized_for_gpu, workspace_bytes};
use crate::launch::Launch;
use crate::plan::{Engine, Kernel, Length, Plan, Scan, Work, kind};
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::{Source, Value, View};
use crate::tile::{Layout, Span};
use crate::tuning::Shape;
use crate::{arch, warp};

/// The scan of each run of a view of `(is_head, value)`.
pub struct ScanningRuns<V, T, F> {
    /// The items.
    pub view: V,
    /// The initial value of each run, if the scan is exclusive.
    pub exclusive_from: Option<T>,
    /// An associative operator.
    pub operator: F,
}

impl<V, T, F> Sealed for ScanningRuns<V, T, F> {}

impl<V: View<Item = (bool, T)>, T: Value, F: Fn(T, T) -> T + Value> Scan for ScanningRuns<V, T, F> {}

impl<V: View<Item = (bool, T)>, T: Value, F: Fn(T, T) -> T + Value> Plan for ScanningRuns<V, T, F> {
    type Item = T;
    type Kind = kind::Sequence;
    type Input = V;
    const LENGTH: Length = Length::PerPosition;

    #[inline(always)]
    fn input(&mut self) -> &mut V {
        &mut self.view
    }

    #[inline(always)]
    unsafe fn run<K: Sink<T>>(&self, engine: &mut impl Engine, work: Work<V>, [sink, _]: [&K; 2]) {
        let launch = work.launch;
        // SAFETY: the caller's promise.
        unsafe { engine.run_kernel(&RunScan { plan: self, work, sink }, launch) }
    }
}

struct RunScan<'a, V, T, F, K> {
    plan: &'a ScanningRuns<V, T, F>,
    work: Work<'a, V>,
    sink: &'a K,
}

struct Tiling<V, T>(PhantomData<(V, T)>);

impl<V: Source, T> Layout for Tiling<V, T> {
    const SHAPE: Shape = Shape::run_scan(V::PROFILE, size_of::<T>());
}

impl<V: View<Item = (bool, T)>, T: Value, F: Fn(T, T) -> T + Value, K: Sink<T>> Kernel for RunScan<'_, V, T, F, K> {
    fn grid(&self) -> Grid {
        Tile::<Tail<T>, Tiling<V, T>>::grid(self.work.range.len(), 1, workspace_bytes::<V, Tiling<V, T>>())
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling<V, T>>();
        let (Work { source, range, .. }, operator) = (&self.work, &sized_for_gpu(&self.plan.operator));
        let mut context = context(Tile::<Tail<T>, Tiling<V, T>>::FREE, workspace_bytes::<V, Tiling<V, T>>());
        let join = &Tails(operator);
        // SAFETY: the launch is as `grid` asked, and the span is within the range and this warp's alone. A span that
        // has ends has all its items, and the shift leaves only the first without one.
        unsafe {
            let Some((tile, span)) = Tile::<Tail<T>, Tiling<V, T>>::draw(launch, range, 1) else { return };
            let span = Span::<Tiling<V, T>>::nth(range, span);
            prefetch_ahead(source, span, range.end);
            let (mut batch, heads, ends) = span.specialise(
                #[inline(always)]
                |span| load_runs(source, span, range.start, &mut context, operator),
            );
            let own = ends.as_ref().map(|ends| Tail::new(ends.first_head < span.len, ends.last_total));
            let prefix = tile.resolve(tile.publish(own, join), None, join, |_| {}).map(|tail| tail.total);
            let Some(ends) = ends else { return launch.report(context.faults) };
            span.specialise(
                #[inline(always)]
                |span| {
                    let open = ends.first_head.min(span.len) as i32 - span.offset(0) as i32;
                    if let Some(prefix) = prefix {
                        for item in 0..Tiling::<V, T>::ITEMS {
                            if (Span::<Tiling<V, T>>::distance(item) as i32) < open {
                                batch.set(item, operator(prefix, batch.slot(item).assume_init()));
                            }
                        }
                    }
                    if let Some(initial) = self.plan.exclusive_from {
                        warp::shift_span(&mut batch);
                        for item in 0..Tiling::<V, T>::ITEMS {
                            if span.covers(item) {
                                let is_first = item == 0 && warp::lane() == 0;
                                let before = if is_first { prefix } else { Some(batch.slot(item).assume_init()) };
                                let before = before.filter(|_| heads >> item & 1 == 0);
                                batch.set(item, before.map_or(initial, |before| operator(initial, before)));
                            }
                        }
                    }
                    self.sink.put_all(span, &batch, &mut context.faults);
                },
            );
            launch.report(context.faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn crate::plan::Cores) {
        let (source, chunks, operator) =
            (self.work.source, self.work.chunks(crate::tuning::CPU_CHUNK), &self.plan.operator);
        let join = &|left, right| crate::joining::Joining::join(&Tails(operator), left, right);
        // The last chunk's tail is not needed, so a short input is read once.
        let mut prefixes = crate::plan::map_on(cores, chunks.len().saturating_sub(1), |number| {
            let mut tail = None;
            // SAFETY: the chunk is part of the range. Its faults are reported below.
            unsafe {
                source.walk(chunks[number].clone(), |_, (is_cut, total)| {
                    tail = warp::join(tail, Some(Tail::new(is_cut, total)), join)
                })
            };
            tail
        });
        prefixes.insert(0, None);
        (1..prefixes.len())
            .for_each(|number| prefixes[number] = warp::join(prefixes[number - 1], prefixes[number], join));
        // SAFETY: the chunks are distinct parts of the range.
        cores.for_each(chunks.len(), &|number| unsafe {
            let mut running = prefixes[number].map(|tail| tail.total);
            launch.report(source.walk(chunks[number].clone(), |position, (is_head, value)| {
                let before = running.filter(|_| !is_head);
                let through = *running.insert(before.map_or(value, |before| operator(before, value)));
                let exclusive = |initial| before.map_or(initial, |before| operator(initial, before));
                _ = self.sink.put(position, self.plan.exclusive_from.map_or(through, exclusive));
            }));
        });
    }
}
