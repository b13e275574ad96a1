//! Operators that panic if they are given anything but real items and totals of them, and a closure that is impure.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use upthrust::prelude::*;

/// The low byte of every real item.
pub const MARK: u32 = 0x5B;

/// Keeps the later operand's top byte, so it is not commutative, and adds the two bytes in the middle.
#[inline(always)]
pub fn join(earlier: u32, later: u32) -> u32 {
    assert!(is_marked(&earlier) && is_marked(&later));
    (later & 0xFF00_00FF) | (((earlier & 0xFF_FF00) + (later & 0xFF_FF00)) & 0xFF_FF00)
}

/// Keys are the same if their top bytes are.
#[inline(always)]
fn are_same(earlier: &u32, later: &u32) -> bool {
    assert!(is_marked(earlier) && is_marked(later));
    earlier >> 24 == later >> 24
}

#[inline(always)]
pub fn is_marked(item: &u32) -> bool {
    item & 0xFF == MARK
}

#[pipeline]
pub fn totals_before_marked(items: Slice<u32>) -> impl Scan<Item = u32> {
    items.filter(is_marked).exclusive_scan(MARK, join)
}

#[pipeline]
pub fn totals_by_key(keys: Slice<u32>, items: Slice<u32>) -> impl Totals<Item = (u32, u32)> {
    items.by_key_with(keys, are_same).reduce(join)
}

#[pipeline]
pub fn totals_before_by_key(keys: Slice<u32>, items: Slice<u32>) -> impl Scan<Item = u32> {
    items.by_key_with(keys, are_same).exclusive_scan(MARK, join)
}

#[pipeline]
pub fn row_totals(rows: Rows<u32>) -> impl Totals<Item = u32> {
    rows.each_row().reduce(MARK, join)
}

#[pipeline]
pub fn row_totals_of_marked(rows: Rows<u32>) -> impl Totals<Item = u32> {
    rows.each_row().filter(is_marked).reduce_rows(MARK, join)
}

#[pipeline]
pub fn subtree_totals(tree: Tree<u32, u16>, totals: SliceMut<u32>) -> impl Store {
    tree.reduce_up(totals, join, |node, below| below.into_iter().fold(node.payload(), join))
}

/// Sizes and indices that are different at each call. It stores only ones.
#[pipeline]
pub fn fickle_scatter(rows: usize, output: SliceMut<u32>) -> impl Store {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let slots = output.len();
    let items = counting(0..rows).expand(|_| CALLS.fetch_add(1, Relaxed) % 5, |_, rank| rank);
    items.map(move |rank| ((CALLS.fetch_add(1, Relaxed) + rank) % slots, 1)).scatter(output)
}
