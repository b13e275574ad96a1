//! The plans that are one call of an engine: a source alone, its total, its partition, and storing a sequence.

use super::{Engine, Kernel, Length, Partition, Plan, Reduce, Store, Work, kind};
use crate::fault::Fault;
use crate::launch::Launch;
use crate::output::Output;
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::{Source, Value, constant};
use crate::sums::Operation;

impl<S: Source> Plan for S {
    type Item = S::Item;
    type Kind = kind::Sequence;
    type Input = S;
    const LENGTH: Length = if S::PROFILE.filters { Length::Counted } else { Length::PerPosition };
    const RUNS_IN_PIECES: bool = true;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        self
    }

    fn split_bytes(&self, items: usize) -> Option<usize> {
        S::HAS_KERNELS.then(|| S::table_bytes(items))
    }

    #[inline(always)]
    unsafe fn find_splits(&self, engine: &mut impl Engine, work: Work<S>, _: &impl Sink<S::Item>) {
        if const { S::HAS_KERNELS } {
            // SAFETY: the caller's promise.
            unsafe { S::run_table_kernel(engine, work) }
        }
    }

    #[inline(always)]
    unsafe fn run<K: Sink<S::Item>>(&self, engine: &mut impl Engine, work: Work<S>, [sink, _]: [&K; 2]) {
        // SAFETY: the caller's promise.
        unsafe { put_in_order(engine, work, sink) }
    }
}

/// # Safety
/// As for `Plan::run`.
#[inline(always)]
unsafe fn put_in_order<S: Source, E: Engine>(engine: &mut E, work: Work<S>, sink: &impl Sink<S::Item>) {
    // SAFETY: the caller's promise.
    unsafe {
        if const { S::HAS_KERNELS && E::RUNS_GRIDS } {
            S::run_main_kernel(engine, work, sink);
        } else if const { S::PROFILE.filters } {
            engine.compact(work.of(work.source.map(|item| (item, true))), [sink]);
        } else {
            engine.for_each(work, sink);
        }
    }
}

/// [`Source::reduce`], by an operation that is not checked.
#[inline(always)]
pub fn reduce_by<S: Source, O: Operation<S::Item> + Value>(source: S, operator: O) -> impl Reduce<Item = S::Item> {
    const { assert!(!O::IS_CHECKED, "a checked total is a `Summing`") };
    Reduction { source, initial: None, operator }
}

pub struct Reduction<S: Source, F> {
    pub source: S,
    pub initial: Option<S::Item>,
    pub operator: F,
}

impl<S: Source, F> Sealed for Reduction<S, F> {}

impl<S: Source, F: Operation<S::Item> + Value> Reduce for Reduction<S, F> {}

impl<S: Source, F: Operation<S::Item> + Value> Plan for Reduction<S, F> {
    type Item = S::Item;
    type Kind = kind::Total;
    type Input = S;
    const LENGTH: Length = Length::Counted;
    const RUNS_IN_SHARDS: bool = true;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.source
    }

    #[inline(always)]
    unsafe fn run<K: Sink<S::Item>>(&self, engine: &mut impl Engine, work: Work<S>, [sink, _]: [&K; 2]) {
        let launch = work.launch;
        // SAFETY: the caller's promise; and only one thread finishes.
        unsafe {
            engine.reduce(work, &self.operator, |total| {
                let total = crate::warp::join(self.initial, total, &|left, right| self.operator.apply(left, right));
                finish_total(launch, sink, total);
            });
        }
    }
}

/// Counts and stores the result of a reduction.
///
/// # Safety
/// The launch must be valid, the sink must have room for its capacity, and only one thread may call this.
#[inline(always)]
pub unsafe fn finish_total<T: Copy>(launch: &Launch, sink: &impl Sink<T>, total: Option<T>) {
    // SAFETY: the caller's promise.
    unsafe {
        launch.finish_count(0, total.is_some().into());
        if let Some(total) = total.filter(|_| launch.capacities[0] > 0) {
            let _ = sink.put(0, total);
        }
    }
}

/// A source of items, each flagged `true` for the first output.
pub struct Partitioning<S>(pub S);

impl<S> Sealed for Partitioning<S> {}

impl<T: Value, S: Source<Item = (T, bool)>> Partition for Partitioning<S> {}

