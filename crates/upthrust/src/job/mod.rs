//! A pipeline that has its arguments, and the ways to run it.

#[cfg(feature = "cuda")]
mod agreement;
mod bindings;
mod collect;
mod execute;
mod fingerprint;
mod kernel;
mod pace;
mod pieces;
mod program;
mod request;
mod run;
mod script;
mod site;
mod spills;
mod survey;
mod tables;
mod tuning;

use std::marker::PhantomData;
use std::ops::{Range, RangeBounds};

pub use bindings::Bindings;
pub(crate) use collect::Collect;
pub(crate) use execute::Destination;
pub(crate) use fingerprint::Fingerprint;
pub use kernel::{KernelJob, new_kernel_job};
pub(crate) use pace::{Density, Pace};
use pieces::Filled;
pub use program::BuiltFor;
pub(crate) use program::Pipeline;
use program::Typed;
pub(crate) use request::Request;
pub(crate) use run::{Lengths, Run};
pub use site::*;
use upthrust_device::internal::{Arguments, Columns, Divisor, Plan, kind};

use crate::backend::Kernels;
use crate::{Count, Offsets, Result};

/// A call of a [`pipeline`](crate::prelude::pipeline) that has not run yet. How to run it depends on the plan:
///
/// | The pipeline returns | Methods |
/// |---|---|
/// | `impl Source` or `View` | [`collect`](Self::collect), [`write_to`](Self::write_to), [`count`](Self::count), [`pages`](Self::pages) |
/// | `impl Scan`, `Sort` or `Totals` | the same, but `pages` is [`Error::NotShardable`](crate::Error::NotShardable) |
/// | `impl ByRow` | [`collect_rows`](Self::collect_rows) |
/// | `impl Reduce` | [`get`](Self::get), [`get_into`](Self::get_into) |
/// | `impl Partition` | [`split`](Self::split), [`split_to`](Self::split_to) |
/// | `impl Store` | [`run`](Self::run) |
///
/// Tuples go to one vector for each member.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn halves(numbers: Slice<u32>) -> impl View<Item = (u32, bool)> {
///     numbers.map(|n| (n / 2, n % 2 == 1))
/// }
///
/// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[9, 4, 7])?;
/// let (quotients, odd) = halves(&numbers).range(1..).collect()?;
/// assert_eq!((quotients.to_vec()?, odd.to_vec()?), (vec![2, 3], vec![false, true]));
/// # Ok::<(), upthrust::Error>(())
/// ```
#[must_use = "a job does nothing until it is run"]
pub struct Job<'a, P> {
    request: Request<'a>,
    plan: PhantomData<fn() -> P>,
}

/// Makes the job that a launcher returns.
///
/// # Safety
/// The arguments must come from the bindings, and the kernels must have been compiled from the body, which must
/// capture nothing.
pub unsafe fn new_job<'a, A: Arguments + 'a, P: Plan<Item: Columns<Marker>>, Marker: 'a>(
    arguments: A,
    bindings: Bindings<'a>,
    body: impl Fn(A) -> P + Copy + Send + Sync + 'a,
    kernels: Kernels,
) -> Job<'a, P> {
    const { assert!(size_of::<A>() <= 3584, "a pipeline's arguments may take at most 3584 bytes") };
    let program = Box::new(Typed { arguments, body, kernels, marker: PhantomData });
    Job { request: Request::whole(program, bindings), plan: PhantomData }
}

fn into_vecs<T: Collect<M>, M>(Filled { columns, len }: Filled) -> T::Vecs {
    // SAFETY: only a job fills columns.
    unsafe { T::into_vecs(&mut columns.into_iter(), len) }
}

impl<'a, P: Plan> Job<'a, P> {
    /// Runs only these positions of the source, counted before any filter. They are taken on their own: a scan starts
    /// afresh at the first of them, and a sort sorts just them.
    pub fn range(mut self, positions: impl RangeBounds<usize>) -> Self {
        self.request.range = (positions.start_bound().cloned(), positions.end_bound().cloned());
        self
    }

    /// Runs one of `count` consecutive parts of its range, whose lengths differ by one at most. For a source, the
    /// shards' outputs make up the whole job's, so processes or machines can each take one. See also [`Pages::across`](crate::Pages::across).
    ///
    /// So do those of a partition or a store, and the shards of a reduction or a scatter can be combined in order. But
    /// a part of a scan, a sort, totals by key or by row, or a fold of a tree depends on the other parts, so running
    /// one of several shards of those is [`Error::NotShardable`](crate::Error::NotShardable).
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn index_pairs(len: usize) -> impl View<Item = [usize; 2]> {
    ///     counting(0..len).combinations()
    /// }
    ///
    /// let device = upthrust::Device::cpu();
    /// assert_eq!(index_pairs(&device, 4).shard(1, 3).positions()?, 2..4);
    /// assert_eq!(index_pairs(&device, 4).shard(1, 3).collect()?.to_vec()?, [[0, 3], [1, 2]]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn shard(mut self, index: usize, count: usize) -> Self {
        self.request.shards.push((index, count));
        self
    }

