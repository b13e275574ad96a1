//! Writes each item to an index of its own choosing.

use super::claims::{Claims, for_each_index};
use crate::arch;
use crate::base::{Combine, Fault, Max};
use crate::protocol::{Algorithm, Checked, Division, Effect, Launches, Length, Nth, Room, Sink, Source, Terms};
use crate::views::output::Output;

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
pub struct Scatter<W> {
    output: W,
    indices: ScatterIndices,
}

impl<W: Output> Scatter<W> {
    /// One that settles repeated indices.
    #[inline(always)]
    pub fn new(output: W) -> Self {
        Self { output, indices: ScatterIndices::Any }
    }

    /// # Safety
    /// Unless the indices are [`ScatterIndices::Any`], none may occur twice.
    #[inline(always)]
    pub unsafe fn knowing(indices: ScatterIndices, output: W) -> Self {
        Self { output, indices }
    }
}

impl<W: Output> Effect for Scatter<W> {
    #[inline(always)]
    fn room(&self) -> Result<usize, Fault> {
        self.output.room()
    }
}

impl<S: Source<Item = (usize, W::Item)>, W: Output> Algorithm<S> for Scatter<W> {
    type Item = ();
    const TERMS: Terms = Terms { kernels: 2, length: Length::Scattered, division: Division::Shards, can_fail: true };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, _: Room<impl Sink<()>>) {
        let (len, may_repeat) = (self.output.len_if_sound(), self.indices == ScatterIndices::Any);
        let claims = Claims::<1>::new(on, if may_repeat { input.most_items() } else { 0 }, len);
        // SAFETY: the source is checked, and each index is in range. The table has room for a claim by each item, and
        // is used atomically. It no longer changes in the second pass, so even if a closure is impure, only one position
        // matches an index's claim.
        unsafe {
            // This test is made on every side, so that an entry point has no code for a pass that is never launched.
            if self.indices != ScatterIndices::Trusted {
                on.launch_with(Nth::<0>, claims, |claims| {
                    for_each_index(input.work(), len, move |position, index, _| {
                        if may_repeat && let Some(claim) = claims.find(index, len, true) {
                            arch::atomic_combine(claim, position as u64 + 1, Combine::of::<Max, u64>());
                        }
                        Ok(())
                    })
                });
                on.begin_writing();
            }
            on.launch_with(Nth::<1>, claims, |claims| {
                for_each_index(input.work(), len, move |position, index, value| {
                    let is_last = |claim: *mut u64| arch::read(claim) == position as u64 + 1;
                    if !may_repeat || claims.find(index, len, false).is_some_and(is_last) {
                        let _ = self.output.put(index, value);
                    }
                    Ok(())
                })
            });
        }
    }
}
