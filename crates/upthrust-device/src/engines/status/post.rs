//! Sends a launch's status, or the place of its panic, to the host through memory that both can reach.

use core::panic::Location;

use crate::arch;
use crate::base::{Shape, TileLayout, WARP_SIZE};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Status};

/// A posted status has a word for each 32 bits, with [`POSTED`] above them. So the words may arrive in any order.
pub const POSTED_WORDS: usize = size_of::<Status>() / size_of::<u32>();
/// Marks a word that has arrived.
pub const POSTED: u64 = 1 << 32;

pub(crate) const ONE_WARP: Grid =
    Grid { blocks: 1, threads: WARP_SIZE, shared_bytes: 0, scratch_bytes: 0, spans_per_warp: 0 };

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
        unsafe { arch::store_for_host(words.add(word), POSTED | u64::from(arch::read(status.add(word)))) }
    }
}

impl TileLayout for Post {
    const SHAPE: Shape = Shape { warps: 1, items: 1, run: 1, resident_blocks: 0 };
}

impl Kernel for Post {
    fn grid(&self, _: GpuSize) -> Grid {
        ONE_WARP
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
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn Cores) {
        // SAFETY: the caller's promise.
        (0..POSTED_WORDS).for_each(|word| unsafe { self.send(word) });
    }
}

/// The place of a panic on the GPU, in a form that the host can read.
#[repr(C)]
pub struct PanicPlace {
    /// The line of the panic.
    pub line: u32,
    /// How many bytes of `file` are written.
    pub file_len: u32,
    /// The end of the file's path.
    pub file: [u8; Self::FILE_BYTES],
}

impl PanicPlace {
    const FILE_BYTES: usize = 1016;
}

/// The kernel that posts the place of a panic. Only `core` knows the layout of a `Location`, so the host cannot simply
/// download it. Both addresses must be valid.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct PostPanic {
    /// The address of the panic's `Location`.
    pub location: usize,
    /// The address of the [`PanicPlace`] to fill in.
    pub place: usize,
}

impl PostPanic {
    #[inline(always)]
    unsafe fn send(self) {
        let place = self.place as *mut PanicPlace;
        // SAFETY: the caller's promise; and no more of the path is copied than fits.
        unsafe {
            let location = &*(self.location as *const Location);
            let file = location.file().as_bytes();
            let len = file.len().min(PanicPlace::FILE_BYTES);
            for index in 0..len {
                arch::keep_rolled();
                let byte = *file.as_ptr().add(file.len() - len + index);
                arch::write((&raw mut (*place).file).cast::<u8>().add(index), byte);
            }
            arch::write(&raw mut (*place).file_len, len as u32);
            arch::write(&raw mut (*place).line, location.line());
        }
    }
}

impl Kernel for PostPanic {
    fn grid(&self, _: GpuSize) -> Grid {
        ONE_WARP
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Post>();
        if arch::thread_idx_x() == 0 {
            // SAFETY: the caller's promise.
            unsafe { self.send() }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn Cores) {
        // SAFETY: the caller's promise.
        unsafe { self.send() }
    }
}
