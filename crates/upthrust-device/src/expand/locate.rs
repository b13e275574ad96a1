//! How a warp finds the row of each position in its span.
//!
//! Lanes read 32 rows at a time. Each piece that reaches into the span adds its entry to a list in shared memory,
//! and sets the bit of its first position. An item's place in the list is then the number of bits up to its own.

use super::{Bounds, Expansion, RowSet};
use crate::arch::{self, WARP_SIZE};
use crate::block::Shared;
use crate::fault::Fault;
use crate::source::Context;
use crate::tile::{Batch, Layout, Span};
use crate::tuning::{PREFETCHED_ROWS, ROW_TABLE_BYTES, SPARSE_ROWS_PER_ITEM, max};
use crate::warp::{self, LAST_LANE};

const HEAD_BYTES: u32 = 4 * WARP_SIZE;
/// The shared memory that one warp needs.
pub const WORKSPACE_BYTES: u32 = HEAD_BYTES + ROW_TABLE_BYTES as u32;

/// A warp's list of the pieces that cover the offsets `start..end` of its span.
struct PieceList<E> {
    heads: Shared<u32>,
    entries: Shared<E>,
    len: u32,
    start: u32,
    end: u32,
}

impl<E: Copy> PieceList<E> {
    const CAPACITY: u32 = (ROW_TABLE_BYTES / max(size_of::<E>(), 1)) as u32;

    /// # Safety
    /// The workspace must be this warp's, and out of use since its last barrier.
    #[inline(always)]
    unsafe fn new(workspace: u32, start: u32) -> Self {
        let heads = Shared::at(workspace);
        // SAFETY: each lane clears a word of its own.
        unsafe { heads.write(warp::lane(), 0) };
        arch::sync_warp();
        Self { heads, entries: Shared::at(workspace + HEAD_BYTES), len: 0, start, end: start }
    }

    /// Gives the items that the list covers their entries.
    ///
    /// # Safety
    /// Every entry must have been written.
    #[inline(always)]
    unsafe fn hand_out<L: Layout>(&self, span: Span<L>, batch: &mut Batch<E, L>, covers_all: bool) {
        // SAFETY: the bits were cleared and set before a barrier.
        let heads = unsafe { self.heads.read(warp::lane()) };
        let earlier = warp::scan(heads.count_ones(), WARP_SIZE, u32::wrapping_add) - heads.count_ones();
        for row in 0..L::ROWS {
            let first = span.offset(row * L::RUN);
            let (word, bit) = (first / 32, span.offset(0) % 32);
            let heads = arch::warp_shuffle_idx(heads, word);
            let through_first = arch::warp_shuffle_idx(earlier, word) + (heads & (!0 >> (31 - bit))).count_ones();
            let mut slot = through_first.wrapping_sub(1);
            for step in 0..L::RUN {
                if step > 0 {
                    slot = slot.wrapping_add(heads >> bit >> step & 1);
                }
                if covers_all || (self.start..self.end).contains(&(first + step as u32)) {
                    // SAFETY: a covered offset has a head at or before it, and each head has an entry.
                    batch.set(row * L::RUN + step, unsafe { self.entries.read(slot) });
                }
            }
        }
    }
}

impl<R: RowSet> Expansion<R> {
    /// The row that holds `position`, by a search that the lanes widen 32-fold.
    #[inline(always)]
    unsafe fn seek(&self, position: usize) -> usize {
        let (mut first, mut len) = (0, self.0.count());
        while len > 1 {
            let stride = len.div_ceil(WARP_SIZE as usize);
            let distance = warp::lane() as usize * stride;
            // SAFETY: the rows `first..first + len` exist.
            let starts_by_then = distance < len && unsafe { self.0.bounds(first + distance) }.edges[0] <= position;
            let skipped = (arch::warp_vote_ballot(starts_by_then).count_ones() as usize - 1) * stride;
            (first, len) = (first + skipped, stride.min(len - skipped));
        }
        first
    }

