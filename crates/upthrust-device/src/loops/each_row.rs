//! A view that is cut into rows, and the work that stays within each.

use core::ops::Range;

use super::{Crossed, Nest, Picked, Rectangle, Repeated, Triangle};
use crate::expand::{Segments, spread};
use crate::fault::{Fault, Faults};
use crate::plan::{Prepare, Scan};
use crate::profile::Profile;
use crate::runs::{Runs, ScanningRuns, Totals, is_head};
use crate::sealed::Sealed;
use crate::source::{Context, Source, Value, View, constant, counting};
use crate::tile::{Batch, Layout, Span};

/// Items in rows, from [`Rows::each_row`](crate::prelude::Rows::each_row) or [`View::in_rows`]. Its methods work
/// within each row, and [`by_row`](Source::by_row) keeps the rows in the result.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn wide_gaps(rows: Rows<i32>) -> impl ByRow<Item = i32> {
///     rows.each_row().pairs().map(|(a, b)| b - a).filter(|&gap| gap > 1).by_row()
/// }
///
/// let rows = upthrust::Jagged::from_rows(&upthrust::Device::cpu(), [vec![1, 2, 5], vec![7], vec![0, 9]])?;
/// assert_eq!(wide_gaps(&rows).collect_rows()?.to_rows()?, [vec![4, 3], vec![], vec![9]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "a source does nothing until a pipeline returns it"]
pub struct EachRow<'a, V>(Segmented<'a, V>);

impl<'a, V: View> EachRow<'a, V> {
    #[inline(always)]
    pub(crate) fn new(view: V, segments: Segments<'a>) -> Self {
        Self(Segmented { view, segments })
    }

    /// The items of all rows, end to end.
    #[inline(always)]
    pub fn items(self) -> impl View<Item = V::Item> {
        self.0
    }

    /// Transforms each item, and keeps the rows.
    #[inline(always)]
    pub fn map<U: Value>(self, transform: impl Fn(V::Item) -> U + Value) -> EachRow<'a, impl View<Item = U>> {
        EachRow::new(self.0.view.map(transform), self.0.segments)
    }

    /// Keeps the items that pass a test.
    #[inline(always)]
    pub fn filter(self, keep: impl Fn(&V::Item) -> bool + Value) -> impl Source<Item = V::Item> {
        self.0.filter(keep)
    }

    /// Pairs each item with the number of its row and its rank there, as `((row, rank), item)`.
    #[inline(always)]
    pub fn enumerate(self) -> EachRow<'a, impl View<Item = ((usize, usize), V::Item)>> {
        let Segmented { view, segments } = self.0;
        EachRow::new(counting(0..segments.len()).expand_over(segments, |row, rank| (row, rank)).zip(view), segments)
    }

    /// Pairs each item with the value of its row. There must be one for each row.
    #[inline(always)]
    pub fn broadcast<W: View>(self, values: W) -> EachRow<'a, impl View<Item = (V::Item, W::Item)>> {
        let Segmented { view, segments } = self.0;
        EachRow::new(view.zip(spread(values, segments)), segments)
    }

    /// The total of `initial` and each row's items; see [`Source::reduce_rows`].
    #[inline(always)]
    pub fn reduce(
        self,
        initial: V::Item,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Value,
    ) -> impl Totals<Item = V::Item> {
        self.0.reduce_rows(initial, operator)
    }

    /// The running totals within each row, end to end, each including its own item.
    #[inline(always)]
    pub fn inclusive_scan(self, operator: impl Fn(V::Item, V::Item) -> V::Item + Value) -> impl Scan<Item = V::Item> {
        ScanningRuns { view: self.with_heads(), exclusive_from: None, operator }
    }

    /// For each item, the total of `initial` and the items before it in its row.
    #[inline(always)]
    pub fn exclusive_scan(
        self,
        initial: V::Item,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Value,
    ) -> impl Scan<Item = V::Item> {
        ScanningRuns { view: self.with_heads(), exclusive_from: Some(initial), operator }
    }

    /// The [`dedup_by`](Runs::dedup_by) of each row.
    #[inline(always)]
    pub fn dedup_by(self, same: impl Fn(&V::Item, &V::Item) -> bool + Value) -> impl Source<Item = V::Item> {
        let flagged = self.0.view.map_adjacent(move |previous, item| (is_head(previous, item, &same), item));
        let flagged = EachRow::new(flagged, self.0.segments).with_heads();
        flagged.filter_map(|(starts_row, (starts_run, item))| (starts_row | starts_run).then_some(item))
    }

    #[inline(always)]
    fn with_heads(self) -> impl View<Item = (bool, V::Item)> {
        let Segmented { view, segments } = self.0;
        constant((), segments.len()).expand_over(segments, |(), rank| rank == 0).zip(view)
    }

    /// The [`pairs`](View::pairs) of each row.
    #[inline(always)]
    pub fn pairs(self) -> impl View<Item = (V::Item, V::Item)> {
        self.combinations().map(|[first, second]| (first, second))
    }

    /// The [`combinations`](View::combinations) of each row.
    #[inline(always)]
    pub fn combinations<const K: usize>(self) -> impl View<Item = [V::Item; K]> {
        let indices = |Repeated(rows): &Repeated<Segmented<'a, V>>| {
            rows.segments.expand(
                |&(start, end)| Nest::<K>::len(&Triangle(end - start)),
                #[inline(always)]
                |(start, end), rank| shifted(Triangle(end - start).unrank(rank), [start; K]),
            )
        };
        // SAFETY: the indices lie in a segment, and the check finds an item for each position of those.
        unsafe { Picked::new(Repeated(self.0), indices) }
    }

    /// The [`cartesian_product`](View::cartesian_product) of each row with the same row of another array. Unequal
    /// numbers of rows are an error.
    #[inline(always)]
    pub fn cartesian_product<W: View>(self, other: EachRow<'a, W>) -> impl View<Item = (V::Item, W::Item)> {
        let nest = |(left, right): ((usize, usize), (usize, usize))| Rectangle(left.1 - left.0, right.1 - right.0);
        let indices = move |Crossed(left, right): &Crossed<Segmented<'a, V>, Segmented<'a, W>>| {
            left.segments.zip(right.segments).expand(
                move |&rows| nest(rows).len(),
                #[inline(always)]
                move |rows, rank| shifted(nest(rows).unrank(rank), [rows.0.0, rows.1.0]),
            )
        };
        // SAFETY: as in `combinations`.
        unsafe { Picked::new(Crossed(self.0, other.0), indices) }
    }
}

