//! The two views of a merge, and the search for how many of its first items come from each.

use core::cmp::Ordering;
use core::ops::Range;

use super::bisect::{bisect, bisect_together};
use crate::fault::{Cause, Fault, Faults};
use crate::source::{Value, View};

/// An order on items.
pub trait Comparison<T>: Fn(&T, &T) -> Ordering + Value {}

impl<T, F: Fn(&T, &T) -> Ordering + Value> Comparison<T> for F {}

/// # Safety
/// As for `Source::read`.
#[inline(always)]
pub unsafe fn item_at<V: View>(view: &V, position: usize) -> Result<V::Item, Fault> {
    // SAFETY: the caller's promise.
    unsafe { view.read(position) }?.ok_or(Fault::new(Cause::Invalid, position))
}

/// A place in a merge: how many items of each view come before it.
#[derive(Clone, Copy)]
pub struct Split {
    pub left: usize,
    pub right: usize,
}

impl Split {
    #[inline(always)]
    fn at(position: usize, left: usize) -> Self {
        Self { left, right: position - left }
    }

    #[inline(always)]
    pub fn position(self) -> usize {
        self.left + self.right
    }
}

/// Of equal items, the left view's come first.
///
/// # Safety
/// The unsafe methods need views that are ready to read, and splits and positions within them.
#[derive(Clone, Copy)]
pub struct Inputs<A, B, F> {
    pub left: A,
    pub right: B,
    pub compare: F,
}

impl<T: Value, A: View<Item = T>, B: View<Item = T>, F: Comparison<T>> Inputs<A, B, F> {
    /// The splits at the merge's two ends.
    #[inline(always)]
    pub fn whole(&self) -> Range<Split> {
        Split { left: 0, right: 0 }..Split { left: self.left.extent(), right: self.right.extent() }
    }

    /// The least and the most items of the left view that can come before a position between two splits.
    #[inline(always)]
    fn candidates(position: usize, Range { start, end }: Range<Split>) -> Range<usize> {
        start.left.max(position.saturating_sub(end.right))..end.left.min(position - start.right)
    }

    /// Whether the left view's item at `index`, one of the candidates, comes before the position.
    #[inline(always)]
    unsafe fn precedes(&self, index: usize, position: usize, faults: &mut Faults) -> bool {
        // SAFETY: a candidate leaves an item of the right view before the position.
        let (left, right) = unsafe { (item_at(&self.left, index), item_at(&self.right, position - 1 - index)) };
        faults.sift(left).zip(faults.sift(right)).is_some_and(|(left, right)| (self.compare)(&left, &right).is_le())
    }

    /// The split at a position between two others.
    #[inline(always)]
    pub unsafe fn split(&self, position: usize, between: Range<Split>, faults: &mut Faults) -> Split {
        // SAFETY: only candidates are tried.
        let precedes = |index| unsafe { self.precedes(index, position, faults) };
        Split::at(position, bisect(Self::candidates(position, between), precedes))
    }

    /// Like [`Self::split`], by the whole warp. It first tries only multiples of `unit`: warps whose positions are such
    /// multiples then probe the same few items of both views.
    #[inline(always)]
    pub unsafe fn split_together(&self, position: usize, after: Split, unit: usize, faults: &mut Faults) -> Split {
        let mut candidates = Self::candidates(position, after..self.whole().end);
        // SAFETY: only candidates are tried.
        unsafe {
            if unit > 1 {
                let units = bisect_together(
                    candidates.start / unit..candidates.end / unit,
                    #[inline(always)]
                    |number| self.precedes((number + 1) * unit - 1, position, faults),
                );
                candidates = candidates.start.max(units * unit)..candidates.end.min((units + 1) * unit - 1);
            }
            let left = bisect_together(
                candidates,
                #[inline(always)]
                |index| self.precedes(index, position, faults),
            );
            Split::at(position, left)
        }
    }

    /// The item that follows a split, short of the end, and whether it is the right view's.
    #[inline(always)]
    pub unsafe fn next(&self, split: Split) -> Result<(T, bool), Fault> {
        // SAFETY: a view is read only if it has an item left.
        unsafe {
            if split.right == self.right.extent() {
                return Ok((item_at(&self.left, split.left)?, false));
            }
            let right = item_at(&self.right, split.right)?;
            if split.left == self.left.extent() {
                return Ok((right, true));
            }
            let left = item_at(&self.left, split.left)?;
            let is_right = (self.compare)(&left, &right).is_gt();
            Ok((core::hint::select_unpredictable(is_right, right, left), is_right))
        }
    }

    /// Notes the fault of the item at a position of the two views end to end. A fault can mislead the searches into
    /// passing over another, which may be the one to report.
    #[inline(always)]
    pub unsafe fn audit(&self, position: usize, faults: &mut Faults) {
        // SAFETY: a position past the left view is within the right one.
        faults.sift(unsafe {
            match position.checked_sub(self.left.extent()) {
                None => self.left.read(position),
                Some(position) => self.right.read(position),
            }
        });
    }
}
