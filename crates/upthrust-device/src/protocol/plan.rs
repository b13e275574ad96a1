//! What a pipeline returns, and the algorithms that it is made of.
//!
//! A plan is ordinary code that runs its stages in order on a [`Schedule`]. A stage is an [`Algorithm`] applied to a
//! source, and an algorithm is ordinary code that allocates buffers and launches kernels. Both sides interpret that
//! same code. The host does so to size memory and grids, and to queue the launches. The GPU's entry point of each
//! number does so to reach the kernel of that number, and no other kernel is compiled into it.

use super::{
    Accepts, Census, Checked, Launches, Place, Profile, Room, Schedule, Sink, Source, Spill, Step, Stop, Target,
};
use crate::base::{Fault, Sealed, Value};

/// What the host can ask of a plan.
pub mod kind {
    /// Its items, in order.
    pub enum Sequence {}
    /// One item, or none.
    pub enum Total {}
    /// Its items, and the rows that they lie in.
    pub enum Rows {}
    /// Two sequences.
    pub enum Split {}
    /// Only to run: it writes to its arguments.
    pub enum Effect {}
}

/// What a pipeline returns.
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot return `{Self}`",
    note = "return an `impl Source`, `View`, `Scan`, `Sort`, `Totals`, `Reduce`, `Partition`, `ByRow` or `Store`"
)]
pub trait Plan: Sized + Send + Sync + Sealed {
    /// The type of the items that it yields.
    type Item: Value;

    #[doc(hidden)]
    type Kind;

    /// How many kernels its stages have.
    #[doc(hidden)]
    const KERNELS: u32;

    /// How many of its stages leave a spill.
    #[doc(hidden)]
    const SPILLS: usize;

    /// Notes the types that it stores, other than its items and its arguments'.
    #[doc(hidden)]
    fn note_types(census: &mut impl Census);

    /// Runs its stages, the last of them into the job's outputs. Only a partition has use for the second.
    #[doc(hidden)]
    fn run<K: Sink<Self::Item>>(self, on: &mut impl Schedule, outputs: [Target<K>; 2]) -> Result<Spill, Stop>;
}

/// How many items a stage yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// One for each position.
    PerPosition,
    /// One for each row of the source.
    PerRow,
    /// As many as its last launch counts.
    Counted,
    /// None in order: it writes where its items say, and can refuse them.
    Scattered,
}

impl Length {
    /// The length for the whole of a prepared source, unless it is counted.
    #[inline(always)]
    pub fn of(self, source: &impl Source) -> usize {
        if matches!(self, Self::PerRow) { source.row_count() } else { source.extent() }
    }
}

/// How the positions of a stage can be divided among jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Division {
    /// The result of a range is the results of its pieces, one after another.
    Pieces,
    /// The results of a range's parts can be combined into the range's, as totals can.
    Shards,
    /// Each part depends on the others.
    Indivisible,
}

/// What the host must know of an algorithm in order to run it.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// How many kernels it has, which it numbers from zero.
    pub kernels: u32,
    /// How many items it yields.
    pub length: Length,
    /// How its positions can be divided.
    pub division: Division,
    /// Whether it can fail although every item of its source is sound, as a checked sum can.
    pub can_fail: bool,
}

impl Terms {
    /// Those of an algorithm that has one kernel, and no faults of its own.
    pub const fn one_kernel(length: Length, division: Division) -> Self {
        Self { kernels: 1, length, division, can_fail: false }
    }
}

/// The launches that turn a source into a result.
pub trait Algorithm<S: Source>: Send + Sync {
    /// The type of the result's items.
    type Item: Value;

    /// What the host must know of it.
    const TERMS: Terms;

    /// The most items that it can count, if that is known however long its source is.
    #[inline(always)]
    fn most_counted(&self) -> Option<usize> {
        None
    }

    /// Allocates its buffers, and launches its kernels. Every buffer exists before the first kernel starts.
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<Self::Item>>);
}

/// An algorithm whose result later stages can take: on its way to the sink where they are accepted, or else from a
/// spill.
pub trait Fusing<S: Source>: Algorithm<S> + Value {
    /// What it can do to each item on the way.
    const ACCEPTS: Accepts;
    /// Has the layouts of the types that it keeps in buffers, other than its source's items and its own.
    const SCRATCH: Profile = Profile::GENERATED;

    /// Runs it on a prepared source, with a step that it accepts.
    #[inline(always)]
    fn stage<At: Place, F: Step<Self::Item>>(
        &self,
        on: &mut impl Schedule,
        source: &S,
        step: F,
        target: Target<impl Sink<F::Out>>,
    ) -> Result<Spill, Stop> {
        on.stage::<At, S, Self>(source, self, target.after(step))
    }
}

/// An algorithm that holds its own output, which is an argument of the pipeline.
pub trait Effect {
    /// How many items that takes, unless its shapes are unsound.
    fn room(&self) -> Result<usize, Fault>;

    /// Notes the types that it stores, other than its source's and its arguments'.
    fn note_types(_census: &mut impl Census) {}
}
