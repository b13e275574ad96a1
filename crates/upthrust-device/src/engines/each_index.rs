//! The kernel for the small steps between an algorithm's passes, which gives each index a thread.

use crate::arch;
use crate::base::{Shape, TileLayout};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch};

/// Calls a closure with each index below a length.
pub struct EachIndex<F>(pub usize, pub F);

impl<F> TileLayout for EachIndex<F> {
    const SHAPE: Shape = super::tuning::EACH_INDEX;
}

impl<F: Fn(usize) + Sync> Kernel for EachIndex<F> {
    fn grid(&self, _: GpuSize) -> Grid {
        Grid::new(Self::SHAPE, self.0, 1, 0)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Self>();
        let index = arch::block_idx_x() as usize * Self::SHAPE.tile() + arch::thread_idx_x() as usize;
        if index < self.0 {
            self.1(index);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, cores: &dyn Cores) {
        super::cpu::chunks::Chunks::new::<[u64; 4]>(cores, 0..self.0).for_each(&|chunk| chunk.for_each(&self.1));
    }
}
