//! A merge, as a view.
//!
//! A warp finds the splits at the ends of its span, and copies the items between them to shared memory. Each lane then
//! merges a stretch, and notes each item's slot. Read in the span's own order, those notes lead to the items.

use core::ops::Range;

use super::inputs::{Comparison, Inputs, Split, item_at};
use super::sets::Matcher;
use super::staged::Runs;
use super::tuning::{MERGING, SPANS_PER_SEARCH, WIDEST_MERGED_ITEM};
use crate::arch::{self, WARP_SIZE};
use crate::block::Shared;
use crate::fault::{Fault, Faults};
use crate::plan::Prepare;
use crate::profile::{Profile, max};
use crate::sealed::Sealed;
use crate::source::{Context, Source, Value, View};
use crate::tile::{Batch, Layout, Span};
use crate::warp;

/// An item of a merge, and where it is from.
#[derive(Clone, Copy)]
pub struct Pick<T> {
    /// The item.
    pub item: T,
    /// Its position in the two views, end to end.
    pub origin: usize,
    pub(super) is_right: bool,
    /// For a set operation, whether it has a partner in the other view.
    pub(super) is_matched: bool,
}

/// What `make` gives for each item of a stable merge.
#[inline(always)]
pub fn merge<T: Value, U: Value>(
    left: impl View<Item = T>,
    right: impl View<Item = T>,
    compare: impl Comparison<T>,
    make: impl Fn(Pick<T>) -> U + Value,
) -> impl View<Item = U> {
    Merging::<_, _, _, _, false> { inputs: Inputs { left, right, compare }, make }
}

#[derive(Clone, Copy)]
pub struct Merging<A, B, F, M, const MATCHES: bool> {
    pub inputs: Inputs<A, B, F>,
    pub make: M,
}

/// The bit of a note that says that its item is matched.
const MATCHED: u32 = 1 << 31;

/// # Safety
/// The methods need what those of `Inputs` do. Those that take a span need the whole warp.
impl<T: Value, U: Value, A, B, F, M, const MATCHES: bool> Merging<A, B, F, M, MATCHES>
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
{
    const IS_STAGED: bool = size_of::<T>() <= WIDEST_MERGED_ITEM;
    const IS_FALLIBLE: bool = A::PROFILE.fallible || B::PROFILE.fallible;

    #[inline(always)]
    unsafe fn right_item(&self, index: usize, faults: &mut Faults) -> Option<T> {
        // SAFETY: the index is in range.
        if index < self.inputs.right.extent() {
            faults.sift(unsafe { item_at(&self.inputs.right, index) })
        } else {
            None
        }
    }

    /// Makes the item after a split, and moves the split past it.
    #[inline(always)]
    unsafe fn step(&self, split: &mut Split, matcher: &mut Option<Matcher<T>>, faults: &mut Faults) -> Option<U> {
        let (inputs, before) = (&self.inputs, *split);
        // SAFETY: the caller's promise.
        unsafe {
            let (item, is_right) = faults.sift(inputs.next(before))?;
            let is_matched = MATCHES
                && matcher.get_or_insert_with(|| Matcher::new(inputs, before, item, faults)).matches(
                    (item, is_right),
                    &inputs.compare,
                    |places| self.right_item(before.right + places, faults),
                );
            *split = Split { left: before.left + usize::from(!is_right), right: before.right + usize::from(is_right) };
            let origin = if is_right { inputs.left.extent() + before.right } else { before.left };
            Some((self.make)(Pick { item, origin, is_right, is_matched }))
        }
    }

    /// The item at a position between two splits.
    #[inline(always)]
    unsafe fn find(&self, position: usize, between: Range<Split>) -> Result<Option<U>, Fault> {
        let mut faults = Faults::default();
        // SAFETY: the caller's promise.
        let item = unsafe { self.step(&mut self.inputs.split(position, between, &mut faults), &mut None, &mut faults) };
        faults.foremost().map_or(Ok(item), Err)
    }

    /// Copies a span's items to shared memory, the left view's first, and says whether all could be read.
    #[inline(always)]
    unsafe fn stage<L: Layout>(&self, span: Span<L>, start: Split, runs: Runs<T>, faults: &mut Faults) -> bool {
        let (mut items, mut failed, lane) = (Batch::<T, L>::for_span(span), false, warp::lane());
        let (left, right) =
            (start.left + lane as usize, (start.right + lane as usize).wrapping_sub(runs.middle as usize));
        // SAFETY: the slots stand for items between the span's splits, and each is one lane's.
        unsafe {
            // All loads are under way before the first is waited for.
            for row in 0..L::ITEMS {
                let distance = row * WARP_SIZE as usize;
                if span.known_full || lane + (distance as u32) < span.len {
                    let item = match (distance as i32) < runs.middle as i32 - lane as i32 {
                        true => item_at(&self.inputs.left, left + distance),
                        false => item_at(&self.inputs.right, right.wrapping_add(distance)),
                    };
                    match faults.sift(item) {
                        Some(item) => items.set(row, item),
                        None => failed = true,
                    }
                }
            }
            if Self::IS_FALLIBLE && arch::warp_vote_ballot(failed) != 0 {
                return false;
            }
            let span = span.refreshed();
            for row in 0..L::ITEMS {
                let slot = lane + row as u32 * WARP_SIZE;
                if span.known_full || slot < span.len {
                    runs.slots.write(slot, items.slot(row).assume_init());
                }
            }
        }
        true
    }

    /// Merges this lane's stretch of the staged items. There must be room for `steps` notes from each lane.
    #[inline(always)]
    unsafe fn note_slots(&self, start: Split, runs: Runs<T>, notes: Shared<u32>, steps: u32, faults: &mut Faults) {
        let (first, compare) = (warp::lane() * steps, &self.inputs.compare);
        // SAFETY: the caller's promise; and a matcher is made only for a position within the span.
        unsafe {
            let mut fronts = runs.seek(first, compare);
            if !MATCHES {
                for step in 0..steps {
                    notes.write(first + step, runs.take::<false>(&mut fronts, compare).1);
                }
            } else if first < runs.end {
                let of_right = fronts.right - runs.middle;
                let split =
                    Split { left: start.left + (first - of_right) as usize, right: start.right + of_right as usize };
                let (mut position, mut taken) = (first, runs.take::<false>(&mut fronts, compare));
                let mut matcher = Matcher::new(&self.inputs, split, taken.0, faults);
                while position < runs.end.min(first + steps) {
                    let ahead = |places| match fronts.right as usize + places {
                        slot if slot < runs.end as usize => Some(runs.slots.read(slot as u32)),
                        slot => self.right_item(start.right + slot - runs.middle as usize, faults),
                    };
                    let is_matched = matcher.matches((taken.0, taken.1 >= runs.middle), compare, ahead);
                    notes.write(position, taken.1 | if is_matched { MATCHED } else { 0 });
                    (position, taken) = (position + 1, runs.take::<false>(&mut fronts, compare));
                }
            }
        }
    }

    /// The items of a span that lies between two splits.
    #[inline(always)]
    unsafe fn merge_span<L: Layout>(&self, span: Span<L>, splits: Range<Split>, context: &mut Context) -> Batch<U, L> {
        let (slots, start) = (Shared::<T>::at(context.workspace), splits.start);
        let notes = Shared::<u32>::at(context.workspace + Span::<L>::CAPACITY * size_of::<T>() as u32);
        let middle = (splits.end.left - start.left) as u32;
        let runs = Runs { slots, start: 0, middle, end: span.len, last: span.len - 1 };
        // SAFETY: the workspace has a slot and a note for each position, and a spare note for each lane. A barrier
        // follows each use of it.
        unsafe {
            if !self.stage(span, start, runs, &mut context.faults) {
                let mut batch = Batch::blank();
                batch.dropped = !0;
                return batch;
            }
            arch::sync_warp();
            // With an odd number of steps, the lanes start in different banks.
            self.note_slots(start, runs, notes, L::ITEMS as u32 | 1, &mut context.faults);
            arch::sync_warp();
            let origins = [start.left, (self.inputs.left.extent() + start.right).wrapping_sub(middle as usize)];
            let batch = Batch::from_fn(
                span,
                &mut context.faults,
                #[inline(always)]
                |item| {
                    let note = notes.read(span.offset(item));
                    let (slot, is_matched) = if MATCHES { (note & !MATCHED, note >= MATCHED) } else { (note, false) };
                    let is_right = slot >= middle;
                    let origin = (slot as usize).wrapping_add(if is_right { origins[1] } else { origins[0] });
                    Ok(Some((self.make)(Pick { item: slots.read(slot), origin, is_right, is_matched })))
                },
            );
            arch::sync_warp();
            batch
        }
    }
}

