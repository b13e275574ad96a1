//! A merge, as a view.
//!
//! A warp finds the splits at the ends of its span, and copies the items between them to shared memory. Each
//! lane then merges a stretch, and notes each item's slot. Read in the span's own order, those notes lead to the items.

use core::ops::Range;

use super::inputs::{Comparison, Inputs, Pick, Split};
use super::staged::StagedRuns;
use crate::arch;
use crate::base::{Fault, Faults, Sealed, TileLayout, Value, WARP_SIZE, max};
use crate::coop::block::Shared;
use crate::coop::{Batch, Span, warp};
use crate::protocol::{Context, Profile, Source, View, flat_positions, inputs};
use crate::views::tuning::{MERGING, SPANS_PER_SEARCH, WIDEST_MERGED_ITEM};

/// What `make` gives for each item of a stable merge.
#[derive(Clone, Copy)]
pub struct Merging<A, B, F, M> {
    pub inputs: Inputs<A, B, F>,
    pub make: M,
}

/// # Safety
/// The methods need what those of `Inputs` do.
impl<T: Value, U: Value, A, B, F, M> Merging<A, B, F, M>
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
{
    const IS_STAGED: bool = size_of::<T>() <= WIDEST_MERGED_ITEM;

    /// Makes the item after a split, and moves the split past it.
    #[inline(always)]
    unsafe fn step(&self, split: &mut Split) -> Result<U, Fault> {
        // SAFETY: the caller's promise.
        let ((item, order), before) = (unsafe { self.inputs.next(*split) }?, *split);
        *split =
            Split { left: before.left + usize::from(order.is_le()), right: before.right + usize::from(order.is_gt()) };
        Ok((self.make)(self.inputs.pick_at(item, before, order)))
    }

    /// The item at a position between two splits.
    #[inline(always)]
    unsafe fn find(&self, position: usize, between: Range<Split>) -> Result<Option<U>, Fault> {
        let mut faults = Faults::default();
        // SAFETY: the caller's promise.
        let item = unsafe { self.step(&mut self.inputs.split(position, between, &mut faults)) };
        let item = faults.ok(item);
        faults.foremost().map_or(Ok(item), Err)
    }

    /// The items of a span that lies between two splits. The whole warp must call it.
    #[inline(always)]
    unsafe fn merge_span<L: TileLayout>(
        &self,
        span: Span<L>,
        start: Split,
        end: Split,
        context: &mut Context,
    ) -> Batch<U, L> {
        let runs = StagedRuns::between(Shared::at(context.workspace), start, end);
        let runs = StagedRuns { end: span.len, last: span.len - 1, ..runs };
        let notes = Shared::<u32>::at(context.workspace + Span::<L>::CAPACITY * size_of::<T>() as u32);
        // With an odd number of steps, the lanes start in different banks.
        let (steps, full_rows) = (L::ITEMS as u32 | 1, if span.known_full { L::ITEMS } else { 0 });
        // SAFETY: the workspace has a slot and a note for each position, and a spare note for each lane. A barrier
        // follows each use of it.
        unsafe {
            let is_filled =
                runs.fill::<L>(&self.inputs, start, (warp::lane(), WARP_SIZE), full_rows, &mut context.faults);
            arch::sync_warp();
            if Self::PROFILE.fallible && arch::warp_vote_ballot(!is_filled) != 0 {
                let mut batch = Batch::blank();
                batch.dropped = !0;
                return batch;
            }
            let first = warp::lane() * steps;
            let mut fronts = runs.seek(first, &self.inputs.compare);
            for step in 0..steps {
                notes.write(first + step, runs.take::<false>(&mut fronts, &self.inputs.compare).1);
            }
            arch::sync_warp();
            let batch = Batch::from_fn(
                span,
                &mut context.faults,
                #[inline(always)]
                |item| {
                    let slot = notes.read(span.offset(item));
                    Ok(Some((self.make)(self.inputs.pick(runs.slots.read(slot), start, runs.middle, slot))))
                },
            );
            arch::sync_warp();
            batch
        }
    }
}

impl<A, B, F, M> Sealed for Merging<A, B, F, M> {}

impl<A, B, F, M> View for Merging<A, B, F, M> where Self: Source {}

impl<T: Value, U: Value, A, B, F, M> Source for Merging<A, B, F, M>
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
{
    type Item = U;
    /// Where the last span ended.
    type Cursor = Option<Split>;
    const PROFILE: Profile = Profile {
        steps: true,
        computes: true,
        rows: MERGING,
        entry: if Self::IS_STAGED { size_of::<T>() + size_of::<u32>() } else { 0 },
        loaded: max(max(A::PROFILE.loaded, B::PROFILE.loaded), max(size_of::<T>(), size_of::<U>())) + size_of::<u32>(),
        ..A::PROFILE.and(B::PROFILE).scattered()
    }
    .yielding::<U>();

    inputs!([inputs.left]: A, [inputs.right]: B; |this| Fault::unless_countable(this.extent()));
    flat_positions!();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.inputs.len()
    }

    #[inline(always)]
    fn prefetch(&self, _: usize) {}

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<U>, Fault> {
        // SAFETY: the position is within the merge.
        unsafe { self.find(position, self.inputs.whole()) }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, U)) -> Faults {
        let mut faults = Faults::default();
        // SAFETY: the range is within the merge, and the split keeps up with it.
        unsafe {
            range.clone().for_each(|position| self.inputs.audit(position, &mut faults));
            let mut split = self.inputs.split(range.start, self.inputs.whole(), &mut faults);
            for position in range {
                let Some(item) = faults.ok(self.step(&mut split)) else { break };
                visit(position, item);
            }
        }
        faults
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut Option<Split>,
        context: &mut Context,
    ) -> Batch<U, L> {
        if span.len == 0 {
            return Batch::blank();
        }
        let (inputs, faults, unit) = (&self.inputs, &mut context.faults, SPANS_PER_SEARCH * L::SHAPE.span());
        // SAFETY: the span is within the merge.
        unsafe {
            let mut offset = warp::lane();
            while Self::PROFILE.fallible && offset < span.len {
                inputs.audit(span.origin + offset as usize, faults);
                offset += WARP_SIZE;
            }
            let start = match *cursor {
                Some(split) if split.position() == span.origin => split,
                _ => inputs.split_in_units::<true>(span.origin, inputs.whole().start, unit, faults),
            };
            let end = inputs.split_in_units::<true>(span.end(), start, 1, faults);
            *cursor = Some(end);
            if const { Self::IS_STAGED } {
                self.merge_span(span, start, end, context)
            } else {
                Batch::from_fn(
                    span,
                    faults,
                    #[inline(always)]
                    |item| self.find(span.position(item), start..end),
                )
            }
        }
    }
}
