//! Plans: a source tied to a sink.

mod by_row;
mod claims;
mod engine;
mod pass;
mod scan;
mod scatter;
mod scatter_reduce;
mod simple;

pub use by_row::KeepingRows;
#[cfg(not(target_arch = "nvptx64"))]
pub use engine::map_on;
pub use engine::{Cores, Engine, Kernel, Start, Work};
pub use pass::{ANY_PASS, Prepare, TableInput, run_pass};
pub use scan::{Scanning, finish_scan, finish_totals};
pub use scatter::{Scatter, ScatterIndices};
pub use scatter_reduce::{scatter_combine, scatter_reduce, scatter_sum};
pub use simple::{Partitioning, Reduction, Storing, finish_total, reduce_by, standalone, standalone_if};

use crate::census::Census;
use crate::fault::Fault;
use crate::launch::SortNeeds;
use crate::output::Output;
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::{Source, Value};

/// How many items a plan yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// One for each position.
    PerPosition,
    /// One for each row of the source. The pass for rows gives them all a value, before the main one.
    PerRow,
    /// As many as it counts.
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
    #[doc(hidden)]
    type Input: Source;
    #[doc(hidden)]
    const LENGTH: Length;
    /// Whether the result of a range is the results of its pieces, one after another.
    #[doc(hidden)]
    const RUNS_IN_PIECES: bool = false;
    /// Whether it can fail although every item is sound, as a checked sum can.
    #[doc(hidden)]
    const CAN_OVERFLOW: bool = false;
    /// Whether the results of a range's parts, each run on its own, can be put together into the range's.
    #[doc(hidden)]
    const RUNS_IN_SHARDS: bool = Self::RUNS_IN_PIECES || matches!(Self::LENGTH, Length::Scattered);

    #[doc(hidden)]
    fn input(&mut self) -> &mut Self::Input;

    /// Notes the types that it stores, other than its items, its input's and its arguments'.
    #[doc(hidden)]
    #[inline(always)]
    fn note_own_types(_census: &mut impl Census) {}

    /// Finds what is wrong with the shapes of the arguments that it writes to, once prepared.
    #[doc(hidden)]
    #[inline(always)]
    fn check_outputs(&self, _len: usize) -> Result<(), Fault> {
        Ok(())
    }

    /// The room in the argument that it writes to, if the host sizes anything by that.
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

    /// The size of the table that a GPU must fill before the main pass, if there is one.
    #[doc(hidden)]
    fn split_bytes(&self, _items: usize) -> Option<usize> {
        None
    }

    /// # Safety
    /// As for `run`, with that table or a sort's.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn find_splits(&self, _engine: &mut impl Engine, _work: Work<Self::Input>, _sink: &impl Sink<Self::Item>) {}

    /// What sorting that many items takes, if it is a sort.
    #[doc(hidden)]
    fn sort_needs(&self, _items: usize) -> Option<SortNeeds> {
        None
    }

    /// # Safety
    /// As for `run`, after the main pass and the earlier rounds.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn run_round(&self, _engine: &mut impl Engine, _work: Work<Self::Input>, _sink: &impl Sink<Self::Item>) {}

    /// # Safety
    /// As for `run`, in a launch for [`Pass::Rows`](crate::launch::Pass::Rows).
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn run_rows(&self, _engine: &mut impl Engine, _work: Work<Self::Input>, _sink: &impl Sink<Self::Item>) {}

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

/// A plan that yields a jagged array; see [`Source::by_row`], which has an example.
pub trait ByRow: Plan<Kind = kind::Rows> {}

/// A plan that writes to the pipeline's arguments; see [`Output`], which has an example.
pub trait Store: Plan<Kind = kind::Effect, Item = ()> {}