    /// Gives each position of the span what `open` makes of its piece. If that fails for any, all are dropped.
    ///
    /// # Safety
    /// As for `Source::load`.
    #[inline(always)]
    pub(super) unsafe fn locate<E: Copy, L: Layout>(
        &self,
        span: Span<L>,
        cursor: &mut Option<usize>,
        context: &mut Context,
        open: impl Fn(usize, usize, Bounds) -> Result<E, Fault>,
    ) -> Batch<E, L> {
        const { assert!(L::ITEMS <= 32, "a lane holds the heads of 32 positions") };
        let mut batch = Batch::unset();
        if span.len == 0 {
            return batch;
        }
        let mut walker = Walker {
            // SAFETY: the span is within the extent.
            row: cursor.unwrap_or_else(
                #[inline(always)]
                || unsafe { self.seek(span.origin) },
            ),
            is_sparse: false,
            failed: false,
        };
        let mut done = 0;
        while done < span.len {
            // SAFETY: a barrier follows each use of the workspace, and the list is never overfilled.
            unsafe {
                let mut list = PieceList::new(context.workspace, done);
                loop {
                    walker.list_rows(self, span, &mut list, context, &open);
                    if list.end == span.len || list.len + WARP_SIZE * R::PIECES as u32 > PieceList::<E>::CAPACITY {
                        break;
                    }
                }
                arch::sync_warp();
                if R::PROFILE.fallible && arch::warp_vote_ballot(walker.failed) != 0 {
                    batch.dropped = !0;
                } else if span.known_full && list.start == 0 && list.end == span.len {
                    list.hand_out(span, &mut batch, true);
                } else {
                    list.hand_out(span, &mut batch, false);
                }
                arch::sync_warp();
                done = list.end;
            }
        }
        *cursor = Some(walker.row);
        batch
    }
}

/// A warp's progress through the rows.
struct Walker {
    /// The first row that is not yet wholly listed.
    row: usize,
    /// Whether so many rows are empty that lanes search for the rows of the next 32 positions.
    is_sparse: bool,
    /// Whether this lane failed to open a row.
    failed: bool,
}

impl Walker {
    /// Extends the list by one row for each lane.
    ///
    /// # Safety
    /// The list must have room, and end before the span does.
    #[inline(always)]
    unsafe fn list_rows<R: RowSet, E: Copy, L: Layout>(
        &mut self,
        expansion: &Expansion<R>,
        span: Span<L>,
        list: &mut PieceList<E>,
        context: &mut Context,
        open: &impl Fn(usize, usize, Bounds) -> Result<E, Fault>,
    ) {
        let (rows, lane) = (&expansion.0, warp::lane());
        let (row, is_new) = if self.is_sparse {
            // SAFETY: the position is in the span, and no row before `self.row` holds it.
            let row = unsafe { expansion.gallop(span.origin + (list.end + lane).min(span.len - 1) as usize, self.row) };
            let previous = arch::warp_shuffle_up(row, 1);
            (row, lane == 0 || row != previous)
        } else {
            let (row, last) = (self.row + lane as usize, rows.count() - 1);
            rows.prefetch((row + PREFETCHED_ROWS).min(last));
            (row.min(last), row <= last)
        };
        // SAFETY: the row exists.
        let bounds = unsafe { rows.bounds(row) };
        let clip = |bound: usize| (bound.wrapping_sub(span.origin) as isize).clamp(0, span.len as isize) as u32;
        let edges = [clip(bounds.edges[0]).max(list.end), clip(bounds.edges[1]).max(list.end), clip(bounds.edges[2]).max(list.end)];

        let mut slot = list.len;
        for piece in 0..R::PIECES {
            let votes = arch::warp_vote_ballot(is_new && edges[piece] < edges[piece + 1]);
            slot += warp::votes_before(votes);
            list.len += votes.count_ones();
        }
        for piece in 0..R::PIECES {
            if is_new && edges[piece] < edges[piece + 1] {
                // SAFETY: the slot is this lane's, and the bit is within the span.
                unsafe {
                    match context.faults.sift(open(row, piece, bounds)) {
                        Some(entry) => list.entries.write(slot, entry),
                        None => self.failed = true,
                    }
                    arch::or_shared(list.heads.address(edges[piece] / 32), 1 << (edges[piece] % 32));
                }
                slot += 1;
            }
        }

        let end = arch::warp_shuffle_idx(edges[2], LAST_LANE);
        let is_finished = bounds.edges[2] <= span.origin + span.len as usize;
        let next = if self.is_sparse {
            arch::warp_shuffle_idx(row + usize::from(is_finished), LAST_LANE)
        } else {
            self.row + arch::warp_vote_ballot(is_new && is_finished).count_ones() as usize
        };
        self.is_sparse = next - self.row > SPARSE_ROWS_PER_ITEM * (end - list.end) as usize;
        (self.row, list.end) = (next, end);
    }
}
