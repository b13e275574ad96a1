//! Pipelines in which a stage follows one that has launches of its own, or follows a filter.

use core::cmp::Reverse;

use upthrust::prelude::*;

fn odd(numbers: Slice<u32>) -> impl Source<Item = u32> {
    numbers.filter(|number| number % 2 == 1)
}

fn totals(numbers: impl Source<Item = u32>) -> impl Scan<Item = u32> {
    numbers.inclusive_scan(u32::wrapping_add)
}

#[pipeline]
pub fn halved_totals(numbers: Slice<u32>) -> impl Scan<Item = (usize, u64)> {
    let halves = totals(numbers).map(|total| u64::from(total / 2));
    halves.map(|half| (half as usize % 7, half))
}

#[pipeline]
pub fn odd_totals(numbers: Slice<u32>) -> impl Source<Item = u32> {
    totals(numbers).filter(|total| total % 2 == 1)
}

#[pipeline]
pub fn greatest_total_of_odd(numbers: Slice<u32>) -> impl Reduce<Item = u32> {
    totals(odd(numbers)).max_by(Ord::cmp)
}

#[pipeline]
pub fn last_digits_of_totals(numbers: Slice<u32>, counts: SliceMut<u32>) -> impl Store {
    totals(numbers).map(|total| total as usize % 10).histogram(counts)
}

/// The scan is read twice.
#[pipeline]
pub fn mirrored_totals(numbers: Slice<u32>) -> impl View<Item = (u32, u32)> {
    let totals = totals(numbers);
    totals.zip(totals.rev())
}

#[pipeline]
pub fn refused_totals(numbers: Slice<u32>, refused: u32) -> impl View<Item = u32> {
    totals(numbers.try_map(move |number| if number == refused { Err(Cause::Invalid) } else { Ok(number) })).rev()
}

#[pipeline]
pub fn ranked_odd(numbers: Slice<u32>) -> impl View<Item = (usize, u32)> {
    odd(numbers).enumerate()
}

#[pipeline]
pub fn odd_beside_odd(left: Slice<u32>, right: Slice<u32>) -> impl View<Item = (u32, u32)> {
    odd(left).zip(odd(right))
}

#[pipeline]
pub fn pairs_of_odd(numbers: Slice<u32>) -> impl View<Item = (u32, u32)> {
    odd(numbers).pairs()
}

#[pipeline]
pub fn store_sorted_odd(numbers: Slice<u32>, output: SliceMut<u32>) -> impl Store {
    odd(numbers).sort_by_key(|&number| Reverse(number as u16)).store(output)
}

#[pipeline]
pub fn counts_of_values(numbers: Slice<u32>) -> impl Totals<Item = (u32, usize)> {
    numbers.sort_by(Ord::cmp).run_lengths()
}

#[pipeline]
pub fn store_long_runs(keys: Slice<u32>, output: SliceMut<usize>) -> impl Store {
    keys.run_lengths().filter_map(|(key, len)| (len > 1).then_some(key as usize + len)).store(output)
}

#[pipeline]
pub fn sorted_row_totals(rows: Rows<u32>) -> impl Sort<Item = u32> {
    rows.each_row().reduce(0, u32::wrapping_add).sort_by(|left, right| right.cmp(left))
}

#[pipeline]
pub fn totals_of_merge(left: Slice<u32>, right: Slice<u32>) -> impl Scan<Item = u32> {
    totals(left.merge_by(odd(right), Ord::cmp))
}

#[pipeline]
pub fn ranked_union(left: Slice<u32>, right: Slice<u32>) -> impl View<Item = (usize, u32)> {
    left.union_by(right, Ord::cmp).enumerate()
}

#[pipeline]
pub fn odd_of_union(left: Slice<u32>, right: Slice<u32>) -> impl Source<Item = u64> {
    left.union_by(right, Ord::cmp).filter(|number| number % 2 == 1).map(u64::from)
}

#[pipeline]
pub fn odd_matches(left: Slice<u32>, right: Slice<u32>) -> impl View<Item = (u32, u32)> {
    odd(left).inner_join_by(odd(right).sort_by(|a, b| (a / 4).cmp(&(b / 4))), |a, b| (a / 4).cmp(&(b / 4)))
}

#[pipeline]
pub fn sorted_odd_in_rows(rows: Rows<u32>) -> impl ByRow<Item = u32> {
    rows.each_row().filter(|number| number % 2 == 1).sort_by_key(|&number| number % 16).by_row()
}

#[pipeline]
pub fn ranked_odd_in_rows(rows: Rows<u32>) -> impl Source<Item = (usize, usize, u32)> {
    rows.each_row().filter(|number| number % 2 == 1).enumerate().map(|((row, rank), number)| (row, rank, number))
}

#[pipeline]
pub fn rare_pairs_in_rows(rows: Rows<u32>) -> impl ByRow<Item = [u32; 2]> {
    rows.each_row().filter(|number| number % 64 == 1).combinations().by_row()
}

#[pipeline]
pub fn odd_totals_in_rows(rows: Rows<u32>) -> impl ByRow<Item = u32> {
    rows.each_row().inclusive_scan(u32::wrapping_add).filter(|total| total % 2 == 1).by_row()
}

/// An item with padding moves with a key of 49 bits.
#[pipeline]
pub fn by_team_and_score(teams: Slice<u16>, scores: Slice<f32>) -> impl Sort<Item = (u16, f32)> {
    teams.zip(scores).sort_by_key(|&(team, score)| (team % 3 == 0, team, Reverse(score)))
}

/// Wide items are fetched after their keys have been sorted.
#[pipeline]
pub fn by_last_word(records: Slice<[i32; 5]>) -> impl Sort<Item = [i32; 5]> {
    records.sort_by_key(|record| record[4] >> 12)
}

/// A key of over 64 bits is compared.
#[pipeline]
pub fn by_wide_key(records: Slice<[i32; 5]>) -> impl Sort<Item = [i32; 5]> {
    records.sort_by_key(|record| (record[0] % 3, i64::from(record[1] % 5)))
}

/// The numbers of those rows of a product of three arrays whose items add up to `sum`.
#[pipeline]
pub fn product_rows_of_sum(a: Rows<u32>, b: Rows<u32>, c: Rows<u32>, sum: u32) -> impl Source<Item = usize> {
    let rows = a.cartesian_concat(b).cartesian_concat(c).enumerate();
    rows.filter_map(move |(number, row)| (row.iter().sum::<u32>() == sum).then_some(number))
}

#[pipeline]
pub fn product_items(a: Rows<u32>, b: Rows<u32>) -> impl ByRow<Item = u32> {
    let rows = a.cartesian_concat(b).enumerate().filter(|(_, row)| !row.is_empty()).enumerate();
    rows.expand(|(_, (_, row))| row.len(), |(_, (_, row)), rank| row.get(rank).unwrap_or(0)).by_row()
}
