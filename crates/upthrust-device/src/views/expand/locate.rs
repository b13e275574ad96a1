//! How a warp finds the row of each position in its span.
//!
//! Lanes read 32 rows at a time. Each piece that reaches into the span adds its entry to a list in shared memory,
//! and sets the bit of its first position. An item's place in the list is then the number of bits up to its own.

use super::{Bounds, Expansion, RowSet};
use crate::arch;
use crate::base::{Fault, Shape, TileLayout, WARP_SIZE};
use crate::coop::block::Shared;
use crate::coop::warp::LAST_LANE;
use crate::coop::{Batch, Span, warp};
use crate::protocol::Context;
use crate::views::tuning::{
    FIRST_PREFETCHED_ROWS_PER_LANE, MOST_PREFETCHED_ROWS_PER_LANE, PREFETCHED_ROW, SPARSE_ROWS_PER_ITEM,
};

const HEAD_BYTES: u32 = 4 * WARP_SIZE;

/// The shared memory that one warp needs: at worst, each position has a piece of its own.
pub const fn workspace_bytes(shape: Shape, entry_bytes: usize) -> u32 {
    HEAD_BYTES + (shape.span() * entry_bytes) as u32
}

/// What a warp remembers of its last span.
pub struct Cursor<Hint> {
    /// The row that it ended in.
    row: Option<usize>,
    /// How many rows it took. As many are fetched into the cache at the start of the next, all at once. Fetching
    /// further ahead is slower, since the cache drops rows before they are used.
    rows_per_lane: u32,
    hint: Hint,
}

impl<Hint: Default> Default for Cursor<Hint> {
    #[inline(always)]
    fn default() -> Self {
        Self { row: None, rows_per_lane: FIRST_PREFETCHED_ROWS_PER_LANE, hint: Hint::default() }
    }
}

/// A warp's list of the pieces that cover its span, up to the offset `end`.
pub struct PieceList<E> {
    heads: Shared<u32>,
    entries: Shared<E>,
    len: u32,
    end: u32,
}

impl<E: Copy> PieceList<E> {
    /// # Safety
    /// The workspace must be this warp's, and out of use since its last barrier.
    #[inline(always)]
    unsafe fn new(workspace: u32) -> Self {
        let heads = Shared::at(workspace);
        // SAFETY: each lane clears a word of its own.
        unsafe { heads.write(warp::lane(), 0) };
        arch::sync_warp();
        Self { heads, entries: Shared::at(workspace + HEAD_BYTES), len: 0, end: 0 }
    }

