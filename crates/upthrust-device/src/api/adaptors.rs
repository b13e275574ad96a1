//! The stages that match items up by position, rearrange them, or make more of them.

use super::each_row::EachRow;
use super::matrix::Matrix;
use super::reshapes::{as_pair, if_flagged, pair};
use crate::base::{Integer, Value};
use crate::plans::by_row::Regrouping;
use crate::plans::deferred::Deferred;
use crate::plans::dense::dense;
use crate::plans::expand::by_size;
use crate::protocol::{Source, View};
use crate::views::adaptors::{Chain, Stepped, Zip};
use crate::views::expand::ragged::over_segments;
use crate::views::expand::segments::Segments;
use crate::views::joined_row::{JoinedRow, Row};
use crate::views::layout::Layout;
use crate::views::layout::view::LaidOut;
use crate::views::loops;
use crate::views::prefix::prefix;
use crate::views::search::gather;
use crate::views::slice::Slice;
use crate::views::stage::Stage;
use crate::views::steps::{Placing, Stages};

/// What any [`Source`] can do with the positions of its items. [`View`] has an example.
///
/// After a filter, a position is an item's rank among those that are kept. Such items first go through pooled scratch.
pub trait Adaptors: Source {
    /// Pairs the items of two views. Unequal lengths are an error.
    #[inline(always)]
    fn zip<V: Source>(self, other: V) -> impl View<Item = (Self::Item, V::Item)> {
        Zip(dense(self), dense(other))
    }

    /// Pairs each item with its position.
    #[inline(always)]
    fn enumerate(self) -> impl View<Item = (usize, Self::Item)> {
        Stage::new(dense(self), Placing(pair))
    }

    /// This view's items, then the other's.
    #[inline(always)]
    fn chain(self, other: impl Source<Item = Self::Item>) -> impl View<Item = Self::Item> {
        Chain(dense(self), dense(other))
    }

    /// The items from last to first.
    #[inline(always)]
    fn rev(self) -> impl View<Item = Self::Item> {
        Stepped::reversed(dense(self))
    }

    /// The first `len` items, or all of them if there are fewer.
    #[inline(always)]
    fn take(self, len: usize) -> impl View<Item = Self::Item> {
        prefix(dense(self), len)
    }

    /// The items after the first `len`.
    #[inline(always)]
    fn skip(self, len: usize) -> impl View<Item = Self::Item> {
        self.stride(len, 1)
    }

    /// The items at `start`, `start + step` and so on, to the end. A step of zero is an error.
    #[inline(always)]
    fn stride(self, start: usize, step: usize) -> impl View<Item = Self::Item> {
        Stepped::forward(dense(self), start, step)
    }

    /// The items that a layout names, such as a column of a matrix. A layout that does not fit is an error.
    #[inline(always)]
    fn at(self, layout: Layout) -> impl View<Item = Self::Item> {
        LaidOut(dense(self), layout)
    }

    /// The items at the given indices: a gather. An index out of range is an error.
    #[inline(always)]
    fn permute(self, indices: impl Source<Item: Integer>) -> impl View<Item = Self::Item> {
        gather(dense(self), dense(indices))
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
        self.combinations().map(as_pair)
    }

    /// Each choice of `K` items, from 1 to 8, at rising positions, in the order of `K` nested loops.
    #[inline(always)]
    fn combinations<const K: usize>(self) -> impl View<Item = [Self::Item; K]> {
        loops::combinations(dense(self))
    }

    /// Each item with each item of another view, this one's varying slowest.
    #[inline(always)]
    fn cartesian_product<V: Source>(self, other: V) -> impl View<Item = (Self::Item, V::Item)> {
        loops::cartesian_product(dense(self), dense(other))
    }

    /// Cuts the items into rows, whose total must be their number. Zipped columns can share their segments this way.
    #[inline(always)]
    fn in_rows(self, segments: Segments) -> EachRow<Self> {
        EachRow::new(self, segments)
    }

    /// Takes the items as a matrix of that many rows, which lie end to end. Any other number of items is an error.
    #[inline(always)]
    fn in_matrix(self, rows: usize, columns: usize) -> Matrix<Self> {
        Matrix { items: self, rows, columns }
    }

    /// Works within the rows that [`by_row`](crate::prelude::Endings::by_row) describes. The items and their offsets
    /// first go through pooled scratch.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn odd_totals(rows: Rows<u32>) -> impl ByRow<Item = u32> {
    ///     rows.each_row().filter(|n| n % 2 == 1).within_rows(|row| row.inclusive_scan(|a, b| a + b)).by_row()
    /// }
    ///
    /// let rows = upthrust::Jagged::from_rows(&upthrust::Device::cpu(), [vec![1, 2, 5], vec![4], vec![7, 9]])?;
    /// assert_eq!(odd_totals(&rows).collect_rows()?.to_rows()?, [vec![1, 6], vec![], vec![7, 16]]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    fn within_rows<S: Source>(
        self,
        work: impl Fn(EachRow<'static, Slice<'static, Self::Item>>) -> S + Value,
    ) -> Deferred<Regrouping<Self>, S, impl Fn(&Regrouping<Self>) -> S + Value> {
        Deferred::new(
            Regrouping::new(self),
            #[inline(always)]
            move |rows: &Regrouping<Self>| work(EachRow::new(rows.items, rows.segments)),
        )
    }

    /// Each row joined with each row of another array, this one's varying slowest. Nothing is copied, so the product
    /// can be far larger than memory. Call it again for a third array.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn sums_of_long_rows(left: Rows<u32>, right: Rows<u32>) -> impl Source<Item = u32> {
    ///     left.cartesian_concat(right).filter(|row| row.len() > 2).map(|row| row.iter().sum())
    /// }
    ///
    /// let device = upthrust::Device::cpu();
    /// let upload = |rows: [Vec<u32>; 2]| upthrust::Jagged::from_rows(&device, rows);
    /// let (left, right) = (upload([vec![1, 2], vec![3]])?, upload([vec![10], vec![20, 30]])?);
    /// assert_eq!(sums_of_long_rows(&left, &right).collect()?.to_vec()?, [13, 53, 53]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    fn cartesian_concat<V>(self, other: V) -> impl View<Item = JoinedRow<Self::Item, V::Item>>
    where
        Self::Item: Row,
        V: Source<Item: Row<Item = <Self::Item as Row>::Item>>,
    {
        self.cartesian_product(other).map(|(front, back)| JoinedRow(front, back))
    }

    /// Keeps the items whose flag is set.
    #[inline(always)]
    fn compact(self, mask: impl Source<Item = bool>) -> impl Source<Item = Self::Item> {
        self.zip(mask).filter_map(if_flagged)
    }

    /// Like [`expand`](crate::prelude::Adaptors::expand), into rows whose offsets are already known: one item for each segment.
    #[inline(always)]
    fn expand_over<U: Value>(
        self,
        segments: Segments,
        make: impl Fn(Self::Item, usize) -> U + Value,
    ) -> impl View<Item = U> {
        over_segments(dense(self), segments, make)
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
        by_size(self, size, make)
    }
}

impl<S: Source> Adaptors for S {}
