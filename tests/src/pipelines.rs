//! Pipelines for the suite. Between them they join each kind of source to each kind of sink.
#![allow(missing_docs)]

use bytemuck::{Pod, Zeroable};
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
    ranks::plan(counts).map(code).inclusive_scan(Sum::apply)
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
    looked_up::plan(indices, table).inclusive_scan(Sum::apply)
}

#[pipeline]
pub fn total_of_lookups(indices: Slice<i32>, table: Slice<u32>) -> impl Reduce<Item = u32> {
    table.permute(indices).reduce(Sum::apply)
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

#[pipeline]
pub fn all_pairs(items: Slice<u32>) -> impl View<Item = (u32, u32)> {
    items.pairs()
}

/// Whether a pair is kept, as it is one time in `odds`.
pub fn is_lucky(first: u32, second: u32, odds: u32) -> bool {
    (first.wrapping_mul(31) ^ second).is_multiple_of(odds)
}

#[pipeline]
pub fn lucky_pairs(items: Slice<u32>, odds: u32) -> impl Source<Item = [u32; 2]> {
    items.combinations().filter(move |&[first, second]| is_lucky(first, second, odds))
}

#[pipeline]
pub fn lucky_partners(items: Slice<u32>, odds: u32) -> impl ByRow<Item = u32> {
    items.pairs().filter_map(move |(first, second)| is_lucky(first, second, odds).then_some(second)).by_row()
}

#[pipeline]
pub fn joined_pairs(items: Slice<Affine>) -> impl Reduce<Item = Affine> {
    items.pairs().map(|(first, second)| first.join(second)).reduce(Affine::join)
}

#[pipeline]
pub fn running_lucky_pairs(items: Slice<u32>, odds: u32) -> impl Scan<Item = u32> {
    lucky_pairs::plan(items, odds).map(|[first, _]| first).inclusive_scan(Sum::apply)
}

#[pipeline]
pub fn pairs_by_luck(items: Slice<u32>, odds: u32) -> impl Partition<Item = [u32; 2]> {
    items.combinations().partition(move |&[first, second]| is_lucky(first, second, odds))
}

#[pipeline]
pub fn wide_lucky_pairs(items: Slice<u32>, odds: u32) -> impl Source<Item = [u32; 256]> {
    lucky_pairs::plan(items, odds).map(|[first, second]| [first ^ second; 256])
}

/// An array of indices, as long as a combination.
pub trait Combination: Item {
    fn all(len: usize) -> impl View<Item = Self>;
    fn within(segments: Segments) -> impl View<Item = Self>;
}

impl<const K: usize> Combination for [usize; K] {
    #[inline(always)]
    fn all(len: usize) -> impl View<Item = Self> {
        counting(0..len).combinations()
    }

    #[inline(always)]
    fn within(segments: Segments) -> impl View<Item = Self> {
        counting(0..segments.total()).in_rows(segments).combinations()
    }
}

#[pipeline(C = [[usize; 1], [usize; 2], [usize; 3], [usize; 4], [usize; 8]])]
pub fn index_combinations<C: Combination>(len: usize) -> impl View<Item = C> {
    C::all(len)
}

#[pipeline(C = [[usize; 2], [usize; 3], [usize; 4]])]
pub fn combinations_in_rows<C: Combination>(segments: Segments) -> impl ByRow<Item = C> {
    C::within(segments).by_row()
}

#[pipeline]
pub fn index_product(left: usize, right: usize) -> impl ByRow<Item = (usize, usize)> {
    counting(0..left).cartesian_product(counting(0..right)).by_row()
}

#[pipeline]
pub fn index_product_items(left: usize, right: usize) -> impl View<Item = [usize; 2]> {
    counting(0..left).cartesian_product(counting(0..right)).map(|(i, j)| [i, j])
}

/// The pairs of indices that are `gap` apart, and whose first is a multiple of `period`.
#[pipeline]
pub fn spaced_pairs(len: usize, gap: usize, period: usize) -> impl Source<Item = [usize; 2]> {
    counting(0..len).combinations().filter(move |&[i, j]| j - i == gap && i % period == 0)
}

#[pipeline]
pub fn lucky_matches(left: Rows<u32>, right: Rows<u16>, odds: u32) -> impl ByRow<Item = (u32, u16)> {
    left.each_row().cartesian_product(right.each_row()).filter(move |&(a, b)| is_lucky(a, b.into(), odds)).by_row()
}

#[pipeline]
pub fn halves_above_in_rows(values: Slice<u32>, segments: Segments, floor: u32) -> impl ByRow<Item = u32> {
    values.in_rows(segments).map(|value| value / 2).filter(move |&half| half > floor).by_row()
}

/// For each size, the lucky pairs of a rank below it and a rank below that.
#[pipeline]
pub fn lucky_triangles(sizes: Slice<u32>, odds: u32) -> impl ByRow<Item = [u32; 2]> {
    let outer = sizes.expand(|&size| size as usize, |_, rank| rank as u32);
    let inner = outer.expand(|&rank| rank as usize, |outer, rank| [outer, rank as u32]);
    inner.filter(move |&[outer, inner]| is_lucky(outer, inner, odds)).by_row()
}

#[pipeline]
pub fn lucky_ranks(sizes: Slice<u32>, odds: u32) -> impl Source<Item = (u32, u16)> {
    sizes
        .expand(|&size| size as usize, |size, rank| (size, rank as u16))
        .filter(move |&(size, rank)| is_lucky(size, rank.into(), odds))
}

#[pipeline]
pub fn pairs_of_ranks(sizes: Slice<u32>) -> impl View<Item = [usize; 2]> {
    sizes.expand(|&size| size as usize, |_, rank| rank).combinations()
}

/// Fails at `bad`.
#[pipeline]
pub fn checked_positions(len: usize, bad: usize) -> impl View<Item = usize> {
    counting(0..len).try_map(move |position| if position == bad { Err(Cause::Invalid) } else { Ok(position) })
}

/// Keeps only the positions in a window.
#[pipeline]
pub fn burst(len: usize, start: usize, end: usize) -> impl Source<Item = usize> {
    counting(0..len).filter(move |position| (start..end).contains(position))
}

/// The functions of `math`, of `x` and `y`.
#[inline(always)]
pub fn portable_functions<F: Float + Number>(x: F, y: F) -> [F; 25] {
    use math::*;
    [
        sqrt(x),
        cbrt(x),
        hypot(x, y),
        rem(x, y),
        powf(x, y),
        exp(x),
        exp2(x),
        exp_m1(x),
        ln(x),
        ln_1p(x),
        log2(x),
        log10(x),
        sin(x),
        cos(x),
        tan(x),
        asin(x),
        acos(x),
        atan(x),
        atan2(x, y),
        sinh(x),
        cosh(x),
        tanh(x),
        asinh(x),
        acosh(x),
        atanh(x),
    ]
}

#[pipeline(F = [f32, f64])]
pub fn portable<F: Float + Number>(numbers: Slice<F>) -> impl View<Item = [F; 25]> {
    numbers.zip(numbers.rev()).map(|(x, y)| portable_functions(x, y))
}

#[pipeline]
pub fn float_methods(numbers: Slice<f32>) -> impl View<Item = [f32; 5]> {
    numbers.map(|x| [x.sqrt(), x.cos(), x.cosh(), x.ln(), x.powi(3).floor()])
}
