//! Pipelines that compute with primitive numbers.

use bytemuck::{Pod, Zeroable};
use num_traits::{AsPrimitive, Float};
use upthrust::internal::{
    Accumulating, CheckedSum, Combine, Format, Integers, Least, Operation, Planned, Plus, Reduction, Scanning,
    ScatterReduce, Start, Totalling, effect, padded, recode,
};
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

#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn wrapping_sum<T: Number>(items: Slice<T>) -> impl Reduce<Item = T> {
    Totalling(items, Accumulating { initial: None })
}

#[pipeline(T = [u8, u16, u32, u64, i8, i16, i32, i64])]
pub fn checked_sum<T: Number>(items: Slice<T>) -> impl Reduce<Item = T> {
    items.sum()
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn least_rank<T: Number + Ord>(items: Slice<T>, combine: Combine) -> impl Reduce<Item = T> {
    Totalling(items.map(move |item| combine.rank(item)), Reduction { initial: None, operation: Least })
}

#[inline(always)]
fn running_sums<T: Number>(
    items: impl View<Item = T>,
    opening: Opening,
    sum: impl Operation<T> + Copy + Send,
) -> impl Scan<Item = T> {
    // Of the two zeros of a float, it is the negative one that changes no sum.
    let zero = T::from_bits(u64::from(T::FORMAT.is_float()) << (8 * size_of::<T>() - 1));
    Planned::new(padded(items, zero), Scanning { start: opening.start(), operation: sum })
}

#[pipeline(T = [u8, u16, u32, u64, f32, f64])]
pub fn wrapping_running_sum<T: Number>(items: Slice<T>, opening: Opening) -> impl Scan<Item = T> {
    running_sums(items, opening, Plus)
}

#[cfg(feature = "half")]
#[pipeline(T = [f16, bf16])]
pub fn half_running_sum<T: Number>(items: Slice<T>, opening: Opening) -> impl Scan<Item = T> {
    let opening = Opening { bits: T::from_bits(opening.bits).to_accumulator().to_bits(), ..opening };
    running_sums(items.map(T::to_accumulator), opening, Plus).map(T::from_accumulator)
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn checked_running_sum<T: Number + Default>(
    items: Slice<T>,
    format: Format,
    opening: Opening,
) -> impl Scan<Item = T> {
    running_sums(items, opening, CheckedSum::new(format, T::default()))
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn running_extreme<T: Number + Ord>(items: Slice<T>, opening: Opening, combine: Combine) -> impl Scan<Item = T> {
    let opening = Opening { bits: combine.rank(T::from_bits(opening.bits)).to_bits(), ..opening };
    let ranks = padded(items.map(move |item| combine.rank(item)), T::from_bits(!0));
    recode(Planned::new(ranks, Scanning { start: opening.start(), operation: Least }), move |rank| combine.unrank(rank))
}

#[pipeline(T = [u8, u16, u32, i8, i16, i32, f32], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn widened_sum<T: Number<Accumulator: AsPrimitive<<T as Number>::Wide>>>(
    items: Slice<T>,
) -> impl Reduce<Item = T::Wide> {
    items.map(|item| item.to_accumulator().as_()).sum()
}

/// An unsigned `T` stands for any integer of its size.
#[pipeline(T = [u8, u16, u32])]
pub fn widened_running_sum<T: Number>(items: Slice<T>, format: Format, opening: Opening) -> impl Scan<Item = u64> {
    running_sums(items.map(move |item| format.extend(item)), opening, CheckedSum::new(format, 0))
}

#[pipeline(T = [f32], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn widened_running_float_sum<T: Number<Accumulator = f32>>(
    items: Slice<T>,
    opening: Opening,
) -> impl Scan<Item = f64> {
    running_sums(items.map(|item| f64::from(item.to_accumulator())), opening, Plus)
}

/// The bits of each number, in the 64-bit type of its kind.
#[pipeline]
pub fn widen(numbers: Slice<u8>, format: Format) -> impl View<Item = u64> {
    Integers::new(numbers, format)
        .map(move |bits| if format.is_float() { format.float_value(bits as u64).to_bits() } else { bits as u64 })
}

#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn wrapping_differences<T: Number>(items: Slice<T>) -> impl View<Item = T> {
    items.map_adjacent(|previous, item| previous.map_or(item, |previous| item.wrapping_difference(previous)))
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn checked_differences<T: Number + Default>(items: Slice<T>, format: Format) -> impl View<Item = T> {
    items.map_adjacent(|previous, item| (previous.unwrap_or_default(), item)).try_map(
        move |(previous, item): (T, T)| {
            // A difference has wrapped just if adding it back does.
            let difference = item.wrapping_difference(previous);
            if format.wrap_of_sum(previous, difference) == 0 { Ok(difference) } else { Err(Cause::Overflow) }
        },
    )
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn integer_sequence<T: Number>(start: u64, step: u64, len: usize) -> impl View<Item = T> {
    tabulate(len, move |position| T::from_bits(start.wrapping_add(step.wrapping_mul(position as u64))))
}

#[pipeline(T = [f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn float_sequence<T: Number<Accumulator: Float>>(start: T, step: T, len: usize) -> impl View<Item = T>
where
    usize: AsPrimitive<T::Accumulator>,
{
    tabulate(len, move |position| T::from_accumulator(start.to_accumulator() + step.to_accumulator() * position.as_()))
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn scatter_reduce<T: Integer>(
    values: Slice<T>,
    indices: Slice<u8>,
    format: Format,
    output: SliceMut<T>,
    combine: Combine,
) -> impl Store {
    effect(Integers::new(indices, format).zip(values), ScatterReduce::<_, WrappingSum>::new(output, combine))
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn scatter_sum<T: Integer>(
    values: Slice<T>,
    indices: Slice<u8>,
    format: Format,
    output: SliceMut<T>,
    sum: Combine,
) -> impl Store {
    effect(Integers::new(indices, format).zip(values), ScatterReduce::<_, Sum>::new(output, sum))
}
