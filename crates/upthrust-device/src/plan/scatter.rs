//! The plan that writes each item to an index of its own choosing.

use super::claims::{Claims, for_each_index};
use super::{Engine, Length, Plan, Store, Work, kind};
use crate::arch;
use crate::fault::Fault;
use crate::number::{Combine, Max};
use crate::output::Output;
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::Source;

/// What is known of a scatter's indices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScatterIndices {
    /// Nothing. The first pass notes, for each index, one more than the last position that wants it.
    Any,
    /// None occurs twice. The first pass only looks for a bad one.
    Unique,
    /// None occurs twice, and there is no first pass. Should one be bad, the output is spoilt.
    Trusted,
}

/// Writes each `(index, value)` of a source to an output.
pub struct Scatter<S, W> {
    source: S,
    output: W,
    indices: ScatterIndices,
}

impl<S: Source<Item = (usize, W::Item)>, W: Output> Scatter<S, W> {
    /// # Safety
    /// Unless the indices are [`ScatterIndices::Any`], none may occur twice.
    #[inline(always)]
    pub unsafe fn new(source: S, output: W, indices: ScatterIndices) -> Self {
        Self { source, output, indices }
    }
}

impl<S, W> Sealed for Scatter<S, W> {}

impl<S: Source<Item = (usize, W::Item)>, W: Output> Store for Scatter<S, W> {}

impl<S: Source<Item = (usize, W::Item)>, W: Output> Plan for Scatter<S, W> {
    type Item = ();
    type Kind = kind::Effect;
    type Input = S;
    const LENGTH: Length = Length::Scattered;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.source
    }

    #[inline(always)]
    fn check_outputs(&self, _: usize) -> Result<(), Fault> {
        self.output.check_room()
    }

    #[inline(always)]
    fn own_capacity(&self) -> Option<usize> {
        Some(self.output.room())
    }

    #[inline(always)]
    fn claim_words(&self, items: usize) -> Option<usize> {
        match self.indices {
            ScatterIndices::Any => Some(Claims::<1>::words(items, self.output.room())),
            ScatterIndices::Unique => Some(0),
            ScatterIndices::Trusted => None,
        }
    }

    #[inline(always)]
    unsafe fn claim(&self, engine: &mut impl Engine, work: Work<S>) {
        if self.indices == ScatterIndices::Trusted {
            return;
        }
        let claims = Claims::<1> { launch: work.launch, len: self.output.room() };
        // SAFETY: the index is in range, the table has room for a claim by each item, and it is used atomically.
        let claim = |position: usize, index, _| unsafe {
            if self.indices == ScatterIndices::Any
                && let Some(claim) = claims.find(index, true)
            {
                arch::atomic_combine(claim, position as u64 + 1, Combine::of::<Max, u64>());
            }
            Ok(())
        };
        // SAFETY: the caller's promise.
        unsafe { for_each_index(engine, work, claims.len, claim) }
    }

    #[inline(always)]
    unsafe fn run<K: Sink<()>>(&self, engine: &mut impl Engine, work: Work<S>, _: [&K; 2]) {
        let claims = Claims::<1> { launch: work.launch, len: self.output.room() };
        // SAFETY: the index is in range. The claims no longer change, so even if a closure is impure, only one
        // position matches an index's claim.
        let write = |position: usize, index, value| unsafe {
            if self.indices != ScatterIndices::Any
                || claims.find(index, false).is_some_and(|claim| arch::read(claim) == position as u64 + 1)
            {
                let _ = self.output.put(index, value);
            }
            Ok(())
        };
        // SAFETY: the caller's promise.
        unsafe { for_each_index(engine, work, claims.len, write) }
    }
}
