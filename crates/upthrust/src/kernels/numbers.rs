//! Pipelines that compute with primitive numbers.

use bytemuck::{Pod, Zeroable};
use num_traits::{AsPrimitive, Float};
use upthrust::internal::{Combine, Finished, Format, Integers, Padded, Scanning, Start, scatter_combine};
use upthrust::prelude::*;

/// A scan's `Start`, as an argument.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Opening {
    bits: u64,
    has_initial: u32,
    is_exclusive: u32,
}

impl Opening {
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn of<T: Number>(start: Start<T>) -> Self {
        let (initial, is_exclusive) = (start.initial(), matches!(start, Start::Exclusive(_)).into());
        Self { bits: initial.map_or(0, T::to_bits), has_initial: initial.is_some().into(), is_exclusive }
    }

    #[inline(always)]
    fn start<T: Number>(self) -> Start<T> {
        let initial = T::from_bits(self.bits);
        if self.is_exclusive != 0 {
            Start::Exclusive(initial)
        } else {
            Start::Inclusive((self.has_initial != 0).then_some(initial))
        }
    }
}

#[pipeline(T = [u8, u16, u32, u64, f32, f64])]
pub fn sum<T: Number>(items: Slice<T>) -> impl Reduce<Item = T> {
    items.reduce(Sum::apply)
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn least_rank<T: Number + Ord>(items: Slice<T>, combine: Combine) -> impl Reduce<Item = T> {
    items.map(move |item| combine.rank(item)).reduce(T::min)
}

#[inline(always)]
fn running_sums<T: Number>(items: impl View<Item = T>, opening: Opening) -> impl Scan<Item = T> {
    // Of the two zeros of a float, it is the negative one that changes no sum.
    let zero = T::from_bits(u64::from(T::FORMAT.is_float()) << (8 * size_of::<T>() - 1));
    Scanning::new(Padded(items, zero), opening.start(), Sum::apply)
}

#[pipeline(T = [u8, u16, u32, u64, f32, f64])]
pub fn running_sum<T: Number>(items: Slice<T>, opening: Opening) -> impl Scan<Item = T> {
    running_sums(items, opening)
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn running_extreme<T: Number + Ord>(items: Slice<T>, opening: Opening, combine: Combine) -> impl Scan<Item = T> {
    let opening = Opening { bits: combine.rank(T::from_bits(opening.bits)).to_bits(), ..opening };
    let ranks =
        Scanning::new(Padded(items.map(move |item| combine.rank(item)), T::from_bits(!0)), opening.start(), T::min);
    Finished(ranks, move |rank| combine.unrank(rank))
}

/// The items as 64-bit numbers. An unsigned `T` stands for any integer of its size.
#[inline(always)]
fn widened<T: Number + AsPrimitive<f64>>(items: Slice<T>, format: Format) -> impl View<Item = T::Wide> {
    items.map(move |item| {
        Number::from_bits(if T::FORMAT.is_float() { item.as_().to_bits() } else { format.extend(item) })
    })
}

#[pipeline(T = [u8, u16, u32, f32])]
pub fn widened_sum<T: Number + AsPrimitive<f64>>(items: Slice<T>, format: Format) -> impl Reduce<Item = T::Wide> {
    widened(items, format).reduce(Sum::apply)
}

#[pipeline(T = [u8, u16, u32, f32])]
pub fn widened_running_sum<T>(items: Slice<T>, format: Format, opening: Opening) -> impl Scan<Item = T::Wide>
where
    T: Number + AsPrimitive<f64>,
{
    running_sums(widened(items, format), opening)
}

#[pipeline(T = [u8, u16, u32, u64, f32, f64])]
pub fn differences<T: Number>(items: Slice<T>) -> impl View<Item = T> {
    items.map_adjacent(|previous, item| previous.map_or(item, |previous| item.wrapping_difference(previous)))
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn integer_sequence<T: Number>(start: u64, step: u64, len: usize) -> impl View<Item = T> {
    tabulate(len, move |position| T::from_bits(start.wrapping_add(step.wrapping_mul(position as u64))))
}

#[pipeline(T = [f32, f64])]
pub fn float_sequence<T: Number + Float>(start: T, step: T, len: usize) -> impl View<Item = T>
where
    usize: AsPrimitive<T>,
{
    tabulate(len, move |position| start + step * position.as_())
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn scatter_reduce<T: Integer>(
    values: Slice<T>,
    indices: Slice<u8>,
    format: Format,
    output: SliceMut<T>,
    combine: Combine,
) -> impl Store {
    scatter_combine(Integers::new(indices, format).zip(values), output, combine)
}