    /// Adds each lane's row, and returns the lanes that added something. A lane may repeat the row before it, and
    /// empty rows may be left out.
    ///
    /// # Safety
    /// The rows must follow on from the list's end, and none may end before the span starts.
    #[inline(always)]
    unsafe fn extend<L: TileLayout>(
        &mut self,
        span: Span<L>,
        bounds: Bounds,
        pieces: usize,
        mut open: impl FnMut(usize) -> Option<E>,
    ) -> u32 {
        let clip = |offset: usize| offset.min(span.len as usize) as u32;
        let end = clip(bounds.edges[2] - span.origin);
        let previous_end = arch::warp_shuffle_up(end, 1);
        let start = if warp::lane() == 0 { self.end } else { previous_end };
        let middle = if pieces == 1 { end } else { clip(bounds.edges[1].saturating_sub(span.origin)).max(start) };
        let edges = [start, middle, end];

        let (mut slot, mut adders) = (self.len, 0);
        for piece in 0..pieces {
            let votes = arch::warp_vote_ballot(edges[piece] < edges[piece + 1]);
            slot += warp::votes_before(votes);
            self.len += votes.count_ones();
            adders |= votes;
        }
        for piece in 0..pieces {
            if edges[piece] < edges[piece + 1] {
                // SAFETY: the slot is this lane's, and the bit is within the span.
                unsafe {
                    if let Some(entry) = open(piece) {
                        self.entries.write(slot, entry);
                    }
                    arch::or_shared(self.heads.address(edges[piece] / 32), 1 << (edges[piece] % 32));
                }
                slot += 1;
            }
        }
        self.end = arch::warp_shuffle_idx(end, LAST_LANE);
        adders
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    /// # Safety
    /// The list must have that entry, written before a barrier.
    #[inline(always)]
    pub unsafe fn entry(&self, index: u32) -> E {
        // SAFETY: the caller's promise.
        unsafe { self.entries.read(index) }
    }

    /// A bit for each of this thread's items that is the first of its piece in the span.
    ///
    /// # Safety
    /// As for `hand_out`.
    #[inline(always)]
    pub unsafe fn heads<L: TileLayout>(&self, span: Span<L>) -> u64 {
        let (first_word, bit, mut heads) = (span.offset(0) / 32, span.offset(0) % 32, 0);
        for row in 0..L::ROWS {
            // SAFETY: the bits were cleared and set before the barrier.
            let word = unsafe { self.heads.read(first_word + (row * L::RUN) as u32) };
            heads |= (word >> bit & ((1 << L::RUN) - 1)) << (row * L::RUN);
        }
        heads.into()
    }

    /// Gives each item its entry. Those beyond the span get the last.
    ///
    /// Reading `by_quads` takes fewer instructions, which a product gains by, but more registers, which slow a gather.
    ///
    /// # Safety
    /// The list must cover the span, with every entry written before a barrier.
    #[inline(always)]
    unsafe fn hand_out<L: TileLayout>(&self, span: Span<L>, by_quads: bool) -> Batch<E, L> {
        let mut batch = Batch::unset();
        if by_quads && const { L::RUN == 1 && L::ITEMS.is_multiple_of(4) } {
            // All lanes want the same words, and four of them take one read.
            let (so_far, mut earlier) = (!0 >> (LAST_LANE - warp::lane()), 0);
            for quad in 0..L::ITEMS / 4 {
                // SAFETY: as below.
                let words: [u32; 4] = unsafe { arch::read_shared(self.heads.address(4 * quad as u32)) };
                for step in 0..4 {
                    let slot = earlier + (words[step] & so_far).count_ones() - 1;
                    // SAFETY: as below.
                    batch.set(4 * quad + step, unsafe { self.entries.read(slot) });
                    earlier += words[step].count_ones();
                }
            }
            return batch;
        }
        // SAFETY: the bits were cleared and set before the barrier.
        let heads = unsafe { self.heads.read(warp::lane()) };
        let earlier = warp::scan(heads.count_ones(), WARP_SIZE, u32::wrapping_add) - heads.count_ones();
        let (first_word, bit) = (span.offset(0) / 32, span.offset(0) % 32);
        for row in 0..L::ROWS {
            let word = first_word + (row * L::RUN) as u32;
            let heads = arch::warp_shuffle_idx(heads, word);
            let mut slot = arch::warp_shuffle_idx(earlier, word) + (heads & (!0 >> (31 - bit))).count_ones() - 1;
            for step in 0..L::RUN {
                if step > 0 {
                    slot += heads >> bit >> step & 1;
                }
                // SAFETY: the span's first position is a head, and each head has an entry.
                batch.set(row * L::RUN + step, unsafe { self.entries.read(slot) });
            }
        }
        batch
    }
}

impl<R: RowSet, F> Expansion<R, F> {
    /// The row that holds `position`, by a search that the lanes widen 32-fold.
    #[inline(always)]
    unsafe fn seek(&self, position: usize) -> usize {
        let (mut first, mut len) = (0, self.0.count());
        while len > 1 {
            let stride = len.div_ceil(WARP_SIZE as usize);
            let distance = warp::lane() as usize * stride;
            // SAFETY: the rows `first..first + len` exist.
            let starts_by_then = distance < len && unsafe { self.bounds(first + distance) }.edges[0] <= position;
            let skipped = (arch::warp_vote_ballot(starts_by_then).count_ones() as usize - 1) * stride;
            (first, len) = (first + skipped, stride.min(len - skipped));
        }
        first
    }

