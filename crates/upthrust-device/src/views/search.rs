//! Gathers, and searches of a sorted view for each item of another.

use core::cmp::Ordering;

use super::generated::constant;
use super::lookup::{Lookup, One, Query};
use super::tuning::SEARCH_BYTES;
use crate::base::{Cause, Fault, Faults, Integer, Number, Value, gallop};
use crate::protocol::{Profile, Ready, Source, View};

/// The items of a view at some indices. One that is out of range is a fault.
#[inline(always)]
pub fn gather<V: View>(values: V, indices: impl View<Item: Integer>) -> impl View<Item = V::Item> {
    Lookup { tables: One(values), questions: indices, query: Gather }
}

#[derive(Clone, Copy)]
struct Gather;

impl<V: View, I: View<Item: Integer>> Query<One<V>, I> for Gather {
    type Answer = V::Item;

    const PROFILE: Profile = Profile { fallible: true, ..I::PROFILE.and(V::PROFILE.scattered()) };

    #[inline(always)]
    fn answer(&self, values: Ready<One<V>>, position: usize, index: I::Item) -> Result<Option<V::Item>, Fault> {
        values.only().get_or(I::Item::FORMAT.extend(index) as usize, || Fault::new(Cause::OutOfRange, position))
    }
}

/// A source to look in, and the faults that reading it has met.
pub struct Haystack<'a, V> {
    view: Ready<'a, V>,
    faults: Faults,
}

impl<S: Source> Haystack<'_, S> {
    /// The first position of a row.
    #[inline(always)]
    pub fn row_start(&self, row: usize) -> usize {
        self.view.row_start(row)
    }
}

impl<V: View> Haystack<'_, V> {
    /// The item at a position, if there is one.
    #[inline(always)]
    pub fn get(&mut self, position: usize) -> Option<V::Item> {
        self.faults.ok(self.view.get(position)?).flatten()
    }

    /// Whether there is an item at the position, and it passes a test.
    #[inline(always)]
    pub fn holds(&mut self, position: usize, passes: impl Fn(&V::Item) -> bool) -> bool {
        self.get(position).is_some_and(|item| passes(&item))
    }

    /// The number of items at the front that pass a test.
    #[inline(always)]
    pub fn partition_point(&mut self, passes: impl Fn(&V::Item) -> bool) -> usize {
        self.view.partition_point(&mut self.faults, passes)
    }

    /// The start and the end of the items that are `Equal`.
    #[inline(always)]
    pub fn equal_range(&mut self, order: impl Fn(&V::Item) -> Ordering) -> (usize, usize) {
        let (start, len) = (self.partition_point(|item| order(item).is_lt()), self.view.inner().extent());
        (start, gallop(start..len, |position| self.holds(position, |item| order(item).is_eq())))
    }
}

/// What `answer` gives for each needle, with a haystack to look in.
#[inline(always)]
pub fn search<V: Source, N: View, U: Value>(
    haystack: V,
    needles: N,
    answer: impl Fn(&mut Haystack<V>, N::Item) -> U + Value,
) -> impl View<Item = U> {
    Lookup { tables: One(haystack), questions: needles, query: Search(answer) }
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

#[derive(Clone, Copy)]
struct Search<F>(F);

impl<V: Source, N: View, U: Value, F: Fn(&mut Haystack<V>, N::Item) -> U + Value> Query<One<V>, N> for Search<F> {
    type Answer = U;

    const PROFILE: Profile = Profile { loaded: SEARCH_BYTES, computes: true, ..Profile::GENERATED }
        .and(Profile { filters: false, is_counted: false, ..V::PROFILE.scattered() })
        .and(N::PROFILE)
        .yielding::<U>();

    #[inline(always)]
    fn answer(&self, view: Ready<One<V>>, _: usize, needle: N::Item) -> Result<Option<U>, Fault> {
        let mut haystack = Haystack { view: view.only(), faults: Faults::default() };
        let answer = self.0(&mut haystack, needle);
        haystack.faults.foremost().map_or(Ok(Some(answer)), Err)
    }
}
