//! Combines each item into the output at an index of its own choosing.
//!
//! Few outputs are tallied in a table while the indices are checked, and a second launch combines that with the output.
//! So are many for a checked sum, which may leave its range and come back, in an order that differs from run to run. The
//! other operators go straight into many outputs by atomics, once a first pass has checked the indices.

use core::marker::PhantomData;

use super::claims::{Claims, for_each_index};
use crate::arch;
use crate::base::{Cause, Combine, Fault, Faults, Integer, Max, Number, Operator, WrappingSum};
use crate::engines::each_index::EachIndex;
use crate::engines::tally::{Tally, Weights, private_copies};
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
/// The lowest bit of the second says that an item has taken the sum. For `Min` and `Max`, the first word
/// is the greatest total.
struct Entry(*mut u64);

impl Entry {
    /// # Safety
    /// The entry must be valid, and used only atomically.
    #[inline(always)]
    unsafe fn add(&self, total: i128) {
        // SAFETY: the caller's promise.
        unsafe {
            let wraps = i64::FORMAT.wrap_of_sum(arch::atomic_fetch_add(self.0, total as u64), total as u64);
            let wraps = i64::from(wraps) + ((total - i128::from(total as i64)) >> 64) as i64;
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
    const TERMS: Terms = Terms { kernels: 3, length: Length::Scattered, division: Division::Shards, can_fail: true };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, _: Room<impl Sink<()>>) {
        let (len, format, method) =
            (self.output.len(), self.combine.format(), Weights::<T, O>(self.combine, PhantomData));
        let copies = if self.checks_first { private_copies::<S, T, Weights<T, O>>(len, input.most_items()) } else { 0 };
        let (has_table, launch) = (Self::IS_CHECKED || copies > 0, input.work().launch);
        let claims = Claims::<2>::new(on, if has_table { input.most_items() } else { 0 }, len);
        // SAFETY: the source is checked, and each index is in range. The table has room for an entry for each item.
        // An item of the output is used only atomically, or else only by the one thread that takes its entry.
        unsafe {
            let settle = |claims: Claims<2>, index: usize| {
                let Some(total) = claims.find(index, len, false).and_then(|entry| Entry(entry).take()) else {
                    return Ok(());
                };
                let (item, bits) = (self.output.items.add(index), total as u64);
                let old = arch::read(item);
                let new = match Self::IS_CHECKED {
                    true => format
                        .narrow(format.value_of(format.extend(old)) + total)
                        .ok_or(Fault::new(Cause::Overflow, index))?,
                    false if method.is_sum() => self.combine.apply(old, T::from_bits(bits)),
                    false => self.combine.apply(old, self.combine.unrank(T::from_bits(!bits))),
                };
                arch::write(item, new);
                Ok(())
            };
            if self.checks_first {
                on.launch_with(Nth::<0>, Table { claims, copies }, |Table { claims, copies }| Tally {
                    work: input.work(),
                    method,
                    bins: len,
                    copies,
                    is_strict: true,
                    deliver: move |index, total: i128| {
                        if (Self::IS_CHECKED || copies > 0)
                            && let Some(entry) = claims.find(index, len, true)
                        {
                            match method.is_sum() {
                                true => Entry(entry).add(total),
                                false => arch::atomic_combine(entry, total as u64, Combine::of::<Max, u64>()),
                            }
                        }
                    },
                });
                on.begin_writing();
            }
            let goes_by_outputs = has_table && input.most_items() > 0 && claims.is_direct(len);
            if self.checks_first && on.when(goes_by_outputs) {
                on.launch_with(Nth::<1>, claims, |claims| {
                    EachIndex(len, move |index| {
                        launch.report(Faults(settle(claims, index).err().map_or(0, Fault::pack)))
                    })
                });
            }
            if on.when(!goes_by_outputs) {
                on.launch_with(Nth::<2>, claims, |claims| {
                    for_each_index(input.work(), len, move |_, index, value| {
                        if Self::IS_CHECKED {
                            return settle(claims, index);
                        }
                        arch::atomic_combine(self.output.items.add(index), value, self.combine);
                        Ok(())
                    })
                });
            }
        }
    }
}

/// The state of the first launch.
#[derive(Clone, Copy)]
#[repr(C)]
struct Table {
    claims: Claims<2>,
    copies: usize,
}
