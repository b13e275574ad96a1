//! The pass before a tiled merge, which finds how many items of each input come before each tile: its merge path.

use super::tuning::SPLITTING;
use crate::arch;
use crate::base::{Shape, TileLayout};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Launches};
use crate::views::merge::inputs::Split;

/// A table with the split at the start of each tile, and one for the end.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Splits(*mut Split);

// SAFETY: it only carries an address, and using that is unsafe.
unsafe impl Sync for Splits {}

impl Splits {
    /// A table for `len` positions. The CPU searches as it goes, and needs none.
    #[inline(always)]
    pub fn new(on: &mut impl Launches, len: usize, tile_len: usize) -> Self {
        Self(on.buffer(if on.runs_grids() { len / tile_len + 2 } else { 0 }))
    }

    /// # Safety
    /// [`FindSplits`] must have written it.
    #[inline(always)]
    pub unsafe fn of(self, tile: usize) -> Split {
        // SAFETY: the caller's promise.
        unsafe { arch::read(self.0.add(tile)) }
    }
}

/// Fills a table with what `find` gives for the start of each tile, and for the end. The table must have been made for
/// at least this length, and `find` must be sound up to and including it.
pub struct FindSplits<F> {
    splits: Splits,
    len: usize,
    tile_len: usize,
    find: F,
}

struct Splitting;

impl TileLayout for Splitting {
    const SHAPE: Shape = SPLITTING;
}

impl<F: Fn(usize) -> Option<Split>> FindSplits<F> {
    #[inline(always)]
    pub fn new(splits: Splits, (len, tile_len): (usize, usize), find: F) -> Self {
        Self { splits, len, tile_len, find }
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.len.div_ceil(self.tile_len).max(1) + 1
    }
}

impl<F: Fn(usize) -> Option<Split>> Kernel for FindSplits<F> {
    #[inline(always)]
    fn grid(&self, _: GpuSize) -> Grid {
        Grid::new(SPLITTING, self.count(), 1, 0)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Splitting>();
        let tile = arch::block_idx_x() as usize * SPLITTING.tile() + arch::thread_idx_x() as usize;
        if tile < self.count()
            && let Some(split) = (self.find)(self.len.min(tile * self.tile_len))
        {
            // SAFETY: the table has this entry, which is this thread's.
            unsafe { arch::write(self.splits.0.add(tile), split) };
        }
    }

    /// The CPU has no table.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn Cores) {}
}
