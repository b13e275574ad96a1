//! Splitting blocks, in time proportional to the nodes that were touched.
//!
//! The nodes are seated so that each block is a range of seats. The touched nodes of a block fall into parts by their
//! signatures, and take its last seats, part by part. The untouched nodes are one more part, at its front.

use upthrust::internal::frontier::{Record, Row, Visit, Wide, Word};

use super::groups::Part;
use super::{Refinement, SETTLED, join};

/// The state of the node with this number, and of the seat with this number.
#[repr(C)]
pub struct Member {
    seat: Word,
    /// The node that stands for its part.
    leader: Word,
    /// Its number within that part.
    rank: Word,
    /// Of a leader: the nodes of its part.
    part_size: Word,
    /// Of a leader: the touched nodes that are seated before its part.
    part_start: Word,
    /// Of a seat: its node.
    occupant: Word,
    /// From a block's first seat on: the seats in its front that touched nodes have left.
    vacancy: Word,
    _padding: Word,
}

// SAFETY: it is `repr(C)`, of words.
unsafe impl Record for Member {}

#[repr(C)]
pub struct Block {
    /// The size of its largest touched part, above that part's leader.
    largest: Wide,
    start: Word,
    size: Word,
    /// The block that it was split from.
    pub(super) parent: Word,
    touched: Word,
    /// The touched nodes whose parts have a start.
    placed: Word,
    vacancies: Word,
}

// SAFETY: it is `repr(C)`, of words.
unsafe impl Record for Block {}

impl Block {
    /// The first seat for touched nodes.
    #[inline(always)]
    fn back(&self) -> u32 {
        self.start.get() + self.size.get() - self.touched.get()
    }
}

impl Refinement<'_> {
    #[inline(always)]
    fn block(&self, node: u32) -> &Block {
        &self.blocks[self.block_of[node].get()]
    }

    #[inline(always)]
    fn seat(&self, node: u32, seat: u32) {
        self.members[node].seat.set(seat);
        self.members[seat].occupant.set(node);
    }

    #[inline(always)]
    pub(super) fn enrol(&self, node: u32) {
        self.seat(node, node);
        if node == 0 {
            self.blocks[0u32].size.set(self.successors.len() as u32);
        }
    }

    #[inline(always)]
    pub(super) fn group(&self, Visit { id: node, items, .. }: Visit, round: u32) {
        let leader = self.groups.leader(
            Part { first_slot: 0, items, round },
            node,
            #[inline(always)]
            |node| (self.block_of[node].get(), self.nodes[node].signature.get() & self.hashing.mask),
        );
        self.members[node].leader.set(leader);
        self.members[node].rank.set(self.members[leader].part_size.count());
        self.block(node).touched.count();
    }

    #[inline(always)]
    pub(super) fn vacate(&self, node: u32) {
        let (member, block) = (&self.members[node], self.block(node));
        let (seat, size) = (member.seat.get(), member.part_size.get());
        if seat < block.back() {
            self.members[block.start.get() + block.vacancies.count()].vacancy.set(seat);
        }
        if size > 0 {
            member.part_start.set(if size == 1 { block.placed.count() } else { block.placed.add(size) });
            block.largest.raise(join(size, node));
        }
    }

    /// Takes a seat at the back. An untouched node that was there gets a vacancy.
    #[inline(always)]
    pub(super) fn fill(&self, node: u32, round: u32) {
        let (member, block) = (&self.members[node], self.block(node));
        let (start, back) = (block.start.get(), block.back());
        let seat = back + self.members[member.leader.get()].part_start.get() + member.rank.get();
        let occupant = self.members[seat].occupant.get();
        if self.nodes[occupant].round.get() != round {
            // The count goes on from the number of touched nodes, where `vacate` left it.
            let vacancy = block.placed.count() - block.touched.get();
            self.seat(occupant, self.members[start + vacancy].vacancy.get());
        }
        self.seat(node, seat);
    }

    /// Makes a new block of a leader's part or, if that is the largest of all, of the untouched part.
    #[inline(always)]
    pub(super) fn number_block(&self, node: u32) -> Row {
        let (member, parent) = (&self.members[node], self.block_of[node].get());
        let (mut start, mut size) = (member.seat.get() - member.rank.get(), member.part_size.get());
        if size == 0 {
            return Row::NONE;
        }
        member.part_size.set(0);
        if size == 1 {
            self.nodes[node].round.set(SETTLED);
        }
        let old = &self.blocks[parent];
        if old.largest.get() == join(size, node) {
            let (mut kept_start, mut kept_size) = (old.start.get(), old.size.get() - old.touched.get());
            if size > kept_size {
                (start, size, kept_start, kept_size) = (kept_start, kept_size, start, size);
            }
            old.start.set(kept_start);
            old.size.set(kept_size);
            old.largest.set(0);
            old.touched.set(0);
            old.placed.set(0);
            old.vacancies.set(0);
        }
        if size == 0 {
            return Row::NONE;
        }
        let id = 1 + self.splits[0u32].count();
        self.blocks[id].start.set(start);
        self.blocks[id].size.set(size);
        self.blocks[id].parent.set(parent);
        Row { id, len: size }
    }

    #[inline(always)]
    pub(super) fn move_member(&self, Visit { id: block, rank, .. }: Visit) -> Row {
        let node = self.members[self.blocks[block].start.get() + rank].occupant.get();
        self.block_of[node].set(block);
        self.moved(node)
    }
}
