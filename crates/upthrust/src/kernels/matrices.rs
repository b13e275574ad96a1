//! Pipelines that work down the columns of a matrix whose rows lie end to end. An unsigned `T` stands for any integer of its
//! size.

use upthrust::internal::{Combine, Format, Integers, Operation};
use upthrust::prelude::*;

use super::{Adding, Arithmetic, Ranking};

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn transposed<U: Item>(items: Slice<U>, shape: [usize; 2]) -> impl View<Item = U> {
    items.in_matrix(shape[0], shape[1]).transpose()
}

/// Sums of integers wrap.
#[pipeline(T = [u8, u16, u32, u64, f32, f64], #[cfg(feature = "half")] T = [f16, bf16])]
pub fn column_totals<T: Number>(
    items: Slice<T>,
    shape: [usize; 2],
    initial: T,
    combine: Combine,
) -> impl View<Item = T> {
    let matrix = items.map(T::to_accumulator).in_matrix(shape[0], shape[1]);
    matrix
        .reduce_columns(initial.to_accumulator(), move |left, right| combine.apply(left, right))
        .map(T::from_accumulator)
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn exact_column_sums<T: Number>(
    items: Slice<T>,
    shape: [usize; 2],
    initial: T,
    format: Format,
) -> impl View<Item = i128> {
    let value = move |item: T| format.value_of(format.extend(item));
    items.map(value).in_matrix(shape[0], shape[1]).reduce_columns(value(initial), i128::wrapping_add)
}

/// Sums of integers wrap.
#[pipeline(
    A = [Adding<u8>, Adding<u16>, Adding<u32>, Adding<u64>, Adding<f32>, Adding<f64>],
    #[cfg(feature = "half")] A = [Adding<f16>, Adding<bf16>],
    A = [Ranking<u8>, Ranking<u16>, Ranking<u32>, Ranking<u64>],
)]
pub fn column_scans<A: Arithmetic>(
    items: Slice<<A as Arithmetic>::Number>,
    shape: [usize; 2],
    combine: Combine,
) -> impl View<Item = A::Number> {
    let operation = A::operation(combine, Number::from_bits(0));
    let matrix = items.map(move |item| A::enter(combine, item)).in_matrix(shape[0], shape[1]);
    matrix.scan_columns(move |left, right| operation.apply(left, right)).map(move |total| A::leave(combine, total))
}

/// The first position at which adding an integer to the one `before` gave a sum that has wrapped. With no wrap, the sum
/// is less than what came before just if the integer is negative.
#[pipeline]
pub fn first_wrap(before: Slice<u8>, items: Slice<u8>, sums: Slice<u8>, format: Format) -> impl Reduce<Item = usize> {
    let values = move |bytes| Integers::new(bytes, format).map(move |bits| format.value_of(bits as u64));
    zip((values(before), values(items), values(sums))).position(|(before, item, sum)| (sum < before) != (item < 0))
}
