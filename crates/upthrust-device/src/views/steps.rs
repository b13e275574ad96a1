//! The steps that users' closures become, and the methods that add them to a source.

use super::stage::Stage;
use crate::base::{Cause, Value};
use crate::protocol::{Accepts, Source, Step};

/// A step that drops no item.
pub trait OneToOne {}

/// Defines a step around a closure `F` of this signature. `$apply` is the step's result, given those names.
macro_rules! steps {
    ($(
        $(#[$doc:meta])*
        $name:ident: Fn($($argument:ty),*) -> $result:ty, fallible: $fallible:literal, filters: $filters:literal, placed: $placed:literal,
        $(needs: $needs:ident,)? |$closure:ident, $position:pat_param, $item:ident| $apply:expr;
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<F>(pub F);

        impl<In: Copy, Out: Value, F: Fn($($argument),*) -> $result + Value> Step<In> for $name<F> {
            type Out = Out;

            const FALLIBLE: bool = $fallible;
            const FILTERS: bool = $filters;
            const USES_POSITION: bool = $placed;
            $(const NEEDS: Accepts = Accepts::$needs;)?

            #[inline(always)]
            fn apply(&self, $position: usize, $item: In) -> Result<Option<Out>, Cause> {
                let $closure = &self.0;
                $apply
            }
        }
    )*};
}

steps! {
    /// Transforms each item.
    Mapping: Fn(In) -> Out, fallible: false, filters: false, placed: false, |transform, _, item| Ok(Some(transform(item)));
    /// A map that also sees the position.
    Placing: Fn(usize, In) -> Out, fallible: false, filters: false, placed: true, |place, at, item| Ok(Some(place(at, item)));
    /// A map that may be given values which are no item, since it can neither panic nor have an effect.
    Recoding: Fn(In) -> Out, fallible: false, filters: false, placed: false, needs: Sinks, |recode, _, item| Ok(Some(recode(item)));
    /// A map that can fail.
    TryMapping: Fn(In) -> Result<Out, Cause>, fallible: true, filters: false, placed: false, |attempt, _, item| attempt(item).map(Some);
    /// A map that can drop an item.
    Filtering: Fn(In) -> Option<Out>, fallible: false, filters: true, placed: false, |select, _, item| Ok(select(item));
}

impl<F> OneToOne for Mapping<F> {}
impl<F> OneToOne for Placing<F> {}
impl<F> OneToOne for Recoding<F> {}
impl<F> OneToOne for TryMapping<F> {}

/// A map for the built-in pipelines, which turns the totals of a scan or of rows back into numbers as they are stored.
#[inline(always)]
pub fn recode<S: Source, U: Value, F: Fn(S::Item) -> U + Value>(source: S, decode: F) -> Stage<S, Recoding<F>> {
    Stage::new(source, Recoding(decode))
}

/// What any [`Source`] can do to each of its items. `Source` has an example.
pub trait Stages: Source {
    /// Transforms each item. Mapping a [`View`](crate::prelude::View) gives a view.
    #[inline(always)]
    fn map<U: Value, F: Fn(Self::Item) -> U + Value>(self, transform: F) -> Stage<Self, Mapping<F>> {
        Stage::new(self, Mapping(transform))
    }

    /// Transforms each item, or fails. The result then carries an error that names the lowest such position.
    #[inline(always)]
    fn try_map<U: Value, F>(self, transform: F) -> Stage<Self, TryMapping<F>>
    where
        F: Fn(Self::Item) -> Result<U, Cause> + Value,
    {
        Stage::new(self, TryMapping(transform))
    }

    /// Keeps the items that pass a test.
    #[inline(always)]
    fn filter(self, keep: impl Fn(&Self::Item) -> bool + Value) -> impl Source<Item = Self::Item> {
        self.filter_map(if_passing(keep))
    }

    /// Transforms each item, and keeps the results that are `Some`.
    #[inline(always)]
    fn filter_map<U: Value>(self, transform: impl Fn(Self::Item) -> Option<U> + Value) -> impl Source<Item = U> {
        Stage::new(self, Filtering(transform))
    }
}

impl<S: Source> Stages for S {}

/// The closure is written apart from `filter` so that its type does not repeat the source's.
#[inline(always)]
fn if_passing<T>(keep: impl Fn(&T) -> bool + Value) -> impl Fn(T) -> Option<T> + Value {
    #[inline(always)]
    move |item| keep(&item).then_some(item)
}
