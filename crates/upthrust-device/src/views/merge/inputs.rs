//! The two views of a merge, and the search for how many of its first items come from each.

use core::cmp::Ordering;
use core::ops::Range;

use crate::base::{Fault, Faults, Value, bisect};
use crate::coop::warp;
use crate::protocol::{View, item_at};

/// An order on items.
pub trait Comparison<T>: Fn(&T, &T) -> Ordering + Value {}

impl<T, F: Fn(&T, &T) -> Ordering + Value> Comparison<T> for F {}

/// An item of a merge, and where it is from.
#[derive(Clone, Copy)]
pub struct Pick<T> {
    /// The item.
    pub item: T,
    /// Its position in the two views, end to end.
    pub origin: usize,
}

/// A place in a merge: how many items of each view come before it.
#[derive(Clone, Copy)]
#[repr(C)]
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
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.left.extent().saturating_add(self.right.extent())
    }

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

    /// The split at a position after `start` that is nearest to `found`. Only bad input makes them differ.
    #[inline(always)]
    pub fn nearest(&self, position: usize, start: Split, found: Split) -> Split {
        let candidates = Self::candidates(position, start..self.whole().end);
        Split::at(position, found.left.max(candidates.start).min(candidates.end))
    }

    /// The pick of an item that `next` gave for a split.
    #[inline(always)]
    pub fn pick_at(&self, item: T, split: Split, order: Ordering) -> Pick<T> {
        Pick { item, origin: if order.is_gt() { self.left.extent() + split.right } else { split.left } }
    }

    /// The pick of the item in a slot, where the items after `start` were staged, the right view's from `middle` on.
    #[inline(always)]
    pub fn pick(&self, item: T, start: Split, middle: u32, slot: u32) -> Pick<T> {
        let of_right = (self.left.extent() + start.right).wrapping_sub(middle as usize);
        Pick { item, origin: (slot as usize).wrapping_add(if slot < middle { start.left } else { of_right }) }
    }

    /// Whether the left view's item at `index`, one of the candidates, comes before the position.
    #[inline(always)]
    unsafe fn precedes(&self, index: usize, position: usize, faults: &mut Faults) -> bool {
        // SAFETY: a candidate leaves an item of the right view before the position.
        let (left, right) = unsafe { (item_at(&self.left, index), item_at(&self.right, position - 1 - index)) };
        faults.ok(left).zip(faults.ok(right)).is_some_and(|(left, right)| (self.compare)(&left, &right).is_le())
    }

    /// The split at a position between two others.
    #[inline(always)]
    pub unsafe fn split(&self, position: usize, between: Range<Split>, faults: &mut Faults) -> Split {
        // SAFETY: only candidates are tried.
        let precedes = |index| unsafe { self.precedes(index, position, faults) };
        Split::at(position, bisect(Self::candidates(position, between), precedes))
    }

    /// The split at a position after another. It first tries only multiples of `unit`: searches whose positions are
    /// such multiples apart then probe the same few items. With `TOGETHER`, the whole warp does one search.
    #[inline(always)]
    pub unsafe fn split_in_units<const TOGETHER: bool>(
        &self,
        position: usize,
        after: Split,
        unit: usize,
        faults: &mut Faults,
    ) -> Split {
        let mut candidates = Self::candidates(position, after..self.whole().end);
        // SAFETY: only candidates are tried.
        unsafe {
            if unit > 1 {
                let units =
                    self.search::<TOGETHER>(candidates.start / unit..candidates.end / unit, unit, position, faults);
                candidates = candidates.start.max(units * unit)..candidates.end.min((units + 1) * unit - 1);
            }
            Split::at(position, self.search::<TOGETHER>(candidates, 1, position, faults))
        }
    }

    /// The first of some units of the left view whose last item, a candidate, does not come before the position.
    #[inline(always)]
    unsafe fn search<const TOGETHER: bool>(
        &self,
        units: Range<usize>,
        unit: usize,
        position: usize,
        faults: &mut Faults,
    ) -> usize {
        // SAFETY: the caller's promise.
        let passes = |number: usize| unsafe { self.precedes((number + 1) * unit - 1, position, faults) };
        if const { TOGETHER } { warp::bisect_together(units, passes) } else { bisect(units, passes) }
    }

    /// The item that follows a split, short of the end, and how the left view's next compares with the right's.
    #[inline(always)]
    pub unsafe fn next(&self, split: Split) -> Result<(T, Ordering), Fault> {
        // SAFETY: a view is read only if it has an item left.
        unsafe {
            if split.right == self.right.extent() {
                return Ok((item_at(&self.left, split.left)?, Ordering::Less));
            }
            let right = item_at(&self.right, split.right)?;
            if split.left == self.left.extent() {
                return Ok((right, Ordering::Greater));
            }
            let left = item_at(&self.left, split.left)?;
            let order = (self.compare)(&left, &right);
            Ok((core::hint::select_unpredictable(order.is_gt(), right, left), order))
        }
    }

    /// Notes the fault of the item at a position of the two views end to end. A fault can mislead the searches into
    /// passing over another, which may be the one to report.
    #[inline(always)]
    pub unsafe fn audit(&self, position: usize, faults: &mut Faults) {
        if !A::PROFILE.fallible && !B::PROFILE.fallible {
            return;
        }
        // SAFETY: a position past the left view is within the right one.
        faults.ok(unsafe {
            match position.checked_sub(self.left.extent()) {
                None => self.left.read(position),
                Some(position) => self.right.read(position),
            }
        });
    }
}
