//! The engines on the CPU, on rayon.
//!
//! Scan and compaction read each item once, into buffers that stay in cache until their place in the output is known.

mod chunks;
mod loops;
mod totals;

use chunks::{Chunks, in_parallel};
use loops::{Sorted, put_chunk, put_items};
use totals::{Scan, Scanned, total_chunk};
use upthrust_device::internal::{Cores, Engine, Kernel, Launch, Operation, Running, Sink, Start, Value, Work};
use upthrust_device::prelude::Source;

pub(crate) struct Cpu;

impl Cores for Cpu {
    fn count(&self) -> usize {
        rayon::current_num_threads()
    }

    fn for_each(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        in_parallel(tasks, task);
    }
}

impl Engine for Cpu {
    const RUNS_GRIDS: bool = false;

    fn is_leader(&self) -> bool {
        true
    }

    unsafe fn for_each<S: Source>(&mut self, Work { source, range, launch }: Work<S>, sink: &impl Sink<S::Item>) {
        // SAFETY: the chunks are distinct parts of the range.
        Chunks::of_source::<S, S::Item>(range)
            .for_each(&|chunk| unsafe { launch.report(put_chunk(source, chunk, sink)) });
    }

    unsafe fn reduce<S: Source>(
        &mut self,
        Work { source, range, launch }: Work<S>,
        operation: &impl Operation<S::Item>,
        finish: impl Fn(Option<S::Item>),
    ) {
        let (mut total, chunks) = (Running::new(operation, None), Chunks::new::<S::Item>(range.clone()));
        // One chunk is likely to be in the cache already.
        let horizon = if chunks.count() > 1 { range.end } else { 0 };
        chunks.fold(
            // SAFETY: the chunk is part of the range.
            &|of_chunk: &mut Option<S::Item>, chunk| unsafe {
                let faults;
                (*of_chunk, faults) = total_chunk(source, chunk, horizon, operation);
                launch.report(faults);
            },
            &mut |of_chunk| of_chunk.iter().for_each(|&of_chunk| total.push_block(of_chunk)),
        );
        finish(total.value());
    }

    unsafe fn scan<S: Source>(
        &mut self,
        Work { source, range, launch }: Work<S>,
        start: Start<S::Item>,
        operation: &impl Operation<S::Item>,
        sink: &impl Sink<S::Item>,
        finish: impl Fn(Option<S::Item>),
    ) {
        let (scan, chunks) = (Scan { source, start, operation, end: range.end }, Chunks::new::<S::Item>(range.clone()));
        if chunks.count() == 1 {
            // SAFETY: the range can be read, and the launch is valid.
            unsafe {
                let (total, faults) = scan.put_all(range, sink);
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

    unsafe fn compact<T: Value, S: Source<Item = (T, bool)>, const SIDES: usize>(
        &mut self,
        Work { source, range, launch }: Work<S>,
        sinks: [&impl Sink<T>; SIDES],
    ) {
        let mut counts = [0; 2];
        Chunks::of_source::<S, T>(range).in_rounds(
            // SAFETY: the chunk is part of the range.
            &|state: &mut Sorted<T>, chunk| unsafe { launch.report(state.fill::<S, SIDES>(source, chunk)) },
            &mut |state| (state.starts, counts) = (counts, [0, 1].map(|side| counts[side] + state.sides[side].len())),
            &|Sorted { sides, starts }, _| {
                for (side, sink) in sinks.iter().enumerate() {
                    // SAFETY: the positions are below the capacity, and this chunk's.
                    unsafe { put_items(starts[side]..launch.capacities[side], &sides[side], |item| item, *sink) };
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
