//! Pipelines on graphs. Their loops go over predecessors: a row of sources for each target.

mod layers;
pub mod refinement;

pub use layers::peel_layers;
use upthrust::prelude::*;

/// The first edge of a node's row, and the number of its edges.
#[inline(always)]
fn edges_of(rows: Segments, node: u32) -> (u32, u32) {
    rows.get(node as usize).map_or((0, 0), |edges| (edges.start as u32, (edges.end - edges.start) as u32))
}

/// The item at an index. Labels that a graph does not have are an empty slice, and all count as zero.
#[inline(always)]
fn at(items: Slice<u32>, index: u32) -> u32 {
    items.get(index as usize).unwrap_or(0)
}

#[inline(always)]
fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// Each edge's label, above the class of its target.
#[pipeline]
pub fn moves(targets: Slice<u32>, labels: Slice<u32>, class_of: Slice<u32>) -> impl View<Item = u64> {
    targets.enumerate().map(move |(edge, target)| join(at(labels, edge as u32), at(class_of, target)))
}

#[pipeline]
pub fn labels_and_targets(moves: Slice<u64>) -> impl View<Item = (u32, u32)> {
    moves.map(|both| ((both >> 32) as u32, both as u32))
}
