//! A user's own loop over a graph.

use upthrust::prelude::*;

#[pipeline]
pub fn split_by_marks(
    remaining: Slice<u32>,
    successors: Rows<u32>,
    is_marked: Slice<bool>,
) -> impl Partition<Item = u32> {
    remaining.partition(move |&node| {
        successors.get(node as usize).is_some_and(|row| row.iter().any(|target| is_marked[target as usize]))
    })
}

#[pipeline]
pub fn mark(nodes: Slice<u32>, is_marked: SliceMut<bool>) -> impl Store {
    nodes.map(|node| (node as usize, true)).scatter(is_marked)
}