impl<T: Value, S: Source<Item = (T, bool)>> Plan for Partitioning<S> {
    type Item = T;
    type Kind = kind::Split;
    type Input = S;
    const LENGTH: Length = Length::Counted;
    const RUNS_IN_PIECES: bool = true;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.0
    }

    #[inline(always)]
    unsafe fn run<K: Sink<T>>(&self, engine: &mut impl Engine, work: Work<S>, sinks: [&K; 2]) {
        // SAFETY: the caller's promise.
        unsafe { engine.compact(work, sinks) }
    }
}

/// A sequence that goes to an argument.
pub struct Storing<P, W> {
    pub plan: P,
    pub output: W,
}

impl<P, W> Sealed for Storing<P, W> {}

impl<P: Plan<Kind = kind::Sequence>, W: Output<Item = P::Item>> Store for Storing<P, W> {}

impl<P: Plan<Kind = kind::Sequence>, W: Output<Item = P::Item>> Plan for Storing<P, W> {
    type Item = ();
    type Kind = kind::Effect;
    type Input = P::Input;
    const LENGTH: Length = P::LENGTH;
    const CAN_OVERFLOW: bool = P::CAN_OVERFLOW;
    const RUNS_IN_SHARDS: bool = P::RUNS_IN_SHARDS;

    #[inline(always)]
    fn input(&mut self) -> &mut P::Input {
        self.plan.input()
    }

    #[inline(always)]
    fn check_outputs(&self, len: usize) -> Result<(), Fault> {
        self.output.check_room()?;
        if P::LENGTH == Length::Counted { Ok(()) } else { Fault::unless_equal(len, self.output.room()) }
    }

    #[inline(always)]
    fn own_capacity(&self) -> Option<usize> {
        Some(self.output.room())
    }

    fn split_bytes(&self, items: usize) -> Option<usize> {
        self.plan.split_bytes(items)
    }

    #[inline(always)]
    unsafe fn find_splits(&self, engine: &mut impl Engine, work: Work<P::Input>, _: &impl Sink<()>) {
        // SAFETY: the caller's promise.
        unsafe { self.plan.find_splits(engine, work, &self.output) }
    }

    #[inline(always)]
    unsafe fn run<K: Sink<()>>(&self, engine: &mut impl Engine, work: Work<P::Input>, _: [&K; 2]) {
        // SAFETY: the output has room for every position, or else for the capacity, which is its own.
        unsafe { self.plan.run(engine, work, [&self.output; 2]) }
    }
}

/// The plan that runs a kernel which holds its own inputs and outputs.
///
/// # Safety
/// The kernel's bodies must be sound to run on the pipeline's arguments.
#[inline(always)]
pub unsafe fn standalone(kernel: impl Kernel + Send + Sync) -> impl Store {
    // SAFETY: the caller's promise.
    unsafe { standalone_if(Ok(()), kernel) }
}

/// As [`standalone`], for a kernel that must not run if its arguments' `shapes` are at fault.
///
/// # Safety
/// The kernel's bodies must be sound to run if they are not.
#[inline(always)]
pub unsafe fn standalone_if(shapes: Result<(), Fault>, kernel: impl Kernel + Send + Sync) -> impl Store {
    Standalone { kernel, shapes, nothing: constant((), 0) }
}

struct Standalone<K, S> {
    kernel: K,
    shapes: Result<(), Fault>,
    nothing: S,
}

impl<K, S> Sealed for Standalone<K, S> {}

impl<K: Kernel + Send + Sync, S: Source> Store for Standalone<K, S> {}

impl<K: Kernel + Send + Sync, S: Source> Plan for Standalone<K, S> {
    type Item = ();
    type Kind = kind::Effect;
    type Input = S;
    const LENGTH: Length = Length::Scattered;
    const RUNS_IN_SHARDS: bool = false;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.nothing
    }

    #[inline(always)]
    fn check_outputs(&self, _: usize) -> Result<(), Fault> {
        self.shapes
    }

    #[inline(always)]
    unsafe fn run<Unused: Sink<()>>(&self, engine: &mut impl Engine, work: Work<S>, _: [&Unused; 2]) {
        // SAFETY: the promise of `standalone`.
        unsafe { engine.run_kernel(&self.kernel, work.launch) }
    }
}
