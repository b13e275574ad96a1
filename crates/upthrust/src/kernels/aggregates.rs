//! Pipelines that total numbers in bins, or in a few groups. Where there are many groups, the host sorts with other kernels.

use upthrust::internal::{Combine, FewBins, FewGroups, Format, Integers, ManyBins, Planned, narrowing};
use upthrust::prelude::*;

/// Combines a total with the float that is already in its bin.
#[inline(always)]
fn settled<T: Number>(old: T, total: T::Accumulator, combine: Combine) -> T {
    T::from_accumulator(combine.apply(old.to_accumulator(), total))
}

/// The output's bins must be few. There must be values, since a stage without items is skipped and gives no totals.
#[pipeline(T = [f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn reduce_few_bins<T: Number>(
    values: Slice<T>,
    indices: Slice<u8>,
    format: Format,
    output: SliceMut<T>,
    combine: Combine,
) -> impl Store {
    let bins = FewBins::new::<T::Accumulator>(output.len(), move |left, right| combine.apply(left, right));
    let totals = Planned::new(Integers::new(indices, format).zip(values.map(T::to_accumulator)), bins);
    output.update_with(totals, move |old, total| total.map_or(old, |total| settled(old, total, combine)))
}

/// The same, for up to 2^32 bins.
#[pipeline(T = [f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn reduce_many_bins<T: Number>(
    values: Slice<T>,
    indices: Slice<u8>,
    format: Format,
    output: SliceMut<T>,
    combine: Combine,
) -> impl Store {
    let items = Integers::new(indices, format).zip(values.map(T::to_accumulator)).try_map(narrowing(output.len()));
    let totals = Planned::new(items, ManyBins::new(output.len(), move |left, right| combine.apply(left, right)));
    output.update_with(totals, move |old, total| total.map_or(old, |total| settled(old, total, combine)))
}

#[pipeline(T = [f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn settle_bins<T: Number>(totals: Slice<T>, output: SliceMut<T>, combine: Combine) -> impl Store {
    output.update_with(totals, move |old, total| settled(old, total.to_accumulator(), combine))
}

/// A type in which numbers of any format of some kind can be totalled, so that few kernels serve them all.
pub trait Wide: Item {
    /// The number whose bits have been extended to these.
    fn of(bits: u64, format: Format) -> Self;
    fn apply(combine: Combine, left: Self, right: Self) -> Self;
    /// An integer's value, or else the bits of the nearest float of that format.
    fn exact(self, format: Format) -> i128;
}

/// For integers, unless their checked sum could need more bits.
impl Wide for u64 {
    #[inline(always)]
    fn of(bits: u64, _: Format) -> Self {
        bits
    }

    #[inline(always)]
    fn apply(combine: Combine, left: Self, right: Self) -> Self {
        combine.widened().apply(left, right)
    }

    #[inline(always)]
    fn exact(self, format: Format) -> i128 {
        format.value_of(self)
    }
}

/// For those checked sums.
impl Wide for i128 {
    #[inline(always)]
    fn of(bits: u64, format: Format) -> Self {
        format.value_of(bits)
    }

    #[inline(always)]
    fn apply(_: Combine, left: Self, right: Self) -> Self {
        left.wrapping_add(right)
    }

    #[inline(always)]
    fn exact(self, _: Format) -> i128 {
        self
    }
}

impl Wide for f64 {
    #[inline(always)]
    fn of(bits: u64, format: Format) -> Self {
        format.float_value(bits)
    }

    #[inline(always)]
    fn apply(combine: Combine, left: Self, right: Self) -> Self {
        combine.widened().apply(left, right)
    }

    #[inline(always)]
    fn exact(self, format: Format) -> i128 {
        format.float_bits(self).into()
    }
}

/// The bits of each distinct key, with its [exact](Wide::exact) total, in no order; or nothing, if there are too many. If it
/// `is_counting`, each value is taken to be one.
#[pipeline(W = [u64, i128, f64])]
pub fn few_groups<W: Wide>(
    keys: Slice<u8>,
    key_format: Format,
    values: Slice<u8>,
    value_format: Format,
    combine: Combine,
    is_counting: bool,
) -> impl View<Item = (i128, i128)> {
    let format = combine.format();
    let keys = Integers::new(keys, key_format).map(move |key| key_format.canonical_bits(key as u64));
    let values =
        Integers::new(values, value_format).map(move |bits| W::of(if is_counting { 1 } else { bits as u64 }, format));
    Planned::new(keys.zip(values), FewGroups(move |left, right| W::apply(combine, left, right)))
        .map(move |(key, total)| (key.into(), total.exact(format)))
}

/// Exact totals, as numbers of the operator's format. Under a checked sum they must fit it.
#[pipeline(T = [u8, u16, u32, u64])]
pub fn narrowed<T: Number>(totals: Slice<i128>, combine: Combine) -> impl View<Item = T> {
    totals.try_map(move |total| match combine.is_checked() {
        true => combine.format().narrow(total).ok_or(Cause::Overflow),
        false => Ok(T::from_bits(total as u64)),
    })
}

#[pipeline(T = [u32, u64], #[cfg(feature = "half")] T = [u16])]
pub fn canonical<T: Number>(floats: Slice<T>, format: Format) -> impl View<Item = T> {
    floats.map(move |float| format.canonical(float))
}
