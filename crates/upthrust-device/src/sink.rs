//! What an engine puts its items into.

use crate::fault::{Fault, Faults};
use crate::source::Value;
use crate::tile::{Batch, Layout, Span};

/// Takes the item of each position.
pub trait Sink<T: Copy>: Send + Sync {
    /// The size of the widest item that it writes contiguously, or zero.
    const STREAM: usize = 0;
    /// Whether putting takes so much code that full spans should not get a copy of it, for the driver to compile.
    const IS_INTRICATE: bool = false;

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
    unsafe fn put_all<L: Layout>(&self, span: Span<L>, batch: &Batch<T, L>, faults: &mut Faults) {
        // SAFETY: the caller's promise.
        unsafe { put_each(self, span, batch, faults) }
    }
}

/// `put_all`, an item at a time.
#[inline(always)]
pub unsafe fn put_each<T: Copy, L: Layout>(
    sink: &(impl Sink<T> + ?Sized),
    span: Span<L>,
    batch: &Batch<T, L>,
    faults: &mut Faults,
) {
    let span = span.refreshed();
    for item in 0..L::ITEMS {
        if let Some(value) = batch.get(span, item) {
            // SAFETY: the promise of `put_all`.
            faults.sift(unsafe { sink.put(span.position(item), value) });
        }
    }
}

impl<T: Copy, K: Sink<T>> Sink<T> for &K {
    const STREAM: usize = K::STREAM;
    const IS_INTRICATE: bool = K::IS_INTRICATE;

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
    unsafe fn put_all<L: Layout>(&self, span: Span<L>, batch: &Batch<T, L>, faults: &mut Faults) {
        // SAFETY: the caller's promise.
        unsafe { K::put_all(self, span, batch, faults) }
    }
}

/// A sink, and what is done to each item on its way there.
pub struct MapSink<K, F>(pub K, pub F);

impl<T: Copy, U: Copy, K: Sink<U>, F: Fn(T) -> U + Value> Sink<T> for MapSink<K, F> {
    const STREAM: usize = K::STREAM;
    const IS_INTRICATE: bool = K::IS_INTRICATE;

    #[inline(always)]
    fn items_to_boundary(&self, position: usize) -> usize {
        self.0.items_to_boundary(position)
    }

    #[inline(always)]
    unsafe fn put(&self, position: usize, item: T) -> Result<(), Fault> {
        // SAFETY: the caller's promise.
        unsafe { self.0.put(position, self.1(item)) }
    }

    #[inline(always)]
    unsafe fn put_all<L: Layout>(&self, span: Span<L>, batch: &Batch<T, L>, faults: &mut Faults) {
        // SAFETY: the caller's promise.
        unsafe { self.0.put_all(span, &batch.then(span, faults, |_, item| Ok(Some(self.1(item)))), faults) }
    }
}
