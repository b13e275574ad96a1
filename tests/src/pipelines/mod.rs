//! Pipelines for the suite. Between them they join each kind of source to each kind of sink.
#![allow(missing_docs)]

pub mod agreement;
pub mod applications;
pub mod chains;
pub mod changes;
pub mod float_methods;
mod floats;
pub mod graphs;
pub mod kernels;
pub mod layouts;
mod loops;
pub mod merging;
pub mod panics;
pub mod random;
mod runs;
pub mod shares;
pub mod sums;
pub mod trees;
pub mod wary;

use bytemuck::{Pod, Zeroable};
pub use floats::*;
pub use loops::*;
pub use runs::*;
use upthrust::prelude::*;

/// A type with an operator that is associative and not commutative.
pub trait Joinable: Item {
    fn join(self, later: Self) -> Self;
}

/// The function `x * scale + shift`. Joining composes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Affine {
    pub scale: u32,
    pub shift: u32,
}

impl Joinable for Affine {
    fn join(self, later: Self) -> Self {
        Self {
            scale: self.scale.wrapping_mul(later.scale),
            shift: self.shift.wrapping_mul(later.scale).wrapping_add(later.shift),
        }
    }
}

impl<const N: usize> Joinable for [Affine; N] {
    fn join(mut self, later: Self) -> Self {
        self.iter_mut().zip(&later).for_each(|(own, later)| *own = own.join(*later));
        self
    }
}

/// The first item's first byte, the sum of the middle ones, and the last item's last.
impl Joinable for [u8; 3] {
    fn join(self, later: Self) -> Self {
        [self[0], self[1].wrapping_add(later[1]), later[2]]
    }
}

#[pipeline(T = [Affine, [u8; 3], [Affine; 3], [Affine; 128]])]
pub fn joined<T: Joinable>(items: Slice<T>) -> impl Reduce<Item = T> {
    items.reduce(T::join)
}

#[pipeline(T = [Affine, [u8; 3], [Affine; 3], [Affine; 128]])]
pub fn joined_so_far<T: Joinable>(items: Slice<T>) -> impl Scan<Item = T> {
    items.inclusive_scan(T::join)
}

#[pipeline(T = [Affine, [u8; 3], [Affine; 3], [Affine; 128]])]
pub fn joined_before<T: Joinable>(items: SliceMut<T>, initial: T) -> impl Store {
    items.exclusive_scan_in_place(initial, T::join)
}

#[pipeline(T = [Affine, [u8; 3], [Affine; 3], [Affine; 128]])]
pub fn flagged<T: Item>(items: Slice<T>, mask: Slice<bool>) -> impl Partition<Item = T> {
    items.partition_by(mask)
}

#[pipeline(T = [Affine, [u8; 3], [Affine; 3], [Affine; 128]])]
pub fn repeated<T: Item>(items: Slice<T>, counts: Slice<u32>) -> impl View<Item = T> {
    items.zip(counts).expand(|&(_, count)| count as usize, |(item, _), _| item)
}

/// Panics unless it is given neighbouring stretches of real items, in order.
fn adjoin(left: (usize, usize), right: (usize, usize)) -> (usize, usize) {
    assert!(left.0 < left.1 && left.1 == right.0 && right.0 < right.1);
    (left.0, right.1)
}

#[pipeline]
pub fn stretches(len: usize) -> impl Scan<Item = (usize, usize)> {
    counting(1..len + 1).map(|start| (start, start + 1)).inclusive_scan_from((0, 1), adjoin)
}

#[pipeline]
pub fn whole_stretch(len: usize) -> impl Reduce<Item = (usize, usize)> {
    counting(1..len + 1).map(|start| (start, start + 1)).reduce_from((0, 1), adjoin)
}

#[pipeline]
pub fn float_sums(items: Slice<f32>) -> impl Scan<Item = f32> {
    items.inclusive_scan(|a, b| a + b)
}

#[pipeline]
pub fn saxpy(a: f32, x: Slice<f32>, y: SliceMut<f32>) -> impl Store {
    y.update_with(x, move |y, x| a * x + y)
}

#[pipeline]
pub fn negate_every(items: SliceMut<u32>, start: usize, step: usize) -> impl Store {
    items.stride(start, step).update(|item| !item)
}

#[pipeline]
pub fn split_bytes(items: Slice<u32>) -> impl View<Item = (u8, u16, bool)> {
    items.map(|item| (item as u8, (item >> 16) as u16, item % 3 == 0))
}

#[pipeline]
pub fn split_into(items: Slice<u32>, low: SliceMut<u8>, wide: SliceMut<u64>) -> impl Store {
    items.map(|item| (item as u8, u64::from(item) << 8)).store(low.zip(wide.stride(1, 2)))
}

#[pipeline]
pub fn rearranged(a: Slice<u32>, b: Slice<u32>) -> impl View<Item = (usize, u32)> {
    a.rev().chain(constant(7, 3)).chain(b.stride(1, 3)).enumerate()
}

#[pipeline]
pub fn squares(len: usize) -> impl View<Item = usize> {
    tabulate(len, |position| position * position)
}

#[pipeline]
pub fn differences(a: Slice<u32>, b: Slice<u32>) -> impl View<Item = u32> {
    a.zip(b).map(|(a, b)| a.wrapping_sub(b))
}

#[pipeline]
pub fn below(items: Slice<u32>, limit: u32) -> impl Source<Item = u32> {
    items.filter(move |&item| item < limit)
}

#[pipeline]
pub fn store_below(items: Slice<u32>, limit: u32, output: SliceMut<u32>) -> impl Store {
    below::plan(items, limit).store(output)
}

