//! Writes each item to an index of its own choosing.
//!
//! Where indices repeat, the last item must win, and finding that takes a word for each index, at random. So a GPU first
//! marks the indices in a bitmap, which fits in its cache, and leaves the claims out if none was marked twice.

use super::claims::{Claims, for_each_index};
use super::tuning::FEWEST_MARKED_ITEMS;
use crate::arch;
use crate::base::{Combine, Fault, Max};
use crate::protocol::{
    Algorithm, Buffer, Checked, Division, Effect, Launches, Length, Nth, Room, Sink, Source, Terms, Unless,
};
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
        let items = if may_repeat { input.most_items() } else { 0 };
        let claims = Claims::<1>::new(on, items, len);
        // Were a closure impure, two threads could then write one item. On the CPU that would be undefined behaviour.
        let marks_first = on.runs_grids() && items >= FEWEST_MARKED_ITEMS && items <= len && claims.is_direct(len);
        let marks = Buffer::<u32>::zeroed(on, if marks_first { MARKS + len.div_ceil(32) } else { 0 });
        let pass = |is_marking| Pass { claims, marks, has_marks: marks_first, is_marking };
        // SAFETY: the source is checked, and each index is in range. The table has room for a claim by each item, and the
        // bitmap for each index, and both are used atomically. They no longer change in the last pass, so even if a
        // closure is impure, only one position matches an index's claim.
        unsafe {
            let is_settled = |pass: Pass| pass.has_marks && arch::read(pass.marks.at(0)) == 0;
            // This test is made on every side, so that an entry point has no code for a pass that is never launched.
            if self.indices != ScatterIndices::Trusted {
                for round in on.rounds(1 + u32::from(marks_first)) {
                    on.launch_with(Nth::<0>, pass(marks_first && round == 0), |pass| {
                        let kernel = for_each_index(input.work(), len, move |position, index, _| {
                            if may_repeat && pass.is_marking {
                                let bit = 1 << (index % 32);
                                if arch::atomic_fetch_or_u32(pass.marks.at(MARKS + index / 32), bit) & bit != 0 {
                                    arch::store_relaxed_u32(pass.marks.at(0), 1);
                                }
                            } else if may_repeat && let Some(claim) = pass.claims.find(index, len, true) {
                                arch::atomic_combine(claim, position as u64 + 1, Combine::of::<Max, u64>());
                            }
                            Ok(())
                        });
                        Unless(move || may_repeat && !pass.is_marking && is_settled(pass), kernel)
                    });
                }
                on.begin_writing();
            }
            on.launch_with(Nth::<1>, pass(false), |pass| {
                for_each_index(input.work(), len, move |position, index, value| {
                    let is_last = |claim: *mut u64| arch::read(claim) == position as u64 + 1;
                    if !may_repeat || is_settled(pass) || pass.claims.find(index, len, false).is_some_and(is_last) {
                        let _ = self.output.put(index, value);
                    }
                    Ok(())
                })
            });
        }
    }
}

/// The words before the bitmap. The first says whether an index was marked twice, and has a line of the cache to itself.
const MARKS: usize = 32;

/// The state of a launch.
#[derive(Clone, Copy)]
#[repr(C)]
struct Pass {
    claims: Claims<1>,
    marks: Buffer<u32>,
    has_marks: bool,
    is_marking: bool,
}
