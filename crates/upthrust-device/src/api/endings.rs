//! The last stages of a pipeline, whose result is not one sequence.

use core::cmp::Ordering;

use super::adaptors::Adaptors;
use super::aggregates::Addend;
use crate::algorithms::scatter::{Scatter, ScatterIndices};
use crate::base::{Operator, Value};
use crate::plans::by_row::KeepingRows;
use crate::plans::endings::{Partitioning, effect};
use crate::plans::kinds::{ByRow, Partition, Store};
use crate::plans::writing::Storing;
use crate::protocol::Source;
use crate::views::generated::counting;
use crate::views::output::{Output, SliceMut};
use crate::views::steps::Stages;

/// The ways to end a pipeline with a jagged array, with two sequences, or by writing to its arguments.
/// [`by_row`](Self::by_row), [`Partition`] and [`Output`] have examples.
pub trait Endings: Source {
    /// Keeps the items in rows, one for each round of the outermost loop, so that the result is a jagged array.
    ///
    /// | After | A row for each |
    /// |---|---|
    /// | a method of [`EachRow`](crate::prelude::EachRow) | row of the input |
    /// | a scan or a sort that follows one of these, with no filter between | row of its input |
    /// | one or more `expand`s | item before the first of them |
    /// | `pairs`, `combinations` or `cartesian_product` of a view | item of that view, which is the row's first member |
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn divisors(numbers: Slice<usize>) -> impl ByRow<Item = usize> {
    ///     numbers.expand(|&n| n, |n, rank| (n, rank + 1)).filter_map(|(n, d)| (n % d == 0).then_some(d)).by_row()
    /// }
    ///
    /// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[4, 0, 7])?;
    /// assert_eq!(divisors(&numbers).collect_rows()?.to_rows()?, [vec![1, 2, 4], vec![], vec![1, 7]]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    fn by_row(self) -> impl ByRow<Item = Self::Item> {
        KeepingRows(self)
    }

    /// Sends the items that pass a test to one output and the rest to another, both in order.
    #[inline(always)]
    fn partition(self, is_first: impl Fn(&Self::Item) -> bool + Value) -> impl Partition<Item = Self::Item> {
        Partitioning(self.map(
            #[inline(always)]
            move |item| (item, is_first(&item)),
        ))
    }

    /// Sends the items whose flag is set to one output and the rest to another, both in order.
    #[inline(always)]
    fn partition_by(self, mask: impl Source<Item = bool>) -> impl Partition<Item = Self::Item> {
        Partitioning(self.zip(mask))
    }

    /// A jagged array of three rows, each in order: the items that `classify` finds `Less`, `Equal` and `Greater`. It
    /// goes over the items once for each row.
    #[inline(always)]
    fn partition_three_ways(self, classify: impl Fn(&Self::Item) -> Ordering + Value) -> impl ByRow<Item = Self::Item> {
        let in_row = move |(row, item)| (classify(&item) as isize + 1 == row as isize).then_some(item);
        counting(0..3).cartesian_product(self).filter_map(in_row).by_row()
    }

    /// Writes the items to an argument. Filtered items go to its front; otherwise the lengths must be equal.
    #[inline(always)]
    fn store(self, output: impl Output<Item = Self::Item>) -> impl Store {
        Storing { source: self, output }
    }

    /// Writes each `(index, value)` to `output[index]`. Where an index repeats, the last item wins. If one is out of
    /// range, nothing is written.
    #[inline(always)]
    fn scatter<W: Output>(self, output: W) -> impl Store
    where
        Self: Source<Item = (usize, W::Item)>,
    {
        effect(self, Scatter::new(output))
    }

    /// Like [`scatter`](Self::scatter), without the memory and the atomics that settle repeated indices.
    ///
    /// # Safety
    /// No index may occur twice.
    #[inline(always)]
    unsafe fn scatter_unique<W: Output>(self, output: W) -> impl Store
    where
        Self: Source<Item = (usize, W::Item)>,
    {
        // SAFETY: the caller's promise.
        effect(self, unsafe { Scatter::knowing(ScatterIndices::Unique, output) })
    }

    /// Combines each `(index, value)` into `output[index]`. If an index is out of range, nothing is written. Under
    /// [`Sum`](crate::prelude::Sum), the first item of the output whose total does not fit is an error, and floats
    /// have the same bits on every run. For an operator of your own, see [`reduce_bins`](crate::prelude::Aggregates::reduce_bins).
    #[inline(always)]
    fn scatter_reduce<T: Addend, O: Operator>(self, output: SliceMut<T>, _operator: O) -> impl Store
    where
        Self: Source<Item = (usize, T)>,
    {
        T::scatter_reduce::<O>(self, output)
    }
}

impl<S: Source> Endings for S {}
