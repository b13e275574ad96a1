//! The stable merge sort, of a whole view or within its rows.
//!
//! The main pass sorts each tile. Each later round merges runs of tiles in pairs, from one buffer to the other. A row
//! takes part only until it lies in one run, and its last pass writes it to the output, so short rows cost little more
//! than the main pass. A whole view is one row.

mod rounds;
mod sorter;
mod tiles;

use core::cmp::Ordering;
use core::marker::PhantomData;

use sorter::{Records, Sorter};

use super::inputs::{Comparison, item_at};
use super::tuning::WIDEST_SORTED_ITEM;
use crate::launch::{Pass, SortNeeds};
use crate::loops::EachRow;
use crate::plan::{ByRow, Engine, KeepingRows, Length, Plan, Work, kind};
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::{Value, View};

/// A plan that yields sorted items; see [`OrderedView::sort_by`](crate::prelude::OrderedView::sort_by) and
/// [`EachRow::sort_by`]. A job's range is sorted on its own.
///
/// It needs scratch for two copies of the items. Of items over 32 bytes it copies only their positions, and their keys
/// if those are no larger; so prefer `sort_by_key` for them.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn best_first(scores: Slice<f32>) -> impl Sort<Item = usize> {
///     scores.enumerate().sort_by(|a, b| b.1.sort_cmp(&a.1)).map(|(position, _)| position)
/// }
///
/// let scores = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[0.5, 2.0, 0.5, 7.0])?;
/// assert_eq!(best_first(&scores).collect()?.to_vec()?, [3, 1, 0, 2]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Sort: Plan<Kind = kind::Sequence> {
    /// Transforms each item, once it is in its place.
    fn map<U: Value>(self, transform: impl Fn(Self::Item) -> U + Value) -> impl Sort<Item = U>;

    /// Cuts the result into the rows that the input has, as [`Source::by_row`](crate::prelude::Source::by_row) does.
    fn by_row(self) -> impl ByRow<Item = Self::Item>;
}

impl<V: View> EachRow<'_, V> {
    /// Sorts the items of each row. Equal ones keep their order.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn descending(rows: Rows<i32>) -> impl ByRow<Item = i32> {
    ///     rows.each_row().sort_by(|a, b| b.cmp(a)).by_row()
    /// }
    ///
    /// let rows = upthrust::Jagged::from_rows(&upthrust::Device::cpu(), [vec![1, 5, 2], vec![], vec![0, 9]])?;
    /// assert_eq!(descending(&rows).collect_rows()?.to_rows()?, [vec![5, 2, 1], vec![], vec![9, 0]]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    pub fn sort_by(self, compare: impl Fn(&V::Item, &V::Item) -> Ordering + Value) -> impl Sort<Item = V::Item> {
        sort::<true, _, _>(self.items(), |item| *item, compare)
    }

    /// Sorts the items of each row by a key. Those with equal keys keep their order.
    #[inline(always)]
    pub fn sort_by_key<K: Ord + Value>(self, key: impl Fn(&V::Item) -> K + Value) -> impl Sort<Item = V::Item> {
        sort::<true, _, _>(self.items(), key, K::cmp)
    }
}

#[inline(always)]
pub fn sort<const IN_ROWS: bool, V: View, K: Value>(
    view: V,
    key: impl Fn(&V::Item) -> K + Value,
    compare: impl Comparison<K>,
) -> impl Sort<Item = V::Item> {
    Sorting::<_, _, _, kind::Sequence, IN_ROWS> {
        view,
        order: ByKey { key, compare },
        finish: |item: V::Item| item,
        kind: PhantomData,
    }
}

struct Sorting<V, O, M, Kind, const IN_ROWS: bool> {
    view: V,
    order: O,
    finish: M,
    kind: PhantomData<fn() -> Kind>,
}

/// A comparison of items by their keys.
trait Order<T>: Value {
    type Key: Value;

    fn key(&self, item: &T) -> Self::Key;
    fn compare(&self, left: &Self::Key, right: &Self::Key) -> Ordering;
}

#[derive(Clone, Copy)]
struct ByKey<G, F> {
    key: G,
    compare: F,
}

impl<T, K: Value, G: Fn(&T) -> K + Value, F: Comparison<K>> Order<T> for ByKey<G, F> {
    type Key = K;

    #[inline(always)]
    fn key(&self, item: &T) -> K {
        (self.key)(item)
    }

    #[inline(always)]
    fn compare(&self, left: &K, right: &K) -> Ordering {
        (self.compare)(left, right)
    }
}

