//! Flat arrays of items of every size. They are those of `peers/generality.cuh`.

use bytemuck::{Pod, Zeroable};
use upthrust::prelude::*;

use super::{scramble, scrambled_pair};

/// An item type of the benchmarks.
pub trait Sample: Item + Zeroable {
    fn at(index: usize) -> Self;
    /// What stands for it in a checksum.
    fn digest(self) -> u64;
}

macro_rules! samples {
    ($($item:ty: $at:expr, $digest:expr;)*) => {$(
        impl Sample for $item {
            fn at(index: usize) -> Self {
                $at(index)
            }

            fn digest(self) -> u64 {
                $digest(self)
            }
        }
    )*};
}

/// The map `x -> scale * x + shift`. Composing two does not commute.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Affine {
    scale: u32,
    shift: u32,
}

samples! {
    u8: |index| (scramble(index) >> 24) as u8, u64::from;
    u16: |index| (scramble(index) >> 16) as u16, u64::from;
    u32: scramble, u64::from;
    u64: scrambled_pair, u64::from;
    u128: |index| u128::from(scrambled_pair(2 * index)) | u128::from(scrambled_pair(2 * index + 1)) << 64,
        |item: u128| (item as u64).wrapping_add(((item >> 64) as u64).wrapping_mul(3));
    // Sums of -1, 0 and 1 are exact in any order.
    f32: |index| ((scramble(index) >> 8) % 3) as f32 - 1.0, |item: f32| u64::from(item.to_bits());
    Affine: |index| Affine { scale: scramble(2 * index) | 1, shift: scramble(2 * index + 1) },
        |map: Affine| u64::from(map.scale) | u64::from(map.shift) << 32;
}

#[pipeline(T = [u8, u16, u32, u64, u128, f32, Affine])]
pub fn samples<T: Sample>(len: usize) -> impl View<Item = T> {
    tabulate(len, T::at)
}

#[pipeline(T = [u8, u16, u32, u64, u128, f32, Affine])]
pub fn checksum<T: Sample>(items: Slice<T>) -> impl Reduce<Item = u64> {
    let terms = items.enumerate().map(|(index, item)| item.digest().wrapping_add(1).wrapping_mul(2 * index as u64 + 1));
    terms.reduce_from(0, WrappingSum::apply)
}

/// How to draw items whose sum fits: one position in `period` has a number from 1 to `greatest`, and the rest have zero.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Modest {
    greatest: u64,
    period: usize,
}

impl Modest {
    /// Any `together` items in a row then add up to about `total`, and to no more than twice that.
    pub fn new(total: u64, together: usize) -> Self {
        Self { greatest: (2 * total / together as u64).max(2) - 1, period: together.div_ceil(total as usize) }
    }
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn modest<T: Number>(len: usize, draw: Modest) -> impl View<Item = T> {
    let item = move |index: usize| match index.checked_rem(draw.period) {
        Some(0) => T::from(1 + scrambled_pair(index).checked_rem(draw.greatest)?),
        _ => None,
    };
    tabulate(len, move |index| item(index).unwrap_or(T::zeroed()))
}

#[pipeline(T = [u8, u16, u64, u128])]
pub fn keep_under<T: Item + PartialOrd>(items: Slice<T>, limit: T) -> impl Source<Item = T> {
    items.filter(move |&item| item < limit)
}

#[pipeline]
pub fn wide_sum(items: Slice<u128>) -> impl Reduce<Item = u128> {
    items.reduce(u128::wrapping_add)
}

#[pipeline]
pub fn wide_sums(items: Slice<u128>) -> impl Scan<Item = u128> {
    items.inclusive_scan(u128::wrapping_add)
}

#[pipeline]
pub fn compositions(maps: Slice<Affine>) -> impl Scan<Item = Affine> {
    maps.inclusive_scan(|first, then| Affine {
        scale: first.scale.wrapping_mul(then.scale),
        shift: first.shift.wrapping_mul(then.scale).wrapping_add(then.shift),
    })
}

#[pipeline]
pub fn small_blends(left: Slice<u32>, right: Slice<u32>) -> impl Source<Item = u32> {
    left.zip(right).map(|(left, right)| left.wrapping_mul(3).wrapping_add(right)).filter(|&blend| blend < 1 << 31)
}
