//! The main pass of a sort, in which a block sorts a tile.
//!
//! Each thread sorts a stretch in its registers, and then runs are merged in pairs through shared memory. Only the row
//! that straddles the middle of a pair has to move.

use core::marker::PhantomData;

use super::{Buffer, MergeSpace, Row, Task, tile_len};
use crate::arch;
use crate::base::{Faults, Shape, TileLayout, WARP_SIZE};
use crate::coop::Batch;
use crate::coop::block::Shared;
use crate::engines::merge::tuning::tile_sort;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch};
use crate::views::merge::inputs::Comparison;
use crate::views::merge::staged::StagedRuns;

struct Tiling<R>(PhantomData<R>);

impl<R> TileLayout for Tiling<R> {
    const SHAPE: Shape = tile_sort(size_of::<R>());
}

impl<R: Copy> Tiling<R> {
    const THREADS: u32 = Self::SHAPE.threads();
    const SLOTS: Shared<R> = Shared::at(0);
    /// The tile's first and last rows.
    const OUTER_ROWS: Shared<Row> = Shared::at(Self::SLOTS.end(Self::SHAPE.tile() as u32));
    /// For each thread, the slots of the row that its stretch starts in.
    const ROW_SLOTS: Shared<[u16; 2]> = Shared::at(Self::OUTER_ROWS.end(2));
    /// For each warp, whether an item failed.
    const FAILURES: Shared<u32> = Shared::at(Self::ROW_SLOTS.end(Self::THREADS));
}

type Stretch<R> = Batch<R, Tiling<R>>;

fn grid<T: Task>(task: &T) -> Grid {
    let shape = Tiling::<T::Record>::SHAPE;
    Grid::new(shape, task.len(), 1, Tiling::<T::Record>::FAILURES.end(shape.warps))
}

/// # Safety
/// The methods need what a kernel's bodies does. Those for the GPU need the whole block.
struct Tile<'a, T> {
    task: &'a T,
    origin: usize,
    len: u32,
}

impl<'a, R: Copy + Send + Sync, T: Task<Record = R>> Tile<'a, T> {
    #[inline(always)]
    fn nth(task: &'a T, number: usize) -> Self {
        let origin = number * tile_len::<R>();
        Self { task, origin, len: (task.len() - origin).min(tile_len::<R>()) as u32 }
    }

    /// Fills the slots, any spare ones with the last record, and says whether all could be read.
    #[inline(always)]
    unsafe fn load(&self, faults: &mut Faults) -> bool {
        let (thread, items) = (arch::thread_idx_x(), Tiling::<R>::ITEMS as u32);
        // SAFETY: each slot and each flag has one writer, and is read after the barrier.
        unsafe {
            for row in 0..if T::IS_PLAIN { items } else { arch::opaque(items) } {
                let slot = row * Tiling::<R>::THREADS + thread;
                if let Some(record) = faults.ok(self.task.read(self.origin + slot.min(self.len - 1) as usize)) {
                    Tiling::<R>::SLOTS.write(slot, record);
                }
            }
            if T::IS_FALLIBLE {
                let failures = arch::warp_vote_ballot(faults.foremost().is_some());
                if thread.is_multiple_of(WARP_SIZE) {
                    Tiling::<R>::FAILURES.write(thread / WARP_SIZE, failures);
                }
            }
            arch::sync_threads();
            let warp = thread % Tiling::<R>::SHAPE.warps;
            !T::IS_FALLIBLE || arch::warp_vote_ballot(Tiling::<R>::FAILURES.read(warp) != 0) == 0
        }
    }

    /// Notes the rows of this thread's stretch, and returns a bit for each of its slots that starts one, or is spare.
    #[inline(always)]
    unsafe fn find_rows(&self, first: u32) -> u32 {
        let count = self.len.saturating_sub(first).min(Tiling::<R>::ITEMS as u32);
        let (mut heads, position) = (!0 << count, self.origin + first as usize);
        if !T::IN_ROWS || count == 0 {
            return heads;
        }
        // SAFETY: the positions are within the tile, and each cell has one writer.
        unsafe {
            let (mut row, mut number) = self.task.row_at(position, None);
            let slot = |position: usize| position.saturating_sub(self.origin).min(self.len as usize) as u16;
            Tiling::<R>::ROW_SLOTS.write(arch::thread_idx_x(), [slot(row.start), slot(row.end)]);
            if first == 0 {
                Tiling::<R>::OUTER_ROWS.write(0, row);
            }
            while row.end < position + count as usize {
                heads |= 1 << (row.end - position);
                (row, number) = self.task.row_at(row.end, Some(number));
            }
            if first + count == self.len {
                Tiling::<R>::OUTER_ROWS.write(1, row);
            }
        }
        heads
    }

