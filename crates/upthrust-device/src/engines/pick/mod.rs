//! The kernels that pick the few least keys of each row, with no sort of the row. A thread takes each short row, and a warp
//! each of the rest.

pub mod by_thread;
mod by_warp;

use core::ops::Range;

use super::tuning::{picked_piece_shift, shortest_row_picked_by_warp};
use crate::arch;
use crate::base::{Faults, Value, WARP_SIZE, bisect};
use crate::protocol::{Buffer, Launches, Sink, View, Work, item_at};

/// The most keys that can be picked from a row.
pub const MOST_PICKS: usize = WARP_SIZE as usize;

/// A key's rank above its position, which has 32 bits. No two are equal, and a tie of keys goes to the earlier.
pub trait Entry: Value + Ord {
    /// It is greater than any real one.
    const NONE: Self;

    fn new(rank: u64, position: u32) -> Self;
    fn position(self) -> u32;
}

macro_rules! entries {
    ($($entry:ty),*) => {$(
        impl Entry for $entry {
            const NONE: Self = Self::MAX;

            #[inline(always)]
            fn new(rank: u64, position: u32) -> Self {
                Self::from(rank) << u32::BITS | Self::from(position)
            }

            #[inline(always)]
            fn position(self) -> u32 {
                self as u32
            }
        }
    )*};
}

entries!(u64, u128);

/// The state of a launch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pieces<E> {
    /// How many are picked from each row, and from each piece.
    k: usize,
    picks: Buffer<E>,
    /// The logarithm of a piece's length.
    shift: u32,
    /// Threads take the rows that are shorter.
    shortest_long_row: u32,
    /// Whether the launch picks from the pieces. Otherwise it picks from the rows.
    pub are_next: bool,
}

impl<E: Entry> Pieces<E> {
    #[inline(always)]
    pub fn new(on: &mut impl Launches, keys: usize, rows: usize, k: usize) -> Self {
        let shift = picked_piece_shift(keys, rows, k);
        let has_threads = on.runs_grids() && by_thread::suits::<E>(k);
        let shortest_long_row = if has_threads { shortest_row_picked_by_warp(keys, rows) } else { 0 };
        Self { k, picks: Buffer::new(on, (keys >> shift) * k), shift, shortest_long_row, are_next: keys >> shift > 0 }
    }

    /// Whether some rows are left to [`by_thread`].
    #[inline(always)]
    pub fn has_short_rows(&self) -> bool {
        self.shortest_long_row > 0
    }
}

/// Puts `k` results for each row, of which the first are those of the items with its least keys. `k` must be from 1 to
/// [`MOST_PICKS`], the range must be all of the view, and its positions must fit 32 bits. An earlier launch must have picked
/// from the pieces.
pub struct Picking<'a, V, E, G, F, K> {
    pub work: Work<'a, V>,
    pub pieces: Pieces<E>,
    /// It gives the rank of an item's key.
    pub rank: G,
    /// It makes a result from an item's place in its row, and that item.
    pub finish: F,
    pub sink: K,
}

/// What one row or piece is picked from.
struct Task {
    positions: Range<usize>,
    /// The pieces among them that have been picked from.
    pieces: Range<usize>,
}

impl<V: View, E: Entry, U: Value, G, F, K: Sink<U>> Picking<'_, V, E, G, F, K>
where
    G: Fn(&V::Item) -> u64 + Sync,
    F: Fn(u32, V::Item) -> U + Sync,
{
    #[inline(always)]
    fn tasks(&self) -> usize {
        if self.pieces.are_next { self.work.len() >> self.pieces.shift } else { self.work.source.row_count() }
    }

    /// # Safety
    /// As for the kernel's bodies, with a row that exists.
    #[inline(always)]
    unsafe fn row(&self, number: usize) -> Range<usize> {
        // SAFETY: the caller's promise.
        unsafe { self.work.source.row_start(number)..self.work.source.row_start(number + 1) }
    }

    #[inline(always)]
    fn is_long(&self, row: &Range<usize>) -> bool {
        row.end - row.start >= self.pieces.shortest_long_row as usize
    }

    /// # Safety
    /// As for the kernel's bodies, by one thread.
    #[inline(always)]
    unsafe fn finish_count(&self) {
        if !self.pieces.are_next {
            // SAFETY: the caller's promise.
            unsafe { self.work.launch.finish_count(0, self.tasks() * self.pieces.k) }
        }
    }

    /// A piece that is in several rows is no task.
    ///
    /// # Safety
    /// As for the kernel's bodies, with a number below the count of tasks.
    #[inline(always)]
    unsafe fn task(&self, number: usize) -> Option<Task> {
        let (source, shift) = (&self.work.source, self.pieces.shift);
        // SAFETY: the caller's promise; and a position lies in some row.
        let start_of = |row| unsafe { source.row_start(row) };
        if self.pieces.are_next {
            let positions = number << shift..(number + 1) << shift;
            let next_row = bisect(0..source.row_count(), |row| start_of(row) <= positions.start);
            return (start_of(next_row) >= positions.end).then_some(Task { positions, pieces: 0..0 });
        }
        // SAFETY: the caller's promise.
        let positions = unsafe { self.row(number) };
        let (first, end) = ((positions.start + (1 << shift) - 1) >> shift, positions.end >> shift);
        Some(Task { positions, pieces: first..end.max(first) })
    }

    /// How many entries a task has in the view itself, and how many its pieces have picked.
    #[inline(always)]
    fn lens(&self, Task { positions, pieces }: &Task) -> [u32; 2] {
        let pieces = pieces.end - pieces.start;
        [(positions.end - positions.start - (pieces << self.pieces.shift)) as u32, (pieces * self.pieces.k) as u32]
    }

    /// # Safety
    /// As for the kernel's bodies, with an index below the first of the task's `lens`.
    #[inline(always)]
    unsafe fn entry(&self, Task { positions, pieces }: &Task, index: u32, faults: &mut Faults) -> E {
        let (position, shift) = (positions.start as u32 + index, self.pieces.shift);
        let is_beyond = position >> shift >= pieces.start as u32;
        let position = position + if is_beyond { ((pieces.end - pieces.start) as u32) << shift } else { 0 };
        // SAFETY: the caller's promise.
        let item = faults.ok(unsafe { self.work.source.read(position as usize) }).flatten();
        E::new(item.as_ref().map_or(0, &self.rank), position)
    }

    /// # Safety
    /// The same, with an index below the second.
    #[inline(always)]
    unsafe fn picked(&self, task: &Task, index: u32) -> E {
        // SAFETY: the caller's promise; and the piece lies within one row.
        unsafe { arch::read(self.pieces.picks.at(task.pieces.start * self.pieces.k + index as usize)) }
    }

    /// # Safety
    /// As for the kernel's bodies. The rank must be below `k`, and only one thread may put it for this task.
    #[inline(always)]
    unsafe fn put(&self, (number, task): (usize, &Task), rank: usize, entry: E, faults: &mut Faults) {
        let (launch, index) = (self.work.launch, number * self.pieces.k + rank);
        // SAFETY: the caller's promise.
        unsafe {
            if self.pieces.are_next {
                return arch::write(self.pieces.picks.at(index), entry);
            }
            // The view's last item pads the results of a row that has too few.
            let position = entry.position().min(self.work.len() as u32 - 1);
            if index < launch.capacities[0]
                && let Some(item) = faults.ok(item_at(&self.work.source, position as usize))
            {
                _ = self.sink.put(index, (self.finish)(position.wrapping_sub(task.positions.start as u32), item));
            }
        }
    }
}
