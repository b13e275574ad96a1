//! What the host and a running plan tell each other.

use core::mem::MaybeUninit;
use core::ptr;

use crate::arch;
use crate::base::{Cause, Combine, Divisor, Fault, Faults, Max};

/// The most columns of a result.
pub const MAX_COLUMNS: usize = 12;
/// Where the columns of a partition's second output start. Each of its two has at most this many.
pub const SECOND_OUTPUT_COLUMN: usize = MAX_COLUMNS / 2;
/// The column after all those. It takes the positions of kept items, where a plan wants them.
pub const POSITIONS_COLUMN: usize = MAX_COLUMNS;

/// The addresses of a launch's columns.
pub type ColumnAddresses = [*mut u8; POSITIONS_COLUMN + 1];

/// What a launch leaves for the host, and for later launches.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Status {
    /// The foremost [`Fault`], or zero. It comes first for the same reason as [`Launch::status`].
    pub fault: u64,
    /// The number of items meant for each output.
    pub counts: [usize; 2],
}

/// The most spills in one pipeline. With them a launch takes 512 bytes, and leaves the rest of 4 KiB to the arguments.
pub const MAX_SPILLS: usize = 8;

/// The most kernels in one pipeline. `upthrust-macros` writes this many entry points.
pub const MAX_KERNELS: u32 = 32;

/// The memory that a finished stage wrote, for later stages of the same pipeline to read.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Spill {
    /// Where its items are.
    pub items: *mut u8,
    /// The stage's count. If the host has not waited for that, this is its address instead.
    pub len: usize,
    /// Where its items came from.
    pub origins: Origins,
}

/// The positions of a stage's source that gave the items of its spill.
#[derive(Clone, Copy)]
#[repr(C)]
pub union Origins {
    /// The position of each item, if the stage was asked to keep those.
    pub positions: *mut usize,
    /// Otherwise, the first position that the stage ran.
    pub start: usize,
    /// For offsets, the number of positions instead, each of which gave a row.
    pub rows: usize,
}

impl Spill {
    /// That of a stage which has not run.
    pub const NONE: Self = Self { items: ptr::null_mut(), len: 0, origins: Origins { start: 0 } };
}

/// Room for what the host works out for one launch of an algorithm, such as the addresses of its buffers.
pub type State = [MaybeUninit<usize>; 11];

/// The first parameter of every kernel. A null pointer means that there is no such thing.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Launch {
    /// This launch's own status, zeroed. It comes first, where the code that `upthrust-build` adds to a kernel that can
    /// panic looks for it. Such a kernel must be given one.
    pub status: *mut Status,
    /// The first position of the source to run.
    pub start: usize,
    /// The position to stop at. If the extent is unread, the source may end sooner.
    pub end: usize,
    /// The extent that the source had when the host checked the plan, or [`Launch::UNREAD`].
    pub extent: usize,
    /// A length that an earlier job left on the device, and that also limits the source.
    pub limit: *const usize,
    /// The columns of up to two outputs.
    pub columns: ColumnAddresses,
    /// The position whose item goes at the start of the columns.
    pub first: usize,
    /// The items that each output holds.
    pub capacities: [usize; 2],
    /// How many of a counted output's items make one of the caller's, where a wide item is moved in parts.
    pub parts: Divisor,
    /// The status of the launch that produced the inputs. If that failed, this one only passes its fault on.
    pub upstream: *const Status,
    /// Zeroed memory in which the tiles of this launch pass their totals on.
    pub scratch: *mut u64,
    /// How many consecutive spans a warp takes, in the kernels that loop.
    pub spans_per_warp: usize,
    /// How far ahead of its own input a tile fetches input into the cache, in bytes. It suits the GPU's cache.
    pub prefetch_distance: u32,
    /// Which of the pipeline's kernels this is.
    pub kernel: u32,
    /// Whether items beyond the capacities are only counted. Otherwise they are a fault.
    pub tolerates_excess: bool,
    /// A bit for each spill whose count the host has not waited for.
    pub unread_spills: u8,
    /// What the algorithm gave to [`Launches::launch_with`](super::Launches::launch_with).
    pub state: State,
    /// What the earlier stages wrote, in their order.
    pub spills: [Spill; MAX_SPILLS],
}

const _: () = assert!(size_of::<Launch>() <= 512);

// SAFETY: it only carries addresses, and using them is unsafe.
unsafe impl Sync for Launch {}

impl Launch {
    /// Stands for an extent that only the device knows.
    pub const UNREAD: usize = usize::MAX;

    /// A launch of a pipeline's first kernel over no positions, with no outputs.
    pub const BLANK: Self = Self {
        status: ptr::null_mut(),
        start: 0,
        end: 0,
        extent: 0,
        limit: ptr::null(),
        columns: [ptr::null_mut(); _],
        first: 0,
        capacities: [0; 2],
        parts: Divisor::ONE,
        upstream: ptr::null(),
        scratch: ptr::null_mut(),
        spans_per_warp: 1,
        prefetch_distance: 0,
        kernel: 0,
        tolerates_excess: false,
        unread_spills: 0,
        state: [MaybeUninit::new(0); _],
        spills: [Spill::NONE; MAX_SPILLS],
    };

    /// What an earlier stage wrote.
    ///
    /// # Safety
    /// The launch must be valid on this processor.
    #[inline(always)]
    pub unsafe fn spill(&self, number: usize) -> Spill {
        let mut spill = self.spills[number];
        if self.unread_spills >> number & 1 == 1 {
            // SAFETY: it is the address of a count, which an earlier launch wrote.
            spill.len = unsafe { arch::read(ptr::with_exposed_provenance(spill.len)) };
        }
        spill
    }

    /// Adds a thread's faults to the status.
    ///
    /// # Safety
    /// The status must be valid or null.
    #[inline(always)]
    pub unsafe fn report(&self, faults: Faults) {
        if faults.0 != 0 && !self.status.is_null() {
            // SAFETY: the status is valid.
            unsafe {
                let word = &raw mut (*self.status).fault;
                // Looking first spares a queue of atomics on one word when every item is bad.
                if arch::load_relaxed(word) < faults.0 {
                    arch::atomic_combine(word, faults.0, Combine::of::<Max, u64>());
                }
            }
        }
    }

    /// Records how many items are meant for an output.
    ///
    /// # Safety
    /// The status must be valid or null, and only one thread may call this for an output.
    #[inline(always)]
    pub unsafe fn set_count(&self, output: usize, count: usize) {
        if !self.status.is_null() {
            // SAFETY: the status is valid, and the count is this thread's to write.
            unsafe { arch::write(&raw mut (*self.status).counts[output], count) };
        }
    }

    /// Like [`Self::set_count`], and a fault if they do not fit, unless the launch tolerates that.
    ///
    /// # Safety
    /// As for `set_count`.
    #[inline(always)]
    pub unsafe fn finish_count(&self, output: usize, count: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.set_count(output, self.parts.divide(count).0);
            if count > self.capacities[output] && !self.tolerates_excess {
                self.report(Faults(
                    Fault::new(Cause::OutputTooSmall, self.parts.divide(self.capacities[output]).0).pack(),
                ));
            }
        }
    }
}

/// Ends the kernel, because the pipeline's body has given it another plan than the host made room for.
#[inline(always)]
pub fn refuse_impure_body() -> ! {
    arch::trap("a pipeline's body gave different plans for the same arguments")
}
