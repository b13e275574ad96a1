//! A view that is read as another is, but for one change: padding, a fence, rows, or having been prepared.

use core::ops::Range;

use crate::arch;
use crate::base::{Fault, Faults, Number, Sealed, TileLayout, Value};
use crate::coop::{Batch, Span};
use crate::protocol::{Context, Place, Profile, RowTuning, Schedule, Source, Stop, View};
use crate::views::expand::segments::Segments;

/// What a [`Decorated`] view changes. By default it changes nothing.
pub trait Decoration<V: Source>: Value {
    const PROFILE: Profile = V::PROFILE;
    const IS_PADDED: bool = false;
    /// Whether the view has been prepared already.
    const IS_PREPARED: bool = false;

    /// The rows that replace the view's own.
    #[inline(always)]
    fn rows(&self) -> Option<Segments<'_>> {
        None
    }

    /// The view's position for an offset of those rows. It must start at zero, and never fall.
    #[inline(always)]
    fn position_of(&self, offset: usize) -> usize {
        offset
    }

    #[inline(always)]
    fn exact_identity(&self) -> Option<V::Item> {
        None
    }

    #[inline(always)]
    fn after_load<L: TileLayout>(&self, _span: Span<L>, _batch: &mut Batch<V::Item, L>) {}
}

/// Fills a partial span with the identity of a scan of numbers. The scan then needs no second copy of its arithmetic,
/// which would double the time that the driver takes to compile it.
#[derive(Clone, Copy)]
pub struct Padding<T>(pub T);

impl<V: View<Item: Number>> Decoration<V> for Padding<V::Item> {
    const IS_PADDED: bool = true;

    #[inline(always)]
    fn exact_identity(&self) -> Option<V::Item> {
        (!V::Item::FORMAT.is_float()).then_some(self.0)
    }

    #[inline(always)]
    fn after_load<L: TileLayout>(&self, span: Span<L>, batch: &mut Batch<V::Item, L>) {
        let span = span.refreshed();
        for item in 0..L::ITEMS {
            if !span.covers(item) {
                batch.set(item, self.0);
            }
        }
    }
}

/// A view of numbers for a scan whose operator has this identity, and is exact on integers.
#[inline(always)]
pub fn padded<V: View<Item: Number>>(view: V, identity: V::Item) -> Decorated<V, Padding<V::Item>> {
    Decorated(view, Padding(identity))
}

/// Gives neighbouring items to neighbouring lanes, and no runs to one. Their scattered reads can then share a request.
#[derive(Clone, Copy)]
pub struct LaneByLane;

impl<V: Source> Decoration<V> for LaneByLane {
    const PROFILE: Profile = Profile { rows: RowTuning { allows_runs: false, ..V::PROFILE.rows }, ..V::PROFILE };
}

/// The same view, loaded so that neighbouring lanes take neighbouring items.
#[inline(always)]
pub fn lane_by_lane<V: View>(view: V) -> Decorated<V, LaneByLane> {
    Decorated(view, LaneByLane)
}

/// Completes the loads of a span before a later tile hears from this one, which may then overwrite what they read.
#[derive(Clone, Copy)]
pub struct Fence;

impl<V: Source> Decoration<V> for Fence {
    const PROFILE: Profile = Profile { is_overwritten: true, ..V::PROFILE };

    #[inline(always)]
    fn after_load<L: TileLayout>(&self, _: Span<L>, _: &mut Batch<V::Item, L>) {
        arch::thread_fence();
    }
}

/// Cuts a view into rows, whose total must be its extent.
impl<V: Source> Decoration<V> for Segments<'_> {
    const PROFILE: Profile = Profile { has_rows: true, is_two_loops: false, walks_rows: false, ..V::PROFILE };

    #[inline(always)]
    fn rows(&self) -> Option<Segments<'_>> {
        Some(*self)
    }
}

/// Marks a copy of a view that has been prepared, so that the copy has no stages of its own.
#[derive(Clone, Copy)]
pub struct Prepared;

impl<V: Source> Decoration<V> for Prepared {
    const PROFILE: Profile = Profile { kernels: 0, spills: 0, ..V::PROFILE };
    const IS_PREPARED: bool = true;
}

/// A view, and its decoration.
#[derive(Clone, Copy)]
pub struct Decorated<V, D>(pub(crate) V, pub(crate) D);

impl<V, D> Sealed for Decorated<V, D> {}
impl<V: View, D: Decoration<V>> View for Decorated<V, D> {}

impl<V: Source, D: Decoration<V>> Source for Decorated<V, D> {
    type Item = V::Item;
    type Cursor = V::Cursor;

    const PROFILE: Profile = D::PROFILE;
    const IS_PADDED: bool = D::IS_PADDED;

    #[inline(always)]
    fn prepare<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop> {
        if const { D::IS_PREPARED } { Ok(()) } else { self.0.prepare::<At>(on) }
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.0.check()?;
        self.1.rows().map_or(Ok(()), |rows| {
            Fault::unless_equal(self.0.extent(), self.1.position_of(rows.total())).and(rows.check())
        })
    }

    #[inline(always)]
    fn extent(&self) -> usize {
        self.0.extent()
    }

    #[inline(always)]
    fn row_count(&self) -> usize {
        self.1.rows().map_or(self.0.row_count(), Segments::len)
    }

    #[inline(always)]
    unsafe fn row_start(&self, row: usize) -> usize {
        // SAFETY: the caller's promise, for whichever has the rows.
        unsafe {
            if let Some(rows) = self.1.rows() { self.1.position_of(rows.start(row)) } else { self.0.row_start(row) }
        }
    }

    #[inline(always)]
    fn spans_per_warp(&self) -> usize {
        self.0.spans_per_warp()
    }

    #[inline(always)]
    fn approach(&self, origin: usize, len: u32, cursor: &mut V::Cursor) -> bool {
        self.0.approach(origin, len, cursor)
    }

    #[inline(always)]
    fn prefetch(&self, position: usize) {
        self.0.prefetch(position);
    }

    #[inline(always)]
    fn prefetch_row(&self, row: usize) {
        if let Some(rows) = self.1.rows() { rows.prefetch(row) } else { self.0.prefetch_row(row) }
    }

    #[inline(always)]
    fn exact_identity(&self) -> Option<V::Item> {
        self.1.exact_identity()
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<V::Item>, Fault> {
        // SAFETY: the view has the same extent.
        unsafe { self.0.read(position) }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, visit: impl FnMut(usize, V::Item)) -> Faults {
        // SAFETY: as in `read`.
        unsafe { self.0.walk(range, visit) }
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut V::Cursor,
        context: &mut Context,
    ) -> Batch<V::Item, L> {
        // SAFETY: as in `read`.
        let mut batch = unsafe { self.0.load(span, cursor, context) };
        self.1.after_load(span, &mut batch);
        batch
    }
}
