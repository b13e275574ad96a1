//! What the warps of a block do together, through shared memory. All of its threads must make each call.

use core::marker::PhantomData;

use super::warp;
use crate::arch;
use crate::base::{TileLayout, WARP_SIZE, join};

/// This thread's warp in the block. The shuffle tells ptxas that the lanes agree, which spares tests for divergence.
#[inline(always)]
pub fn warp_index() -> u32 {
    arch::warp_shuffle_idx(arch::thread_idx_x() / WARP_SIZE, 0)
}

/// An array in the block's shared memory.
#[derive(Clone, Copy)]
pub struct Shared<T> {
    address: u32,
    items: PhantomData<T>,
}

impl<T: Copy> Shared<T> {
    /// The array that starts at this byte, a multiple of 16.
    #[inline(always)]
    pub const fn at(address: u32) -> Self {
        Self { address, items: PhantomData }
    }

    /// The first address after `len` items at which another array can start.
    #[inline(always)]
    pub const fn end(self, len: u32) -> u32 {
        (self.address + len * size_of::<T>() as u32).next_multiple_of(16)
    }

    #[inline(always)]
    pub fn address(self, index: u32) -> u32 {
        self.address + index * size_of::<T>() as u32
    }

    /// # Safety
    /// The item must have been written, with a barrier since if by another thread.
    #[inline(always)]
    pub unsafe fn read(self, index: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { arch::read_shared(self.address(index)) }
    }

    /// # Safety
    /// The item must lie in the launch's shared memory, and no other thread may be using it.
    #[inline(always)]
    pub unsafe fn write(self, index: u32, value: T) {
        // SAFETY: the caller's promise.
        unsafe { arch::write_shared(self.address(index), value) }
    }
}

/// Gives every thread the value that the first thread has.
///
/// # Safety
/// `cell` must be in the launch's shared memory, and used for nothing else.
#[inline(always)]
pub unsafe fn broadcast<T: Copy>(cell: Shared<T>, value: impl FnOnce() -> T) -> T {
    // SAFETY: one thread writes, and the barrier comes before the reads.
    unsafe {
        if arch::thread_idx_x() == 0 {
            cell.write(0, value());
        }
        arch::sync_threads();
        cell.read(0)
    }
}

/// From each warp's total: the total of the warps before this one, and that of the block.
///
/// # Safety
/// `totals` must have room for a value from each warp, and be out of use since the last barrier.
#[inline(always)]
pub unsafe fn scan_warps<T: Copy, L: TileLayout>(
    totals: Shared<Option<T>>,
    total: Option<T>,
    operator: &impl Fn(T, T) -> T,
) -> (Option<T>, Option<T>) {
    let (warp, lane) = (warp_index(), warp::lane());
    // SAFETY: each warp writes its own slot, and the barrier comes before the reads.
    let total = unsafe {
        if lane == 0 {
            totals.write(warp, total);
        }
        arch::sync_threads();
        if lane < L::SHAPE.warps { totals.read(lane) } else { None }
    };
    let through = warp::scan(total, L::SHAPE.warps.next_power_of_two(), |left, right| join(left, right, operator));
    let before = arch::warp_shuffle_idx(through, warp.saturating_sub(1));
    (if warp == 0 { None } else { before }, arch::warp_shuffle_idx(through, L::SHAPE.warps - 1))
}
