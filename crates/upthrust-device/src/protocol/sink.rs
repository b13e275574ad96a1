//! What an engine puts its items into.

use super::Step;
use crate::base::{Fault, Faults, TileLayout};
use crate::coop::{BATCH_BYTES, Batch, Span};

/// Takes the item of each position.
pub trait Sink<T: Copy>: Send + Sync {
    /// The size of the widest item that it writes contiguously, or zero.
    const STREAM: usize = 0;
    /// How many arrays it writes.
    const COLUMNS: usize = 1;

    /// How many items lie between a position and the next from which it can write whole runs. It is below 32.
    #[inline(always)]
    fn items_to_boundary(&self, _position: usize) -> usize {
        0
    }

    /// # Safety
    /// The position must be one that the sink has room for, and no other thread may put it.
    unsafe fn put(&self, position: usize, item: T) -> Result<(), Fault>;

    /// # Safety
    /// As for `put`, of each present item.
    #[inline(always)]
    unsafe fn put_all<L: TileLayout>(&self, span: Span<L>, batch: &Batch<T, L>, faults: &mut Faults) {
        // SAFETY: the caller's promise.
        unsafe { put_each(self, span, batch, faults) }
    }
}

/// `put_all`, an item at a time.
#[inline(always)]
pub unsafe fn put_each<T: Copy, L: TileLayout>(
    sink: &(impl Sink<T> + ?Sized),
    span: Span<L>,
    batch: &Batch<T, L>,
    faults: &mut Faults,
) {
    let span = span.refreshed();
    for item in 0..L::ITEMS {
        if let Some(value) = batch.get(span, item) {
            // SAFETY: the promise of `put_all`.
            faults.ok(unsafe { sink.put(span.position(item), value) });
        }
    }
}

impl<T: Copy, K: Sink<T>> Sink<T> for &K {
    const STREAM: usize = K::STREAM;
    const COLUMNS: usize = K::COLUMNS;

    #[inline(always)]
    fn items_to_boundary(&self, position: usize) -> usize {
        K::items_to_boundary(self, position)
    }

    #[inline(always)]
    unsafe fn put(&self, position: usize, item: T) -> Result<(), Fault> {
        // SAFETY: the caller's promise.
        unsafe { K::put(self, position, item) }
    }

    #[inline(always)]
    unsafe fn put_all<L: TileLayout>(&self, span: Span<L>, batch: &Batch<T, L>, faults: &mut Faults) {
        // SAFETY: the caller's promise.
        unsafe { K::put_all(self, span, batch, faults) }
    }
}

/// A sink, and a step that is done to each item on its way there. The step neither fails nor filters.
pub struct StepSink<F, K>(pub F, pub K);

impl<T: Copy, F: Step<T>, K: Sink<F::Out>> Sink<T> for StepSink<F, K> {
    const STREAM: usize = K::STREAM;
    const COLUMNS: usize = K::COLUMNS;

    #[inline(always)]
    fn items_to_boundary(&self, position: usize) -> usize {
        self.1.items_to_boundary(position)
    }

    #[inline(always)]
    unsafe fn put(&self, position: usize, item: T) -> Result<(), Fault> {
        let Ok(Some(item)) = self.0.apply(position, item) else { return Ok(()) };
        // SAFETY: the caller's promise.
        unsafe { self.1.put(position, item) }
    }

    #[inline(always)]
    unsafe fn put_all<L: TileLayout>(&self, span: Span<L>, batch: &Batch<T, L>, faults: &mut Faults) {
        let step = |position, item| Ok(self.0.apply(position, item).unwrap_or(None));
        // SAFETY: the caller's promise.
        unsafe {
            // The tile was sized for the items before the step, so those after it may not fit in a batch.
            if const { L::ITEMS == 1 || L::ITEMS * size_of::<F::Out>() <= BATCH_BYTES } {
                self.1.put_all(span, &batch.then(span, faults, step), faults)
            } else {
                put_each(self, span, batch, faults)
            }
        }
    }
}

/// The sink of a stage that writes only through outputs of its own.
pub struct Nowhere;

impl Sink<()> for Nowhere {
    #[inline(always)]
    unsafe fn put(&self, _: usize, (): ()) -> Result<(), Fault> {
        Ok(())
    }
}
