//! Where items come from: the `Source` and `View` traits, whose adaptors are a pipeline's vocabulary.
//!
//! A source is a range of positions, each of which gives an item, nothing (it was filtered out) or a fault. It can
//! be asked for one position (`read`), for a range in order (`walk`, on the CPU) or for a warp's span (`load`).

mod adaptors;
mod adjacent;
mod fenced;
mod generated;
mod integers;
mod padded;
mod parts;
#[cfg(not(target_arch = "nvptx64"))]
mod pieces;
mod slice;
mod stage;
mod view;

use core::ops::Range;

pub use adaptors::{Stepped, Zip};
pub use adjacent::Adjacent;
pub use fenced::Fenced;
pub use generated::{constant, counting, tabulate};
pub use integers::Integers;
pub use padded::Padded;
pub use parts::in_parts;
#[cfg(not(target_arch = "nvptx64"))]
pub use pieces::pieces;
#[cfg(not(target_arch = "nvptx64"))]
pub use slice::ReadOutsideClosure;
pub use slice::Slice;
pub use stage::{Densified, OneToOne, Placing, Stage, Step};
use stage::{Filtering, Mapping, TryMapping};
pub(crate) use stage::{same_positions_as, same_shape_as};
pub use view::View;

use crate::expand;
use crate::fault::{Cause, Fault, Faults};
use crate::number::{Integer, Operator};
use crate::output::{Output, SliceMut};
use crate::plan::{self, ByRow, Partition, Prepare, Reduce, Scan, ScatterIndices, Start, Store};
use crate::profile::Profile;
use crate::runs::{TotallingRows, Totals};
use crate::sealed::Sealed;
use crate::tile::{Batch, Layout, Span};

/// What flows between stages: any plain value, tuples and slices included.
pub trait Value: Copy + Send + Sync {}

impl<T: Copy + Send + Sync> Value for T {}

/// What a warp brings to a `load`.
pub struct Context {
    pub faults: Faults,
    /// The address of shared memory that the warp may use until the `load` returns.
    pub workspace: u32,
}

/// A lazy sequence of items, built like an [`Iterator`] and run by a back end. Its stages are fused: no array is
/// stored between them. A pipeline that returns a source yields its items, in order.
///
/// Closures should be pure, and are only given real items. The order of their calls is unspecified.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn squares_above(numbers: Slice<u32>, floor: u32) -> impl Source<Item = u32> {
///     numbers.map(|n| n * n).filter(move |&square| square > floor)
/// }
///
/// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[3, 1, 4])?;
/// assert_eq!(squares_above(&numbers, 5).collect()?.to_vec()?, [9, 16]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[must_use = "a source does nothing until a pipeline returns it"]
pub trait Source: Value + Sealed {
    /// The type of the items.
    type Item: Value;

    /// What a warp remembers from one span to the next.
    #[doc(hidden)]
    type Cursor: Default;
    #[doc(hidden)]
    const PROFILE: Profile;
    /// Whether `load` gives the items beyond a span's end a value that a scan may take in.
    #[doc(hidden)]
    const IS_PADDED: bool = false;
    /// Whether, as a whole plan on a GPU, it runs two kernels of its own: one that fills a table, then the main one.
    #[doc(hidden)]
    const HAS_KERNELS: bool = false;

    /// The number of positions, once prepared.
    #[doc(hidden)]
    fn extent(&self) -> usize;

    /// Finds what is wrong with the shapes, once prepared.
    #[doc(hidden)]
    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// Gives each expansion its offsets, the innermost first.
    #[doc(hidden)]
    #[inline(always)]
    fn prepare(&mut self, _preparer: &mut impl Prepare) {}

    /// The most consecutive spans that a warp should take, once prepared.
    #[doc(hidden)]
    fn spans_per_warp(&self) -> usize {
        Self::PROFILE.rows.spans_per_warp
    }

    /// The number of rounds of its outermost loop, once prepared.
    #[doc(hidden)]
    #[inline(always)]
    fn row_count(&self) -> usize {
        self.extent()
    }

