//! Searches of a sorted view for each item of another, and the join that expands what they find.

use core::cmp::Ordering;
use core::ops::Range;

use super::bisect::{bisect, gallop};
use super::inputs::item_at;
use super::tuning::SEARCH_BYTES;
use crate::fault::{Cause, Fault, Faults};
use crate::plan::Prepare;
use crate::profile::Profile;
use crate::sealed::Sealed;
use crate::source::{Context, Source, Value, View, constant, same_positions_as};
use crate::tile::{Batch, Layout, Span};

/// A view that is ready to read at any position, and the faults that reading it has met.
pub struct Haystack<'a, V> {
    view: &'a V,
    faults: Faults,
}

impl<V: View> Haystack<'_, V> {
    #[inline(always)]
    fn get(&mut self, position: usize) -> Option<V::Item> {
        // SAFETY: the position is in range.
        if position < self.view.extent() { self.faults.sift(unsafe { item_at(self.view, position) }) } else { None }
    }

    /// Whether there is an item at the position, and it passes a test.
    #[inline(always)]
    pub fn holds(&mut self, position: usize, passes: impl Fn(&V::Item) -> bool) -> bool {
        self.get(position).is_some_and(|item| passes(&item))
    }

    /// The number of items at the front that pass a test.
    #[inline(always)]
    pub fn partition_point(&mut self, passes: impl Fn(&V::Item) -> bool) -> usize {
        // SAFETY: the search stays within its range.
        let item = |position| unsafe { item_at(self.view, position) };
        bisect(0..self.view.extent(), |position| self.faults.sift(item(position)).is_some_and(|item| passes(&item)))
    }

    /// The start and the end of the items that are `Equal`.
    #[inline(always)]
    pub fn equal_range(&mut self, order: impl Fn(&V::Item) -> Ordering) -> (usize, usize) {
        let start = self.partition_point(|item| order(item).is_lt());
        (start, gallop(start..self.view.extent(), |position| self.holds(position, |item| order(item).is_eq())))
    }
}

/// What `answer` gives for each needle, with a haystack to look in.
#[inline(always)]
pub fn search<V: View, N: View, U: Value>(
    haystack: V,
    needles: N,
    answer: impl Fn(&mut Haystack<V>, N::Item) -> U + Value,
) -> impl View<Item = U> {
    Searching { haystack, needles, answer }
}

/// A map whose closure does its own searching, and so is given few items for each thread.
#[inline(always)]
pub fn each_needle<N: View, U: Value>(needles: N, answer: impl Fn(N::Item) -> U + Value) -> impl View<Item = U> {
    search(
        constant((), 0),
        needles,
        #[inline(always)]
        move |_, needle| answer(needle),
    )
}

/// Each item of `left` with each item of `right` that is equal to it.
#[inline(always)]
pub fn inner_join<A: View, B: View>(
    left: A,
    right: B,
    compare: impl Fn(&A::Item, &B::Item) -> Ordering + Value,
) -> impl View<Item = (A::Item, B::Item)> {
    let partners = search(
        right,
        left,
        #[inline(always)]
        move |right, item| (item, right.equal_range(|other| compare(&item, other).reverse())),
    );
    let pairs = partners.expand(|(_, (start, end))| end - start, |(item, (start, _)), rank| (item, start + rank));
    search(right, pairs, |right, (item, index)| (item, right.get(index)))
        // Only an impure closure can make a row longer than the partners that are found for it the second time.
        .try_map(|(item, partner)| Ok((item, partner.ok_or(Cause::Invalid)?)))
}

#[derive(Clone, Copy)]
struct Searching<V, N, F> {
    haystack: V,
    needles: N,
    answer: F,
}

impl<V: View, N: View, U: Value, F: Fn(&mut Haystack<V>, N::Item) -> U + Value> Searching<V, N, F> {
    /// # Safety
    /// The haystack must be ready to read.
    #[inline(always)]
    unsafe fn look_for(&self, needle: N::Item) -> Result<U, Fault> {
        let mut haystack = Haystack { view: &self.haystack, faults: Faults::default() };
        let answer = (self.answer)(&mut haystack, needle);
        haystack.faults.foremost().map_or(Ok(answer), Err)
    }
}

impl<V, N, F> Sealed for Searching<V, N, F> {}

impl<V, N, F> View for Searching<V, N, F> where Self: Source {}

impl<V: View, N: View, U: Value, F: Fn(&mut Haystack<V>, N::Item) -> U + Value> Source for Searching<V, N, F> {
    type Item = U;
    type Cursor = N::Cursor;
    const PROFILE: Profile = Profile { loaded: SEARCH_BYTES, computes: true, ..Profile::GENERATED }
        .and(V::PROFILE.scattered())
        .and(N::PROFILE)
        .yielding::<U>();

    same_positions_as!(needles);

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.haystack.check().and(self.needles.check())
    }

    #[inline(always)]
    fn prepare(&mut self, preparer: &mut impl Prepare) {
        self.haystack.prepare(preparer);
        self.needles.prepare(preparer);
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<U>, Fault> {
        // SAFETY: the needles have the same extent, and the haystack was prepared with them.
        unsafe { self.look_for(item_at(&self.needles, position)?).map(Some) }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, U)) -> Faults {
        let mut faults = Faults::default();
        // SAFETY: as in `read`.
        let of_needles = unsafe {
            self.needles.walk(range, |position, needle| {
                if let Some(answer) = faults.sift(self.look_for(needle)) {
                    visit(position, answer);
                }
            })
        };
        of_needles.and(faults)
    }

    #[inline(always)]
    unsafe fn load<L: Layout>(&self, span: Span<L>, cursor: &mut N::Cursor, context: &mut Context) -> Batch<U, L> {
        // SAFETY: as in `read`.
        unsafe {
            self.needles.load(span, cursor, context).then(
                span,
                &mut context.faults,
                #[inline(always)]
                |_, needle| self.look_for(needle).map(Some),
            )
        }
    }
}
