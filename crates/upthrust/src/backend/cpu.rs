//! The engines on the CPU, on rayon.
//!
//! Work is cut into chunks whose size does not depend on the number of threads, so float sums are repeatable. Scan
//! and compaction read each item once, into buffers that stay in cache until their place in the output is known.

use std::ops::Range;

use rayon::prelude::*;
use upthrust_device::internal::{Cores, Engine, Faults, Kernel, Launch, Sink, Start, Value, Work, join};
use upthrust_device::prelude::Source;

const CHUNK_BYTES: usize = 128 << 10;
const CHUNKS_PER_THREAD: usize = 4;

/// A range, cut into chunks of items of type `T`.
struct Chunks {
    range: Range<usize>,
    len: usize,
}

impl Chunks {
    fn new<T>(range: Range<usize>) -> Self {
        Self { range, len: (CHUNK_BYTES / size_of::<T>().max(4)).max(1) }
    }

    /// For work whose result does not depend on the cut. A source that steps can have far more positions than it
    /// reads or keeps, or very few and slow ones, so its chunks follow the range.
    fn of_source<S: Source, T>(range: Range<usize>) -> Self {
        let Self { range, len } = Self::new::<T>(range);
        let share = range.len() / (CHUNKS_PER_THREAD * rayon::current_num_threads());
        Self { range, len: if S::PROFILE.steps { share.clamp(len.div_ceil(16), 16 * len) } else { len } }
    }

    fn count(&self) -> usize {
        self.range.len().div_ceil(self.len)
    }

    fn nth(&self, number: usize) -> Range<usize> {
        let start = self.range.start + number * self.len;
        start..self.range.end.min(start + self.len)
    }

    /// Takes a few chunks for each thread at a time. Their states are filled in parallel, settled in order, and then
    /// drained in parallel.
    fn in_rounds<State: Default + Send>(
        &self,
        fill: impl Fn(&mut State, Range<usize>) + Sync,
        mut settle: impl FnMut(&mut State),
        drain: impl Fn(&mut State, Range<usize>) + Sync,
    ) {
        let width = self.count().min(CHUNKS_PER_THREAD * rayon::current_num_threads());
        let mut states: Vec<State> = (0..width).map(|_| State::default()).collect();
        for first in (0..self.count()).step_by(width.max(1)) {
            let states = &mut states[..width.min(self.count() - first)];
            states.par_iter_mut().enumerate().for_each(|(index, state)| fill(state, self.nth(first + index)));
            states.iter_mut().for_each(&mut settle);
            states.par_iter_mut().enumerate().for_each(|(index, state)| drain(state, self.nth(first + index)));
        }
    }
}

struct Scanned<T> {
    totals: Vec<T>,
    prefix: Option<T>,
}

impl<T> Default for Scanned<T> {
    fn default() -> Self {
        Self { totals: Vec::new(), prefix: None }
    }
}

struct Sorted<T> {
    sides: [Vec<T>; 2],
    starts: [usize; 2],
}

impl<T> Default for Sorted<T> {
    fn default() -> Self {
        Self { sides: Default::default(), starts: [0; 2] }
    }
}

pub(crate) struct Cpu;

impl Cores for Cpu {
    fn count(&self) -> usize {
        rayon::current_num_threads()
    }

    fn for_each(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..tasks).into_par_iter().for_each(task);
    }
}

impl Engine for Cpu {
    const RUNS_GRIDS: bool = false;

    fn is_leader(&self) -> bool {
        true
    }

    unsafe fn for_each<S: Source>(&mut self, Work { source, range, launch }: Work<S>, sink: &impl Sink<S::Item>) {
        let chunks = Chunks::of_source::<S, S::Item>(range);
        // SAFETY: the chunks are distinct parts of the range.
        (0..chunks.count()).into_par_iter().for_each(|number| unsafe {
            let (source, mut refused) = (source, Faults::default());
            let faults = source.walk(chunks.nth(number), |position, item| _ = refused.sift(sink.put(position, item)));
            launch.report(faults.and(refused));
        });
    }

