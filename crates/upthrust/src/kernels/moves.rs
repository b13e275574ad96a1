//! Pipelines that move items of any type.

use upthrust::internal::{Divisor, Format, Integers, Reversal, effect_alone, in_parts, lane_by_lane};
use upthrust::prelude::*;

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn fill<U: Item>(value: U, len: usize) -> impl View<Item = U> {
    constant(value, len)
}

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn fill_parts<U: Item + Default>(item: Slice<U>, parts: Divisor, len: usize) -> impl View<Item = U> {
    tabulate(len * parts.get(), move |position| item.get(parts.divide(position).1).unwrap_or_default())
}

/// The index of each unit of the items at `indices`, among `len` items.
#[inline(always)]
fn unit_indices(indices: Integers, len: usize, parts: Divisor) -> impl View<Item = usize> {
    let checked = indices.try_map(move |index| if index < len { Ok(index) } else { Err(Cause::OutOfRange) });
    in_parts(checked, parts, move |index, part| index * parts.get() + part)
}

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn gather<U: Item>(values: Slice<U>, parts: Divisor, indices: Slice<u8>, format: Format) -> impl View<Item = U> {
    lane_by_lane(values.permute(unit_indices(Integers::new(indices, format), parts.divide(values.len()).0, parts)))
}

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn reverse<U: Item + Default>(values: Slice<U>, parts: Divisor) -> impl View<Item = U> {
    let len = parts.divide(values.len()).0;
    in_parts(counting(0..len), parts, move |item, part| {
        values.get((len - 1 - item) * parts.get() + part).unwrap_or_default()
    })
}

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn reverse_in_place<U: Item>(units: SliceMut<U>, parts: Divisor) -> impl Store {
    effect_alone(Reversal { units, parts })
}

/// # Safety
/// No index may occur twice.
#[pipeline(U = [u8, u16, u32, u64, u128])]
pub unsafe fn scatter_unique<U: Item>(
    values: Slice<U>,
    parts: Divisor,
    indices: Slice<u8>,
    format: Format,
    output: SliceMut<U>,
) -> impl Store {
    let indices = unit_indices(Integers::new(indices, format), parts.divide(output.len()).0, parts);
    // SAFETY: the caller's promise.
    unsafe { indices.zip(values).scatter_unique(output) }
}

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn compact<U: Item>(values: Slice<U>, parts: Divisor, mask: Slice<bool>) -> impl Source<Item = U> {
    values.compact(in_parts(mask, parts, |keep, _| keep))
}

/// Keeps the items whose flag is `wanted`.
#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn retain<U: Item>(units: SliceMut<U>, parts: Divisor, mask: Slice<bool>, wanted: bool) -> impl Store {
    units.retain_by(in_parts(mask, parts, move |flag, _| flag == wanted))
}

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn partition<U: Item>(values: Slice<U>, parts: Divisor, mask: Slice<bool>) -> impl Partition<Item = U> {
    values.partition_by(in_parts(mask, parts, |is_first, _| is_first))
}
