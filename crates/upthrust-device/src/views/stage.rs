//! Stages: a source followed by something done to each of its items.

use core::ops::Range;

use super::steps::OneToOne;
use crate::base::{Fault, Faults, Sealed, TileLayout, Value};
use crate::coop::{Batch, Span};
use crate::protocol::{
    Context, KeepsPositions, Length, OwnPlan, Place, Profile, Schedule, Sink, Source, Spill, Step, Stop, Target, Then,
    View, inputs, same_positions_as,
};

/// A source followed by a step.
#[derive(Clone, Copy)]
#[must_use = "a source does nothing until a pipeline returns it"]
pub struct Stage<S, F> {
    source: S,
    step: F,
}

impl<S: Source, F: Step<S::Item>> Stage<S, F> {
    #[inline(always)]
    pub(crate) fn new(source: S, step: F) -> Self {
        Self { source, step }
    }

    #[inline(always)]
    fn apply(&self, position: usize, item: S::Item) -> Result<Option<F::Out>, Fault> {
        self.step.apply(position, item).map_err(|cause| Fault::new(cause, position))
    }

    #[inline(always)]
    fn applying(&self) -> impl Fn(usize, S::Item) -> Result<Option<F::Out>, Fault> {
        |position, item| self.apply(position, item)
    }
}

impl<S, F> Sealed for Stage<S, F> {}

impl<S: View, F: Step<S::Item> + OneToOne> View for Stage<S, F> {}

impl<S: Source, F: Step<S::Item>> Source for Stage<S, F> {
    type Item = F::Out;
    type Cursor = S::Cursor;
    const PROFILE: Profile = Profile {
        is_two_loops: S::PROFILE.is_two_loops && !F::USES_POSITION,
        walks_rows: S::PROFILE.walks_rows,
        ..S::PROFILE.and(Profile { fallible: F::FALLIBLE, filters: F::FILTERS, computes: true, ..Profile::GENERATED })
    }
    .yielding::<F::Out>();
    const PLAN: Option<OwnPlan> = match S::PLAN {
        // A plan that counts its items may run in pieces, and then knows an item's rank only within its piece.
        Some(OwnPlan { length: Length::Counted, .. }) if F::USES_POSITION => None,
        plan => OwnPlan::accepting(plan, F::NEEDS),
    };

    inputs!([source]: S);
    same_positions_as!(source);

    #[inline(always)]
    fn write<At: Place, Out: Value>(
        &mut self,
        on: &mut impl Schedule,
        step: impl Step<Self::Item, Out = Out>,
        target: Target<impl Sink<Out>>,
    ) -> Result<Spill, Stop> {
        self.source.write::<At, _>(on, Then(self.step, step), target)
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<F::Out>, Fault> {
        // SAFETY: the inner source has the same extent.
        match unsafe { self.source.read(position) }? {
            Some(item) => self.apply(position, item),
            None => Ok(None),
        }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, visit: impl FnMut(usize, F::Out)) -> Faults {
        let mut faults = Faults::default();
        // SAFETY: as in `read`.
        unsafe { self.source.walk(range, passing_on(self.applying(), &mut faults, visit)) }.and(faults)
    }

    #[inline(always)]
    unsafe fn walk_row(&self, row: usize, visit: impl FnMut(usize, F::Out)) -> Faults {
        let mut faults = Faults::default();
        // SAFETY: the inner source has the same rows.
        unsafe { self.source.walk_row(row, passing_on(self.applying(), &mut faults, visit)) }.and(faults)
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut S::Cursor,
        context: &mut Context,
    ) -> Batch<F::Out, L> {
        // SAFETY: as in `read`.
        let batch = unsafe { self.source.load(span, cursor, context) };
        batch.then(
            span,
            &mut context.faults,
            #[inline(always)]
            |position, item| self.apply(position, item),
        )
    }
}

/// A view with an item for every position of a source, made from `None` where the source has nothing.
#[derive(Clone, Copy)]
pub struct Densified<S, F>(pub(crate) S, pub(crate) F);

impl<S, F> Sealed for Densified<S, F> {}

impl<S: Source, U: Value, F: Fn(Option<S::Item>) -> U + Value> View for Densified<S, F> {}

impl<S: Source, U: Value, F: Fn(Option<S::Item>) -> U + Value> Source for Densified<S, F> {
    type Item = U;
    type Cursor = S::Cursor;
    const PROFILE: Profile = Profile { filters: false, ..S::PROFILE }.yielding::<U>();

    inputs!([0]: S);
    same_positions_as!(0);

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<U>, Fault> {
        // SAFETY: the inner source has the same extent.
        Ok(Some(self.1(unsafe { self.0.read(position) }?)))
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, U)) -> Faults {
        let (mut next, end) = (range.start, range.end);
        let fill_up_to = |position, item| {
            (next..position).for_each(|gap| visit(gap, self.1(None)));
            visit(position, self.1(Some(item)));
            next = position + 1;
        };
        // SAFETY: as in `read`.
        let faults = unsafe { self.0.walk(range, fill_up_to) };
        (next..end).for_each(|gap| visit(gap, self.1(None)));
        faults
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(&self, span: Span<L>, cursor: &mut S::Cursor, context: &mut Context) -> Batch<U, L> {
        // SAFETY: as in `read`.
        let batch = unsafe { self.0.load(span, cursor, context) };
        Batch::from_fn(
            span,
            &mut context.faults,
            #[inline(always)]
            |item| Ok(Some(self.1(batch.get(span, item)))),
        )
    }
}

/// Makes a [`Densified`] view of a checked source.
pub struct Densifying<F>(pub F);

// SAFETY: the view has its source's positions, and no other input.
unsafe impl<S: Source, U: Value, F: Fn(Option<S::Item>) -> U + Value> KeepsPositions<S> for Densifying<F> {
    type Source = Densified<S, F>;

    #[inline(always)]
    fn wrap(self, source: S) -> Densified<S, F> {
        Densified(source, self.0)
    }
}

/// Makes a [`Stage`] of a checked source.
pub struct Stepping<F>(pub F);

// SAFETY: a stage has its source's positions, and no other input.
unsafe impl<S: Source, F: Step<S::Item>> KeepsPositions<S> for Stepping<F> {
    type Source = Stage<S, F>;

    #[inline(always)]
    fn wrap(self, source: S) -> Stage<S, F> {
        Stage::new(source, self.0)
    }
}

/// The visitor of a walk that takes each item through a step, notes its fault, and visits what is left of it.
///
/// Make the step outside `walk`. A closure written there has the visitor's type in its own, so the names of types in a
/// debug build would double in length with each stage.
#[inline(always)]
pub(super) fn passing_on<T, U>(
    step: impl Fn(usize, T) -> Result<Option<U>, Fault>,
    faults: &mut Faults,
    mut visit: impl FnMut(usize, U),
) -> impl FnMut(usize, T) {
    #[inline(always)]
    move |position, item| {
        if let Some(Some(item)) = faults.ok(step(position, item)) {
            visit(position, item);
        }
    }
}
