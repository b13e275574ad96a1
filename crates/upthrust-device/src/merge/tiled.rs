//! Merging by whole blocks, where a merge goes straight to an output.
//!
//! One pass finds the split at the start of each tile. A block then reads just the items between two splits, in one go.
//! A warp that searches for itself, as a view's must, reads half as much again.

use core::marker::PhantomData;

use super::inputs::{Comparison, Inputs, Pick, Split};
use super::staged::Runs;
use super::tuning::{SPLITTING, WIDEST_SORTED_ITEM, plain_merge, tile_merge};
use crate::arch;
use crate::block::Shared;
use crate::fault::Faults;
use crate::kernel::Grid;
use crate::launch::Launch;
use crate::plan::{Engine, Kernel};
use crate::profile::max;
use crate::source::{Value, View};
use crate::tile::{Batch, Layout};
use crate::tuning::Shape;

/// The tiles of a merge of `T`s that yields `U`s. Both take turns in the same shared memory.
pub struct Tiling<T, U>(PhantomData<(T, U)>);

impl<T, U> Layout for Tiling<T, U> {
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

impl<T, U> Layout for MergeBounds<T, U> {
    const SHAPE: Shape = plain_merge(Tiling::<T, U>::SLOT_BYTES);
}

/// A kernel that the CPU has no use for.
pub struct OnGpu<G, F>(pub G, pub F);

impl<G: Fn() -> Grid, F: Fn()> Kernel for OnGpu<G, F> {
    fn grid(&self) -> Grid {
        self.0()
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        self.1()
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn crate::plan::Cores) {
        unreachable!("the CPU walks a merge")
    }
}

struct Splitting;

impl Layout for Splitting {
    const SHAPE: Shape = SPLITTING;
}

/// The table of splits for `len` positions: one for each tile, and one for the end.
pub fn split_bytes(len: usize, tile_len: usize) -> usize {
    (len / tile_len + 2) * size_of::<Split>()
}

/// Fills the launch's table with what `find` gives for the start of each tile, and for the end.
///
/// # Safety
/// The launch must be valid, with a table of `split_bytes`, and `find` must be sound up to and including `len`.
#[inline(always)]
pub unsafe fn find_splits(
    engine: &mut impl Engine,
    launch: &Launch,
    (len, tile_len): (usize, usize),
    find: impl Fn(usize) -> Option<Split>,
) {
    let count = len.div_ceil(tile_len).max(1) + 1;
    // SAFETY: the caller's promise; and each thread writes its own entry.
    unsafe {
        let kernel = OnGpu(
            || Grid::new(SPLITTING, count, 1, 0),
            #[inline(always)]
            || {
                arch::launch_bounds::<Splitting>();
                let tile = arch::block_idx_x() as usize * SPLITTING.tile() + arch::thread_idx_x() as usize;
                if tile < count
                    && let Some(split) = find(len.min(tile * tile_len))
                {
                    arch::write(launch.merge.splits.cast::<Split>().add(tile), split);
                }
            },
        );
        engine.run_kernel(&kernel, launch)
    }
}

/// # Safety
/// `find_splits` must have written it.
#[inline(always)]
pub unsafe fn split_of(launch: &Launch, tile: usize) -> Split {
    // SAFETY: the caller's promise.
    unsafe { arch::read(launch.merge.splits.cast::<Split>().add(tile)) }
}

/// Copies a tile's items to the runs, and waits for the block.
///
/// # Safety
/// As for `Runs::fill`, by the whole block. The views must be infallible.
#[inline(always)]
pub unsafe fn fill_tile<T: Value, L: Layout>(
    inputs: &Inputs<impl View<Item = T>, impl View<Item = T>, impl Comparison<T>>,
    start: Split,
    runs: Runs<T>,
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
    let runs = Runs::between(Shared::at(0), start, end);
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
pub unsafe fn drain_tile<U: Copy, L: Layout>(slots: Shared<U>, len: u32, mut put: impl FnMut(usize, U)) {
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
