//! Merges, set operations and the join, as sources.

use core::cmp::Ordering;

use super::deferred::sharing;
use super::expand::by_size;
use super::planned::Planned;
use super::writing::{apply, plan_of};
use crate::algorithms::merge::{TiledMerge, TiledSets};
use crate::base::{Cause, Sealed, Value};
use crate::protocol::{
    Fusing, OwnPlan, Place, Profile, Schedule, Sink, Source, Spill, Step, Stop, Target, Unchanged, View, inputs,
    reads_as,
};
use crate::views::merge::inputs::{Comparison, Inputs, Pick};
use crate::views::merge::merging::Merging;
use crate::views::merge::sets::{Combining, SetOperation};
use crate::views::search::{Haystack, search};
use crate::views::steps::Stages;

/// What `make` gives for each item of a stable merge.
#[inline(always)]
pub fn merge<T: Value, U: Value>(
    left: impl View<Item = T>,
    right: impl View<Item = T>,
    compare: impl Comparison<T>,
    make: impl Fn(Pick<T>) -> U + Value,
) -> impl View<Item = U> {
    Merged(Merging { inputs: Inputs { left, right, compare }, make })
}

/// A merge that is written by whole blocks. A later stage reads it as it goes, which costs less than a spill.
#[derive(Clone, Copy)]
struct Merged<M>(M);

impl<M> Sealed for Merged<M> {}
impl<M: View> View for Merged<M> where TiledMerge: Fusing<M, Item = M::Item> {}

impl<M: View> Source for Merged<M>
where
    TiledMerge: Fusing<M, Item = M::Item>,
{
    const PROFILE: Profile = M::PROFILE;
    const PLAN: Option<OwnPlan> = Some(plan_of::<M, TiledMerge>());

    inputs!([0]: M);
    reads_as!(0: M);

    #[inline(always)]
    fn write<At: Place, Out: Value>(
        &mut self,
        on: &mut impl Schedule,
        step: impl Step<Self::Item, Out = Out>,
        target: Target<impl Sink<Out>>,
    ) -> Result<Spill, Stop> {
        apply::<At, _, _>(on, &mut self.0, &TiledMerge, target.after(step))
    }
}

/// What `make` gives for each item that a set operation keeps.
#[inline(always)]
pub fn combine_sets<T: Value, U: Value>(
    left: impl View<Item = T>,
    right: impl View<Item = T>,
    compare: impl Comparison<T>,
    operation: SetOperation,
    make: impl Fn(Pick<T>) -> U + Value,
) -> impl Source<Item = U> {
    Planned::new(Combining { inputs: Inputs { left, right, compare }, operation, make }, TiledSets(Unchanged))
}

/// Each item of `left` with each item of `right` that is equal to it.
#[inline(always)]
pub fn inner_join<A: View, B: View>(
    left: A,
    right: B,
    compare: impl Fn(&A::Item, &B::Item) -> Ordering + Value,
) -> impl View<Item = (A::Item, B::Item)> {
    sharing(
        right,
        #[inline(always)]
        move |right| {
            let partners = search(
                right,
                left,
                #[inline(always)]
                move |right, item| (item, right.equal_range(|other| compare(&item, other).reverse())),
            );
            search(right, by_size(partners, partner_count, nth_partner), fetch_partner).try_map(require_partner)
        },
    )
}

// The join's steps are functions, since a closure's type would repeat those of both inputs.

#[inline(always)]
fn partner_count<T>((_, (start, end)): &(T, (usize, usize))) -> usize {
    end - start
}

#[inline(always)]
fn nth_partner<T>((item, (start, _)): (T, (usize, usize)), rank: usize) -> (T, usize) {
    (item, start + rank)
}

#[inline(always)]
fn fetch_partner<T, V: View>(right: &mut Haystack<V>, (item, index): (T, usize)) -> (T, Option<V::Item>) {
    (item, right.get(index))
}

/// Only an impure closure can make a row longer than the partners that are found for it the second time.
#[inline(always)]
fn require_partner<T, U>((item, partner): (T, Option<U>)) -> Result<(T, U), Cause> {
    Ok((item, partner.ok_or(Cause::Invalid)?))
}
