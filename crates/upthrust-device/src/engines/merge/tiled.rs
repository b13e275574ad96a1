//! Merging by whole blocks, where a merge goes straight to an output.
//!
//! One pass finds the split at the start of each tile. A block then reads just the items between two splits, in one go.
//! A warp that searches for itself, as a view's must, reads half as much again.

use core::marker::PhantomData;

use super::splits::Splits;
use super::tuning::{WIDEST_SORTED_ITEM, plain_merge, tile_merge};
use crate::arch;
use crate::base::{Faults, Shape, TileLayout, Value, max};
use crate::coop::Batch;
use crate::coop::block::Shared;
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::map::ForEach;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Sink, View, Work};
use crate::views::merge::inputs::{Comparison, Inputs, Pick, Split};
use crate::views::merge::merging::Merging;
use crate::views::merge::staged::StagedRuns;

/// The tiles of a merge of `T`s that yields `U`s. Both take turns in the same shared memory.
pub struct Tiling<T, U>(PhantomData<(T, U)>);

impl<T, U> TileLayout for Tiling<T, U> {
    const SHAPE: Shape = tile_merge(Self::SLOT_BYTES);
}

impl<T, U> Tiling<T, U> {
    const SLOT_BYTES: usize = max(size_of::<T>(), size_of::<U>());
    pub const IS_WORTHWHILE: bool = Self::SLOT_BYTES <= WIDEST_SORTED_ITEM;
    pub const LEN: usize = Self::SHAPE.tile();
    pub const WARP_BYTES: u32 = (Self::SHAPE.span() * Self::SLOT_BYTES) as u32;

    pub fn grid(len: usize) -> Grid {
        Grid::new(Self::SHAPE, len, 1, Self::SHAPE.warps * Self::WARP_BYTES)
    }
}

/// The same tiles, with the launch bounds of the kernel that only merges them.
pub struct MergeBounds<T, U>(PhantomData<(T, U)>);

impl<T, U> TileLayout for MergeBounds<T, U> {
    const SHAPE: Shape = plain_merge(Tiling::<T, U>::SLOT_BYTES);
}

/// Copies a tile's items to the runs, and waits for the block.
///
/// # Safety
/// As for `StagedRuns::fill`, by the whole block. The views must be infallible.
#[inline(always)]
pub unsafe fn fill_tile<T: Value, L: TileLayout>(
    inputs: &Inputs<impl View<Item = T>, impl View<Item = T>, impl Comparison<T>>,
    start: Split,
    runs: StagedRuns<T>,
) {
    let (threads, faults) = ((arch::thread_idx_x(), L::SHAPE.threads()), &mut Faults::default());
    // SAFETY: the caller's promise.
    unsafe {
        if runs.end > (L::ITEMS as u32 - 1) * threads.1 {
            runs.fill::<L>(inputs, start, threads, L::ITEMS - 1, faults);
        } else if runs.end > 0 {
            runs.fill::<L>(inputs, start, threads, 0, faults);
        }
    }
    arch::sync_threads();
}

/// Merges the items between two splits, and leaves what `make` gives for them in shared memory, after a barrier.
///
/// # Safety
/// The views must be infallible and ready to read, and the splits within them, in order, and from one item to a tile
/// apart. The whole block must call it, in a launch as `Tiling::grid` asks, with its shared memory out of use.
#[inline(always)]
pub unsafe fn merge_tile<T: Value, U: Value>(
    inputs: &Inputs<impl View<Item = T>, impl View<Item = T>, impl Comparison<T>>,
    (start, end): (Split, Split),
    make: impl Fn(Pick<T>) -> U,
) -> Shared<U> {
    let runs = StagedRuns::between(Shared::at(0), start, end);
    let (first, merged) = (arch::thread_idx_x() * Tiling::<T, U>::ITEMS as u32, Shared::at(0));
    let mut stretch = Batch::<U, Tiling<T, U>>::unset();
    // SAFETY: the caller's promise; and barriers keep the uses of shared memory apart.
    unsafe {
        fill_tile::<T, Tiling<T, U>>(inputs, start, runs);
        let mut fronts = runs.seek(first, &inputs.compare);
        for item in 0..Tiling::<T, U>::ITEMS {
            let (taken, slot) = runs.take::<false>(&mut fronts, &inputs.compare);
            stretch.set(item, make(inputs.pick(taken, start, runs.middle, slot)));
        }
        arch::sync_threads();
        for item in 0..Tiling::<T, U>::ITEMS {
            merged.write(first + item as u32, stretch.slot(item).assume_init());
        }
    }
    arch::sync_threads();
    merged
}

/// Calls `put` with this thread's share of the first `len` slots of a tile, and their items.
///
/// # Safety
/// All of the tile's slots must have been written before a barrier.
#[inline(always)]
pub unsafe fn drain_tile<U: Copy, L: TileLayout>(slots: Shared<U>, len: u32, mut put: impl FnMut(usize, U)) {
    let (thread, threads) = (arch::thread_idx_x(), L::SHAPE.threads());
    // SAFETY: the caller's promise.
    unsafe {
        if len as usize == L::SHAPE.tile() {
            for row in 0..L::ITEMS as u32 {
                put(thread as usize + (row * threads) as usize, slots.read(thread + row * threads));
            }
        } else {
            let mut slot = thread;
            while slot < len {
                put(slot as usize, slots.read(slot));
                slot += threads;
            }
        }
    }
}

/// Puts each item of a merge at its position, after [`FindSplits`](super::splits::FindSplits) for its tiles. The views
/// must be infallible.
pub struct MergeTiles<'a, S, K> {
    pub work: Work<'a, S>,
    pub splits: Splits,
    pub sink: K,
}

impl<T: Value, U: Value, A, B, F, M, K: Sink<U>> Kernel for MergeTiles<'_, Merging<A, B, F, M>, K>
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
{
    #[inline(always)]
    fn grid(&self, _: GpuSize) -> Grid {
        Tiling::<T, U>::grid(self.work.len())
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        let Self { work: Work { source, range, .. }, splits, sink } = self;
        arch::launch_bounds::<MergeBounds<T, U>>();
        let (tile, mut faults) = (arch::block_idx_x() as usize, Faults::default());
        let origin = range.start + tile * Tiling::<T, U>::LEN;
        if origin >= range.end {
            return;
        }
        let len = (range.end - origin).min(Tiling::<T, U>::LEN);
        // SAFETY: the tile is within the range, and its positions are this block's.
        unsafe {
            let start = splits.of(tile);
            let end = source.inputs.nearest(origin + len, start, splits.of(tile + 1));
            drain_tile::<U, Tiling<T, U>>(
                merge_tile(&source.inputs, (start, end), source.make),
                len as u32,
                #[inline(always)]
                |offset, item| _ = faults.ok(sink.put(origin + offset, item)),
            );
            launch.report(faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        // SAFETY: the caller's promise.
        unsafe { ForEach { work: self.work.of(self.work.source), sink: &self.sink }.run_on_cpu(launch, cores) }
    }
}
