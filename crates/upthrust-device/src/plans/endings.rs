//! The plans whose result is not a sequence: one total, two sequences, or what is written to arguments.

use super::kinds::{Partition, Reduce, Store};
use super::writing::apply;
use crate::algorithms::in_order::Splitting;
use crate::algorithms::standalone::Standalone;
use crate::base::{Sealed, Value};
use crate::protocol::{
    Algorithm, Census, Effect, First, Kernel, Nowhere, Plan, Role, SECOND_OUTPUT_COLUMN, Schedule, Sink, Source, Spill,
    Stop, Target, kind,
};
use crate::views::generated::Positions;

/// An algorithm that counts one item or none, applied to a source.
pub struct Totalling<S, A>(pub S, pub A);

impl<S, A> Sealed for Totalling<S, A> {}
impl<S: Source, A: Algorithm<S>> Reduce for Totalling<S, A> {}

impl<S: Source, A: Algorithm<S>> Plan for Totalling<S, A> {
    type Item = A::Item;
    type Kind = kind::Total;
    const KERNELS: u32 = S::PROFILE.kernels + A::TERMS.kernels;
    const SPILLS: usize = S::PROFILE.spills;

    fn note_types(census: &mut impl Census) {
        census.note_stages::<S>();
    }

    #[inline(always)]
    fn run<K: Sink<A::Item>>(mut self, on: &mut impl Schedule, [output, _]: [Target<K>; 2]) -> Result<Spill, Stop> {
        apply::<First, _, _>(on, &mut self.0, &self.1, output)
    }
}

/// A source of items, each flagged `true` for the first output.
pub struct Partitioning<S>(pub S);

impl<S> Sealed for Partitioning<S> {}
impl<T: Value, S: Source<Item = (T, bool)>> Partition for Partitioning<S> {}

impl<T: Value, S: Source<Item = (T, bool)>> Plan for Partitioning<S> {
    type Item = T;
    type Kind = kind::Split;
    const KERNELS: u32 = S::PROFILE.kernels + 1;
    const SPILLS: usize = S::PROFILE.spills;

    fn note_types(census: &mut impl Census) {
        census.note_stages::<S>();
    }

    #[inline(always)]
    fn run<K: Sink<T>>(mut self, on: &mut impl Schedule, outputs: [Target<K>; 2]) -> Result<Spill, Stop> {
        const { assert!(K::COLUMNS <= SECOND_OUTPUT_COLUMN, "a partition can have at most six columns: use two filters") };
        let (splitting, target) = Splitting::between(outputs);
        apply::<First, _, _>(on, &mut self.0, &splitting, target)
    }
}

/// The plan that applies an algorithm which writes to the pipeline's arguments.
#[inline(always)]
pub fn effect<S: Source>(source: S, algorithm: impl Algorithm<S, Item = ()> + Effect) -> impl Store {
    Effecting(source, algorithm)
}

/// The same, for one that also holds its own inputs.
#[inline(always)]
pub fn effect_alone(algorithm: impl Algorithm<Positions<0>, Item = ()> + Effect) -> impl Store {
    Effecting(Positions(0), algorithm)
}

/// The plan that runs a kernel which holds its own inputs and outputs.
///
/// # Safety
/// The kernel's bodies must be sound to run on the pipeline's arguments.
#[inline(always)]
pub unsafe fn standalone(kernel: impl Kernel + Send + Sync) -> impl Store {
    // SAFETY: the caller's promise.
    effect_alone(unsafe { Standalone::new(Ok(()), kernel) })
}

struct Effecting<S, A>(S, A);

impl<S, A> Sealed for Effecting<S, A> {}
impl<S: Source, A: Algorithm<S, Item = ()> + Effect> Store for Effecting<S, A> {}

impl<S: Source, A: Algorithm<S, Item = ()> + Effect> Plan for Effecting<S, A> {
    type Item = ();
    type Kind = kind::Effect;
    const KERNELS: u32 = S::PROFILE.kernels + A::TERMS.kernels;
    const SPILLS: usize = S::PROFILE.spills;

    fn note_types(census: &mut impl Census) {
        A::note_types(census);
        census.note_stages::<S>();
    }

    #[inline(always)]
    fn run<K: Sink<()>>(mut self, on: &mut impl Schedule, _: [Target<K>; 2]) -> Result<Spill, Stop> {
        // SAFETY: the sink writes nothing.
        let target = unsafe { Target::new(Nowhere, Role::Argument(self.1.room())) };
        apply::<First, _, _>(on, &mut self.0, &self.1, target)
    }
}
