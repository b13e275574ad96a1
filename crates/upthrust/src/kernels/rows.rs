//! Pipelines on offsets and rows. Where items have several parts, `units` are the offsets counted in parts.

use upthrust::internal::{self, Divisor, Format, Integers, ProductRows, ProductWindow, Scatter, effect};
use upthrust::prelude::*;

/// Only its table is wanted. A negative length overflows that, which spares the scan a test of each.
/// One kernel for all widths would take the driver twice as long to compile.
#[pipeline(T = [u8, u16, u32, u64])]
pub fn rows_of_lengths<T: Number>(lengths: Slice<T>, format: Format) -> impl View<Item = ()> {
    // The scan's cap on sizes folds into this test, and would not into `Format::extend`.
    lengths.expand(
        move |&length| if format.is_negative(length) { usize::MAX } else { length.to_bits() as usize },
        |_, _| (),
    )
}

#[pipeline]
pub fn rising_offsets(offsets: Slice<usize>) -> impl Reduce<Item = bool> {
    let previous = tabulate(offsets.len(), move |position| offsets.get(position.wrapping_sub(1)).unwrap_or(0));
    let rises = previous
        .zip(offsets)
        .try_map(|(previous, offset)| (previous <= offset).then_some(true).ok_or(Cause::DecreasingOffset));
    rises.reduce(|left, _| left)
}

#[pipeline]
pub fn scaled_offsets(offsets: Slice<usize>, first: usize, scale: usize) -> impl View<Item = usize> {
    offsets.map(move |offset| offset.wrapping_sub(first) * scale)
}

#[pipeline]
pub fn row_lengths(segments: Segments) -> impl View<Item = usize> {
    segments.map(|(start, end)| end - start)
}

/// The start and the length of each row that is picked.
#[pipeline]
pub fn picked_ranges(segments: Segments, rows: Slice<u8>, format: Format) -> impl View<Item = (usize, usize)> {
    segments.permute(Integers::new(rows, format)).map(|(start, end)| (start, end - start))
}

/// Turns indices within rows into indices among all values.
#[pipeline]
pub fn flat_indices(
    segments: Segments,
    index_rows: Segments,
    indices: Slice<u8>,
    format: Format,
) -> impl View<Item = usize> {
    internal::spread(segments, index_rows)
        .zip(Integers::new(indices, format))
        .try_map(|((start, end), index)| if index < end - start { Ok(start + index) } else { Err(Cause::OutOfRange) })
}

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn repeat<U: Item>(values: Slice<U>, segments: Segments) -> impl View<Item = U> {
    internal::spread(values, segments)
}

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn repeat_parts<U: Item + Default>(values: Slice<U>, parts: Divisor, units: Segments) -> impl View<Item = U> {
    let unit = move |row: usize, rank| values.get(row * parts.get() + parts.divide(rank).1).unwrap_or_default();
    counting(0..units.len()).expand_over(units, unit)
}

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn gather_ranges<U: Item>(
    values: Slice<U>,
    parts: Divisor,
    starts: Slice<u8>,
    format: Format,
    units: Segments,
) -> impl View<Item = U> {
    internal::gather_ranges(values, unit_starts(Integers::new(starts, format), values.len(), parts), units)
}

/// # Safety
/// If `is_unique`, the ranges must not overlap.
#[pipeline(U = [u8, u16, u32, u64, u128])]
pub unsafe fn scatter_ranges<U: Item>(
    units: Rows<U>,
    parts: Divisor,
    starts: Slice<u8>,
    format: Format,
    output: SliceMut<U>,
    is_unique: bool,
) -> impl Store {
    let room = output.len();
    let shifts = unit_starts(Integers::new(starts, format), room, parts).zip(units.segments()).try_map(
        move |(index, (start, end))| {
            if index + (end - start) <= room { Ok(index.wrapping_sub(start)) } else { Err(Cause::OutOfRange) }
        },
    );
    let indices =
        internal::spread(shifts, units.segments()).enumerate().map(|(position, shift)| position.wrapping_add(shift));
    let known = if is_unique { internal::ScatterIndices::Unique } else { internal::ScatterIndices::Any };
    // SAFETY: the caller's promise.
    effect(indices.zip(units.values()), unsafe { Scatter::knowing(known, output) })
}

/// Starts counted in parts. Those beyond `len` units stay beyond it, and cannot overflow.
#[inline(always)]
fn unit_starts(starts: Integers, len: usize, parts: Divisor) -> impl View<Item = usize> {
    let beyond = parts.divide(len).0 + 1;
    starts.map(move |start| start.min(beyond) * parts.get())
}

/// # Safety
/// The window must be true of these factors, and have a row.
#[pipeline]
pub unsafe fn product_offsets(left: Segments, right: Segments, window: ProductWindow) -> impl View<Item = usize> {
    // SAFETY: the caller's promise.
    unsafe { ProductRows::new(left, right, window) }.offsets()
}

/// # Safety
/// The window must be true of these factors.
#[pipeline(U = [u8, u16, u32, u64, u128])]
pub unsafe fn product_items<U: Item>(left: Rows<U>, right: Rows<U>, window: ProductWindow) -> impl View<Item = U> {
    // SAFETY: the caller's promise.
    unsafe { ProductRows::items(left, right, window) }
}
