//! Sums that must be right, or fail.

use upthrust::prelude::*;

#[pipeline(T = [u8, i8, u32, i64, f32])]
pub fn sum_of<T: Number>(items: Slice<T>) -> impl Reduce<Item = T> {
    items.sum()
}

#[pipeline]
pub fn sum_of_odd(items: Slice<i32>) -> impl Reduce<Item = i32> {
    items.filter(|item| item & 1 == 1).sum()
}

#[pipeline]
pub fn sum_at(table: Slice<u8>, indices: Slice<u32>) -> impl Reduce<Item = u8> {
    table.permute(indices).sum()
}

#[pipeline]
pub fn running_bytes(items: Slice<u8>) -> impl Scan<Item = u8> {
    items.inclusive_scan(Sum::apply)
}

#[pipeline]
pub fn added_at(indices: Slice<usize>, values: Slice<i8>, totals: SliceMut<i8>) -> impl Store {
    indices.zip(values).scatter_reduce(totals, Sum)
}

#[pipeline(I = [u8, i16, u32])]
pub fn counted_in<I: Integer>(indices: Slice<usize>, counts: SliceMut<I>) -> impl Store {
    indices.histogram(counts)
}

/// By a closure, and after a filter, which the CPU reads in another way.
#[pipeline]
pub fn positive_total(items: Slice<f32>) -> impl Reduce<Item = f32> {
    items.filter(|&item| item > 0.0).reduce(|a, b| a + b)
}

#[pipeline]
pub fn positive_totals(items: Slice<f32>) -> impl Scan<Item = f32> {
    items.filter(|&item| item > 0.0).inclusive_scan(|a, b| a + b)
}
