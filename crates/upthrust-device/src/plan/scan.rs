//! The plan of a scan.

use super::{Engine, Length, Plan, Scan, Start, Work, kind};
use crate::fault::Fault;
use crate::runs::Totals;
use crate::sealed::Sealed;
use crate::sink::{MapSink, Sink};
use crate::source::{Densified, Source, Value};
use crate::sums::Operation;
use crate::warp::join;

/// A scan of a source.
pub struct Scanning<S: Source, F> {
    source: S,
    start: Start<S::Item>,
    operator: F,
}

impl<S: Source, F: Operation<S::Item> + Value> Scanning<S, F> {
    /// A scan that begins as `start` says.
    #[inline(always)]
    pub fn new(source: S, start: Start<S::Item>, operator: F) -> Self {
        Self { source, start, operator }
    }
}

impl<S: Source, F> Sealed for Scanning<S, F> {}

impl<S: Source, F: Operation<S::Item> + Value> Scan for Scanning<S, F> {}

impl<S: Source, F: Operation<S::Item> + Value> Plan for Scanning<S, F> {
    type Item = S::Item;
    type Kind = kind::Sequence;
    type Input = S;
    const LENGTH: Length = <S as Plan>::LENGTH;
    const CAN_OVERFLOW: bool = F::IS_CHECKED;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.source
    }

    #[inline(always)]
    unsafe fn run<K: Sink<S::Item>>(&self, engine: &mut impl Engine, work: Work<S>, [sink, _]: [&K; 2]) {
        // SAFETY: the caller's promise. The tallies drop no item, and their sink keeps within the capacity.
        unsafe {
            if const { S::PROFILE.filters } {
                let (launch, operator) = (work.launch, |left, right| self.operator.apply(left, right));
                let sink = KeptTotals { scan: self, sink, capacity: launch.capacities[0] };
                engine.scan(
                    work.of(Densified(self.source, Tally::of)),
                    Start::Inclusive(None),
                    &|left, right| Tally::join(left, right, &operator),
                    &sink,
                    |total| launch.finish_count(0, total.map_or(0, |total| total.count)),
                );
            } else {
                engine.scan(work, self.start, &self.operator, sink, |_| {});
            }
        }
    }
}

/// A scan whose totals each go through `finish` before they are stored.
#[inline(always)]
pub fn finish_scan<P: Scan>(scan: P, finish: impl Fn(P::Item) -> P::Item + Value) -> impl Scan<Item = P::Item> {
    Finished(scan, finish)
}

/// The same, for the totals of runs or rows.
#[inline(always)]
pub fn finish_totals<P: Totals>(totals: P, finish: impl Fn(P::Item) -> P::Item + Value) -> impl Totals<Item = P::Item> {
    Finished(totals, finish)
}

/// It passes on only the hooks that scans and totals have, so it must not be put around any other plan.
struct Finished<P, F>(P, F);

impl<P, F> Sealed for Finished<P, F> {}

impl<P: Scan, F: Fn(P::Item) -> P::Item + Value> Scan for Finished<P, F> {}

impl<P: Totals, F: Fn(P::Item) -> P::Item + Value> Totals for Finished<P, F> {}

impl<P: Plan<Kind = kind::Sequence>, F: Fn(P::Item) -> P::Item + Value> Plan for Finished<P, F> {
    type Item = P::Item;
    type Kind = kind::Sequence;
    type Input = P::Input;
    const LENGTH: Length = P::LENGTH;
    const CAN_OVERFLOW: bool = P::CAN_OVERFLOW;

    #[inline(always)]
    fn input(&mut self) -> &mut P::Input {
        self.0.input()
    }

    #[inline(always)]
    unsafe fn run<K: Sink<P::Item>>(&self, engine: &mut impl Engine, work: Work<P::Input>, [sink, _]: [&K; 2]) {
        // SAFETY: the caller's promise.
        unsafe { self.0.run(engine, work, [&MapSink(sink, self.1); 2]) }
    }

    #[inline(always)]
    unsafe fn run_rows(&self, engine: &mut impl Engine, work: Work<P::Input>, sink: &impl Sink<P::Item>) {
        // SAFETY: the caller's promise.
        unsafe { self.0.run_rows(engine, work, &MapSink(sink, self.1)) }
    }
}

/// The total of a stretch of a filtered source. Scanning these numbers the kept items and totals them in one pass.
#[derive(Clone, Copy)]
struct Tally<T> {
    count: usize,
    /// The total without the stretch's last position.
    before_last: Option<T>,
    /// The item at the last position, if it was kept.
    last: Option<T>,
}

impl<T: Copy> Tally<T> {
    #[inline(always)]
    fn of(item: Option<T>) -> Self {
        Self { count: item.is_some().into(), before_last: None, last: item }
    }

    #[inline(always)]
    fn join(left: Self, right: Self, operator: &impl Fn(T, T) -> T) -> Self {
        let before_last = join(join(left.before_last, left.last, operator), right.before_last, operator);
        Self { count: left.count + right.count, before_last, last: right.last }
    }
}

/// Writes the total of each kept item at its rank.
struct KeptTotals<'a, S: Source, F, K> {
    scan: &'a Scanning<S, F>,
    sink: &'a K,
    capacity: usize,
}

impl<S: Source, F: Operation<S::Item> + Value, K: Sink<S::Item>> Sink<Tally<S::Item>> for KeptTotals<'_, S, F, K> {
    #[inline(always)]
    unsafe fn put(&self, _: usize, tally: Tally<S::Item>) -> Result<(), Fault> {
        let (start, operator) = (self.scan.start, &|left, right| self.scan.operator.apply(left, right));
        if tally.last.is_none() || tally.count > self.capacity {
            return Ok(());
        }
        let own = if matches!(start, Start::Exclusive(_)) { None } else { tally.last };
        match join(join(start.initial(), tally.before_last, operator), own, operator) {
            // SAFETY: the rank is below the capacity, and each kept item has its own.
            Some(total) => unsafe { self.sink.put(tally.count - 1, total) },
            None => Ok(()),
        }
    }
}
