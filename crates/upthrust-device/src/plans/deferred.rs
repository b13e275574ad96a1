//! A view that is built once its input has been prepared. It can then read that input any number of times, or use
//! lengths that earlier stages have found.

use super::kinds::{Scan, Sort, Totals};
use crate::base::{Fault, Sealed, Value};
use crate::protocol::{OwnPlan, Place, Profile, Schedule, Sink, Source, Spill, Step, Stop, Target, View, reads_as};
use crate::views::decorated::{Decorated, Prepared};
use crate::views::lookup::{AfterTables, One, Tables};

/// What `build` makes of an input.
#[derive(Clone, Copy)]
pub struct Deferred<I, S, F> {
    input: I,
    /// Until the input is prepared, this is built from empty spills.
    built: S,
    build: F,
}

impl<I: Tables, S: Source, F: Fn(&I) -> S + Value> Deferred<I, S, F> {
    #[inline(always)]
    pub fn new(input: I, build: F) -> Self {
        Self { input, built: build(&input), build }
    }

    #[inline(always)]
    fn rebuild<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop> {
        self.input.prepare::<At>(on)?;
        self.built = (self.build)(&self.input);
        Ok(())
    }
}

/// What `build` makes of a source, whose stages run once however often it reads that source.
#[inline(always)]
pub fn sharing<V: Source, S: Source>(
    view: V,
    build: impl Fn(Decorated<V, Prepared>) -> S + Value,
) -> Deferred<One<V>, S, impl Fn(&One<V>) -> S + Value> {
    Deferred::new(One(view), move |One(view): &One<V>| build(Decorated(*view, Prepared)))
}

impl<I, S, F> Sealed for Deferred<I, S, F> {}
impl<I: Tables, S: View, F: Fn(&I) -> S + Value> View for Deferred<I, S, F> {}
impl<I: Tables, S: Scan, F: Fn(&I) -> S + Value> Scan for Deferred<I, S, F> {}
impl<I: Tables, S: Sort, F: Fn(&I) -> S + Value> Sort for Deferred<I, S, F> {}
impl<I: Tables, S: Totals, F: Fn(&I) -> S + Value> Totals for Deferred<I, S, F> {}

impl<I: Tables, S: Source, F: Fn(&I) -> S + Value> Source for Deferred<I, S, F> {
    const PROFILE: Profile = Profile {
        kernels: I::PROFILE.kernels + S::PROFILE.kernels,
        spills: I::PROFILE.spills + S::PROFILE.spills,
        is_counted: I::PROFILE.is_counted || S::PROFILE.is_counted,
        layouts: I::PROFILE.and(S::PROFILE).layouts,
        ..S::PROFILE
    };
    const PLAN: Option<OwnPlan> = match S::PLAN {
        Some(own) => {
            Some(OwnPlan { kernels: I::PROFILE.kernels + own.kernels, spills: I::PROFILE.spills + own.spills, ..own })
        }
        None => None,
    };

    reads_as!(built: S);

    #[inline(always)]
    fn prepare<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop> {
        self.rebuild::<At>(on)?;
        self.built.prepare::<AfterTables<At, I>>(on)
    }

    #[inline(always)]
    fn write<At: Place, Out: Value>(
        &mut self,
        on: &mut impl Schedule,
        step: impl Step<Self::Item, Out = Out>,
        target: Target<impl Sink<Out>>,
    ) -> Result<Spill, Stop> {
        self.rebuild::<At>(on)?;
        self.built.write::<AfterTables<At, I>, _>(on, step, target)
    }

    /// What is built checks the parts of the input that it reads.
    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.built.check()
    }
}
