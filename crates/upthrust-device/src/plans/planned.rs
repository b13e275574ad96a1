//! An algorithm's result, as a view.
//!
//! Where that view is written out whole, perhaps through maps, the algorithm writes straight to the output. Where a later
//! stage reads it, the algorithm first writes a spill. So any stage can follow any other, at no more cost than
//! collecting in between.

use super::deferred::Deferred;
use super::kinds::{Scan, Sort, Totals};
use super::writing::{plan_of, spill_target};
use crate::algorithms::in_order::InOrder;
use crate::algorithms::many_groups::ManyGroups;
use crate::algorithms::merge_sort::MergeSort;
use crate::algorithms::row_totals::TotallingRows;
use crate::algorithms::run_totals::{TotallingKeys, TotallingRuns};
use crate::algorithms::scan::Scanning;
use crate::algorithms::sort_by_key::SortByKey;
use crate::base::{Fault, Operation, Sealed, TileLayout, Value};
use crate::coop::{Batch, Span};
use crate::engines::runs::scan::ScanningRuns;
use crate::protocol::{
    After, Context, Fusing, OwnPlan, Place, Profile, Schedule, Sink, Source, Spill, Stamp, Step, Stop, Target,
    Unchanged, View,
};
use crate::views::lookup::One;
use crate::views::slice::Slice;

/// What an algorithm yields from a source.
#[derive(Clone, Copy)]
pub struct Planned<S: Source, A: Fusing<S>> {
    pub(super) source: S,
    algorithm: A,
    /// It is empty until the view is prepared.
    spill: Slice<'static, A::Item>,
    stamp: Stamp,
}

impl<S: Source, A: Fusing<S>> Planned<S, A> {
    /// A result with an item for each position keeps its source's rows. In any other, each item is a row.
    const KEEPS_ROWS: bool = Self::PROFILE.has_rows;

    /// The result of that algorithm.
    #[inline(always)]
    pub fn new(source: S, algorithm: A) -> Self {
        Self { source, algorithm, spill: Slice::hollow(0), stamp: Stamp::fresh() }
    }
}

impl<S: Source, A: Fusing<S>> Sealed for Planned<S, A> {}
impl<S: Source, A: Fusing<S>> View for Planned<S, A> {}

impl<S: Source, A: Fusing<S>> Source for Planned<S, A> {
    type Item = A::Item;
    type Cursor = ();

    const PROFILE: Profile = S::PROFILE.and(A::SCRATCH).spilled::<A::Item>(plan_of::<S, A>());
    const PLAN: Option<OwnPlan> = Some(plan_of::<S, A>());

    #[inline(always)]
    fn prepare<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop> {
        let spill = self.write::<At, _>(on, Unchanged, spill_target(on, self.stamp, false))?;
        // SAFETY: the stage wrote items of this type.
        self.spill = unsafe { Slice::of_spill(spill) };
        Ok(())
    }

    #[inline(always)]
    fn write<At: Place, Out: Value>(
        &mut self,
        on: &mut impl Schedule,
        step: impl Step<Self::Item, Out = Out>,
        target: Target<impl Sink<Out>>,
    ) -> Result<Spill, Stop> {
        self.source.prepare::<At>(on)?;
        let written = self.algorithm.stage::<After<At, S>, _>(on, &self.source, step, target)?;
        // Only the rows of a view that has been written are still of use, and those need its length.
        self.spill = Slice::hollow(self.source.extent());
        Ok(written)
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        if const { !Self::KEEPS_ROWS } {
            return Ok(());
        }
        self.source.check().and(Fault::unless_equal(self.source.extent(), self.spill.len()))
    }

    #[inline(always)]
    fn extent(&self) -> usize {
        self.spill.len()
    }

    #[inline(always)]
    fn row_count(&self) -> usize {
        if Self::KEEPS_ROWS { self.source.row_count() } else { self.extent() }
    }

    #[inline(always)]
    unsafe fn row_start(&self, row: usize) -> usize {
        // SAFETY: the source is checked, and has the same extent.
        if const { Self::KEEPS_ROWS } { unsafe { self.source.row_start(row) } } else { row }
    }

    #[inline(always)]
    fn spans_per_warp(&self) -> usize {
        self.spill.spans_per_warp()
    }

    #[inline(always)]
    fn approach(&self, _: usize, _: u32, (): &mut ()) -> bool {
        true
    }

    #[inline(always)]
    fn prefetch(&self, position: usize) {
        self.spill.prefetch(position);
    }

    #[inline(always)]
    fn prefetch_row(&self, row: usize) {
        if const { Self::KEEPS_ROWS } {
            self.source.prefetch_row(row);
        }
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<A::Item>, Fault> {
        // SAFETY: the spill has the same extent.
        unsafe { self.spill.read(position) }
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(&self, span: Span<L>, (): &mut (), context: &mut Context) -> Batch<A::Item, L> {
        // SAFETY: as in `read`.
        unsafe { self.spill.load(span, &mut (), context) }
    }
}

impl<S: Source, O: Operation<S::Item> + Value> Scan for Planned<S, Scanning<S::Item, O>> {}
impl<S: Source, T, O> Scan for Planned<S, ScanningRuns<T, O>> where ScanningRuns<T, O>: Fusing<S> {}
impl<S: Source, O, const IN_ROWS: bool> Sort for Planned<S, MergeSort<O, IN_ROWS>> where MergeSort<O, IN_ROWS>: Fusing<S>
{}
impl<S: Source, G> Sort for Planned<S, SortByKey<G>> where SortByKey<G>: Fusing<S> {}
impl<S: Source, O: Operation<S::Item> + Value> Totals for Planned<S, TotallingRows<S::Item, O>> {}
impl<S: Source, Same, F> Totals for Planned<S, TotallingKeys<Same, F>> where TotallingKeys<Same, F>: Fusing<S> {}
impl<S: Source, F> Totals for Planned<S, ManyGroups<F>> where ManyGroups<F>: Fusing<S> {}
impl<'a, S: Source, O> Totals for Planned<S, TotallingRuns<'a, O>> where TotallingRuns<'a, O>: Fusing<S> {}

impl<S: Source> Planned<S, InOrder> {
    /// In place of `prepare`, lets a source that has a plan of its own write the spill.
    #[inline(always)]
    pub(super) fn spill_by_source<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop> {
        let spill = self.source.write::<At, _>(on, Unchanged, spill_target(on, self.stamp, false))?;
        // SAFETY: the stage wrote items of this type.
        self.spill = unsafe { Slice::of_spill(spill) };
        Ok(())
    }
}

impl<S: Source, A: Fusing<S>> Planned<S, A> {
    /// What `build` makes of the result, which its closures can read as a slice.
    #[inline(always)]
    pub fn then<U: Source>(
        self,
        build: impl Fn(Slice<'static, A::Item>) -> U + Value,
    ) -> Deferred<One<Self>, U, impl Fn(&One<Self>) -> U + Value> {
        Deferred::new(
            One(self),
            #[inline(always)]
            move |One(planned): &One<Self>| build(planned.spill),
        )
    }
}
