//! The plan that combines each item into the output at an index of its own choosing.
//!
//! Most operators go straight into the output, by atomics. A checked sum may leave its range and come back, in an order
//! that differs from run to run. So its first pass adds up each index's values in a table, exactly, and in the second one
//! item of each index adds that to the output.

use core::marker::PhantomData;

use super::claims::{Claims, for_each_index};
use super::{Engine, Length, Plan, Store, Work, kind};
use crate::arch;
use crate::fault::{Cause, Fault};
use crate::number::{Combine, Format, Integer, Number, Operator, Sum, WrappingSum};
use crate::output::SliceMut;
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::Source;

/// Combines each `(index, value)` of a source into an output.
#[inline(always)]
pub fn scatter_reduce<T: Integer, O: Operator>(
    source: impl Source<Item = (usize, T)>,
    output: SliceMut<T>,
) -> impl Store {
    Combining::<_, _, O>::new(source, output, Combine::of::<O, T>(), true)
}

/// The same, by an operator that is known only at run time, and under which sums wrap. Unless it `checks_first`, a bad
/// index spoils the output.
#[inline(always)]
pub fn scatter_combine<T: Integer>(
    source: impl Source<Item = (usize, T)>,
    output: SliceMut<T>,
    combine: Combine,
    checks_first: bool,
) -> impl Store {
    Combining::<_, _, WrappingSum>::new(source, output, combine, checks_first)
}

/// The same, by the checked sum of integers of some format, whose size `T` has.
#[inline(always)]
pub fn scatter_sum<T: Integer>(
    source: impl Source<Item = (usize, T)>,
    output: SliceMut<T>,
    sum: Combine,
) -> impl Store {
    Combining::<_, _, Sum>::new(source, output, sum, true)
}

/// `O` says only whether it is a checked sum.
struct Combining<'a, S, T, O> {
    source: S,
    output: SliceMut<'a, T>,
    combine: Combine,
    checks_first: bool,
    operator: PhantomData<O>,
}

impl<'a, S, T: Integer, O: Operator> Combining<'a, S, T, O> {
    const IS_CHECKED: bool = Combine::of::<O, T>().is_checked();

    #[inline(always)]
    fn new(source: S, output: SliceMut<'a, T>, combine: Combine, checks_first: bool) -> Self {
        Self { source, output, combine, checks_first, operator: PhantomData }
    }
}

/// The sum of an index's values, in two words: a wrapping `i64`, and twice the net number of times that it has wrapped.
/// The lowest bit of the second says that an item has taken the sum.
struct Entry(*mut u64);

impl Entry {
    /// # Safety
    /// The entry must be valid, and used only atomically.
    #[inline(always)]
    unsafe fn add(&self, format: Format, extended: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            let wraps = i64::FORMAT.wrap_of_sum(arch::atomic_fetch_add(self.0, extended), extended);
            // An unsigned value with its top bit set was added as a negative one, 2^64 too low.
            let wraps = i64::from(wraps) + i64::from(!format.is_signed() && (extended as i64) < 0);
            if wraps != 0 {
                arch::atomic_fetch_add(self.0.add(1), (2 * wraps) as u64);
            }
        }
    }

    /// The sum, for the first caller only.
    ///
    /// # Safety
    /// As for `add`, after the last call of that.
    #[inline(always)]
    unsafe fn take(&self) -> Option<i128> {
        // SAFETY: the caller's promise.
        unsafe {
            let wraps = arch::load_relaxed(self.0.add(1));
            if wraps & 1 == 1 || arch::atomic_compare_and_swap(self.0.add(1), wraps, wraps | 1) != wraps {
                return None;
            }
            Some((i128::from(wraps as i64) << 63) + i128::from(arch::load_relaxed(self.0) as i64))
        }
    }
}

impl<S, T, O> Sealed for Combining<'_, S, T, O> {}

impl<S: Source<Item = (usize, T)>, T: Integer, O: Operator> Store for Combining<'_, S, T, O> {}

impl<S: Source<Item = (usize, T)>, T: Integer, O: Operator> Plan for Combining<'_, S, T, O> {
    type Item = ();
    type Kind = kind::Effect;
    type Input = S;
    const LENGTH: Length = Length::Scattered;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.source
    }

    #[inline(always)]
    fn claim_words(&self, items: usize) -> Option<usize> {
        self.checks_first.then(|| if Self::IS_CHECKED { Claims::<2>::words(items, self.output.len()) } else { 0 })
    }

    #[inline(always)]
    unsafe fn claim(&self, engine: &mut impl Engine, work: Work<S>) {
        if !self.checks_first {
            return;
        }
        let (claims, format) = (Claims::<2> { launch: work.launch, len: self.output.len() }, self.combine.format());
        // SAFETY: the index is in range, the table has room for an entry for each item, and it is used atomically.
        let add = |_, index, value| unsafe {
            if Self::IS_CHECKED
                && let Some(entry) = claims.find(index, true)
            {
                Entry(entry).add(format, format.extend(value));
            }
            Ok(())
        };
        // SAFETY: the caller's promise.
        unsafe { for_each_index(engine, work, claims.len, add) }
    }

    #[inline(always)]
    unsafe fn run<K: Sink<()>>(&self, engine: &mut impl Engine, work: Work<S>, _: [&K; 2]) {
        let (claims, format) = (Claims::<2> { launch: work.launch, len: self.output.len() }, self.combine.format());
        // SAFETY: the index is in range. An item of the output is used only atomically, or else only by the one thread
        // that takes its entry.
        let write = |_, index, value| unsafe {
            let item = self.output.items.add(index);
            if !Self::IS_CHECKED {
                arch::atomic_combine(item, value, self.combine);
            } else if let Some(sum) = claims.find(index, false).and_then(|entry| Entry(entry).take()) {
                let total = format.narrow(format.value_of(format.extend(arch::read(item))) + sum);
                arch::write(item, total.ok_or(Fault::new(Cause::Overflow, index))?);
            }
            Ok(())
        };
        // SAFETY: the caller's promise.
        unsafe { for_each_index(engine, work, claims.len, write) }
    }
}
