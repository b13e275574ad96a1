//! Plans: a source tied to a sink, and the engines that every back end supplies to run one.

mod pass;
mod scan;
mod scatter;

use core::ops::Range;

pub use pass::{Prepare, run_pass};
pub use scan::{Finished, Scanning};
pub use scatter::{Scatter, scatter_combine};

use crate::fault::Fault;
use crate::launch::Launch;
use crate::output::{Output, Sink};
use crate::sealed::Sealed;
use crate::source::{Source, Value};

/// The few ways in which a back end can consume a range of a source. Faults and counts go to the launch's status.
///
/// # Safety
/// For each method, the source must be ready to read throughout the range, the sinks must have room as the method
/// says, and the launch must be valid on the processor that runs it.
#[allow(clippy::missing_safety_doc)]
pub trait Engine {
    /// Whether this thread does what only one should.
    fn is_leader(&self) -> bool;

    /// Puts each item at its position.
    unsafe fn for_each<S: Source>(&mut self, work: Work<S>, sink: &impl Sink<S::Item>);

    /// Calls `finish` once, with the total of the items.
    unsafe fn reduce<S: Source>(
        &mut self,
        work: Work<S>,
        operator: &(impl Fn(S::Item, S::Item) -> S::Item + Sync),
        finish: impl Fn(Option<S::Item>),
    );

    /// Puts each running total at its position, and calls `finish` once, with the last. The source must not filter.
    unsafe fn scan<S: Source>(
        &mut self,
        work: Work<S>,
        start: Start<S::Item>,
        operator: &(impl Fn(S::Item, S::Item) -> S::Item + Sync),
        sink: &impl Sink<S::Item>,
        finish: impl Fn(Option<S::Item>),
    );

    /// Puts the items flagged `true` at the front of the first sink and, if there are two, the rest at the front of
    /// the second, as far as the launch's capacities allow. It counts them all.
    unsafe fn compact<T: Value, S: Source<Item = (T, bool)>, const SIDES: usize>(
        &mut self,
        work: Work<S>,
        sinks: [&impl Sink<T>; SIDES],
    );
}

/// What an engine is asked to go through.
pub struct Work<'a, S> {
    /// The items.
    pub source: S,
    /// Their positions.
    pub range: Range<usize>,
    /// The launch that this is part of.
    pub launch: &'a Launch,
}

impl<'a, S> Work<'a, S> {
    #[inline(always)]
    fn of<Other>(&self, source: Other) -> Work<'a, Other> {
        Work { source, range: self.range.clone(), launch: self.launch }
    }
}

/// How a scan begins.
#[derive(Clone, Copy)]
pub enum Start<T> {
    /// Each total includes its own item, and this value if there is one.
    Inclusive(Option<T>),
    /// Each total is of this value and the items before its own.
    Exclusive(T),
}

impl<T> Start<T> {
    /// The value before the first item.
    #[inline(always)]
    pub fn initial(self) -> Option<T> {
        match self {
            Self::Inclusive(initial) => initial,
            Self::Exclusive(initial) => Some(initial),
        }
    }
}

/// How many items a plan yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// One for each position.
    PerPosition,
    /// As many as it counts.
    Counted,
    /// None in order: it writes where its items say, and can refuse them.
    Scattered,
}

/// What the host can ask of a plan.
pub mod kind {
    /// Its items, in order.
    pub enum Sequence {}
    /// One item, or none.
    pub enum Total {}
    /// Two sequences.
    pub enum Split {}
    /// Only to run: it writes to its arguments.
    pub enum Effect {}
}

/// What a pipeline returns.
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot return `{Self}`",
    note = "return an `impl Source`, `View`, `Scan`, `Reduce`, `Partition` or `Store`"
)]
pub trait Plan: Sized + Send + Sync + Sealed {
    /// The type of the items that it yields.
    type Item: Value;
    #[doc(hidden)]
    type Kind;
    #[doc(hidden)]
    type Input: Source;
    #[doc(hidden)]
    const LENGTH: Length;

    #[doc(hidden)]
    fn input(&mut self) -> &mut Self::Input;

    /// Finds what is wrong with the shapes of the arguments that it writes to, once prepared.
    #[doc(hidden)]
    #[inline(always)]
    fn check_outputs(&self, _extent: usize) -> Result<(), Fault> {
        Ok(())
    }

    /// The room in the argument that it writes to, if it writes to one in order.
    #[doc(hidden)]
    #[inline(always)]
    fn own_capacity(&self) -> Option<usize> {
        None
    }

    /// The words that a pass for claims needs for that many items, if it has such a pass.
    #[doc(hidden)]
    #[inline(always)]
    fn claim_words(&self, _items: usize) -> Option<usize> {
        None
    }

