//! The `View` trait: what can be done with items that keep their positions.

use core::cmp::Ordering;

use super::adaptors::{Chain, Permute};
use super::{Placing, Source, Stage, Stepped, Value, Zip, counting};
use crate::expand::{self, Segments};
use crate::layout::{LaidOut, Layout};
use crate::loops::{self, EachRow};
use crate::number::Integer;
use crate::plan::{self, ByRow, Partition};

/// A [`Source`] that drops no item, so that its items can be matched up by position.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn mirror_sums(numbers: Slice<i32>) -> impl View<Item = i32> {
///     numbers.zip(numbers.rev()).map(|(front, back)| front + back)
/// }
///
/// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[1, 2, 4])?;
/// assert_eq!(mirror_sums(&numbers).collect()?.to_vec()?, [5, 4, 5]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait View: Source {
    /// Pairs the items of two views. Unequal lengths are an error.
    #[inline(always)]
    fn zip<V: View>(self, other: V) -> impl View<Item = (Self::Item, V::Item)> {
        Zip(self, other)
    }

    /// Pairs each item with its position.
    #[inline(always)]
    fn enumerate(self) -> impl View<Item = (usize, Self::Item)> {
        Stage::new(self, Placing(|position, item| (position, item)))
    }

    /// This view's items, then the other's.
    #[inline(always)]
    fn chain(self, other: impl View<Item = Self::Item>) -> impl View<Item = Self::Item> {
        Chain(self, other)
    }

    /// The items from last to first.
    #[inline(always)]
    fn rev(self) -> impl View<Item = Self::Item> {
        Stepped::reversed(self)
    }

    /// The items at `start`, `start + step` and so on, to the end. A step of zero is an error.
    #[inline(always)]
    fn stride(self, start: usize, step: usize) -> impl View<Item = Self::Item> {
        Stepped::forward(self, start, step)
    }

    /// The items that a layout names, such as a column of a matrix. A layout that does not fit is an error.
    #[inline(always)]
    fn at(self, layout: Layout) -> impl View<Item = Self::Item> {
        LaidOut(self, layout)
    }

    /// The items at the given indices: a gather. An index out of range is an error.
    #[inline(always)]
    fn permute(self, indices: impl View<Item: Integer>) -> impl View<Item = Self::Item> {
        Permute { values: self, indices }
    }

    /// Each item with each later one, in the order of `for i in 0..n { for j in i + 1..n { … } }`.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn close_pairs(points: Slice<f32>) -> impl Source<Item = (usize, usize)> {
    ///     points.enumerate().pairs().filter_map(|((i, a), (j, b))| ((a - b).abs() < 1.0).then_some((i, j)))
    /// }
    ///
    /// let points = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[0.0, 5.0, 0.5, 5.5])?;
    /// let (first, second) = close_pairs(&points).collect()?;
    /// assert_eq!((first.to_vec()?, second.to_vec()?), (vec![0, 1], vec![2, 3]));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    fn pairs(self) -> impl View<Item = (Self::Item, Self::Item)> {
        self.combinations().map(|[first, second]| (first, second))
    }

    /// Each choice of `K` items, from 1 to 8, at rising positions, in the order of `K` nested loops.
    #[inline(always)]
    fn combinations<const K: usize>(self) -> impl View<Item = [Self::Item; K]> {
        loops::combinations(self)
    }

    /// Each item with each item of another view, this one's varying slowest.
    #[inline(always)]
    fn cartesian_product<V: View>(self, other: V) -> impl View<Item = (Self::Item, V::Item)> {
        loops::cartesian_product(self, other)
    }

    /// Cuts the items into rows, whose total must be their number. Zipped columns can share their segments this way.
    #[inline(always)]
    fn in_rows(self, segments: Segments) -> EachRow<Self> {
        EachRow::new(self, segments)
    }

    /// Keeps the items whose flag is set.
    #[inline(always)]
    fn compact(self, mask: impl View<Item = bool>) -> impl Source<Item = Self::Item> {
        self.zip(mask).filter_map(|(item, keep)| keep.then_some(item))
    }

    /// Sends the items whose flag is set to one output and the rest to another, both in order.
    #[inline(always)]
    fn partition_by(self, mask: impl View<Item = bool>) -> impl Partition<Item = Self::Item> {
        plan::Partitioning(self.zip(mask))
    }

    /// A jagged array of three rows, each in order: the items that `classify` finds `Less`, `Equal` and `Greater`. It
    /// goes over the items once for each row.
    #[inline(always)]
    fn partition_three_ways(self, classify: impl Fn(&Self::Item) -> Ordering + Value) -> impl ByRow<Item = Self::Item> {
        let in_row = move |(row, item)| (classify(&item) as isize + 1 == row as isize).then_some(item);
        counting(0..3).cartesian_product(self).filter_map(in_row).by_row()
    }

    /// Like [`expand`](Source::expand), into rows whose offsets are already known: one item for each segment.
    #[inline(always)]
    fn expand_over<U: Value>(
        self,
        segments: Segments,
        make: impl Fn(Self::Item, usize) -> U + Value,
    ) -> impl View<Item = U> {
        expand::over_segments(self, segments, make)
    }
}
