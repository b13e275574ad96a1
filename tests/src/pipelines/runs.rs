//! Work by key and by row, named reductions, and reordering.

use upthrust::prelude::*;

use super::{Affine, Joinable, is_lucky};

#[pipeline(T = [Affine, [u8; 3], [Affine; 128]])]
pub fn joined_by_key<T: Joinable>(keys: Slice<u32>, values: Slice<T>) -> impl Totals<Item = (u32, T)> {
    values.by_key_with(keys, |a, b| a / 10 == b / 10).reduce(T::join)
}

#[pipeline(T = [Affine, [u8; 3], [Affine; 128]])]
pub fn joined_so_far_by_key<T: Joinable>(keys: Slice<u32>, values: Slice<T>) -> impl Scan<Item = T> {
    values.by_key_with(keys, |a, b| a / 10 == b / 10).inclusive_scan(T::join)
}

#[pipeline]
pub fn joined_before_by_key(keys: Slice<u32>, values: Slice<Affine>, initial: Affine) -> impl Scan<Item = Affine> {
    values.by_key(keys.map(|key| key / 10)).exclusive_scan(initial, Affine::join)
}

/// The operator gives zero for any operand that is not 6, 10 or 15.
#[pipeline]
pub fn wary_maxima_by_key(keys: Slice<u32>, values: Slice<u32>) -> impl Scan<Item = u32> {
    let is_real = |value: u32| matches!(value, 6 | 10 | 15);
    values.by_key(keys).inclusive_scan(move |a, b| if is_real(a) && is_real(b) { a.max(b) } else { 0 })
}

#[pipeline]
pub fn looked_up_sums_by_key(keys: Slice<u32>, table: Slice<u32>) -> impl Totals<Item = (u32, u32)> {
    keys.by_key(table.permute(keys)).reduce(WrappingSum::apply)
}

#[pipeline]
pub fn looked_up_running_sums_by_key(keys: Slice<u32>, table: Slice<u32>) -> impl Scan<Item = u32> {
    table.permute(keys).by_key(keys).inclusive_scan(WrappingSum::apply)
}

#[pipeline]
pub fn firsts_by_key(keys: Slice<u32>, values: Slice<u16>) -> impl Source<Item = (u32, u16)> {
    values.by_key_with(keys, |a, b| a / 10 == b / 10).dedup()
}

#[pipeline]
pub fn lengths_of_expanded_runs(sizes: Slice<u32>) -> impl Totals<Item = (u32, usize)> {
    sizes.expand(|&size| size as usize, |size, _| size).run_lengths()
}

#[pipeline(T = [Affine, [u8; 3], [Affine; 2], [Affine; 128]])]
pub fn joined_rows<T: Joinable>(rows: Rows<T>, initial: T) -> impl Totals<Item = T> {
    rows.each_row().reduce(initial, T::join)
}

#[pipeline]
pub fn joined_so_far_in_rows(rows: Rows<Affine>) -> impl Scan<Item = Affine> {
    rows.each_row().inclusive_scan(Affine::join)
}

#[pipeline]
pub fn joined_before_in_rows(rows: Rows<Affine>, initial: Affine) -> impl Scan<Item = Affine> {
    rows.each_row().exclusive_scan(initial, Affine::join)
}

#[pipeline]
pub fn looked_up_row_sums(rows: Rows<u32>, table: Slice<u32>) -> impl Totals<Item = u32> {
    table.permute(rows.values()).in_rows(rows.segments()).reduce(0, WrappingSum::apply)
}

/// For each item, the total of its lucky partners among the later ones.
#[pipeline]
pub fn lucky_partner_sums(items: Slice<u32>, odds: u32) -> impl Totals<Item = u32> {
    let partners = items.pairs().filter_map(move |(first, second)| is_lucky(first, second, odds).then_some(second));
    partners.reduce_rows(7, WrappingSum::apply)
}

#[pipeline]
pub fn parities_in_rows(rows: Rows<u32>) -> impl ByRow<Item = u32> {
    rows.each_row().dedup_by(|a, b| a % 2 == b % 2).by_row()
}

#[pipeline]
pub fn placed_and_labelled(rows: Rows<u32>, labels: Slice<u8>) -> impl View<Item = (usize, usize, u32, u8)> {
    rows.each_row().enumerate().broadcast(labels).items().map(|(((row, rank), item), label)| (row, rank, item, label))
}

#[pipeline]
pub fn extreme_remainders(items: Slice<u32>) -> impl Reduce<Item = (u32, u32)> {
    items.min_max_by(|a, b| (a % 50).cmp(&(b % 50)))
}

#[pipeline]
pub fn least_remainder(items: Slice<u32>) -> impl Reduce<Item = u32> {
    items.min_by(|a, b| (a % 50).cmp(&(b % 50)))
}

#[pipeline]
pub fn greatest_remainder(items: Slice<u32>) -> impl Reduce<Item = u32> {
    items.max_by(|a, b| (a % 50).cmp(&(b % 50)))
}

#[pipeline]
pub fn all_below(items: Slice<u32>, limit: u32) -> impl Reduce<Item = bool> {
    items.all(move |item| item < limit)
}

#[pipeline]
pub fn any_below(items: Slice<u32>, limit: u32) -> impl Reduce<Item = bool> {
    items.any(move |item| item < limit)
}

#[pipeline]
pub fn first_below(items: Slice<u32>, limit: u32) -> impl Reduce<Item = u32> {
    items.find(move |&item| item < limit)
}

#[pipeline]
pub fn place_of_first_odd_below(items: Slice<u32>, limit: u32) -> impl Reduce<Item = usize> {
    items.filter(|item| item % 2 == 1).position(move |item| item < limit)
}

#[pipeline]
pub fn tally(items: Slice<u32>, counts: SliceMut<u32>) -> impl Store {
    items.map(|item| item as usize).histogram(counts)
}

#[pipeline]
pub fn retain_below(keys: SliceMut<u32>, values: SliceMut<u8>, limit: u32) -> impl Store {
    keys.zip(values).retain(move |&(key, _)| key < limit)
}

#[pipeline]
pub fn by_remainder(items: Slice<u32>) -> impl ByRow<Item = u32> {
    items.partition_three_ways(|item| (item % 3).cmp(&1))
}
