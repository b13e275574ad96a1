//! Makes a view of any source. One that is a view already is read as it is, and costs nothing more.

use core::marker::PhantomData;
use core::ops::Range;

use super::planned::Planned;
use super::writing::plan_for;
use crate::algorithms::in_order::InOrder;
use crate::algorithms::sort_by_key::reads_once;
use crate::base::{Fault, Faults, Sealed, SortKey, TileLayout, Value, static_if};
use crate::coop::{Batch, Span};
use crate::protocol::{
    Accepts, Context, OwnPlan, Place, Profile, Schedule, Sink, Source, Spill, Step, Stop, Target, View,
};

/// Says which sources go through a spill. Those that filter must.
pub trait Spilling: Value {
    /// Whether a source that has to search for each item which is read on its own is spilled too.
    const SPILLS_SEARCHES: bool;
    /// Whether one that can fail is.
    const SPILLS_FAULTS: bool = false;
}

/// For a stage that only matches items up by position.
#[derive(Clone, Copy)]
pub struct IfFiltered;

impl Spilling for IfFiltered {
    const SPILLS_SEARCHES: bool = false;
}

/// For a stage that reads every item on its own, and that stores as much as the spill would anyway.
#[derive(Clone, Copy)]
pub struct IfSlow;

impl Spilling for IfSlow {
    const SPILLS_SEARCHES: bool = true;
}

/// For a stage that looks at a few items first, and must not report the fault of one of those before an earlier one's.
#[derive(Clone, Copy)]
pub struct IfFallible;

impl Spilling for IfFallible {
    const SPILLS_SEARCHES: bool = false;
    const SPILLS_FAULTS: bool = true;
}

/// The items that a source keeps, at consecutive positions.
#[derive(Clone, Copy)]
pub struct Dense<S: Source, When = IfFiltered>(Planned<S, InOrder>, PhantomData<When>);

/// The view for a stage that matches items up by position.
#[inline(always)]
pub fn dense<S: Source>(source: S) -> Dense<S> {
    Dense::new(source)
}

impl<S: Source, When: Spilling> Dense<S, When> {
    /// Nested loops find an item by arithmetic, and can have more items than any memory.
    const SPILLS: bool = S::PROFILE.filters
        || When::SPILLS_FAULTS && S::PROFILE.fallible
        || When::SPILLS_SEARCHES && S::PROFILE.steps && !S::PROFILE.nests;

    #[inline(always)]
    pub fn new(source: S) -> Self {
        Self(Planned::new(source, InOrder), PhantomData)
    }
}

/// Evaluates an expression with a name for whichever of the spill and the source is read.
macro_rules! either {
    ($this:ident, |$view:ident| $work:expr) => {
        if const { Self::SPILLS } {
            let $view = &$this.0;
            $work
        } else {
            let $view = &$this.0.source;
            $work
        }
    };
}

impl<S: Source, When> Sealed for Dense<S, When> {}
impl<S: Source, When: Spilling> View for Dense<S, When> {}

impl<S: Source, When: Spilling> Source for Dense<S, When> {
    type Item = S::Item;
    type Cursor = S::Cursor;

    const PROFILE: Profile =
        if Self::SPILLS { S::PROFILE.spilled::<S::Item>(plan_for::<S>(Accepts::Memory)) } else { S::PROFILE };
    const PLAN: Option<OwnPlan> = if Self::SPILLS { None } else { S::PLAN };

    #[inline(always)]
    fn prepare<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop> {
        static_if!(if const { !Self::SPILLS } {
            self.0.source.prepare::<At>(on)
        } else if const { S::PLAN.is_some() } {
            self.0.spill_by_source::<At>(on)
        } else {
            self.0.prepare::<At>(on)
        })
    }

    #[inline(always)]
    fn write<At: Place, Out: Value>(
        &mut self,
        on: &mut impl Schedule,
        step: impl Step<Self::Item, Out = Out>,
        target: Target<impl Sink<Out>>,
    ) -> Result<Spill, Stop> {
        self.0.source.write::<At, _>(on, step, target)
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        either!(self, |view| view.check())
    }

    #[inline(always)]
    fn extent(&self) -> usize {
        either!(self, |view| view.extent())
    }

    #[inline(always)]
    fn row_count(&self) -> usize {
        either!(self, |view| view.row_count())
    }

    #[inline(always)]
    unsafe fn row_start(&self, row: usize) -> usize {
        // SAFETY: the caller's promise.
        either!(self, |view| unsafe { view.row_start(row) })
    }

    #[inline(always)]
    fn spans_per_warp(&self) -> usize {
        either!(self, |view| view.spans_per_warp())
    }

    #[inline(always)]
    fn approach(&self, origin: usize, len: u32, cursor: &mut S::Cursor) -> bool {
        if const { Self::SPILLS } { true } else { self.0.source.approach(origin, len, cursor) }
    }

    #[inline(always)]
    fn prefetch(&self, position: usize) {
        either!(self, |view| view.prefetch(position));
    }

    #[inline(always)]
    fn prefetch_row(&self, row: usize) {
        either!(self, |view| view.prefetch_row(row));
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<S::Item>, Fault> {
        // SAFETY: the caller's promise.
        either!(self, |view| unsafe { view.read(position) })
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, visit: impl FnMut(usize, S::Item)) -> Faults {
        // SAFETY: the caller's promise.
        either!(self, |view| unsafe { view.walk(range, visit) })
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut S::Cursor,
        context: &mut Context,
    ) -> Batch<S::Item, L> {
        // SAFETY: the caller's promise.
        unsafe {
            if const { Self::SPILLS } {
                self.0.load(span, &mut (), context)
            } else {
                self.0.source.load(span, cursor, context)
            }
        }
    }
}

/// For a sort of items of type `T` by keys of type `K`, which may read them in order or each on its own.
pub struct UnlessReadOnce<T, K>(PhantomData<(T, K)>);

impl<T, K> Clone for UnlessReadOnce<T, K> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, K> Copy for UnlessReadOnce<T, K> {}

impl<T: Value, K: SortKey> Spilling for UnlessReadOnce<T, K> {
    const SPILLS_SEARCHES: bool = !reads_once::<T, K>();
}
