//! A pipeline for each engine and for each place in which a closure can panic. All go through [`weight`], which panics
//! at an item of [`BAD`].

use core::cmp::Ordering;

use upthrust::custom::*;
use upthrust::prelude::*;

pub const BAD: u32 = 1 << 30;

/// The line on which `weight` panics.
pub const WEIGHT_LINE: u32 = line!() + 4;

#[inline(always)]
pub fn weight(item: u32) -> u32 {
    assert!(item < BAD);
    item
}

fn add(left: u32, right: u32) -> u32 {
    weight(left) + weight(right)
}

fn compare(left: &u32, right: &u32) -> Ordering {
    weight(*left).cmp(&weight(*right))
}

#[pipeline]
pub fn in_a_map(items: Slice<u32>) -> impl View<Item = u32> {
    items.map(weight)
}

#[pipeline]
pub fn in_a_predicate(items: Slice<u32>) -> impl Source<Item = u32> {
    items.filter(|&item| weight(item) % 2 == 1)
}

#[pipeline]
pub fn in_a_reduction(items: Slice<u32>) -> impl Reduce<Item = u32> {
    items.reduce(add)
}

#[pipeline]
pub fn in_a_scan(items: Slice<u32>) -> impl Scan<Item = u32> {
    items.exclusive_scan(0, add)
}

/// An operator on items this wide is a function of its own, which returns or panics.
#[pipeline]
pub fn in_a_wide_scan(items: Slice<u32>) -> impl Scan<Item = [u32; 40]> {
    items.map(|item| [item; 40]).inclusive_scan(|left, right| [add(left[0], right[39]); 40])
}

#[pipeline]
pub fn in_a_scan_of_a_filter(items: Slice<u32>) -> impl Scan<Item = u32> {
    items.filter(|&item| item > 0).inclusive_scan(add)
}

#[pipeline]
pub fn in_a_filter_of_loops(items: Slice<u32>) -> impl Source<Item = u32> {
    items.cartesian_product(counting(0..2)).filter_map(|(item, side)| (weight(item) as usize == side).then_some(item))
}

#[pipeline]
pub fn in_the_sizes_of_an_expansion(items: Slice<u32>) -> impl View<Item = u32> {
    items.expand(|&item| weight(item).clamp(1, 1) as usize, |item, _| item)
}

#[pipeline]
pub fn in_the_items_of_an_expansion(rows: Rows<u32>) -> impl View<Item = u32> {
    counting(0..rows.len())
        .expand_over(rows.segments(), move |row, rank| weight(rows.get(row).and_then(|row| row.get(rank)).unwrap_or(0)))
}

#[pipeline]
pub fn in_a_scan_by_key(items: Slice<u32>) -> impl Scan<Item = u32> {
    items.by_key(counting(0..items.len()).map(|position| position / 5000)).inclusive_scan(add)
}

#[pipeline]
pub fn in_a_comparison_of_keys(items: Slice<u32>) -> impl Totals<Item = (u32, u32)> {
    items.by_key_with(items, |left, right| compare(left, right).is_eq()).reduce(u32::wrapping_add)
}

#[pipeline]
pub fn in_row_totals(rows: Rows<u32>) -> impl Totals<Item = u32> {
    rows.each_row().reduce(0, add)
}

#[pipeline]
pub fn in_a_sort(items: Slice<u32>) -> impl Sort<Item = u32> {
    items.sort_by(compare)
}

#[pipeline]
pub fn in_a_sort_of_rows(rows: Rows<u32>) -> impl Sort<Item = u32> {
    rows.each_row().sort_by(compare)
}

#[pipeline]
pub fn in_a_merge(left: Slice<u32>, right: Slice<u32>) -> impl View<Item = u32> {
    left.map(weight).merge_by(right, compare)
}

#[pipeline]
pub fn in_a_set_operation(left: Slice<u32>, right: Slice<u32>) -> impl Source<Item = u32> {
    left.map(weight).union_by(right, compare)
}

#[pipeline]
pub fn in_a_histogram(items: Slice<u32>, counts: SliceMut<u32>) -> impl Store {
    items.map(|item| weight(item) as usize).histogram(counts)
}

#[pipeline]
pub fn in_a_scatter(items: Slice<u32>, output: SliceMut<u32>) -> impl Store {
    items.enumerate().map(|(position, item)| (position, weight(item))).scatter(output)
}

#[pipeline]
pub fn in_a_retain(items: Slice<u32>, output: SliceMut<u32>) -> impl Store {
    output.retain(move |&old| weight(items[old as usize % items.len()]) > 0)
}

#[pipeline]
pub fn in_a_fold(tree: Tree<u32, u8>, totals: SliceMut<u32>) -> impl Store {
    tree.reduce_up(totals, add, |node, below| add(node.payload(), below.unwrap_or(0)))
}

#[kernel]
pub fn in_a_kernel(block: Block<128>, items: Slice<u32>, totals: Global<u32>) {
    let item = items.get(block.position()).unwrap_or(0);
    // SAFETY: every thread gets here or panics, and writes a position of its own.
    unsafe {
        let (total, _) = block.inclusive_scan(item, add);
        if block.position() < items.len() {
            totals.write(block.position(), total);
        }
    }
}

/// The line of the first of the three panics in `usual_mistakes`.
pub const MISTAKES_LINE: u32 = line!() + 5;

#[pipeline]
pub fn usual_mistakes(table: Slice<u32>, mistake: u32) -> impl Reduce<Item = u32> {
    let value = move |position: usize| match mistake {
        0 => table[position],
        1 => table.get(position).unwrap(),
        _ => 1000 / table.get(position).unwrap_or(0),
    };
    tabulate(table.len() + 1, value).reduce(u32::max)
}