#[inline(always)]
fn shifted<const K: usize>(mut indices: [usize; K], starts: [usize; K]) -> [usize; K] {
    for level in 0..K {
        indices[level] += starts[level];
    }
    indices
}

/// A view whose rows are these segments. It is read as if it had none.
#[derive(Clone, Copy)]
struct Segmented<'a, V> {
    view: V,
    segments: Segments<'a>,
}

impl<V> Sealed for Segmented<'_, V> {}

impl<V: View> View for Segmented<'_, V> {}

impl<V: View> Source for Segmented<'_, V> {
    type Item = V::Item;
    type Cursor = V::Cursor;
    const PROFILE: Profile = Profile { has_rows: true, ..V::PROFILE };

    #[inline(always)]
    fn extent(&self) -> usize {
        self.view.extent()
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.view.check()?;
        Fault::unless_equal(self.view.extent(), self.segments.total())
    }

    #[inline(always)]
    fn prepare(&mut self, preparer: &mut impl Prepare) {
        self.view.prepare(preparer);
    }

    #[inline(always)]
    fn prefetch(&self, position: usize) {
        self.view.prefetch(position);
    }

    #[inline(always)]
    fn approach(&self, origin: usize, len: u32, cursor: &mut V::Cursor) -> bool {
        self.view.approach(origin, len, cursor)
    }

    #[inline(always)]
    fn prefetch_row(&self, row: usize) {
        self.segments.prefetch(row);
    }

    #[inline(always)]
    fn row_count(&self) -> usize {
        self.segments.len()
    }

    #[inline(always)]
    unsafe fn row_start(&self, row: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.segments.start(row) }
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<V::Item>, Fault> {
        // SAFETY: the view has the same extent.
        unsafe { self.view.read(position) }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, visit: impl FnMut(usize, V::Item)) -> Faults {
        // SAFETY: as in `read`.
        unsafe { self.view.walk(range, visit) }
    }

    #[inline(always)]
    unsafe fn load<L: Layout>(
        &self,
        span: Span<L>,
        cursor: &mut V::Cursor,
        context: &mut Context,
    ) -> Batch<V::Item, L> {
        // SAFETY: as in `read`.
        unsafe { self.view.load(span, cursor, context) }
    }
}