impl<A, B, F, M, const MATCHES: bool> Sealed for Merging<A, B, F, M, MATCHES> {}

impl<A, B, F, M, const MATCHES: bool> View for Merging<A, B, F, M, MATCHES> where Self: Source {}

impl<T: Value, U: Value, A, B, F, M, const MATCHES: bool> Source for Merging<A, B, F, M, MATCHES>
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

    #[inline(always)]
    fn extent(&self) -> usize {
        self.inputs.left.extent().saturating_add(self.inputs.right.extent())
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.inputs.left.check()?;
        self.inputs.right.check()?;
        Fault::unless_countable(self.extent())
    }

    #[inline(always)]
    fn prepare(&mut self, preparer: &mut impl Prepare) {
        self.inputs.left.prepare(preparer);
        self.inputs.right.prepare(preparer);
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<U>, Fault> {
        // SAFETY: the position is within the merge.
        unsafe { self.find(position, self.inputs.whole()) }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, U)) -> Faults {
        let (mut faults, mut matcher) = (Faults::default(), None);
        // SAFETY: the range is within the merge, and the split keeps up with it.
        unsafe {
            if Self::IS_FALLIBLE {
                range.clone().for_each(|position| self.inputs.audit(position, &mut faults));
            }
            let mut split = self.inputs.split(range.start, self.inputs.whole(), &mut faults);
            for position in range {
                let Some(item) = self.step(&mut split, &mut matcher, &mut faults) else { break };
                visit(position, item);
            }
        }
        faults
    }

    #[inline(always)]
    unsafe fn load<L: Layout>(&self, span: Span<L>, cursor: &mut Option<Split>, context: &mut Context) -> Batch<U, L> {
        if span.len == 0 {
            return Batch::blank();
        }
        let (inputs, faults, unit) = (&self.inputs, &mut context.faults, SPANS_PER_SEARCH * L::SHAPE.span());
        // SAFETY: the span is within the merge.
        unsafe {
            let mut offset = warp::lane();
            while Self::IS_FALLIBLE && offset < span.len {
                inputs.audit(span.origin + offset as usize, faults);
                offset += WARP_SIZE;
            }
            let start = match *cursor {
                Some(split) if split.position() == span.origin => split,
                _ => inputs.split_together(span.origin, inputs.whole().start, unit, faults),
            };
            let end = inputs.split_together(span.origin + span.len as usize, start, 1, faults);
            *cursor = Some(end);
            if const { Self::IS_STAGED } {
                self.merge_span(span, start..end, context)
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
