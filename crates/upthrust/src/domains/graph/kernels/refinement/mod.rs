//! The loop that refines a partition until it is a bisimulation.
//!
//! A node's signature is its set of labels and target blocks, and is kept as a sum of hashes. Each round crosses the
//! edges into the nodes that changed block, which updates their sources' signatures (`edges`), and then splits the
//! blocks of those sources (`blocks`). The largest part of a block keeps its number, so a node changes block at most
//! log n times, and all rounds together take O(m log n) work.
//!
//! Equal signatures have equal hashes, so bisimilar nodes are never parted. A collision can leave others together, and
//! the caller must check for that.

mod blocks;
mod edges;
mod groups;

pub use blocks::{Block, Member};
pub use edges::Edge;
use groups::Groups;
use upthrust::internal::frontier::{Cells, Frontiers, List, Record, Row, Step, Steps, Visit, Wide, Word};
use upthrust::internal::{mix_64, standalone};
use upthrust::prelude::*;

use super::{at, edges_of, join};

/// Nodes that changed block, with an item for each edge into them.
const MOVED: List = List::FIRST;
/// Nodes whose signature changed.
const TOUCHED: List = List::SECOND;
/// Edges that left a bundle of several.
const UNBUNDLED: List = List::THIRD;
/// New blocks, with an item for each member.
const NEW_BLOCKS: List = List::THIRD;

/// In place of a round, for a node that has a block to itself. Its signature no longer matters.
const SETTLED: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(u32)]
enum Phase {
    Start,
    Cross,
    NumberBundles,
    JoinBundles,
    Group,
    Vacate,
    Fill,
    NumberBlocks,
    Move,
}

/// What crossing an edge needs of its source.
#[repr(C)]
pub struct Node {
    signature: Wide,
    /// The last round that touched it. The first touches all nodes.
    round: Word,
    _padding: Word,
}

// SAFETY: it is `repr(C)`, of words.
unsafe impl Record for Node {}

/// How hashes are made.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Hashing {
    pub seed: u64,
    /// The bits of a signature that are compared. Tests clear some, to make collisions.
    pub mask: u64,
}

/// Edges are numbered as among the predecessors.
struct Refinement<'a> {
    successors: Segments<'a>,
    predecessors: Rows<'a, u32>,
    targets: Slice<'a, u32>,
    edge_labels: Slice<'a, u32>,
    node_labels: Slice<'a, u32>,
    initial: Slice<'a, u32>,
    hashing: Hashing,
    nodes: Cells<'a, Node>,
    members: Cells<'a, Member>,
    blocks: Cells<'a, Block>,
    edges: Cells<'a, Edge>,
    /// Counts down the edges of each bundle.
    bundles: Cells<'a, Word>,
    groups: Groups<'a>,
    block_of: Cells<'a, Word>,
    /// The blocks, and the bundles, that have been split off.
    splits: Cells<'a, Word>,
}

impl Refinement<'_> {
    #[inline(always)]
    fn moved(&self, node: u32) -> Row {
        Row { id: node, len: edges_of(self.predecessors.segments(), node).1 }
    }

    /// All nodes are in block 0, and each node's edges are a bundle. The first round parts them by their labels.
    #[inline(always)]
    fn start(&self, node: u32) -> Row {
        let labels = join(at(self.node_labels, node), at(self.initial, node));
        self.nodes[node].signature.set(mix_64(mix_64(labels ^ self.hashing.seed) ^ self.hashing.seed));
        self.bundles[node].expect(edges_of(self.successors, node).1);
        self.enrol(node);
        self.moved(node)
    }
}

impl Steps for Refinement<'_> {
    type Phase = Phase;

    #[inline(always)]
    fn first(&self) -> Step<Phase> {
        Step { phase: Phase::Start, round: 0, input: List::EVERY_ID, outputs: [MOVED, List::NONE] }
    }

    #[inline(always)]
    fn next(&self, Step { phase, round, .. }: Step<Phase>, is_empty: impl Fn(List) -> bool) -> Option<Step<Phase>> {
        let step = |phase, input, output| Some(Step { phase, round, input, outputs: [output, List::NONE] });
        let cross = |round| Some(Step { phase: Phase::Cross, round, input: MOVED, outputs: [TOUCHED, UNBUNDLED] });
        let touched = if round == 0 { List::EVERY_ID } else { TOUCHED };
        match phase {
            Phase::Start => cross(0),
            Phase::Cross if !is_empty(UNBUNDLED) => step(Phase::NumberBundles, UNBUNDLED, List::NONE),
            Phase::NumberBundles => step(Phase::JoinBundles, UNBUNDLED, List::NONE),
            Phase::Cross | Phase::JoinBundles => step(Phase::Group, touched, List::NONE),
            Phase::Group => step(Phase::Vacate, touched, List::NONE),
            Phase::Vacate => step(Phase::Fill, touched, List::NONE),
            Phase::Fill => step(Phase::NumberBlocks, touched, NEW_BLOCKS),
            Phase::NumberBlocks => step(Phase::Move, NEW_BLOCKS, MOVED),
            Phase::Move if is_empty(MOVED) => None,
            Phase::Move => cross(round + 1),
        }
    }

    #[inline(always)]
    fn visit(&self, Step { phase, round, .. }: Step<Phase>, visit: Visit) -> [Row; 2] {
        let mut found = Row::NONE;
        match phase {
            Phase::Start => found = self.start(visit.id),
            Phase::Cross => return self.cross(visit, round),
            Phase::NumberBundles => self.number_bundle(visit.id),
            Phase::JoinBundles => self.join_bundle(visit.id),
            Phase::Group => self.group(visit, round),
            Phase::Vacate => self.vacate(visit.id),
            Phase::Fill => self.fill(visit.id, round),
            Phase::NumberBlocks => found = self.number_block(visit.id),
            Phase::Move => found = self.move_member(visit),
        }
        [found, Row::NONE]
    }
}

/// Writes a block for each node, and first among `splits` one less than the number of blocks. Labels that are not
/// wanted are empty.
///
/// # Safety
/// The rows must be those of a `Graph` with a node, and of its transpose. `lists` must have two words for each node,
/// and one more for each node or edge, whichever are more. All else that is written must be zeroed.
#[pipeline]
#[allow(clippy::too_many_arguments)]
pub unsafe fn refine(
    successors: Segments,
    predecessors: Rows<u32>,
    targets: Slice<u32>,
    edge_labels: Slice<u32>,
    node_labels: Slice<u32>,
    initial: Slice<u32>,
    hashing: Hashing,
    nodes: SliceMut<u64>,
    members: SliceMut<u64>,
    blocks: SliceMut<u64>,
    edges: SliceMut<u64>,
    bundles: SliceMut<u32>,
    slots: SliceMut<u64>,
    lists: SliceMut<u64>,
    block_of: SliceMut<u32>,
    splits: SliceMut<u32>,
) -> impl Store {
    // SAFETY: only the steps index the cells.
    let steps = unsafe {
        Refinement {
            successors,
            predecessors,
            targets,
            edge_labels,
            node_labels,
            initial,
            hashing,
            nodes: Cells::new(nodes),
            members: Cells::new(members),
            blocks: Cells::new(blocks),
            edges: Cells::new(edges),
            bundles: Cells::new(bundles),
            groups: Groups::new(Cells::new(slots)),
            block_of: Cells::new(block_of),
            splits: Cells::new(splits),
        }
    };
    let (ids, widest) = (successors.len() as u32, successors.len().max(successors.total()));
    // SAFETY: a step finds each node, edge or block at most once.
    unsafe { standalone(Frontiers { steps, ids, widest, lists }) }
}