    /// Merges runs in pairs until the slots are sorted, given this thread's sorted stretch.
    #[inline(always)]
    unsafe fn merge_stretches(&self, mut stretch: Stretch<R>) {
        let (thread, items, slots) = (arch::thread_idx_x(), Tiling::<R>::ITEMS as u32, Tiling::<R>::SLOTS);
        let (first, compare) = (thread * items, self.task.comparison());
        // The threads of one run.
        let (mut width, mut has_moved) = (1, true);
        // SAFETY: a thread writes its own slots, and reads those of its pair of runs, with a barrier for all the
        // threads of that pair between.
        unsafe {
            loop {
                if has_moved {
                    for item in 0..Tiling::<R>::ITEMS {
                        slots.write(first + item as u32, stretch.slot(item).assume_init());
                    }
                }
                if width * items >= self.len {
                    break;
                }
                sync_among(2 * width);
                let middle_thread = thread & !(2 * width - 1) | width;
                let (middle, reach) = (middle_thread * items, width * items);
                let last = middle + reach - 1;
                let mut runs = StagedRuns { slots, start: middle - reach, middle, end: self.len.min(last + 1), last };
                if T::IN_ROWS && middle < self.len {
                    let [start, end] = Tiling::<R>::ROW_SLOTS.read(middle_thread);
                    (runs.start, runs.end) = (runs.start.max(start.into()), runs.end.min(end.into()));
                }
                has_moved = runs.start < middle && middle < runs.end && runs.start < first + items && first < runs.end;
                if has_moved {
                    let mut fronts = runs.seek(first, &compare);
                    for item in 0..Tiling::<R>::ITEMS {
                        let (record, _) = match T::IN_ROWS {
                            true => runs.take::<true>(&mut fronts, &compare),
                            false => runs.take::<false>(&mut fronts, &compare),
                        };
                        stretch.set(item, record);
                    }
                }
                sync_among(2 * width);
                width *= 2;
            }
        }
        arch::sync_threads();
    }

    /// Writes every `step`th record from slot `first` on: to the output if its row ends here, or else for the rounds.
    #[inline(always)]
    unsafe fn store(
        &self,
        outer_rows: [Row; 2],
        space: &MergeSpace,
        first: u32,
        step: u32,
        record: impl Fn(u32) -> R,
    ) -> Faults {
        let (mut faults, mut slot, [first_row, last_row]) = (Faults::default(), first, outer_rows);
        let start = if first_row.rounds::<R>() > 0 { first_row.end } else { 0 };
        let end = if last_row.rounds::<R>() > 0 { last_row.start } else { usize::MAX };
        // SAFETY: the positions are this thread's, and a row that leaves its tile means that there are buffers.
        unsafe {
            if T::IN_ROWS && first == 0 {
                arch::write(space.rows.add(self.origin / tile_len::<R>()), first_row);
            }
            while slot < self.len {
                let (position, record) = (self.origin + slot as usize, record(slot));
                if (start..end).contains(&position) {
                    self.task.put(position, record, &mut faults);
                } else {
                    Buffer::at(space.to).write(position, record);
                }
                slot += step;
            }
        }
        faults
    }
}

/// A barrier for each aligned group of this many threads. The whole block must call it.
#[inline(always)]
fn sync_among(threads: u32) {
    if threads <= WARP_SIZE { arch::sync_warp() } else { arch::sync_threads() }
}

