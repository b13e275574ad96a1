//! Pipelines for sorting by digits, and for what is built on that. An unsigned `K` stands for any integer of its size.

#![allow(clippy::too_many_arguments, reason = "each slice must be an argument of its own")]

use core::mem::MaybeUninit;

use upthrust::internal::radix::{
    self, Carried, Digits, Ends, Key, Permutation, Piece, RadixSort, SortLoneRow, SortShortRows,
};
use upthrust::internal::{Combine, Divisor, Format, Integers, Order, ScatterReduce, effect, effect_alone, standalone};
use upthrust::prelude::*;

/// Sorts long rows by their lowest `places` bytes.
///
/// # Safety
/// As for [`RadixSort::new`], with the addresses of these keys and values. The values go as bytes, and `V` may be `()`.
#[pipeline(
    K = [u8, u16, u32, u64, f32, f64],
    #[cfg(feature = "half")] K = [f16, bf16],
    V = [(), MaybeUninit<u32>, MaybeUninit<u64>],
)]
pub unsafe fn sort_long_rows<K: Key, V: Carried>(
    keys: Slice<K>,
    _values: Slice<u8>,
    addresses: [usize; 2],
    rows: usize,
    pieces: Slice<Piece>,
    order: Order,
    places: u32,
    sorted: SliceMut<K>,
    moved: SliceMut<u8>,
) -> impl Store {
    let digits = Digits { len: keys.len(), rows, pieces, order, places };
    // SAFETY: the caller's promise.
    effect_alone(unsafe { RadixSort::<K, V>::new(digits, addresses, sorted, moved) })
}

/// # Safety
/// The arguments must be as the fields of [`SortShortRows`] say.
#[pipeline(K = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] K = [f16, bf16])]
pub unsafe fn sort_short_rows<K: Key>(
    keys: Slice<K>,
    order: Order,
    marks: Slice<u32>,
    sorted: SliceMut<K>,
    ranks: SliceMut<usize>,
) -> impl Store {
    // SAFETY: the caller's promise.
    unsafe { standalone(SortShortRows { ends: Ends { keys, order, sorted, ranks }, marks }) }
}

/// # Safety
/// The arguments must be as the fields of [`Ends`] say, with no more keys than [`SortLoneRow`] takes.
#[pipeline(K = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] K = [f16, bf16])]
pub unsafe fn sort_lone_row<K: Key>(
    keys: Slice<K>,
    order: Order,
    sorted: SliceMut<K>,
    ranks: SliceMut<usize>,
) -> impl Store {
    // SAFETY: the caller's promise.
    unsafe { standalone(SortLoneRow(Ends { keys, order, sorted, ranks })) }
}

/// Sets a bit, among zeros, for the first item of each row that has one.
#[pipeline]
pub fn mark_starts(segments: Segments, marks: SliceMut<u32>) -> impl Store {
    let bits = segments.filter_map(|(start, end)| (start < end).then_some((start / 32, 1 << (start % 32))));
    effect(bits, ScatterReduce::in_one_pass(marks, Combine::of::<WrappingSum, u32>()))
}

#[pipeline]
pub fn long_rows(segments: Segments) -> impl Source<Item = (usize, usize)> {
    radix::long_rows(segments)
}

#[pipeline]
pub fn count_pieces(starts: Slice<usize>, ends: Slice<usize>, piece_len: Divisor) -> impl View<Item = usize> {
    starts.zip(ends).map(move |(start, end)| piece_len.divide(end - start - 1).0 + 1)
}

#[pipeline]
pub fn pieces_of_rows(
    starts: Slice<usize>,
    ends: Slice<usize>,
    pieces: Segments,
    piece_len: usize,
) -> impl View<Item = Piece> {
    counting(0..pieces.len()).expand_over(pieces, move |row, number| {
        let rank = number * piece_len;
        let (start, end) = (starts.get(row).unwrap_or(0) + rank, ends.get(row).unwrap_or(0));
        Piece { row, rank, start, len: piece_len.min(end - start) }
    })
}

#[pipeline]
pub fn permuted_positions(permutation: Permutation) -> impl View<Item = usize> {
    tabulate(permutation.extent(), move |position| permutation.apply(position))
}

/// The offsets of the runs of keys that are equal in an order, given all keys but the last and all but the first.
#[pipeline]
pub fn run_offsets(earlier: Slice<u8>, later: Slice<u8>, order: Order) -> impl Source<Item = usize> {
    let changes = super::ranks(earlier, order).zip(super::ranks(later, order)).map(|(left, right)| left != right);
    let bounds = constant(true, 1).chain(changes).chain(constant(true, 1));
    bounds.enumerate().filter_map(|(position, is_bound)| is_bound.then_some(position))
}

/// Indices of rows as keys. `K` must be wide enough for those below `rows`.
#[pipeline(K = [u32, u64])]
pub fn row_keys<K: Key>(indices: Slice<u8>, format: Format, rows: usize) -> impl View<Item = K> {
    Integers::new(indices, format)
        .try_map(move |row| if row < rows { Ok(K::from_bits(row as u64)) } else { Err(Cause::OutOfRange) })
}

/// The offsets of the rows that sorted keys name.
#[pipeline(K = [u32, u64])]
pub fn offsets_of_keys<K: Key>(sorted: Slice<K>, rows: usize) -> impl View<Item = usize> {
    tabulate(rows + 1, move |row| sorted.partition_point(|key| key.to_bits() < row as u64))
}

/// A value that a sweep moves at the front of a word.
#[pipeline(T = [u8, u16])]
pub fn padded<T: Number>(values: Slice<T>) -> impl View<Item = u32> {
    values.map(|value| value.to_bits() as u32)
}

#[pipeline(T = [u8, u16])]
pub fn unpadded<T: Number>(words: Slice<u32>) -> impl View<Item = T> {
    words.map(|word| T::from_bits(word.into()))
}

#[pipeline]
pub fn padded_triples(values: Slice<[u8; 3]>) -> impl View<Item = u32> {
    values.map(|[low, middle, high]| u32::from_le_bytes([low, middle, high, 0]))
}

/// It yields bytes, since a kernel that makes items of three would keep some in local memory.
#[pipeline]
pub fn unpadded_triples(words: Slice<u32>) -> impl View<Item = u8> {
    tabulate(3 * words.len(), move |at| (words.get(at / 3).unwrap_or(0) >> (8 * (at % 3))) as u8)
}
