//! The loop that peels a graph from its leaves. Each edge is crossed once, backwards, when its target has a layer.

use upthrust::internal::frontier::{Cells, Frontiers, List, Row, Step, Steps, Visit, Word};
use upthrust::internal::standalone;
use upthrust::prelude::*;

use super::{at, edges_of};

#[derive(Clone, Copy)]
#[repr(u32)]
enum Phase {
    FindLeaves,
    /// Finds the layer whose number is the round.
    Peel,
    /// Puts the nodes that are left after the layers, whose number is the round.
    Sweep,
}

struct Peeling<'a> {
    successors: Segments<'a>,
    predecessors: Rows<'a, u32>,
    most_needed: u32,
    /// Counts down a node's edges into layers.
    needed: Cells<'a, Word>,
    layer_of: Cells<'a, Word>,
    layer_count: Cells<'a, Word>,
}

const UNLAYERED: u32 = u32::MAX;

impl Peeling<'_> {
    /// A node with no predecessors still gets an item, so that a list is empty only if its layer is.
    #[inline(always)]
    fn place(&self, node: u32, layer: u32) -> Row {
        self.layer_of[node].set(layer);
        Row { id: node, len: edges_of(self.predecessors.segments(), node).1.max(1) }
    }
}

impl Steps for Peeling<'_> {
    type Phase = Phase;

    #[inline(always)]
    fn first(&self) -> Step<Phase> {
        Step { phase: Phase::FindLeaves, round: 0, input: List::EVERY_ID, outputs: [List::FIRST, List::NONE] }
    }

    #[inline(always)]
    fn next(&self, step: Step<Phase>, is_empty: impl Fn(List) -> bool) -> Option<Step<Phase>> {
        let (round, layer) = (step.round, step.outputs[0]);
        if matches!(step.phase, Phase::Sweep) {
            self.layer_count[0u32].set(round);
            return None;
        }
        if is_empty(layer) {
            return Some(Step { phase: Phase::Sweep, round, input: List::EVERY_ID, outputs: [List::NONE; 2] });
        }
        let other = if layer == List::FIRST { List::SECOND } else { List::FIRST };
        Some(Step { phase: Phase::Peel, round: round + 1, input: layer, outputs: [other, List::NONE] })
    }

    #[inline(always)]
    fn visit(&self, step: Step<Phase>, Visit { id: node, rank, .. }: Visit) -> [Row; 2] {
        let mut found = Row::NONE;
        match step.phase {
            Phase::FindLeaves => match edges_of(self.successors, node).1 {
                0 => found = self.place(node, 0),
                edges => {
                    self.needed[node].expect(edges.min(self.most_needed));
                    self.layer_of[node].set(UNLAYERED);
                }
            },
            Phase::Peel => {
                let (first, edges) = edges_of(self.predecessors.segments(), node);
                if rank < edges {
                    let source = at(self.predecessors.values(), first + rank);
                    if self.needed[source].count_down() {
                        found = self.place(source, step.round);
                    }
                }
            }
            Phase::Sweep if self.layer_of[node].get() == UNLAYERED => self.layer_of[node].set(step.round),
            Phase::Sweep => {}
        }
        [found, Row::NONE]
    }
}

/// Gives each node its layer, which follows that of the last of the `most_needed` edges that it waits for.
///
/// # Safety
/// The rows must be those of a `Graph` and of its transpose, with two words of `lists` for each node.
#[pipeline]
pub unsafe fn peel_layers(
    successors: Segments,
    predecessors: Rows<u32>,
    most_needed: u32,
    needed: SliceMut<u32>,
    lists: SliceMut<u64>,
    layer_of: SliceMut<u32>,
    layer_count: SliceMut<u32>,
) -> impl Store {
    // SAFETY: only the steps index them.
    let (needed, layer_of, layer_count) =
        unsafe { (Cells::new(needed), Cells::new(layer_of), Cells::new(layer_count)) };
    let steps = Peeling { successors, predecessors, most_needed, needed, layer_of, layer_count };
    let (ids, widest) = (successors.len() as u32, successors.len().max(successors.total()));
    // SAFETY: a node is placed once, and a layer has at most an item for each node and edge.
    unsafe { standalone(Frontiers { steps, ids, widest, lists }) }
}
