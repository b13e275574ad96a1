//! The methods of a source that take a comparison or a key.

use core::cmp::Ordering;

use super::reshapes::picked;
use crate::algorithms::merge_sort::{ComparingKeys, MergeSort};
use crate::algorithms::sort_by_key::SortByKey;
use crate::base::{SortKey, Value};
use crate::plans::dense::{Dense, IfSlow, UnlessReadOnce, dense};
use crate::plans::kinds::Sort;
use crate::plans::merges::{combine_sets, inner_join, merge};
use crate::plans::planned::Planned;
use crate::protocol::{Source, View};
use crate::views::merge::sets::SetOperation;
use crate::views::search::search;

/// Sorting, and work on sorted items, for every [`Source`].
///
/// A comparison should be a total order, and all methods but the sorts expect their views to be sorted by it. Otherwise
/// the result is unspecified items of the input, or an error. For floats, [`sort_cmp`](crate::prelude::Number::sort_cmp)
/// is the order of the built-in algorithms.
///
/// A merge, a search and a join read their inputs by position, and often more than once, so collect an expansion or a
/// costly map first. A set operation is many times slower if its inputs can fail, or have items of over 32 bytes.
///
/// ```
/// use upthrust::DeviceVec;
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn merged_log(times: Slice<u32>, events: Slice<u8>, alarms: Slice<u32>) -> impl View<Item = u8> {
///     let alarms = alarms.map(|time| (time, b'!'));
///     times.zip(events).merge_by(alarms, |a, b| a.0.cmp(&b.0)).map(|(_, event)| event)
/// }
///
/// let device = upthrust::Device::cpu();
/// let (times, events) = (DeviceVec::from_slice(&device, &[1, 5, 9])?, DeviceVec::from_slice(&device, b"abc")?);
/// assert_eq!(merged_log(&times, &events, &DeviceVec::from_slice(&device, &[0, 5])?).collect()?.to_vec()?, b"!ab!c");
/// # Ok::<(), upthrust::Error>(())
/// ```
///
/// The set operations follow Thrust's rules for an item that occurs `m` times in this view and `n` times in the other:
///
/// | Operation | Keeps of this view's | Then of the other's |
/// |---|---|---|
/// | union | all | the last `n - m` |
/// | intersection | the first `min(m, n)` | none |
/// | difference | the last `m - n` | none |
/// | symmetric difference | the last `m - n` | the last `n - m` |
pub trait Ordered: Source {
    /// Sorts the items. Equal ones keep their order. See [`Sort`] for an example, and for its memory.
    #[inline(always)]
    fn sort_by(self, compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value) -> impl Sort<Item = Self::Item> {
        Planned::new(
            Dense::<_, IfSlow>::new(self),
            MergeSort::<_, false>(ComparingKeys(|item: &Self::Item| *item, compare)),
        )
    }

    /// Sorts the items by a key. Those with equal keys keep their order. A key of up to 64 bits, such as a number or a
    /// tuple of small ones, takes the radix sort; see [`SortKey`].
    #[inline(always)]
    fn sort_by_key<K: SortKey>(self, key: impl Fn(&Self::Item) -> K + Value) -> impl Sort<Item = Self::Item> {
        Planned::new(Dense::<_, UnlessReadOnce<Self::Item, K>>::new(self), SortByKey(key))
    }

    /// The items of both views, in order. Of equal ones, this view's come first.
    #[inline(always)]
    fn merge_by(
        self,
        other: impl Source<Item = Self::Item>,
        compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value,
    ) -> impl View<Item = Self::Item> {
        merge(dense(self), dense(other), compare, picked)
    }

    /// For each needle, the number of items that are less. `compare` takes an item and a needle.
    ///
    /// The needles need not be sorted. An item that fails is an error only if a search reads it.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn ranks(descending: Slice<f32>, scores: Slice<f32>) -> impl View<Item = usize> {
    ///     descending.lower_bound_by(scores, |item, score| score.sort_cmp(item))
    /// }
    ///
    /// let device = upthrust::Device::cpu();
    /// let upload = |items: &[f32]| upthrust::DeviceVec::from_slice(&device, items);
    /// assert_eq!(ranks(&upload(&[9.0, 7.0, 7.0, 1.0])?, &upload(&[7.0, 0.5])?).collect()?.to_vec()?, [1, 4]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    fn lower_bound_by<N: Source>(
        self,
        needles: N,
        compare: impl Fn(&Self::Item, &N::Item) -> Ordering + Value,
    ) -> impl View<Item = usize> {
        search(
            dense(self),
            dense(needles),
            #[inline(always)]
            move |items, needle| items.partition_point(|item| compare(item, &needle).is_lt()),
        )
    }

    /// For each needle, the number of items that are less or equal; see [`lower_bound_by`](Self::lower_bound_by).
    #[inline(always)]
    fn upper_bound_by<N: Source>(
        self,
        needles: N,
        compare: impl Fn(&Self::Item, &N::Item) -> Ordering + Value,
    ) -> impl View<Item = usize> {
        self.lower_bound_by(needles, move |item, needle| compare(item, needle).then(Ordering::Less))
    }

    /// For each needle, whether an item is equal to it; see [`lower_bound_by`](Self::lower_bound_by).
    #[inline(always)]
    fn binary_search_by<N: Source>(
        self,
        needles: N,
        compare: impl Fn(&Self::Item, &N::Item) -> Ordering + Value,
    ) -> impl View<Item = bool> {
        search(
            dense(self),
            dense(needles),
            #[inline(always)]
            move |items, needle| {
                let first = items.partition_point(|item| compare(item, &needle).is_lt());
                items.holds(first, |item| compare(item, &needle).is_eq())
            },
        )
    }

    /// The items of either view, in order.
    #[inline(always)]
    fn union_by(
        self,
        other: impl Source<Item = Self::Item>,
        compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value,
    ) -> impl Source<Item = Self::Item> {
        combine_sets(dense(self), dense(other), compare, SetOperation::UNION, picked)
    }

    /// The items of this view that the other has too.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn common_letters(left: Slice<u8>, right: Slice<u8>) -> impl Source<Item = u8> {
    ///     left.intersection_by(right, |a, b| a.to_ascii_lowercase().cmp(&b.to_ascii_lowercase()))
    /// }
    ///
    /// let device = upthrust::Device::cpu();
    /// let upload = |text: &str| upthrust::DeviceVec::from_slice(&device, text.as_bytes());
    /// assert_eq!(common_letters(&upload("aAabC")?, &upload("AAcd")?).collect()?.to_vec()?, b"aAC");
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    fn intersection_by(
        self,
        other: impl Source<Item = Self::Item>,
        compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value,
    ) -> impl Source<Item = Self::Item> {
        combine_sets(dense(self), dense(other), compare, SetOperation::INTERSECTION, picked)
    }

    /// The items of this view that the other lacks.
    #[inline(always)]
    fn difference_by(
        self,
        other: impl Source<Item = Self::Item>,
        compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value,
    ) -> impl Source<Item = Self::Item> {
        combine_sets(dense(self), dense(other), compare, SetOperation::DIFFERENCE, picked)
    }

    /// The items that one view has and the other lacks, in order.
    #[inline(always)]
    fn symmetric_difference_by(
        self,
        other: impl Source<Item = Self::Item>,
        compare: impl Fn(&Self::Item, &Self::Item) -> Ordering + Value,
    ) -> impl Source<Item = Self::Item> {
        combine_sets(dense(self), dense(other), compare, SetOperation::SYMMETRIC_DIFFERENCE, picked)
    }

    /// Each item with each equal item of the other view, this one's varying slowest. Only the other view need be
    /// sorted. It is an [`expand`](crate::prelude::Adaptors::expand), with a row for each item of this view, so the work is spread evenly
    /// however often keys repeat.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn matches(left: Slice<u8>, right: Slice<u8>) -> impl View<Item = [usize; 2]> {
    ///     left.enumerate().inner_join_by(right.enumerate(), |a, b| a.1.cmp(&b.1)).map(|(a, b)| [a.0, b.0])
    /// }
    ///
    /// let device = upthrust::Device::cpu();
    /// let upload = |text: &str| upthrust::DeviceVec::from_slice(&device, text.as_bytes());
    /// assert_eq!(matches(&upload("abd")?, &upload("bbcd")?).collect()?.to_vec()?, [[1, 0], [1, 1], [2, 3]]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    fn inner_join_by<V: Source>(
        self,
        other: V,
        compare: impl Fn(&Self::Item, &V::Item) -> Ordering + Value,
    ) -> impl View<Item = (Self::Item, V::Item)> {
        inner_join(dense(self), dense(other), compare)
    }
}

impl<S: Source> Ordered for S {}