    /// Lists the pieces that cover a span, and says whether one that this lane opened failed.
    ///
    /// # Safety
    /// As for `locate`, with a span that is not empty. A barrier must follow the last use of the list.
    #[inline(always)]
    pub(crate) unsafe fn list<E: Copy, L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut Cursor<R::Hint>,
        context: &mut Context,
        open: impl Fn(usize, usize, Bounds) -> Result<E, Fault>,
    ) -> (PieceList<E>, bool) {
        const { assert!(L::ITEMS <= 32, "a lane holds the heads of 32 positions") };
        let (lane, last_row) = (warp::lane(), self.0.count().wrapping_sub(1));
        // SAFETY: the span is within the extent, so rows from the cursor on cover it.
        unsafe {
            let mut next = match cursor.row {
                Some(row) => row,
                None => self.seek(span.origin),
            };
            let first = next;
            // With long rows, many warps would queue to fetch the same few.
            if self.0.total() / PREFETCHED_ROW < self.0.count() {
                self.0.prefetch((first + (lane * cursor.rows_per_lane) as usize).min(last_row));
            }
            let (mut list, mut is_sparse, mut failed) = (PieceList::new(context.workspace), false, false);
            loop {
                let mut row = (next + lane as usize).min(last_row);
                if is_sparse {
                    // Nearly all rows are empty here, so each lane looks for the row of one position instead.
                    row = self.gallop(span.origin + (list.end + lane).min(span.len - 1) as usize, next);
                }
                let (bounds, covered) = (self.0.bounds(row, &mut cursor.hint), list.end);
                let adders = list.extend(
                    span,
                    bounds,
                    R::PIECES,
                    #[inline(always)]
                    |piece| {
                        let entry = context.faults.ok(open(row, piece, bounds));
                        failed |= entry.is_none();
                        entry
                    },
                );
                if list.end == span.len {
                    cursor.row = Some(arch::warp_shuffle_idx(row, LAST_LANE - adders.leading_zeros()));
                    cursor.rows_per_lane = ((next - first) as u32 / WARP_SIZE + 1).min(MOST_PREFETCHED_ROWS_PER_LANE);
                    break;
                }
                let passed =
                    if is_sparse { arch::warp_shuffle_idx(row, LAST_LANE) + 1 - next } else { WARP_SIZE as usize };
                next += passed;
                is_sparse = passed > (SPARSE_ROWS_PER_ITEM * (list.end - covered)) as usize;
            }
            arch::sync_warp();
            (list, failed)
        }
    }

    /// Makes each item of the span from its piece's entry. If any piece fails to open, all items are dropped.
    ///
    /// # Safety
    /// As for `Source::load`, with a workspace for entries of this size.
    #[inline(always)]
    pub(crate) unsafe fn locate<E: Copy, U: Copy, L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut Cursor<R::Hint>,
        context: &mut Context,
        open: impl Fn(usize, usize, Bounds) -> Result<E, Fault>,
        make: impl Fn(usize, E) -> Result<U, Fault>,
    ) -> Batch<U, L> {
        let mut batch = Batch::blank();
        if span.len == 0 {
            return batch;
        }
        // SAFETY: the caller's promise, and a barrier follows the use of the list.
        unsafe {
            let (list, failed) = self.list(span, cursor, context, open);
            if R::PROFILE.fallible && arch::warp_vote_ballot(failed) != 0 {
                batch.dropped = !0;
            } else {
                batch = list.hand_out(span, R::PIECES > 1).then(
                    span,
                    &mut context.faults,
                    #[inline(always)]
                    |position, entry| make(position, entry).map(Some),
                );
            }
            arch::sync_warp();
        }
        batch
    }
}
