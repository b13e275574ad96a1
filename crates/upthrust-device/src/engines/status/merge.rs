//! Merges the statuses of several writes to a buffer into one, which still says where the failed ones wrote.

use core::ops::Range;

use super::post::ONE_WARP;
use crate::arch;
use crate::base::{Combine, Faults, Max, Shape, TileLayout};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Status};

/// A write's status, and the bytes of its buffer that a fault in it spoils.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct WriteStatus {
    /// The address of the status, or zero for no write.
    pub status: usize,
    /// The address of the status of a pass after whose failure nothing is written, or zero if there is none.
    pub check: usize,
    /// One if the status is itself the result of a merge, and otherwise zero.
    pub is_merged: usize,
    /// The first of the bytes.
    pub start: usize,
    /// The end of the bytes.
    pub end: usize,
}

/// A kernel that adds the faults of these writes to its launch's status, and their bytes to that status's counts.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct StatusMerge(pub [WriteStatus; StatusMerge::WIDTH]);

impl StatusMerge {
    /// The writes of one launch: one for each lane of a warp.
    pub const WIDTH: usize = 32;

    /// The least range that holds all the bytes that the merged writes have spoilt. The counts keep its start inverted,
    /// so that both of them can grow from zero.
    #[inline(always)]
    pub fn spoilt_bytes(merged: Status) -> Range<usize> {
        !merged.counts[0]..merged.counts[1]
    }
}

impl WriteStatus {
    /// # Safety
    /// The addresses and the launch's status must be valid.
    #[inline(always)]
    unsafe fn add_to(self, launch: &Launch) {
        if self.status == 0 {
            return;
        }
        // SAFETY: the caller's promise. Earlier launches wrote those statuses, and this one's is used only atomically.
        unsafe {
            let status = arch::read(self.status as *const Status);
            launch.report(Faults(status.fault));
            let (mut start, mut end) = (self.start, self.end);
            if self.is_merged != 0 {
                let inner = StatusMerge::spoilt_bytes(status);
                (start, end) = (start.max(inner.start), end.min(inner.end));
            }
            if status.fault != 0 && start < end && (self.check == 0 || arch::read(self.check as *const u64) == 0) {
                let counts = (&raw mut (*launch.status).counts).cast::<u64>();
                arch::atomic_combine(counts, !start as u64, Combine::of::<Max, u64>());
                arch::atomic_combine(counts.add(1), end as u64, Combine::of::<Max, u64>());
            }
        }
    }
}

impl TileLayout for StatusMerge {
    const SHAPE: Shape = Shape { warps: 1, items: 1, run: 1, resident_blocks: 0 };
}

impl Kernel for StatusMerge {
    fn grid(&self, _: GpuSize) -> Grid {
        ONE_WARP
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Self>();
        // The array would go to local memory if an index were not a constant, as in a loop that is not unrolled.
        let (lane, mut own) = (arch::thread_idx_x(), self.0[0]);
        macro_rules! pick {
            ($($index:literal)*) => { $(if lane == $index { own = self.0[$index]; })* };
        }
        pick!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
        // SAFETY: the caller's promise.
        unsafe { own.add_to(launch) }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, _: &dyn Cores) {
        // SAFETY: the caller's promise.
        self.0.iter().for_each(|write| unsafe { write.add_to(launch) });
    }
}
