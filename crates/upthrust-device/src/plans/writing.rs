//! Writing all the items of a source: as a pipeline's result, to one of its arguments, or to a spill.

use super::kinds::Store;
use crate::algorithms::in_order::InOrder;
use crate::base::{Sealed, Value, static_if};
use crate::protocol::{
    Accepts, After, Algorithm, Census, First, Fusing, OwnPlan, Place, Plan, Profile, Role, Schedule, Sink, Source,
    Spill, Stamp, Stop, Target, Unchanged, kind,
};
use crate::views::output::{Output, SliceMut};

/// The plan by which a source is written to a target that needs this much: its own, or else a stage that reads it.
pub const fn plan_for<S: Source>(needs: Accepts) -> OwnPlan {
    match OwnPlan::accepting(S::PLAN, needs) {
        Some(own) => own,
        None => plan_of::<S, InOrder>(),
    }
}

/// What a job's output needs of a plan. A plan that accepts only memory knows no more columns than the halves of a pair.
pub const fn needs_of<T: Value, K: Sink<T>>() -> Accepts {
    if K::COLUMNS > 2 { Accepts::Maps } else { Accepts::Memory }
}

/// The plan that prepares a source, and applies an algorithm to it.
pub const fn plan_of<S: Source, A: Fusing<S>>() -> OwnPlan {
    let Profile { kernels, spills, .. } = S::PROFILE;
    OwnPlan { kernels: kernels + A::TERMS.kernels, spills, length: A::TERMS.length, accepts: A::ACCEPTS }
}

/// Prepares a source, and applies an algorithm to it.
#[inline(always)]
pub fn apply<At: Place, S: Source, A: Algorithm<S>>(
    on: &mut impl Schedule,
    source: &mut S,
    algorithm: &A,
    target: Target<impl Sink<A::Item>>,
) -> Result<Spill, Stop> {
    source.prepare::<At>(on)?;
    on.stage::<After<At, S>, S, A>(source, algorithm, target)
}

impl<S: Source> Plan for S {
    type Item = S::Item;
    type Kind = kind::Sequence;
    // These are bounds: a result of one or two columns may take a stage less.
    const KERNELS: u32 = plan_for::<S>(Accepts::Maps).kernels;
    const SPILLS: usize = plan_for::<S>(Accepts::Maps).spills;

    fn note_types(census: &mut impl Census) {
        census.note_stages::<S>();
    }

    #[inline(always)]
    fn run<K: Sink<S::Item>>(mut self, on: &mut impl Schedule, [output, _]: [Target<K>; 2]) -> Result<Spill, Stop> {
        static_if!(if const { OwnPlan::accepting(S::PLAN, needs_of::<S::Item, K>()).is_some() } {
            self.write::<First, _>(on, Unchanged, output)
        } else {
            apply::<First, _, _>(on, &mut self, &InOrder, output)
        })
    }
}

/// A sequence that goes to an argument.
pub struct Storing<S, W> {
    pub source: S,
    pub output: W,
}

impl<S, W> Sealed for Storing<S, W> {}
impl<S: Source, W: Output<Item = S::Item>> Store for Storing<S, W> {}

impl<S: Source, W: Output<Item = S::Item>> Plan for Storing<S, W> {
    type Item = ();
    type Kind = kind::Effect;
    const KERNELS: u32 = plan_for::<S>(Accepts::Sinks).kernels;
    const SPILLS: usize = plan_for::<S>(Accepts::Sinks).spills;

    fn note_types(census: &mut impl Census) {
        census.note_stages::<S>();
    }

    #[inline(always)]
    fn run<K: Sink<()>>(self, on: &mut impl Schedule, _: [Target<K>; 2]) -> Result<Spill, Stop> {
        let (Self { mut source, output }, role) = {
            let room = self.output.room();
            (self, Role::Argument(room))
        };
        // SAFETY: the output is an argument, and has that room.
        let target = unsafe { Target::new(output, role) };
        static_if!(if const { OwnPlan::accepting(S::PLAN, Accepts::Sinks).is_some() } {
            source.write::<First, _>(on, Unchanged, target)
        } else {
            apply::<First, _, _>(on, &mut source, &InOrder, target)
        })
    }
}

/// The target of a stage that leaves a spill of items of type `T`, with their positions if it `is_placed`.
#[inline(always)]
pub fn spill_target<T: Value>(on: &impl Schedule, stamp: Stamp, is_placed: bool) -> Target<SliceMut<'static, T>> {
    let role = if is_placed { Role::PlacedItems(stamp, size_of::<T>()) } else { Role::Items(stamp, size_of::<T>()) };
    // SAFETY: the launches of such a stage have the spill for their first column, and run the whole of their source.
    unsafe { Target::new(SliceMut::from_raw_parts(on.launch().columns[0].cast(), 0), role) }
}