impl<V: View, O: Order<V::Item>, U: Value, M: Fn(V::Item) -> U + Value, Kind, const IN_ROWS: bool>
    Sorting<V, O, M, Kind, IN_ROWS>
{
    const MOVES_ITEMS: bool = size_of::<V::Item>() <= WIDEST_SORTED_ITEM;
    const MOVES_KEYS: bool = size_of::<O::Key>() <= WIDEST_SORTED_ITEM;

    /// Runs a pass, on the records that suit the items.
    ///
    /// # Safety
    /// As for `Plan::run`, in a launch that has the memory of `sort_needs`.
    #[inline(always)]
    unsafe fn run_pass<const PASS: u8>(&self, engine: &mut impl Engine, work: Work<V>, sink: &impl Sink<U>) {
        let (order, finish, view) = (self.order, self.finish, work.source);
        let compare = move |left: &V::Item, right: &V::Item| order.compare(&order.key(left), &order.key(right));
        // SAFETY: the sorter puts each position of the range once, and only records that it made of those positions.
        unsafe {
            let put = move |position, item| sink.put(position, finish(item));
            let fetch = move |position, origin| put(position, item_at(&view, origin)?);
            if const { Self::MOVES_ITEMS } {
                Sorter::<_, _, IN_ROWS, PASS>::run(engine, work, Records { make: |_, item| item, compare, put });
            } else if const { Self::MOVES_KEYS } {
                let records = Records {
                    make: move |origin, item| (order.key(&item), origin),
                    compare: move |left: &(O::Key, usize), right: &(O::Key, usize)| order.compare(&left.0, &right.0),
                    put: move |position, (_, origin): (O::Key, usize)| fetch(position, origin),
                };
                Sorter::<_, _, IN_ROWS, PASS>::run(engine, work, records);
            } else {
                // The main pass has read every item, and reported those that fail.
                let compare = move |left: &usize, right: &usize| match (item_at(&view, *left), item_at(&view, *right)) {
                    (Ok(left), Ok(right)) => compare(&left, &right),
                    _ => Ordering::Equal,
                };
                let records = Records { make: |origin, _| origin, compare: out_of_line(compare), put: fetch };
                Sorter::<_, _, IN_ROWS, PASS>::run(engine, work, records);
            }
        }
    }
}

/// A copy of a comparison of wide items at each of its many uses would take the driver seconds to compile.
#[inline(always)]
fn out_of_line(compare: impl Comparison<usize>) -> impl Comparison<usize> {
    #[inline(never)]
    fn call(compare: &impl Comparison<usize>, left: usize, right: usize) -> Ordering {
        compare(&left, &right)
    }
    move |left: &usize, right: &usize| call(&compare, *left, *right)
}

impl<V, O, M, Kind, const IN_ROWS: bool> Sealed for Sorting<V, O, M, Kind, IN_ROWS> {}

impl<V: View, O: Order<V::Item>, U: Value, M: Fn(V::Item) -> U + Value, const IN_ROWS: bool> Sort
    for Sorting<V, O, M, kind::Sequence, IN_ROWS>
{
    #[inline(always)]
    fn map<W: Value>(self, transform: impl Fn(U) -> W + Value) -> impl Sort<Item = W> {
        let Self { view, order, finish, kind } = self;
        Sorting::<_, _, _, _, IN_ROWS> { view, order, finish: move |item| transform(finish(item)), kind }
    }

    #[inline(always)]
    fn by_row(self) -> impl ByRow<Item = U> {
        let Self { view, order, finish, .. } = self;
        Sorting::<_, _, _, kind::Rows, IN_ROWS> { view, order, finish, kind: PhantomData }
    }
}

impl<V, O, M, Kind, const ROWS: bool> ByRow for Sorting<V, O, M, Kind, ROWS> where Self: Plan<Kind = kind::Rows> {}

impl<V: View, O: Order<V::Item>, U: Value, M: Fn(V::Item) -> U + Value, Kind, const IN_ROWS: bool> Plan
    for Sorting<V, O, M, Kind, IN_ROWS>
{
    type Item = U;
    type Kind = Kind;
    type Input = V;
    const LENGTH: Length = Length::PerPosition;

    #[inline(always)]
    fn input(&mut self) -> &mut V {
        &mut self.view
    }

    #[inline(always)]
    fn note_own_types(census: &mut impl crate::census::Census) {
        census.note::<O::Key>();
    }

    fn sort_needs(&self, len: usize) -> Option<SortNeeds> {
        Some(match (Self::MOVES_ITEMS, Self::MOVES_KEYS) {
            (true, _) => sorter::needs::<V::Item>(len),
            (false, true) => sorter::needs::<(O::Key, usize)>(len),
            (false, false) => sorter::needs::<usize>(len),
        })
    }

    #[inline(always)]
    unsafe fn run<K: Sink<U>>(&self, engine: &mut impl Engine, work: Work<V>, [sink, _]: [&K; 2]) {
        // SAFETY: the caller's promise.
        unsafe { self.run_pass::<{ Pass::Main as u8 }>(engine, work, sink) }
    }

    #[inline(always)]
    unsafe fn find_splits(&self, engine: &mut impl Engine, work: Work<V>, sink: &impl Sink<U>) {
        // SAFETY: the caller's promise.
        unsafe { self.run_pass::<{ Pass::Splits as u8 }>(engine, work, sink) }
    }

    #[inline(always)]
    unsafe fn run_round(&self, engine: &mut impl Engine, work: Work<V>, sink: &impl Sink<U>) {
        // SAFETY: the caller's promise.
        unsafe { self.run_pass::<{ Pass::Round as u8 }>(engine, work, sink) }
    }

    #[inline(always)]
    unsafe fn run_rows(&self, engine: &mut impl Engine, work: Work<V>, sink: &impl Sink<U>) {
        let Work { source, range, launch } = work;
        let source = crate::source::Source::map(source, self.finish);
        // SAFETY: the caller's promise; and mapping keeps the rows.
        unsafe { KeepingRows(source).run_rows(engine, Work { source, range, launch }, sink) }
    }
}
