//! A pipeline that has its arguments, and the ways to run it.

mod bindings;
mod collect;
mod count;
mod program;
mod run;

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

pub use bindings::Bindings;
use collect::Collect;
pub use count::Count;
use program::Typed;
pub use program::{BuiltFor, Kernels};
pub(crate) use program::{Program, catch_panic};
use run::{Destination, Request, Run};
use upthrust_device::internal::{Arguments, Columns, Divisor, Length, Plan, kind};

use crate::memory::Region;
use crate::{Error, Offsets, Result};

/// A filter's first try may take this much memory for its output, or as much as its arguments if that is more.
const FIRST_TRY_BYTES: usize = 64 << 20;

/// A call of a [`pipeline`](crate::prelude::pipeline) that has not run yet. How to run it depends on the plan:
///
/// | The pipeline returns | Methods |
/// |---|---|
/// | `impl Source`, `View` or `Scan` | [`collect`](Self::collect), [`write_to`](Self::write_to) |
/// | `impl Reduce` | [`get`](Self::get) |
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
/// The arguments must come from the bindings, and the kernels must have been compiled from the body.
pub unsafe fn new_job<'a, A: Arguments + 'a, P: Plan<Item: Columns<Marker>>, Marker: 'a>(
    arguments: A,
    bindings: Bindings<'a>,
    body: impl Fn(A) -> P + 'a,
    kernels: Kernels,
) -> Job<'a, P> {
    const { assert!(size_of::<A>() <= 3584, "a pipeline's arguments may take at most 3584 bytes") };
    let program = Box::new(Typed { arguments, body, kernels, marker: PhantomData });
    let range = (Bound::Unbounded, Bound::Unbounded);
    Job { request: Request { program, bindings, range, limit: None, parts: Divisor::ONE }, plan: PhantomData }
}

impl<'a, P: Plan> Job<'a, P> {
    /// Runs only these positions of the source, counted before any filter.
    pub fn range(mut self, positions: impl RangeBounds<usize>) -> Self {
        self.request.range = (positions.start_bound().cloned(), positions.end_bound().cloned());
        self
    }

    /// Runs at most `count` positions, without waiting to learn how many that is. An output must still be long
    /// enough for all of them; the rest of it is left as it was.
    pub fn take(mut self, count: &'a Count) -> Self {
        self.request.limit = Some(count);
        self
    }

    /// Reports counts in items of this many parts.
    pub(crate) fn in_parts(mut self, parts: Divisor) -> Self {
        self.request.parts = parts;
        self
    }

    /// The offsets of the plan's one expansion.
    pub(crate) fn into_offsets(self) -> Result<Offsets> {
        let (region, table) = Run::prepare(&self.request, false)?.tables.remove(0);
        Ok(Offsets::trusted(region, 0, table.total))
    }
}

impl<P: Plan<Kind = kind::Sequence>> Job<'_, P> {
    /// Runs the job into new memory. It waits only if the length is not known, after a filter or an `expand`.
    ///
    /// A filter's output is first given as much memory as its arguments have, or 64 MiB. If it keeps more than that,
    /// it is run a second time.
    pub fn collect<M>(self) -> Result<<P::Item as Collect<M>>::Vecs>
    where
        P::Item: Collect<M>,
    {
        let [(columns, len)] = self.request.collect(P::Item::SIZES, usize::MAX)?;
        Ok(P::Item::into_vecs(&mut columns.into_iter(), len))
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

impl<P: Plan<Kind = kind::Total>> Job<'_, P> {
    /// Runs the job, and waits for the total. There is none if there were no items and no initial value.
    pub fn get<M>(self) -> Result<Option<P::Item>>
    where
        P::Item: Collect<M>,
    {
        let [(columns, len)] = self.request.collect(P::Item::SIZES, 1)?;
        (len > 0).then(|| P::Item::first(&P::Item::into_vecs(&mut columns.into_iter(), len))).transpose()
    }
}

impl<P: Plan<Kind = kind::Split>> Job<'_, P> {
    /// Runs the job into new memory, as [`collect`](Self::collect) does for a filter.
    #[allow(clippy::type_complexity)]
    pub fn split<M>(self) -> Result<(<P::Item as Collect<M>>::Vecs, <P::Item as Collect<M>>::Vecs)>
    where
        P::Item: Collect<M>,
    {
        let sides: [_; 2] = self.request.collect(P::Item::SIZES, usize::MAX)?;
        Ok(sides.map(|(columns, len)| P::Item::into_vecs(&mut columns.into_iter(), len)).into())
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

impl Request<'_> {
    fn write(&self, sizes: &[usize], outputs: [Vec<Region>; 2]) -> Result<[Count; 2]> {
        let mut destinations = [Destination::default(); 2];
        for (destination, columns) in destinations.iter_mut().zip(&outputs) {
            let mut lens = columns.iter().zip(sizes).map(|(column, size)| column.bytes() / size);
            *destination = Destination { columns, capacity: lens.next().unwrap_or(0) };
            lens.try_for_each(|len| Error::unless_equal(len, destination.capacity))?;
        }
        Run::prepare(self, true)?.execute(destinations, false)
    }

    /// For each side, its columns and their length. No side has more than `most` items.
    fn collect<const SIDES: usize>(&self, sizes: &[usize], most: usize) -> Result<[(Vec<Region>, usize); SIDES]> {
        let mut run = Run::prepare(self, false)?;
        let mut capacities = [run.len(); SIDES];
        if self.program.length() == Length::Counted {
            let first_try = FIRST_TRY_BYTES.max(self.bindings.read.iter().map(|region| region.bytes()).sum());
            capacities = [run.len().max(1).min(most).min(first_try / sizes.iter().sum::<usize>()); SIDES];
        }
        loop {
            let mut sides = capacities.map(|capacity| (Vec::new(), capacity));
            let mut destinations = [Destination::default(); 2];
            for ((columns, capacity), destination) in sides.iter_mut().zip(&mut destinations) {
                *columns =
                    sizes.iter().map(|&size| Region::unwritten(run.device, *capacity, size)).collect::<Result<_>>()?;
                *destination = Destination { columns, capacity: *capacity };
            }
            let counts = run.execute(destinations, true)?;
            if self.program.length() == Length::PerPosition && self.limit.is_none() {
                return Ok(sides);
            }
            for ((_, len), count) in sides.iter_mut().zip(counts) {
                *len = count.get()?;
            }
            if sides.iter().zip(capacities).all(|((_, len), capacity)| *len <= capacity) {
                return Ok(sides);
            }
            // Capacities never shrink, so even an impure filter cannot keep this going for ever.
            capacities = std::array::from_fn(|side| capacities[side].max(sides[side].1));
        }
    }
}
