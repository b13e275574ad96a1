//! The types which say that a source has been prepared and checked. What holds one can be safe code.

use super::{Source, View, Work};
use crate::base::{Cause, Fault, Faults, bisect};

/// A range of a source that is ready to read, and the launch that reads it.
pub struct Checked<'a, S>(Work<'a, S>);

impl<'a, S: Source> Checked<'a, S> {
    /// # Safety
    /// Wherever a kernel runs on it, the source must be prepared and checked, the range within its extent, and the
    /// launch valid.
    #[inline(always)]
    pub unsafe fn new(work: Work<'a, S>) -> Self {
        Self(work)
    }

    /// The number of positions. On the host it may be only an upper bound.
    #[inline(always)]
    pub fn most_items(&self) -> usize {
        self.0.range.end - self.0.range.start
    }

    /// The same input, for another algorithm.
    #[inline(always)]
    pub fn again(&self) -> Self {
        Self(self.work())
    }

    /// What a kernel goes through.
    #[inline(always)]
    pub fn work(&self) -> Work<'a, S> {
        self.0.of(self.0.source)
    }

    /// The same positions, through an adaptor.
    #[inline(always)]
    pub fn through<A: KeepsPositions<S>>(&self, adaptor: A) -> Checked<'a, A::Source> {
        Checked(self.0.of(adaptor.wrap(self.0.source)))
    }
}

/// Wraps a source in another.
///
/// # Safety
/// The result must have the same extent, and need no more preparing or checking than the source does.
pub unsafe trait KeepsPositions<S> {
    /// The result.
    type Source: Source;

    /// Makes it.
    fn wrap(self, source: S) -> Self::Source;
}

/// A view that is ready to read at any position, within a kernel.
pub struct Ready<'a, V>(&'a V);

impl<V> Clone for Ready<'_, V> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for Ready<'_, V> {}

impl<'a, V> Ready<'a, V> {
    /// # Safety
    /// The view must be prepared and checked, and its memory must be this processor's.
    #[inline(always)]
    pub unsafe fn new(view: &'a V) -> Self {
        Self(view)
    }

    /// The view itself.
    #[inline(always)]
    pub fn inner(self) -> &'a V {
        self.0
    }
}

impl<V: Source> Ready<'_, V> {
    /// What the source gives at a position, if that is in range.
    #[inline(always)]
    pub fn get(self, position: usize) -> Option<Result<Option<V::Item>, Fault>> {
        // SAFETY: the source is ready, and the position is in range.
        if position < self.0.extent() { Some(unsafe { self.0.read(position) }) } else { None }
    }

    /// The same, where a position that is out of range is this fault. Unwrapping `get`'s answer would cost a kernel the
    /// registers in which the compiler packs its layers.
    #[inline(always)]
    pub fn get_or(self, position: usize, fault: impl FnOnce() -> Fault) -> Result<Option<V::Item>, Fault> {
        if position >= self.0.extent() {
            return Err(fault());
        }
        // SAFETY: as in `get`.
        unsafe { self.0.read(position) }
    }

    /// The first position of a row, or the extent for any row after the last.
    #[inline(always)]
    pub fn row_start(self, row: usize) -> usize {
        // SAFETY: the source is ready, and the end has a start too.
        unsafe { self.0.row_start(row.min(self.0.row_count())) }
    }
}

impl<V: View> Ready<'_, V> {
    /// The number of items at the front that pass a test. An item that fails does not pass, and its fault is noted.
    #[inline(always)]
    pub fn partition_point(self, faults: &mut Faults, passes: impl Fn(&V::Item) -> bool) -> usize {
        // SAFETY: the view is ready, and the search stays within its range.
        let item = |position| unsafe { item_at(self.0, position) };
        bisect(0..self.0.extent(), |position| faults.ok(item(position)).is_some_and(|item| passes(&item)))
    }
}

/// The item at a position of a view, which drops none.
///
/// # Safety
/// As for `Source::read`.
#[inline(always)]
pub unsafe fn item_at<V: View>(view: &V, position: usize) -> Result<V::Item, Fault> {
    // SAFETY: the caller's promise.
    unsafe { view.read(position) }?.ok_or(Fault::new(Cause::Invalid, position))
}
