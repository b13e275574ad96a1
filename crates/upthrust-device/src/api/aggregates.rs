//! Totals by bin and by key, of items that come in any order.

use super::adaptors::Adaptors;
use super::reshapes::first;
use super::updates::Updates;
use crate::algorithms::aggregate::{FewBins, FewGroups, most_groups};
use crate::algorithms::many_bins::{ManyBins, narrowing};
use crate::algorithms::many_groups::ManyGroups;
use crate::algorithms::scatter_reduce::ScatterReduce;
use crate::base::{Combine, Integer, Number, Operator, SortKey, Value, join};
use crate::plans::deferred::sharing;
use crate::plans::dense::{Dense, UnlessReadOnce};
use crate::plans::endings::effect;
use crate::plans::kinds::{Store, Totals};
use crate::plans::planned::Planned;
use crate::protocol::{Source, View};
use crate::views::generated::tabulate;
use crate::views::output::SliceMut;
use crate::views::prefix::gate;
use crate::views::steps::Stages;

/// Totals of the items of any [`Source`] that share a bin or a key, wherever they lie.
///
/// An operator must be associative **and commutative**. Float totals still have the same bits on every run of one back
/// end. Up to some thousands of bins or groups, the items are read once; beyond that they are sorted, or partly so.
///
/// ```
/// use upthrust::prelude::*;
///
/// let device = upthrust::Device::cpu();
/// let shops = upthrust::DeviceVec::from_slice(&device, &[7u32, 2, 7, 2, 7])?;
/// let sales = upthrust::DeviceVec::from_slice(&device, &[1.5f32, 4.0, 2.5, 1.0, 5.0])?;
/// let (names, means) = gpu!(|shops: Slice<u32>, sales: Slice<f32>| {
///     let totals = shops.zip(sales.map(|sale| (sale, 1u32))).reduce_groups(|a, b| (a.0 + b.0, a.1 + b.1));
///     totals.map(|(shop, (sum, count))| (shop, sum / count as f32))
/// })
/// .collect()?;
/// assert_eq!((names.to_vec()?, means.to_vec()?), (vec![2, 7], vec![2.5, 3.0]));
///
/// let greatest = gpu!(|shops: Slice<u32>, sales: Slice<f32>| {
///     shops.map(|shop| shop as usize % 3).zip(sales).reduce_bins(3, 0.0, f32::max)
/// });
/// assert_eq!(greatest.collect()?.to_vec()?, [0.0, 5.0, 4.0]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Aggregates: Source {
    /// Takes each item as `(bin, value)`, and gives the total of `initial` and the values of each bin below `bins`. Any
    /// other bin is an error. There can be up to 2^32 bins.
    #[doc(alias("reduce_by_index", "weighted_histogram"))]
    #[inline(always)]
    fn reduce_bins<T: Value>(self, bins: usize, initial: T, operator: impl Fn(T, T) -> T + Value) -> impl View<Item = T>
    where
        Self: Source<Item = (usize, T)>,
    {
        let are_few = FewBins::<()>::are_few::<T>(bins);
        let many_bins = ManyBins::new(if are_few { 0 } else { bins }, operator);
        let finish = move |total| join(Some(initial), total, &operator).unwrap_or(initial);
        sharing(
            self,
            #[inline(always)]
            move |items| {
                Planned::new(gate(items, are_few), FewBins::new::<T>(bins, operator)).then(
                    #[inline(always)]
                    move |few| {
                        let items =
                            Dense::<_, UnlessReadOnce<T, u32>>::new(gate(items, !are_few).try_map(narrowing(bins)));
                        Planned::new(items, many_bins).then(
                            #[inline(always)]
                            move |many| {
                                tabulate(bins, move |bin| finish(if are_few { few } else { many }.get(bin).flatten()))
                            },
                        )
                    },
                )
            },
        )
    }

    /// Takes each item as `(key, value)`, and gives the distinct keys in order, each with the total of its values. In a
    /// key, the float zeros are +0, and all NaNs are one. It waits to learn whether it must sort.
    #[doc(alias("group_by", "aggregate"))]
    #[inline(always)]
    fn reduce_groups<K: SortKey, T: Value>(self, operator: impl Fn(T, T) -> T + Value) -> impl Totals<Item = (K, T)>
    where
        Self: Source<Item = (K, T)>,
    {
        sharing(
            self.map(|(key, value): (K, T)| (key.canonical(), value)),
            #[inline(always)]
            move |items| {
                Planned::new(gate(items, most_groups::<K, T>() > 0), FewGroups(operator)).then(
                    #[inline(always)]
                    move |few| {
                        let pairs = Dense::<_, UnlessReadOnce<T, K>>::new(few.chain(gate(items, few.is_empty())));
                        Planned::new(pairs, ManyGroups(operator))
                    },
                )
            },
        )
    }

    /// The distinct items, in order, each with the number of times that it occurs.
    #[doc(alias = "value_counts")]
    #[inline(always)]
    fn counts(self) -> impl Totals<Item = (Self::Item, usize)>
    where
        Self::Item: SortKey,
    {
        self.map(|item| (item, 1)).reduce_groups(usize::wrapping_add)
    }

    /// The distinct items, in order.
    #[inline(always)]
    fn distinct(self) -> impl View<Item = Self::Item>
    where
        Self::Item: SortKey,
    {
        // A total of no size could not be stored.
        self.map(|item| (item, false)).reduce_groups(|_, _| false).map(first)
    }
}

impl<S: Source> Aggregates for S {}

/// A number that [`scatter_reduce`](crate::prelude::Endings::scatter_reduce) can combine: any integer or float.
pub trait Addend: Number {
    #[doc(hidden)]
    fn scatter_reduce<O: Operator>(items: impl Source<Item = (usize, Self)>, output: SliceMut<Self>) -> impl Store;
}

impl<T: Integer> Addend for T {
    #[inline(always)]
    fn scatter_reduce<O: Operator>(items: impl Source<Item = (usize, T)>, output: SliceMut<T>) -> impl Store {
        effect(items, ScatterReduce::<T, O>::new(output, Combine::of::<O, T>()))
    }
}

/// Atomics would add floats in another order on each run.
macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Addend for $float {
            #[inline(always)]
            fn scatter_reduce<O: Operator>(items: impl Source<Item = (usize, Self)>, output: SliceMut<Self>) -> impl Store {
                let identity = Number::from_bits(Combine::of::<O, <Self as Number>::Accumulator>().float_identity());
                let totals = items.map(|(bin, value)| (bin, value.to_accumulator())).reduce_bins(output.len(), identity, O::apply);
                output.update_with(totals, |old, total| Self::from_accumulator(O::apply(old.to_accumulator(), total)))
            }
        }
    )*};
}

floats!(f32, f64);
#[cfg(feature = "half")]
floats!(half::f16, half::bf16);
