//! The plans that total the runs of equal keys, and copy each run's first key.

use super::Totals;
use super::reduce::RunTotals;
use crate::arch;
use crate::fault::{Cause, Fault};
use crate::number::{Format, Item};
use crate::output::SliceMut;
use crate::plan::{Engine, Length, Plan, Work, kind};
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::{Slice, Source, Value, View, Zip};
use crate::sums::Operation;

/// A pipeline's plan, of keys beside values, which yields both.
pub struct TotallingKeys<K, V, Same, F> {
    pub(super) items: Zip<K, V>,
    pub(super) same: Same,
    pub(super) operator: F,
}

impl<K, V, Same, F> Sealed for TotallingKeys<K, V, Same, F> {}

impl<K, V, Same, F> Totals for TotallingKeys<K, V, Same, F> where Self: Plan<Kind = kind::Sequence> {}

impl<K: View<Item: Item>, V: View<Item: Item>, Same, F> Plan for TotallingKeys<K, V, Same, F>
where
    Same: Fn(&K::Item, &K::Item) -> bool + Value,
    F: Fn(V::Item, V::Item) -> V::Item + Value,
{
    type Item = (K::Item, V::Item);
    type Kind = kind::Sequence;
    type Input = Zip<K, V>;
    const LENGTH: Length = Length::Counted;

    #[inline(always)]
    fn input(&mut self) -> &mut Zip<K, V> {
        &mut self.items
    }

    /// A key and its total are known to different threads, so this writes to the launch's columns and not to the sink.
    #[inline(always)]
    unsafe fn run<Unused: Sink<Self::Item>>(&self, engine: &mut impl Engine, work: Work<Zip<K, V>>, _: [&Unused; 2]) {
        let (Zip(keys, values), launch) = (self.items, work.launch);
        // SAFETY: the caller's promise. `Totals` cannot be stored in an argument, so the columns are the pair's.
        unsafe {
            let starts = FirstKeys(keys, SliceMut::from_raw_parts(launch.columns[0][0].cast(), 0));
            let totals = SliceMut::from_raw_parts(launch.columns[0][1].cast(), 0);
            let work = work.of(Zip(super::heads(keys, self.same), values));
            engine.run_kernel(&RunTotals { work, operation: &self.operator, starts, totals }, launch);
        }
    }
}

struct FirstKeys<'a, K: Source>(K, SliceMut<'a, K::Item>);

impl<K: View<Item: Item>> Sink<usize> for FirstKeys<'_, K> {
    #[inline(always)]
    unsafe fn put(&self, run: usize, position: usize) -> Result<(), Fault> {
        // SAFETY: the caller's promise; and a run starts at a position of the keys.
        unsafe { self.1.put(run, self.0.read(position)?.ok_or(Fault::new(Cause::Invalid, position))?) }
    }
}

/// The built-in plan, whose keys have a width that is known only at run time. It yields the totals of a view of
/// `(is_head, value)`, and copies the keys to an argument.
///
/// # Safety
/// The keys must be aligned and as many as the items. Their output must be aligned, and as long as the totals'.
#[inline(always)]
pub unsafe fn total_runs<T: Value>(
    items: impl View<Item = (bool, T)>,
    operator: impl Operation<T> + Value,
    (keys, format, output): (Slice<u8>, Format, SliceMut<u8>),
) -> impl Totals<Item = T> {
    TotallingRuns { items, operator, keys: KeyCopies { keys, bytes: format.bytes(), output } }
}

struct TotallingRuns<'a, 'b, V, F> {
    items: V,
    operator: F,
    keys: KeyCopies<'a, 'b>,
}

impl<V, F> Sealed for TotallingRuns<'_, '_, V, F> {}

impl<V: View<Item = (bool, T)>, T: Value, F: Operation<T> + Value> Totals for TotallingRuns<'_, '_, V, F> {}

impl<V: View<Item = (bool, T)>, T: Value, F: Operation<T> + Value> Plan for TotallingRuns<'_, '_, V, F> {
    type Item = T;
    type Kind = kind::Sequence;
    type Input = V;
    const LENGTH: Length = Length::Counted;

    #[inline(always)]
    fn input(&mut self) -> &mut V {
        &mut self.items
    }

    #[inline(always)]
    unsafe fn run<K: Sink<T>>(&self, engine: &mut impl Engine, work: Work<V>, [totals, _]: [&K; 2]) {
        let launch = work.launch;
        // SAFETY: the caller's promise, and that of `total_runs`.
        unsafe { engine.run_kernel(&RunTotals { work, operation: &self.operator, starts: &self.keys, totals }, launch) }
    }
}

struct KeyCopies<'a, 'b> {
    keys: Slice<'a, u8>,
    bytes: usize,
    output: SliceMut<'b, u8>,
}

impl KeyCopies<'_, '_> {
    #[inline(always)]
    unsafe fn copy<T: Copy>(&self, run: usize, position: usize) {
        // SAFETY: the promises of `total_runs` and `put`.
        unsafe {
            arch::write(self.output.items.cast::<T>().add(run), arch::read(self.keys.items.cast::<T>().add(position)))
        }
    }
}

impl Sink<usize> for KeyCopies<'_, '_> {
    #[inline(always)]
    unsafe fn put(&self, run: usize, position: usize) -> Result<(), Fault> {
        // SAFETY: the type has the keys' width.
        unsafe {
            match self.bytes {
                4 => self.copy::<u32>(run, position),
                1 => self.copy::<u8>(run, position),
                2 => self.copy::<u16>(run, position),
                _ => self.copy::<u64>(run, position),
            }
        }
        Ok(())
    }
}
