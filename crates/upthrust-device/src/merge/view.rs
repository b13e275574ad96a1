//! A merge, as a view. Where it goes straight to an output, whole blocks do the work: see `tiled`.
//!
//! Otherwise a warp finds the splits at the ends of its span, and copies the items between them to shared memory. Each
//! lane then merges a stretch, and notes each item's slot. Read in the span's own order, those notes lead to the items.

use core::ops::Range;

use super::inputs::{Comparison, Inputs, Pick, Split, same_shape_as_inputs};
use super::staged::Runs;
use super::tiled::{MergeBounds, OnGpu, Tiling, drain_tile, find_splits, merge_tile, split_bytes, split_of};
use super::tuning::{MERGING, SPANS_PER_SEARCH, WIDEST_MERGED_ITEM};
use crate::arch::{self, WARP_SIZE};
use crate::block::Shared;
use crate::fault::{Fault, Faults};
use crate::launch::Launch;
use crate::plan::{Engine, Work};
use crate::profile::{Profile, max};
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::{Context, Source, Value, View};
use crate::tile::{Batch, Layout, Span};
use crate::warp;

/// What `make` gives for each item of a stable merge.
#[inline(always)]
pub fn merge<T: Value, U: Value>(
    left: impl View<Item = T>,
    right: impl View<Item = T>,
    compare: impl Comparison<T>,
    make: impl Fn(Pick<T>) -> U + Value,
) -> impl View<Item = U> {
    Merging { inputs: Inputs { left, right, compare }, make }
}

#[derive(Clone, Copy)]
struct Merging<A, B, F, M> {
    inputs: Inputs<A, B, F>,
    make: M,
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
        let item = faults.sift(item);
        faults.foremost().map_or(Ok(item), Err)
    }

    /// The items of a span that lies between two splits. The whole warp must call it.
    #[inline(always)]
    unsafe fn merge_span<L: Layout>(
        &self,
        span: Span<L>,
        start: Split,
        end: Split,
        context: &mut Context,
    ) -> Batch<U, L> {
        let runs = Runs::between(Shared::at(context.workspace), start, end);
        let runs = Runs { end: span.len, last: span.len - 1, ..runs };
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

    /// This block's tile of a range, whose splits have been found.
    #[inline(always)]
    unsafe fn put_tile(&self, range: &Range<usize>, launch: &Launch, sink: &impl Sink<U>) {
        arch::launch_bounds::<MergeBounds<T, U>>();
        let (tile, mut faults) = (arch::block_idx_x() as usize, Faults::default());
        let origin = range.start + tile * Tiling::<T, U>::LEN;
        if origin >= range.end {
            return;
        }
        let len = (range.end - origin).min(Tiling::<T, U>::LEN);
        // SAFETY: the tile is within the range, and its positions are this block's.
        unsafe {
            let start = split_of(launch, tile);
            let end = self.inputs.nearest(origin + len, start, split_of(launch, tile + 1));
            drain_tile::<U, Tiling<T, U>>(
                merge_tile(&self.inputs, (start, end), self.make),
                len as u32,
                #[inline(always)]
                |offset, item| _ = faults.sift(sink.put(origin + offset, item)),
            );
            launch.report(faults);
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
    const HAS_KERNELS: bool = !Self::PROFILE.fallible && Tiling::<T, U>::IS_WORTHWHILE;

    same_shape_as_inputs!();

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
                let Some(item) = faults.sift(self.step(&mut split)) else { break };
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

    fn table_bytes(len: usize) -> usize {
        split_bytes(len, Tiling::<T, U>::LEN)
    }

    #[inline(always)]
    unsafe fn run_table_kernel(engine: &mut impl Engine, Work { source, range, launch }: Work<Self>) {
        let inputs = &source.inputs;
        // SAFETY: the caller's promise; and the range is within the merge.
        unsafe {
            find_splits(
                engine,
                launch,
                (range.end - range.start, Tiling::<T, U>::LEN),
                #[inline(always)]
                |offset| {
                    let (first, faults) = (inputs.whole().start, &mut Faults::default());
                    Some(inputs.split_in_units::<false>(range.start + offset, first, Tiling::<T, U>::LEN, faults))
                },
            )
        }
    }

    #[inline(always)]
    unsafe fn run_main_kernel(
        engine: &mut impl Engine,
        Work { source, range, launch }: Work<Self>,
        sink: &impl Sink<U>,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            let kernel = OnGpu(
                || Tiling::<T, U>::grid(range.len()),
                #[inline(always)]
                || source.put_tile(&range, launch, sink),
            );
            engine.run_kernel(&kernel, launch)
        }
    }
}