#[pipeline]
pub fn places_below(items: Slice<u32>, limit: u32) -> impl Source<Item = (usize, u8)> {
    items.enumerate().filter_map(move |(position, item)| (item < limit).then_some((position, item as u8)))
}

#[pipeline]
pub fn parity_below(items: Slice<u32>, limit: u32) -> impl Partition<Item = u32> {
    below::plan(items, limit).partition(|item| item % 2 == 0)
}

pub fn affine(item: u32) -> Affine {
    Affine { scale: item | 1, shift: item >> 7 }
}

#[pipeline]
pub fn joined_below(items: Slice<u32>, limit: u32) -> impl Reduce<Item = Affine> {
    below::plan(items, limit).map(affine).reduce(Affine::join)
}

#[pipeline]
pub fn joined_so_far_below(items: Slice<u32>, limit: u32) -> impl Scan<Item = Affine> {
    below::plan(items, limit).map(affine).inclusive_scan(Affine::join)
}

#[pipeline]
pub fn joined_before_below(items: Slice<u32>, limit: u32, initial: Affine) -> impl Scan<Item = Affine> {
    below::plan(items, limit).map(affine).exclusive_scan(initial, Affine::join)
}

#[pipeline]
pub fn with_remainder(len: usize, bits: u32, remainder: usize) -> impl Source<Item = usize> {
    counting(0..len).filter(move |number| number & ((1 << bits) - 1) == remainder)
}

/// The row and the rank of each item of rows of these lengths.
#[pipeline]
pub fn ranks(counts: Slice<u32>) -> impl View<Item = (usize, usize)> {
    counts.enumerate().expand(|&(_, count)| count as usize, |(row, _), rank| (row, rank))
}

pub fn code((row, rank): (usize, usize)) -> u32 {
    (row * 31 + rank) as u32
}

#[pipeline]
pub fn joined_ranks(counts: Slice<u32>) -> impl Reduce<Item = Affine> {
    ranks::plan(counts).map(code).map(affine).reduce(Affine::join)
}

#[pipeline]
pub fn running_ranks(counts: Slice<u32>) -> impl Scan<Item = u32> {
    ranks::plan(counts).map(code).inclusive_scan(WrappingSum::apply)
}

#[pipeline]
pub fn odd_ranks(counts: Slice<u32>) -> impl Source<Item = u32> {
    ranks::plan(counts).map(code).filter(|code| code % 2 == 1)
}

#[pipeline]
pub fn last_row_of_rank(counts: Slice<u32>, output: SliceMut<usize>) -> impl Store {
    ranks::plan(counts).map(|(row, rank)| (rank, row)).scatter(output)
}

#[pipeline]
pub fn rows_of_rank(counts: Slice<u32>, output: SliceMut<u32>) -> impl Store {
    ranks::plan(counts).map(|(_, rank)| (rank, 1)).scatter_reduce(output, Sum)
}

/// An expansion of a filtered expansion, read backwards.
#[pipeline]
pub fn nested(counts: Slice<u32>) -> impl View<Item = u32> {
    odd_ranks::plan(counts).expand(|code| *code as usize % 3, |code, rank| code + rank as u32).rev()
}

#[pipeline]
pub fn huge_rows(sizes: Slice<usize>) -> impl View<Item = u8> {
    sizes.expand(|&size| size, |size, rank| (size ^ rank ^ rank >> 32) as u8)
}

#[pipeline]
pub fn row_sums(rows: Rows<u32>) -> impl View<Item = u32> {
    rows.map(|row| row.iter().fold(0, u32::wrapping_add))
}

#[pipeline]
pub fn mirrored_rows(rows: Rows<u32>) -> impl View<Item = u32> {
    rows.map_items(|row, rank| row[row.len() - 1 - rank])
}

#[pipeline]
pub fn weighted(segments: Segments, weights: Slice<u32>, column: Slice<u32>) -> impl View<Item = u32> {
    weights.expand_over(segments, |weight, _| weight).zip(column).map(|(weight, item)| weight.wrapping_mul(item))
}

#[pipeline]
pub fn looked_up(indices: Slice<i32>, table: Slice<u32>) -> impl View<Item = u32> {
    indices.try_map(move |index| table.lookup(index))
}

#[pipeline]
pub fn running_lookups(indices: Slice<i32>, table: Slice<u32>) -> impl Scan<Item = u32> {
    looked_up::plan(indices, table).inclusive_scan(WrappingSum::apply)
}

#[pipeline]
pub fn total_of_lookups(indices: Slice<i32>, table: Slice<u32>) -> impl Reduce<Item = u32> {
    table.permute(indices).reduce(WrappingSum::apply)
}

#[pipeline]
pub fn odd_lookups(indices: Slice<i32>, table: Slice<u32>) -> impl Source<Item = u32> {
    looked_up::plan(indices, table).filter(|item| item % 2 == 1)
}

#[pipeline]
pub fn expanded_lookups(indices: Slice<i32>, table: Slice<u32>) -> impl View<Item = u32> {
    looked_up::plan(indices, table).expand(|_| 2, |item, _| item)
}

#[pipeline]
pub fn reads_in_its_body(items: Slice<u32>) -> impl View<Item = u32> {
    constant(items[0], 1)
}

/// The line on which `refuses_seven` panics.
pub const PANIC_LINE: u32 = line!() + 5;

#[pipeline]
pub fn refuses_seven(items: Slice<u32>) -> impl View<Item = u32> {
    items.map(|item| {
        assert!(item != 7, "unlucky");
        item
    })
}

#[pipeline]
pub fn equal_arrays(a: Slice<[u8; 40]>, b: Slice<[u8; 40]>) -> impl View<Item = bool> {
    a.zip(b).map(|(a, b)| a == b)
}
