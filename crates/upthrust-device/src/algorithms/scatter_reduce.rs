//! Combines each item into the output at an index of its own choosing.
//!
//! Most operators go straight into the output, by atomics. A checked sum may leave its range and come back, in an order
//! that differs from run to run. So its first pass adds up each index's values in a table, exactly, and in the second one
//! item of each index adds that to the output.

use core::marker::PhantomData;

use super::claims::{Claims, for_each_index};
use crate::arch;
use crate::base::{Cause, Combine, Fault, Format, Integer, Number, Operator, WrappingSum};
use crate::protocol::{Algorithm, Checked, Division, Effect, Launches, Length, Nth, Room, Sink, Source, Terms};
use crate::views::output::SliceMut;

/// Combines each `(index, value)` of a source into an output. `O` says only whether the operator is a checked sum.
pub struct ScatterReduce<'a, T, O> {
    output: SliceMut<'a, T>,
    combine: Combine,
    checks_first: bool,
    operator: PhantomData<fn() -> O>,
}

impl<'a, T: Integer, O: Operator> ScatterReduce<'a, T, O> {
    const IS_CHECKED: bool = Combine::of::<O, T>().is_checked();

    /// One whose operator is `combine`, which may be of any integers that have the size of `T`.
    #[inline(always)]
    pub fn new(output: SliceMut<'a, T>, combine: Combine) -> Self {
        Self { output, combine, checks_first: true, operator: PhantomData }
    }
}

impl<'a, T: Integer> ScatterReduce<'a, T, WrappingSum> {
    /// One that has no first pass, so that a bad index spoils the output.
    #[inline(always)]
    pub fn in_one_pass(output: SliceMut<'a, T>, combine: Combine) -> Self {
        Self { checks_first: false, ..Self::new(output, combine) }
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

impl<T: Integer, O> Effect for ScatterReduce<'_, T, O> {
    #[inline(always)]
    fn room(&self) -> Result<usize, Fault> {
        Ok(self.output.len())
    }
}

impl<S: Source<Item = (usize, T)>, T: Integer, O: Operator> Algorithm<S> for ScatterReduce<'_, T, O> {
    type Item = ();
    const TERMS: Terms = Terms { kernels: 2, length: Length::Scattered, division: Division::Shards, can_fail: true };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, _: Room<impl Sink<()>>) {
        let (len, format) = (self.output.len(), self.combine.format());
        let claims = Claims::<2>::new(on, if Self::IS_CHECKED { input.most_items() } else { 0 }, len);
        // SAFETY: the source is checked, and each index is in range. The table has room for an entry for each item.
        // An item of the output is used only atomically, or else only by the one thread that takes its entry.
        unsafe {
            if self.checks_first {
                on.launch_with(Nth::<0>, claims, |claims| {
                    for_each_index(input.work(), len, move |_, index, value| {
                        if Self::IS_CHECKED
                            && let Some(entry) = claims.find(index, len, true)
                        {
                            Entry(entry).add(format, format.extend(value));
                        }
                        Ok(())
                    })
                });
                on.begin_writing();
            }
            on.launch_with(Nth::<1>, claims, |claims| {
                for_each_index(input.work(), len, move |_, index, value| {
                    let item = self.output.items.add(index);
                    if !Self::IS_CHECKED {
                        arch::atomic_combine(item, value, self.combine);
                    } else if let Some(sum) = claims.find(index, len, false).and_then(|entry| Entry(entry).take()) {
                        let total = format.narrow(format.value_of(format.extend(arch::read(item))) + sum);
                        arch::write(item, total.ok_or(Fault::new(Cause::Overflow, index))?);
                    }
                    Ok(())
                })
            });
        }
    }
}
