//! Updating signatures, in constant time for each edge whose target has moved.
//!
//! A bundle is the edges with one source, label and target block, and stands for one term of a signature. When targets
//! move, the edges that leave a bundle for one block form a new bundle, which adds a term. If none stay, the old term
//! goes, and one of the new bundles inherits the old number. So there are never more numbers than nodes plus edges.

use upthrust::internal::frontier::{Record, Row, Visit, Word};
use upthrust::internal::mix_64;

use super::groups::Part;
use super::{Refinement, SETTLED, at, edges_of, join};

/// In place of a bundle, for an edge that has one to itself.
const ALONE: u32 = u32::MAX;

#[repr(C)]
pub struct Edge {
    bundle: Word,
    /// The edge that stands for its new bundle.
    leader: Word,
    /// Of a leader: the edges of its new bundle.
    size: Word,
    /// Of a leader: one more than the number that its bundle inherits, or zero.
    legacy: Word,
}

// SAFETY: it is `repr(C)`, of words.
unsafe impl Record for Edge {}

impl Refinement<'_> {
    #[inline(always)]
    fn source(&self, edge: u32) -> u32 {
        at(self.predecessors.values(), edge)
    }

    #[inline(always)]
    fn bundle(&self, edge: u32, round: u32) -> u32 {
        if round == 0 { self.source(edge) } else { self.edges[edge].bundle.get() }
    }

    /// Finds the edge's source if this is its first touch in the round, and the edge if it needs a new bundle.
    #[inline(always)]
    pub(super) fn cross(&self, Visit { id: target, rank, items }: Visit, round: u32) -> [Row; 2] {
        let edge = edges_of(self.predecessors.segments(), target).0 + rank;
        let (source, bundle, block) = (self.source(edge), self.bundle(edge, round), self.block_of[target].get());
        let node = &self.nodes[source];
        let last_round = node.round.get();
        if last_round == SETTLED {
            return [Row::NONE; 2];
        }
        let (adds, removes) = if bundle == ALONE { (true, true) } else { self.leave(edge, bundle, items, round) };
        let label = at(self.edge_labels, edge);
        let term = |is_wanted, block| if is_wanted { mix_64(join(label, block) ^ self.hashing.seed) } else { 0 };
        let change = term(adds, block).wrapping_sub(term(removes && round > 0, self.blocks[block].parent.get()));
        if change != 0 {
            node.signature.add(change);
        }
        let is_first = last_round != round && node.round.swap(round) != round;
        [Row::single_if(is_first, source), Row::single_if(bundle != ALONE, edge)]
    }

    /// Returns whether the edge leads its new bundle, and whether it was the last of the old.
    #[inline(always)]
    fn leave(&self, edge: u32, bundle: u32, items: u32, round: u32) -> (bool, bool) {
        let leader = self.groups.leader(
            Part { first_slot: 2 * self.successors.len(), items, round },
            edge,
            #[inline(always)]
            |edge| {
                let way =
                    if round == 0 { at(self.edge_labels, edge) } else { self.block_of[at(self.targets, edge)].get() };
                (self.bundle(edge, round), way.into())
            },
        );
        self.edges[edge].leader.set(leader);
        self.edges[leader].size.count();
        let is_last = self.bundles[bundle].count_down();
        if is_last {
            self.edges[leader].legacy.set(bundle + 1);
        }
        (leader == edge, is_last)
    }

    #[inline(always)]
    pub(super) fn number_bundle(&self, id: u32) {
        let edge = &self.edges[id];
        let (size, legacy) = (edge.size.get(), edge.legacy.get());
        if size == 0 {
            return;
        }
        edge.size.set(0);
        edge.legacy.set(0);
        if size == 1 {
            return edge.bundle.set(ALONE);
        }
        let bundle = if legacy > 0 { legacy - 1 } else { self.successors.len() as u32 + self.splits[1u32].count() };
        self.bundles[bundle].expect(size);
        edge.bundle.set(bundle);
    }

    #[inline(always)]
    pub(super) fn join_bundle(&self, id: u32) {
        let leader = self.edges[id].leader.get();
        if leader != id {
            self.edges[id].bundle.set(self.edges[leader].bundle.get());
        }
    }
}
