//! The kernel that picks the few least keys of each row, with no sort of the row.
//!
//! A warp goes through a row, and keeps the least keys so far in order, one in each lane. Soon nearly every key is too great
//! to matter, and costs one comparison. So that a long row is not left to one warp, a first launch does the same for each
//! piece that lies within one row, and the row's warp then reads only what those have picked.

use core::ops::Range;

use super::tuning::{MOST_INSERTED_KEYS, MOST_PICKED_ROWS_PER_WARP, PICKED_KEYS_PER_WARP, PICKING, picked_piece_shift};
use crate::arch;
use crate::base::{Faults, Shape, TileLayout, Value, WARP_SIZE, bisect};
use crate::coop::{block, warp};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{Buffer, GpuSize, Grid, Kernel, Launch, Launches, Sink, View, Work, item_at};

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
    /// Whether the launch picks from the pieces. Otherwise it picks from the rows.
    pub are_next: bool,
}

impl<E> Pieces<E> {
    #[inline(always)]
    pub fn new(on: &mut impl Launches, keys: usize, rows: usize, k: usize) -> Self {
        let shift = picked_piece_shift(keys, rows, k);
        Self { k, picks: Buffer::new(on, (keys >> shift) * k), shift, are_next: keys >> shift > 0 }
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

/// The least entries that a warp has met, in order, one in each lane.
struct Leaders<E> {
    own: E,
    /// The entry that a new one must come before.
    bound: E,
    is_empty: bool,
}

impl<E: Entry> Leaders<E> {
    /// Takes in an entry from each lane. All lanes must call it.
    #[inline(always)]
    fn offer(&mut self, mut entry: E, k: u32) {
        let (mut lanes, lane) = (arch::warp_vote_ballot(entry < self.bound), warp::lane());
        if lanes.count_ones() > MOST_INSERTED_KEYS {
            // Batcher's bitonic sort puts the new entries in falling order. The lesser of each lane's two are then the least of
            // all, and one more of its merges puts those in order.
            for merge in 1..WARP_SIZE.ilog2() {
                entry = merged(entry, merge, lane >> merge & 1 == 0);
            }
            if !self.is_empty {
                entry = self.own.min(merged(entry, WARP_SIZE.ilog2(), true));
            }
            self.own = merged(entry, WARP_SIZE.ilog2(), false);
            lanes = 0;
        }
        while lanes != 0 {
            arch::keep_rolled();
            let (new, before) = (arch::warp_shuffle_idx(entry, lanes.ilog2()), arch::warp_shuffle_up(self.own, 1));
            self.own = self.own.min(if (lane > 0) & (new < before) { before } else { new });
            lanes ^= 1 << lanes.ilog2();
        }
        (self.bound, self.is_empty) = (arch::warp_shuffle_idx(self.own, k - 1), false);
    }
}

/// Sorts each group of `2^steps` lanes, whose entries must rise and then fall, or the reverse.
#[inline(always)]
fn merged<E: Entry>(mut entry: E, steps: u32, is_falling: bool) -> E {
    for step in 0..steps {
        let distance = 1 << (steps - 1 - step);
        let other = arch::warp_shuffle_idx(entry, warp::lane() ^ distance);
        entry = if (other < entry) ^ (warp::lane() & distance != 0) ^ is_falling { other } else { entry };
    }
    entry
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
        let positions = start_of(number)..start_of(number + 1);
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
            if index == 0 {
                launch.finish_count(0, self.tasks() * self.pieces.k);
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

impl<V, E, G, F, K> TileLayout for Picking<'_, V, E, G, F, K> {
    const SHAPE: Shape = PICKING;
}

impl<V: View, E: Entry, U: Value, G, F, K: Sink<U>> Kernel for Picking<'_, V, E, G, F, K>
where
    G: Fn(&V::Item) -> u64 + Sync,
    F: Fn(u32, V::Item) -> U + Sync,
{
    fn grid(&self, _: GpuSize) -> Grid {
        let mean = (self.work.len() / self.tasks().max(1)).max(1);
        let tasks_per_warp = (PICKED_KEYS_PER_WARP / mean).clamp(1, MOST_PICKED_ROWS_PER_WARP);
        Grid {
            blocks: self.tasks().div_ceil(tasks_per_warp * PICKING.warps as usize).max(1),
            threads: PICKING.threads(),
            spans_per_warp: tasks_per_warp,
            ..Grid::default()
        }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Self>();
        let warp = arch::block_idx_x() as usize * PICKING.warps as usize + block::warp_index() as usize;
        let (mut faults, lane) = (Faults::default(), warp::lane());
        // SAFETY: the launch is as `grid` asked, each task is one warp's, and each index is below its length.
        unsafe {
            for number in warp * launch.spans_per_warp..self.tasks().min((warp + 1) * launch.spans_per_warp) {
                arch::keep_rolled();
                let Some(task) = self.task(number) else { continue };
                let (mut leaders, [len, picked_len]) =
                    (Leaders { own: E::NONE, bound: E::NONE, is_empty: true }, self.lens(&task));
                let mut done = 0;
                while done < len + picked_len {
                    arch::keep_rolled();
                    let count = (if done < len { len } else { len + picked_len } - done).min(PICKING.span() as u32);
                    // A lane that has no entry reads the last again, so that no load waits behind a branch.
                    let index = |item: usize| done + (item as u32 * WARP_SIZE + lane).min(count - 1);
                    let mut entries = [E::NONE; PICKING.items];
                    if done < len && count <= PICKING.span() as u32 / 2 {
                        for item in 0..PICKING.items / 2 {
                            entries[item] = self.entry(&task, index(item), &mut faults);
                        }
                    } else if done < len {
                        for item in 0..PICKING.items {
                            entries[item] = self.entry(&task, index(item), &mut faults);
                        }
                    } else {
                        for item in 0..PICKING.items {
                            entries[item] = self.picked(&task, index(item) - len);
                        }
                    }
                    done += count;
                    let mut matters = false;
                    for item in 0..PICKING.items {
                        matters |= entries[item] < leaders.bound;
                    }
                    let mut offered = if arch::warp_vote_ballot(matters) == 0 { count } else { 0 };
                    while offered < count {
                        arch::keep_rolled();
                        leaders.offer(if offered + lane < count { entries[0] } else { E::NONE }, self.pieces.k as u32);
                        for item in 1..PICKING.items {
                            entries[item - 1] = entries[item];
                        }
                        offered += WARP_SIZE;
                    }
                }
                if (lane as usize) < self.pieces.k {
                    self.put((number, &task), lane as usize, leaders.own, &mut faults);
                }
            }
            launch.report(faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let per_chunk = (super::tuning::CPU_CHUNK * self.tasks() / self.work.len().max(1)).max(1);
        let (tasks, k) = (self.tasks(), self.pieces.k);
        // SAFETY: each task is one chunk's, and each index is below its length.
        cores.for_each(tasks.div_ceil(per_chunk), &|chunk| unsafe {
            let mut faults = Faults::default();
            for number in chunk * per_chunk..tasks.min((chunk + 1) * per_chunk) {
                let Some(task) = self.task(number) else { continue };
                let (mut leaders, [len, picked_len]) = ([E::NONE; MOST_PICKS], self.lens(&task));
                let entries = (0..len).map(|index| self.entry(&task, index, &mut faults));
                entries.chain((0..picked_len).map(|index| self.picked(&task, index))).for_each(|entry| {
                    if entry < leaders[k - 1] {
                        let rank = leaders[..k].partition_point(|&leader| leader < entry);
                        leaders.copy_within(rank..k - 1, rank + 1);
                        leaders[rank] = entry;
                    }
                });
                (0..k).for_each(|rank| self.put((number, &task), rank, leaders[rank], &mut faults));
            }
            launch.report(faults);
        });
    }
}