    /// # Safety
    /// As for `run`, with the launch's claims zeroed.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn claim(&self, _engine: &mut impl Engine, _work: Work<Self::Input>) {}

    /// # Safety
    /// The work must be a range of the checked input. The sinks must have room for each of its positions or, if the
    /// length is counted, for the launch's capacities.
    #[doc(hidden)]
    unsafe fn run<K: Sink<Self::Item>>(&self, engine: &mut impl Engine, work: Work<Self::Input>, sinks: [&K; 2]);
}

/// A plan that yields running totals; see [`Source::inclusive_scan`].
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn running_lengths(words: Rows<u8>) -> impl Scan<Item = usize> {
///     words.map(|word| word.len()).inclusive_scan(|a, b| a + b)
/// }
///
/// let words = upthrust::Jagged::from_rows(&upthrust::Device::cpu(), ["up", "thrust"])?;
/// assert_eq!(running_lengths(&words).collect()?.to_vec()?, [2, 8]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Scan: Plan<Kind = kind::Sequence> {
    /// Writes the totals to an argument, as [`Source::store`] does.
    #[inline(always)]
    fn store(self, output: impl Output<Item = Self::Item>) -> impl Store {
        Storing { plan: self, output }
    }
}

/// A plan that yields one total; see [`Source::reduce`].
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn extremes(numbers: Slice<i32>) -> impl Reduce<Item = (i32, i32)> {
///     numbers.map(|n| (n, n)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
/// }
///
/// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[3, -1, 4])?;
/// assert_eq!(extremes(&numbers).get()?, Some((-1, 4)));
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Reduce: Plan<Kind = kind::Total> {}

/// A plan that yields two sequences; see [`Source::partition`].
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn by_parity(numbers: Slice<u8>) -> impl Partition<Item = u8> {
///     numbers.partition(|n| n % 2 == 0)
/// }
///
/// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[1, 2, 3])?;
/// let (even, odd) = by_parity(&numbers).split()?;
/// assert_eq!((even.to_vec()?, odd.to_vec()?), (vec![2], vec![1, 3]));
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Partition: Plan<Kind = kind::Split> {}

/// A plan that writes to the pipeline's arguments; see [`Output`], which has an example.
pub trait Store: Plan<Kind = kind::Effect, Item = ()> {}

impl<S: Source> Plan for S {
    type Item = S::Item;
    type Kind = kind::Sequence;
    type Input = S;
    const LENGTH: Length = if S::PROFILE.filters { Length::Counted } else { Length::PerPosition };

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        self
    }

    #[inline(always)]
    unsafe fn run<K: Sink<S::Item>>(&self, engine: &mut impl Engine, work: Work<S>, [sink, _]: [&K; 2]) {
        // SAFETY: the caller's promise.
        unsafe {
            if const { S::PROFILE.filters } {
                engine.compact(work.of(self.map(|item| (item, true))), [sink]);
            } else {
                engine.for_each(work, sink);
            }
        }
    }
}

pub struct Reduction<S: Source, F> {
    pub source: S,
    pub initial: Option<S::Item>,
    pub operator: F,
}

impl<S: Source, F> Sealed for Reduction<S, F> {}

impl<S: Source, F: Fn(S::Item, S::Item) -> S::Item + Value> Reduce for Reduction<S, F> {}

impl<S: Source, F: Fn(S::Item, S::Item) -> S::Item + Value> Plan for Reduction<S, F> {
    type Item = S::Item;
    type Kind = kind::Total;
    type Input = S;
    const LENGTH: Length = Length::Counted;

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
                let total = crate::warp::join(self.initial, total, &self.operator);
                launch.finish_count(0, total.is_some().into());
                if let Some(total) = total.filter(|_| launch.capacities[0] > 0) {
                    let _ = sink.put(0, total);
                }
            });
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

    #[inline(always)]
    fn input(&mut self) -> &mut P::Input {
        self.plan.input()
    }

    #[inline(always)]
    fn check_outputs(&self, extent: usize) -> Result<(), Fault> {
        self.output.check_room()?;
        if P::LENGTH == Length::Counted { Ok(()) } else { Fault::unless_equal(extent, self.output.room()) }
    }

    #[inline(always)]
    fn own_capacity(&self) -> Option<usize> {
        Some(self.output.room())
    }

    #[inline(always)]
    unsafe fn run<K: Sink<()>>(&self, engine: &mut impl Engine, work: Work<P::Input>, _: [&K; 2]) {
        // SAFETY: the output has room for every position, or else for the capacity, which is its own.
        unsafe { self.plan.run(engine, work, [&self.output; 2]) }
    }
}