    /// The first position of a row. It never falls, and goes from zero to the extent.
    ///
    /// # Safety
    /// As for `read`, with a row up to and including the count.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn row_start(&self, row: usize) -> usize {
        row
    }

    /// The identity of its scan's operator, if it has one and gives the same bits however operands are grouped.
    #[doc(hidden)]
    #[inline(always)]
    fn exact_identity(&self) -> Option<Self::Item> {
        None
    }

    /// Hints that the start of a row will be read soon.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch_row(&self, _row: usize) {}

    /// Moves a cursor on to positions within the extent, and says whether loading them takes no search or carry.
    #[doc(hidden)]
    #[inline(always)]
    fn approach(&self, _origin: usize, _len: u32, _cursor: &mut Self::Cursor) -> bool {
        true
    }

    /// Hints that a position within the extent will be read soon.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(&self, _position: usize) {}

    /// # Safety
    /// The source must be prepared and checked, its memory must be this processor's, and the position must be within
    /// its extent.
    #[doc(hidden)]
    unsafe fn read(&self, position: usize) -> Result<Option<Self::Item>, Fault>;

    /// # Safety
    /// As for `read`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, Self::Item)) -> Faults {
        let mut faults = Faults::default();
        for position in range {
            // SAFETY: the caller's promise.
            if let Some(Some(item)) = faults.sift(unsafe { self.read(position) }) {
                visit(position, item);
            }
        }
        faults
    }

    /// # Safety
    /// As for `read`. The whole warp must call it, with spans in rising order for one cursor.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn load<L: Layout>(
        &self,
        span: Span<L>,
        _: &mut Self::Cursor,
        context: &mut Context,
    ) -> Batch<Self::Item, L> {
        Batch::from_fn(
            span,
            &mut context.faults,
            #[inline(always)]
            // SAFETY: the caller's promise.
            |item| unsafe { self.read(span.position(item)) },
        )
    }

    #[doc(hidden)]
    fn table_bytes(_len: usize) -> usize {
        0
    }

    /// # Safety
    /// As for an engine's methods, with a table of `table_bytes`.
    #[doc(hidden)]
    unsafe fn run_table_kernel(_engine: &mut impl plan::Engine, _work: plan::Work<Self>) {}

    /// # Safety
    /// As for `Plan::run`, after the table's kernel.
    #[doc(hidden)]
    unsafe fn run_main_kernel(_: &mut impl plan::Engine, _: plan::Work<Self>, _: &impl crate::sink::Sink<Self::Item>) {}

    /// Transforms each item. Mapping a [`View`] gives a view.
    #[inline(always)]
    fn map<U: Value, F: Fn(Self::Item) -> U + Value>(self, transform: F) -> Stage<Self, Mapping<F>> {
        Stage::new(self, Mapping(transform))
    }

    /// Transforms each item, or fails. The result then carries an error that names the lowest such position.
    #[inline(always)]
    fn try_map<U: Value, F>(self, transform: F) -> Stage<Self, TryMapping<F>>
    where
        F: Fn(Self::Item) -> Result<U, Cause> + Value,
    {
        Stage::new(self, TryMapping(transform))
    }

    /// Keeps the items that pass a test.
    #[inline(always)]
    fn filter(self, keep: impl Fn(&Self::Item) -> bool + Value) -> impl Source<Item = Self::Item> {
        self.filter_map(
            #[inline(always)]
            move |item| keep(&item).then_some(item),
        )
    }

    /// Transforms each item, and keeps the results that are `Some`.
    #[inline(always)]
    fn filter_map<U: Value>(self, transform: impl Fn(Self::Item) -> Option<U> + Value) -> impl Source<Item = U> {
        Stage::new(self, Filtering(transform))
    }

    /// Turns each item into a row of `size(&item)` items, `make(item, 0)`, `make(item, 1)` and so on. The work is
    /// spread evenly, whatever the sizes.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn countdowns(starts: Slice<u32>) -> impl View<Item = u32> {
    ///     starts.expand(|&start| start as usize, |start, rank| start - rank as u32)
    /// }
    ///
    /// let starts = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[3, 0, 2])?;
    /// assert_eq!(countdowns(&starts).collect()?.to_vec()?, [3, 2, 1, 2, 1]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    fn expand<U: Value>(
        self,
        size: impl Fn(&Self::Item) -> usize + Value,
        make: impl Fn(Self::Item, usize) -> U + Value,
    ) -> impl View<Item = U> {
        expand::by_size(self, size, make)
    }

    /// Keeps the items in rows, one for each round of the outermost loop, so that the result is a jagged array.
    ///
    /// | After | A row for each |
    /// |---|---|
    /// | a method of [`EachRow`](crate::prelude::EachRow) | row of the input |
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
        plan::KeepingRows(self)
    }

    /// The total of `initial` and each row's items, for the rows that [`by_row`](Self::by_row) describes. The work is
    /// spread evenly, whatever their lengths.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn smaller_ones(numbers: Slice<u32>) -> impl Totals<Item = u32> {
    ///     numbers.cartesian_product(numbers).map(|(own, other)| u32::from(other < own)).reduce_rows(0, |a, b| a + b)
    /// }
    ///
    /// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[30, 10, 20])?;
    /// assert_eq!(smaller_ones(&numbers).collect()?.to_vec()?, [2, 0, 1]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    fn reduce_rows(
        self,
        initial: Self::Item,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Totals<Item = Self::Item> {
        TotallingRows { source: self, initial, operator }
    }

    /// Combines the items, from the left, with an associative operator. It need not be commutative.
    #[inline(always)]
    fn reduce(self, operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value) -> impl Reduce<Item = Self::Item> {
        plan::Reduction { source: self, initial: None, operator }
    }

    /// Like [`reduce`](Self::reduce), with `initial` before the first item.
    #[inline(always)]
    fn reduce_from(
        self,
        initial: Self::Item,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Reduce<Item = Self::Item> {
        plan::Reduction { source: self, initial: Some(initial), operator }
    }

    /// The running totals under an associative operator, each including its own item.
    #[inline(always)]
    fn inclusive_scan(
        self,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Scan<Item = Self::Item> {
        plan::Scanning::new(self, Start::Inclusive(None), operator)
    }

    /// Like [`inclusive_scan`](Self::inclusive_scan), with `initial` before the first item.
    #[inline(always)]
    fn inclusive_scan_from(
        self,
        initial: Self::Item,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Scan<Item = Self::Item> {
        plan::Scanning::new(self, Start::Inclusive(Some(initial)), operator)
    }

    /// For each item, the total of `initial` and the items before it.
    #[inline(always)]
    fn exclusive_scan(
        self,
        initial: Self::Item,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Scan<Item = Self::Item> {
        plan::Scanning::new(self, Start::Exclusive(initial), operator)
    }

    /// Sends the items that pass a test to one output and the rest to another, both in order.
    #[inline(always)]
    fn partition(self, is_first: impl Fn(&Self::Item) -> bool + Value) -> impl Partition<Item = Self::Item> {
        plan::Partitioning(self.map(
            #[inline(always)]
            move |item| (item, is_first(&item)),
        ))
    }

    /// Writes the items to an argument. Filtered items go to its front; otherwise the lengths must be equal.
    #[inline(always)]
    fn store(self, output: impl Output<Item = Self::Item>) -> impl Store {
        plan::Storing { plan: self, output }
    }

    /// Writes each `(index, value)` to `output[index]`. Where an index repeats, the last item wins. If one is out of
    /// range, nothing is written.
    #[inline(always)]
    fn scatter<W: Output>(self, output: W) -> impl Store
    where
        Self: Source<Item = (usize, W::Item)>,
    {
        // SAFETY: it does not claim that the indices are unique.
        unsafe { plan::Scatter::new(self, output, ScatterIndices::Any) }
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
        unsafe { plan::Scatter::new(self, output, ScatterIndices::Unique) }
    }

    /// Combines each `(index, value)` into `output[index]`. If an index is out of range, nothing is written. Under
    /// [`Sum`](crate::prelude::Sum), the first item of the output whose total does not fit is an error.
    #[inline(always)]
    fn scatter_reduce<T: Integer, O: Operator>(self, output: SliceMut<T>, _operator: O) -> impl Store
    where
        Self: Source<Item = (usize, T)>,
    {
        plan::scatter_reduce::<T, O>(self, output)
    }
}
