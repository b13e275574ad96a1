//! Shares a range among rayon's threads. Only `in_parallel` names rayon, whose generic code would otherwise be
//! compiled again for every pipeline.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;
use upthrust_device::prelude::Source;

use crate::backend::waiting_for_rayon;
use crate::job::on_worker;
use crate::memory::lock;

const CHUNK_BYTES: usize = 128 << 10;
const CHUNKS_PER_THREAD: usize = 4;

/// Calls `task` with each number below `tasks`.
pub fn in_parallel(tasks: usize, task: &(dyn Fn(usize) + Sync)) {
    match tasks {
        1 => task(0),
        _ => waiting_for_rayon(|| (0..tasks).into_par_iter().for_each(|number| on_worker(|| task(number)))),
    }
}

/// A range, cut into chunks.
pub struct Chunks {
    range: Range<usize>,
    len: usize,
}

impl Chunks {
    /// For items of type `T`. The cut does not depend on the number of threads, so float sums are repeatable.
    pub fn new<T>(range: Range<usize>) -> Self {
        Self { range, len: (CHUNK_BYTES / size_of::<T>().max(4)).max(1) }
    }

    /// For work whose result does not depend on the cut. A source that steps can have far more positions than it
    /// reads or keeps, or very few and slow ones, so its chunks follow the range.
    pub fn of_source<S: Source, T>(range: Range<usize>) -> Self {
        let Self { range, len } = Self::new::<T>(range);
        if !S::PROFILE.steps {
            return Self { range, len };
        }
        let share = range.len() / (CHUNKS_PER_THREAD * rayon::current_num_threads());
        Self { range, len: share.clamp(len.div_ceil(4), 16 * len) }
    }

    pub fn count(&self) -> usize {
        self.range.len().div_ceil(self.len)
    }

    fn nth(&self, number: usize) -> Range<usize> {
        let start = self.range.start + number * self.len;
        start..self.range.end.min(start + self.len)
    }

    pub fn for_each(&self, task: &(dyn Fn(Range<usize>) + Sync)) {
        in_parallel(self.count(), &|number| task(self.nth(number)));
    }

    /// Takes a few chunks for each thread at a time. Their states are filled in parallel, settled in order, and then
    /// drained in parallel.
    pub fn in_rounds<State: Default + Send>(
        &self,
        fill: &Stage<State>,
        settle: &mut dyn FnMut(&mut State),
        drain: &Stage<State>,
    ) {
        self.in_rounds_of(CHUNKS_PER_THREAD, fill, settle, Some(drain));
    }

    /// The same, for states that are small and need no draining.
    pub fn fold<State: Default + Send>(&self, fill: &Stage<State>, settle: &mut dyn FnMut(&mut State)) {
        self.in_rounds_of(CHUNKS_PER_THREAD << 8, fill, settle, None);
    }

    fn in_rounds_of<State: Default + Send>(
        &self,
        chunks_per_thread: usize,
        fill: &Stage<State>,
        settle: &mut dyn FnMut(&mut State),
        drain: Option<&Stage<State>>,
    ) {
        if self.count() == 1 {
            let mut state = State::default();
            fill(&mut state, self.nth(0));
            settle(&mut state);
            return drain.map_or((), |drain| drain(&mut state, self.nth(0)));
        }
        let mut states = Vec::new();
        states.resize_with(self.count().min(chunks_per_thread * rayon::current_num_threads()), Mutex::default);
        for first in (0..self.count()).step_by(states.len().max(1)) {
            let states = &states[..states.len().min(self.count() - first)];
            let run = |stage: &Stage<State>| {
                in_parallel(states.len(), &|index| {
                    // Neighbouring states share a line of the cache, so the work is done on a copy.
                    let mut state = std::mem::take(&mut *lock(&states[index]));
                    stage(&mut state, self.nth(first + index));
                    *lock(&states[index]) = state;
                });
            };
            run(fill);
            states.iter().for_each(|state| settle(&mut lock(state)));
            drain.map(run);
        }
    }
}

/// Work on one chunk and its state.
pub type Stage<'a, State> = dyn Fn(&mut State, Range<usize>) + Sync + 'a;
