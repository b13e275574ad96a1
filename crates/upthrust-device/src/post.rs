//! Sends a launch's status to the host through memory that both can reach.

use crate::arch::{self, WARP_SIZE};
use crate::kernel::Grid;
use crate::launch::{Launch, Status};
use crate::plan::Kernel;
use crate::tile::Layout;
use crate::tuning::Shape;

/// A posted status has a word for each 32 bits, with [`POSTED`] above them. So the words may arrive in any order.
pub const POSTED_WORDS: usize = size_of::<Status>() / size_of::<u32>();
/// Marks a word that has arrived.
pub const POSTED: u64 = 1 << 32;

/// The kernel that posts a status. Both addresses must be valid.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Post {
    /// The address of the status.
    pub status: usize,
    /// The address of the words.
    pub words: usize,
}

impl Post {
    #[inline(always)]
    unsafe fn send(self, word: usize) {
        let (status, words) = (self.status as *const u32, self.words as *mut u64);
        // SAFETY: the caller's promise.
        unsafe { arch::store_relaxed_quietly(words.add(word), POSTED | u64::from(arch::read(status.add(word)))) }
    }
}

impl Layout for Post {
    const SHAPE: Shape = Shape { warps: 1, items: 1, run: 1, resident_blocks: 0 };
}

impl Kernel for Post {
    fn grid(&self) -> Grid {
        Grid { blocks: 1, threads: WARP_SIZE, ..Grid::default() }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Self>();
        if (arch::thread_idx_x() as usize) < POSTED_WORDS {
            // SAFETY: the caller's promise.
            unsafe { self.send(arch::thread_idx_x() as usize) }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn crate::plan::Cores) {
        // SAFETY: the caller's promise.
        (0..POSTED_WORDS).for_each(|word| unsafe { self.send(word) });
    }
}