    /// The positions that it would run: its candidates, before any filter. It waits for the sizes of an `expand`.
    pub fn positions(self) -> Result<Range<usize>> {
        Run::prepare(self.request, Lengths::Awaited)?.settle()
    }

    /// Runs at most `count` positions, without waiting to learn how many that is. An output must still be long
    /// enough for all of them; the rest of it is left as it was.
    pub fn take(mut self, count: &'a Count) -> Self {
        self.request.limit = Some(count);
        self
    }

    pub(crate) fn into_request(self) -> Request<'a> {
        self.request
    }

    /// Reports counts in items of this many parts.
    pub(crate) fn in_parts(mut self, parts: Divisor) -> Self {
        self.request.parts = parts;
        self
    }

    /// The offsets of the plan's one expansion.
    pub(crate) fn into_offsets(self) -> Result<Offsets> {
        let mut written = Run::prepare(self.request, Lengths::Awaited)?.spills.0.remove(0);
        // SAFETY: an expansion's spill holds its offsets, and the wait for its total found no fault.
        Ok(unsafe { Offsets::trusted(written.columns.remove(0), 0, written.len) })
    }
}

impl<P: Plan<Kind = kind::Sequence>> Job<'_, P> {
    /// Runs the job into new memory. It waits only if the length is not known, after a filter or an `expand`.
    ///
    /// A filter's memory follows what it keeps: it starts with 16 MiB at most, and runs in pieces as its output grows.
    pub fn collect<M>(self) -> Result<<P::Item as Collect<M>>::Vecs>
    where
        P::Item: Collect<M>,
    {
        Ok(into_vecs::<P::Item, M>(self.request.collect(P::Item::SIZES)?))
    }

    /// Runs the job, and waits for the number of its items. It stores none of them.
    pub fn count<M>(self) -> Result<usize>
    where
        P::Item: Collect<M>,
    {
        Run::prepare(self.request, Lengths::Awaited)?.count(P::Item::SIZES)
    }

    /// Runs the job into the caller's memory, without waiting. Filtered items go to its front, and must fit;
    /// otherwise the lengths must be equal.
    pub fn write_to<M>(self, output: <P::Item as Collect<M>>::Slices<'_>) -> Result<Count>
    where
        P::Item: Collect<M>,
    {
        let [count, _] = self.request.write(P::Item::SIZES, [P::Item::into_columns(output), Vec::new()])?;
        Ok(count)
    }
}

impl<P: Plan<Kind = kind::Rows>> Job<'_, P> {
    /// Runs the job into a new [`Jagged`](crate::Jagged) array, or for tuples into several that share their offsets.
    /// Rows outside the job's range are empty.
    pub fn collect_rows<M>(self) -> Result<<P::Item as Collect<M>>::Rows>
    where
        P::Item: Collect<M>,
    {
        let (values, offsets) = self.request.collect_rows(P::Item::SIZES)?;
        P::Item::into_rows(into_vecs::<P::Item, M>(values), &offsets)
    }
}

impl<P: Plan<Kind = kind::Total>> Job<'_, P> {
    /// Runs the job, and waits for the total. There is none if there were no items and no initial value.
    pub fn get<M>(self) -> Result<Option<P::Item>>
    where
        P::Item: Collect<M>,
    {
        let total = self.request.total(P::Item::SIZES)?;
        (total.len > 0).then(|| P::Item::first(&into_vecs::<P::Item, M>(total))).transpose()
    }

    /// Runs the job without waiting, and leaves the total at the front of the caller's memory. The count is zero, and
    /// nothing is written, if there is no total.
    pub fn get_into<M>(self, output: <P::Item as Collect<M>>::Slices<'_>) -> Result<Count>
    where
        P::Item: Collect<M>,
    {
        let [count, _] = self.request.write(P::Item::SIZES, [P::Item::into_columns(output), Vec::new()])?;
        Ok(count)
    }
}

impl<P: Plan<Kind = kind::Split>> Job<'_, P> {
    /// Runs the job into new memory, as [`collect`](Self::collect) does for a filter.
    #[allow(clippy::type_complexity)]
    pub fn split<M>(self) -> Result<(<P::Item as Collect<M>>::Vecs, <P::Item as Collect<M>>::Vecs)>
    where
        P::Item: Collect<M>,
    {
        Ok(Run::prepare(self.request, Lengths::Awaited)?
            .collect_counted::<2>(P::Item::SIZES)?
            .map(into_vecs::<P::Item, M>)
            .into())
    }

    /// Runs the job into the fronts of the caller's memory, without waiting.
    pub fn split_to<M>(
        self,
        first: <P::Item as Collect<M>>::Slices<'_>,
        second: <P::Item as Collect<M>>::Slices<'_>,
    ) -> Result<(Count, Count)>
    where
        P::Item: Collect<M>,
    {
        Ok(self.request.write(P::Item::SIZES, [P::Item::into_columns(first), P::Item::into_columns(second)])?.into())
    }
}

impl<P: Plan<Kind = kind::Effect>> Job<'_, P> {
    /// Runs the job, without waiting. The count is of the items stored or, for a scatter, of the positions run.
    pub fn run(self) -> Result<Count> {
        let [count, _] = self.request.write(&[], Default::default())?;
        Ok(count)
    }
}