/// Odd-even transposition, which is stable. No record moves back past a slot whose bit is set in `heads`.
///
/// # Safety
/// The stretch must be full.
#[inline(always)]
unsafe fn sort_stretch<R: Copy>(stretch: &mut Stretch<R>, heads: u32, compare: &impl Comparison<R>) {
    let items = Tiling::<R>::ITEMS;
    // Unrolled, there would be hundreds of copies of the comparison.
    for _ in 0..arch::opaque(items.div_ceil(2) as u32) {
        for parity in 0..2 {
            for pair in 0..(items - parity) / 2 {
                let item = 2 * pair + parity;
                // SAFETY: the caller's promise.
                let (left, right) = unsafe { (stretch.slot(item).assume_init(), stretch.slot(item + 1).assume_init()) };
                let swaps = (heads >> (item + 1) & 1 == 0) & compare(&left, &right).is_gt();
                stretch.set(item, if swaps { right } else { left });
                stretch.set(item + 1, if swaps { left } else { right });
            }
        }
    }
}

/// # Safety
/// As for a kernel's bodies, by the whole block of a tile that has items.
#[inline(always)]
unsafe fn run<T: Task>(task: &T, number: usize, space: &MergeSpace) -> Faults {
    arch::launch_bounds::<Tiling<T::Record>>();
    let (tile, thread, items) = (Tile::nth(task, number), arch::thread_idx_x(), Tiling::<T::Record>::ITEMS);
    let (mut faults, first, slots) = (Faults::default(), thread * items as u32, Tiling::<T::Record>::SLOTS);
    // SAFETY: the caller's promise; and both `load` and `merge_stretches` end with a barrier.
    unsafe {
        let heads = tile.find_rows(first);
        if !tile.load(&mut faults) {
            return faults;
        }
        let mut stretch = Stretch::<T::Record>::unset();
        for item in 0..items {
            stretch.set(item, slots.read(first + item as u32));
        }
        if !T::IN_ROWS && heads == !0 << items {
            sort_stretch(&mut stretch, 0, &task.comparison());
        } else {
            sort_stretch(&mut stretch, heads, &task.comparison());
        }
        tile.merge_stretches(stretch);
        let outer = |end| if T::IN_ROWS { Tiling::<T::Record>::OUTER_ROWS.read(end) } else { task.row_at(0, None).0 };
        tile.store([outer(0), outer(1)], space, thread, Tiling::<T::Record>::THREADS, |slot| slots.read(slot))
    }
}

/// # Safety
/// As for a kernel's bodies, with a tile that has items.
#[cfg(not(target_arch = "nvptx64"))]
unsafe fn run_on_cpu<T: Task>(task: &T, number: usize, space: &MergeSpace) -> Faults {
    let (tile, mut faults) = (Tile::nth(task, number), Faults::default());
    let (origin, end) = (tile.origin, tile.origin + tile.len as usize);
    // SAFETY: the caller's promise; and the positions are within the tile.
    unsafe {
        let mut records = Vec::with_capacity(end - origin);
        records.extend((origin..end).filter_map(|position| faults.ok(task.read(position))));
        if records.len() < end - origin {
            return faults;
        }
        let (first_row, mut number) = task.row_at(origin, None);
        let mut row = first_row;
        loop {
            records[row.start.max(origin) - origin..row.end.min(end) - origin].sort_by(task.comparison());
            if row.end >= end {
                return tile.store([first_row, row], space, 0, 1, |slot| records[slot as usize]);
            }
            (row, number) = task.row_at(row.end, Some(number));
        }
    }
}

/// Sorts each tile. A row that lies within one goes to the output, and the others to the first buffer.
pub struct SortTiles<T>(pub T, pub MergeSpace);

impl<T: Task> Kernel for SortTiles<T> {
    #[inline(always)]
    fn grid(&self, _: GpuSize) -> Grid {
        grid(&self.0)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        let block = arch::block_idx_x() as usize;
        // A length on the device can leave fewer tiles than the host allowed for.
        if block * tile_len::<T::Record>() < self.0.len() {
            // SAFETY: the caller's promise.
            unsafe { launch.report(run(&self.0, block, &self.1)) };
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let tiles = self.0.len().div_ceil(tile_len::<T::Record>());
        // SAFETY: the caller's promise; and each tile writes its own positions.
        cores.for_each(tiles, &|tile| unsafe { launch.report(run_on_cpu(&self.0, tile, &self.1)) });
    }
}
