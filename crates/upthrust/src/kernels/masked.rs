//! Pipelines that move the items whose flag is set.

use upthrust::internal::{Divisor, Format, Integers, Scatter, ScatterIndices, effect, in_parts};
use upthrust::prelude::*;

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn fill_where<U: Item>(item: Slice<U>, parts: Divisor, mask: Slice<bool>, output: SliceMut<U>) -> impl Store {
    let chosen = in_parts(mask, parts, |is_set, part| is_set.then_some(part));
    let units = chosen.enumerate().filter_map(move |(place, part)| Some((place, item.get(part?)?)));
    // SAFETY: each position writes to itself.
    effect(units, unsafe { Scatter::knowing(ScatterIndices::Trusted, output) })
}

/// Each unit of the flagged items, with its place. `ends` turns a position and its index, which must be below `limit`,
/// into where the item comes from and where it goes. An empty mask flags all.
#[inline(always)]
fn moves<U: Item>(
    (values, parts): (Slice<U>, Divisor),
    (indices, limit): (Integers, usize),
    mask: Slice<bool>,
    ends: impl Fn(usize, usize) -> (usize, usize) + Copy + Send + Sync,
) -> impl Source<Item = (usize, U)> {
    // Indices are read one by one. Code to read whole runs at each of their widths would be most of the kernel.
    let items = counting(0..indices.extent()).try_map(move |position| {
        if mask.get(position) == Some(false) {
            return Ok(None);
        }
        let index = indices.get(position).filter(|&index| index < limit).ok_or(Cause::OutOfRange)?;
        Ok::<_, Cause>(Some(ends(position, index)))
    });
    let of_unit = move |(from, to), part| Some((to * parts.get() + part, values.get(from * parts.get() + part)?));
    in_parts(items, parts, move |ends, part| of_unit(ends?, part)).filter_map(|unit| unit)
}

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn gather_where<U: Item>(
    values: Slice<U>,
    parts: Divisor,
    indices: Slice<u8>,
    format: Format,
    mask: Slice<bool>,
    output: SliceMut<U>,
) -> impl Store {
    let indices = (Integers::new(indices, format), parts.divide(values.len()).0);
    // SAFETY: each position writes to itself.
    unsafe { moves((values, parts), indices, mask, |position, index| (index, position)).scatter_unique(output) }
}

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn scatter_where<U: Item>(
    values: Slice<U>,
    parts: Divisor,
    indices: Slice<u8>,
    format: Format,
    mask: Slice<bool>,
    output: SliceMut<U>,
) -> impl Store {
    let indices = (Integers::new(indices, format), parts.divide(output.len()).0);
    moves((values, parts), indices, mask, |position, index| (position, index)).scatter(output)
}
