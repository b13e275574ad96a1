//! Shares a range among the CPU's threads.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::{MutexGuard, PoisonError};

use crate::protocol::{Cores, Source};

const CHUNK_BYTES: usize = 128 << 10;
const CHUNKS_PER_THREAD: usize = 4;

/// A range, cut into chunks.
pub struct Chunks<'a> {
    cores: &'a dyn Cores,
    range: Range<usize>,
    len: usize,
}

impl<'a> Chunks<'a> {
    /// For items of type `T`. The cut does not depend on the number of threads, so float sums are repeatable.
    pub fn new<T>(cores: &'a dyn Cores, range: Range<usize>) -> Self {
        Self { cores, range, len: (CHUNK_BYTES / size_of::<T>().max(4)).max(1) }
    }

    /// For work whose result does not depend on the cut. A source that steps can have far more positions than it
    /// reads or keeps, or very few and slow ones, so its chunks follow the range.
    pub fn of_source<S: Source, T>(cores: &'a dyn Cores, range: Range<usize>) -> Self {
        let Self { range, len, .. } = Self::new::<T>(cores, range);
        if !S::PROFILE.steps {
            return Self { cores, range, len };
        }
        let share = range.len() / (CHUNKS_PER_THREAD * cores.count());
        Self { cores, range, len: share.clamp(len.div_ceil(4), 16 * len) }
    }

    pub fn count(&self) -> usize {
        self.range.len().div_ceil(self.len)
    }

    fn nth(&self, number: usize) -> Range<usize> {
        let start = self.range.start + number * self.len;
        start..self.range.end.min(start + self.len)
    }

    pub fn for_each(&self, task: &(dyn Fn(Range<usize>) + Sync)) {
        self.cores.for_each(self.count(), &|number| task(self.nth(number)));
    }

    /// Takes a few chunks for each thread at a time. Their states are filled in parallel, settled in order, and then
    /// drained in parallel.
    pub fn in_rounds<State: Default + Send>(
        &self,
        fill: &Task<State>,
        settle: &mut dyn FnMut(&mut State),
        drain: &Task<State>,
    ) {
        self.in_rounds_of(CHUNKS_PER_THREAD, fill, settle, Some(drain));
    }

    /// The same, for states that are small and need no draining.
    pub fn fold<State: Default + Send>(&self, fill: &Task<State>, settle: &mut dyn FnMut(&mut State)) {
        self.in_rounds_of(CHUNKS_PER_THREAD << 8, fill, settle, None);
    }

    fn in_rounds_of<State: Default + Send>(
        &self,
        chunks_per_thread: usize,
        fill: &Task<State>,
        settle: &mut dyn FnMut(&mut State),
        drain: Option<&Task<State>>,
    ) {
        if self.count() == 1 {
            let mut state = State::default();
            fill(&mut state, self.nth(0));
            settle(&mut state);
            return drain.map_or((), |drain| drain(&mut state, self.nth(0)));
        }
        let mut states = Vec::new();
        states.resize_with(self.count().min(chunks_per_thread * self.cores.count()), Mutex::default);
        for first in (0..self.count()).step_by(states.len().max(1)) {
            let states = &states[..states.len().min(self.count() - first)];
            let run = |stage: &Task<State>| {
                self.cores.for_each(states.len(), &|index| {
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
pub type Task<'a, State> = dyn Fn(&mut State, Range<usize>) + Sync + 'a;

/// A task that panics ends the launch, so a poisoned state is never used again.
fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