    unsafe fn reduce<S: Source>(
        &mut self,
        Work { source, range, launch }: Work<S>,
        operator: &(impl Fn(S::Item, S::Item) -> S::Item + Sync),
        finish: impl Fn(Option<S::Item>),
    ) {
        let mut total = None;
        Chunks::new::<S::Item>(range).in_rounds(
            |of_chunk: &mut Option<S::Item>, chunk| {
                let mut total = None;
                // SAFETY: the chunk is part of the range.
                unsafe { launch.report(source.walk(chunk, |_, item| total = join(total, Some(item), operator))) };
                *of_chunk = total;
            },
            |of_chunk| total = join(total, *of_chunk, operator),
            |_, _| {},
        );
        finish(total);
    }

    unsafe fn scan<S: Source>(
        &mut self,
        Work { source, range, launch }: Work<S>,
        start: Start<S::Item>,
        operator: &(impl Fn(S::Item, S::Item) -> S::Item + Sync),
        sink: &impl Sink<S::Item>,
        finish: impl Fn(Option<S::Item>),
    ) {
        let mut total = start.initial();
        Chunks::new::<S::Item>(range).in_rounds(
            |state: &mut Scanned<S::Item>, chunk| {
                let (mut running, len) = (None, chunk.len());
                state.totals.clear();
                state.totals.reserve(len);
                let push = |_, item| {
                    running = join(running, Some(item), operator);
                    state.totals.extend(running);
                };
                // SAFETY: the chunk is part of the range.
                unsafe { launch.report(source.walk(chunk, push)) };
                if state.totals.len() < len {
                    // An item failed, so nobody will see the output.
                    state.totals.clear();
                }
            },
            |state| (state.prefix, total) = (total, join(total, state.totals.last().copied(), operator)),
            |Scanned { totals, prefix }, mut chunk| {
                let mut refused = Faults::default();
                // SAFETY: each position is in this chunk.
                let mut put = |position, total| _ = refused.sift(unsafe { sink.put(position, total) });
                if let (Start::Exclusive(_), Some(prefix)) = (start, *prefix) {
                    put(chunk.start, prefix);
                    chunk.start += 1;
                }
                match *prefix {
                    Some(prefix) => {
                        chunk.zip(totals).for_each(|(position, total)| put(position, operator(prefix, *total)))
                    }
                    None => chunk.zip(totals).for_each(|(position, total)| put(position, *total)),
                }
                // SAFETY: the launch is valid.
                unsafe { launch.report(refused) };
            },
        );
        finish(total);
    }

    unsafe fn compact<T: Value, S: Source<Item = (T, bool)>, const SIDES: usize>(
        &mut self,
        Work { source, range, launch }: Work<S>,
        sinks: [&impl Sink<T>; SIDES],
    ) {
        let mut counts = [0; 2];
        Chunks::of_source::<S, T>(range).in_rounds(
            |Sorted { sides, .. }: &mut Sorted<T>, chunk| {
                sides.iter_mut().for_each(Vec::clear);
                // SAFETY: the chunk is part of the range.
                unsafe {
                    launch.report(source.walk(chunk, |_, (item, is_first)| sides[usize::from(!is_first)].push(item)))
                };
            },
            |state| (state.starts, counts) = (counts, [0, 1].map(|side| counts[side] + state.sides[side].len())),
            |Sorted { sides, starts }, _| {
                for (side, sink) in sinks.iter().enumerate() {
                    for (position, item) in (starts[side]..launch.capacities[side]).zip(&sides[side]) {
                        // SAFETY: the position is below the capacity, and this chunk's.
                        _ = unsafe { sink.put(position, *item) };
                    }
                }
            },
        );
        for (side, count) in counts.into_iter().enumerate().take(SIDES) {
            // SAFETY: the launch is valid.
            unsafe { launch.finish_count(side, count) };
        }
    }

    unsafe fn run_kernel(&mut self, kernel: &impl Kernel, launch: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { kernel.run_on_cpu(launch, self) }
    }
}
