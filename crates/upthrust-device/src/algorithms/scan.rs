//! The scan of a source, which may filter.

use super::in_order::InOrder;
use crate::base::{Fault, Operation, Start, Value, join, static_if};
use crate::engines::scan::PrefixScan;
use crate::protocol::{Accepts, Algorithm, Checked, Division, Fusing, Launches, Nth, Room, Sink, Source, Terms};
use crate::views::stage::Densifying;

/// A scan that begins as `start` says.
#[derive(Clone, Copy)]
pub struct Scanning<T, O> {
    /// What comes before the first item, and whether a total includes its own.
    pub start: Start<T>,
    /// It must be associative.
    pub operation: O,
}

impl<S: Source, O: Operation<S::Item> + Value> Algorithm<S> for Scanning<S::Item, O> {
    type Item = S::Item;
    const TERMS: Terms =
        Terms { division: Division::Indivisible, can_fail: O::IS_CHECKED, ..<InOrder as Algorithm<S>>::TERMS };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<S::Item>>) {
        let (sink, work) = (output.sink_for(<Self as Algorithm<S>>::TERMS.length), input.work());
        // SAFETY: the source is checked. The tallies drop no item, their sink keeps within the capacity, and only one
        // thread finishes.
        unsafe {
            static_if!(if const { S::PROFILE.filters } {
                let (launch, operator) = (work.launch, |left, right| self.operation.apply(left, right));
                let kernel = PrefixScan {
                    work: input.through(Densifying(Tally::of)).work(),
                    start: Start::Inclusive(None),
                    operation: &|left, right| Tally::join(left, right, &operator),
                    sink: KeptTotals { scan: self, sink, capacity: launch.capacities[0] },
                    finish: |total: Option<Tally<_>>| launch.finish_count(0, total.map_or(0, |total| total.count)),
                };
                on.launch(Nth::<0>, kernel);
            } else {
                let (start, operation) = (self.start, &self.operation);
                on.launch(Nth::<0>, PrefixScan { work, start, operation, sink, finish: |_| {} });
            })
        }
    }
}

impl<S: Source, O: Operation<S::Item> + Value> Fusing<S> for Scanning<S::Item, O> {
    const ACCEPTS: Accepts = Accepts::Maps;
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
struct KeptTotals<'a, T, O, K> {
    scan: &'a Scanning<T, O>,
    sink: K,
    capacity: usize,
}

impl<T: Value, O: Operation<T> + Value, K: Sink<T>> Sink<Tally<T>> for KeptTotals<'_, T, O, K> {
    #[inline(always)]
    unsafe fn put(&self, _: usize, tally: Tally<T>) -> Result<(), Fault> {
        let (start, operator) = (self.scan.start, &|left, right| self.scan.operation.apply(left, right));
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
