//! What the host and a running plan tell each other.

use core::ptr;

use crate::arch;
use crate::divisor::Divisor;
use crate::fault::{Cause, Fault, Faults};
use crate::number::{Combine, Max};

/// The longest sequence. Positions up to this fit in a fault's word.
pub const MAX_LEN: usize = (1 << 56) - 1;
/// The column after those of the largest tuple. It takes the positions of kept items, where a plan wants them.
pub const POSITIONS_COLUMN: usize = 6;
/// The columns of one output.
pub const MAX_COLUMNS: usize = POSITIONS_COLUMN + 1;
/// The most expansions in one pipeline whose sizes have to be computed.
pub const MAX_EXPANSIONS: usize = 4;

/// The kernels that a plan can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Scans the row sizes of the first expansion that has no offsets yet.
    Sizes,
    /// Finds the last item for each index of a scatter.
    Claims,
    /// Does the work.
    Main,
    /// On a GPU, finds where each tile of a merge starts: before the main pass, or before each round of a sort.
    Splits,
    /// Merges the runs of a sort in pairs, once after the main pass for each doubling of their length.
    Round,
    /// Does something for each row of the source. For a jagged result it finds the offsets: the first output is the
    /// result, with its length for a capacity, and the second takes the offsets, with the number of rows for one.
    Rows,
}

pub(crate) const IMPURE_BODY: &str = "a pipeline's body gave different plans for the same arguments";

/// What a launch leaves for the host, and for later launches.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Status {
    /// The foremost [`Fault`](crate::fault::Fault), or zero. It comes first for the same reason as [`Launch::status`].
    pub fault: u64,
    /// The number of items meant for each output.
    pub counts: [usize; 2],
}

/// The offsets that a [`Pass::Sizes`] writes: one for each row, and the total.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Table {
    /// Where they are.
    pub offsets: *mut usize,
    /// The number of rows.
    pub rows: usize,
    /// The last offset, or [`Table::UNREAD`] if the host has not waited for it.
    pub total: usize,
}

impl Table {
    /// Stands for a total that is known only on the device.
    pub const UNREAD: usize = usize::MAX;
    /// The table of an expansion that has not been prepared.
    pub const NONE: Self = Self { offsets: ptr::null_mut(), rows: 0, total: 0 };
}

/// What a sort needs beyond its main pass.
#[derive(Clone, Copy, Debug)]
pub struct SortNeeds {
    /// How many times [`Pass::Round`] runs.
    pub rounds: u32,
    /// The size of each buffer.
    pub buffer_bytes: usize,
    /// The size of the table of splits.
    pub split_bytes: usize,
    /// The size of the table of rows.
    pub row_bytes: usize,
}

/// The memory in which the passes of a merge or a sort meet.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MergeSpace {
    /// The table that [`Pass::Splits`] writes.
    pub splits: *mut u8,
    /// The buffer that a sort's pass before wrote.
    pub from: *mut u8,
    /// The buffer for the pass after, if there is one.
    pub to: *mut u8,
    /// Where the main pass notes the first row of each tile.
    pub rows: *mut u8,
    /// The number of rounds before this one.
    pub round: u32,
}

/// The first parameter of every kernel. A null pointer means that there is no such thing.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Launch {
    /// This launch's own status, zeroed. It comes first, where the code that `upthrust-build` adds to a kernel that can
    /// panic looks for it. Such a kernel must be given one.
    pub status: *mut Status,
    /// The first position of the source to run.
    pub start: usize,
    /// The position to stop at, or [`Table::UNREAD`] for the source's end, when only the device knows it.
    pub end: usize,
    /// The extent that the source had when the host checked the plan. It means nothing if the end is unread.
    pub extent: usize,
    /// A length that an earlier launch left on the device, and that also limits the source.
    pub limit: *const usize,
    /// The columns of up to two outputs.
    pub columns: [[*mut u8; MAX_COLUMNS]; 2],
    /// The items that each output holds.
    pub capacities: [usize; 2],
    /// Whether items beyond the capacities are only counted. Otherwise they are a fault.
    pub tolerates_excess: bool,
    /// How many of a counted output's items make one of the caller's, where a wide item is moved in parts.
    pub parts: Divisor,
    /// The status of the launch that produced the inputs. If that failed, this one only passes its fault on.
    pub upstream: *const Status,
    /// Zeroed memory in which tiles meet.
    pub scratch: *mut u64,
    /// How many consecutive spans a warp takes, in the kernels that loop.
    pub spans_per_warp: usize,
    /// Zeroed memory that the passes share: a scatter's table of claims, or a word for the totals of rows.
    pub claims: *mut u64,
    /// The words in that table.
    pub claim_words: usize,
    /// The offsets of the expansions, in the order in which they are prepared.
    pub tables: [Table; MAX_EXPANSIONS],
    /// How many of the tables are written.
    pub ready_tables: usize,
    /// The memory of a merge or a sort.
    pub merge: MergeSpace,
}

// SAFETY: it only carries addresses, and using them is unsafe.
unsafe impl Sync for Launch {}

impl Launch {
    /// A launch over the whole source, with no outputs.
    pub const BLANK: Self = Self {
        start: 0,
        end: 0,
        extent: 0,
        limit: ptr::null(),
        columns: [[ptr::null_mut(); MAX_COLUMNS]; 2],
        capacities: [0; 2],
        tolerates_excess: false,
        parts: Divisor::ONE,
        upstream: ptr::null(),
        status: ptr::null_mut(),
        scratch: ptr::null_mut(),
        spans_per_warp: 1,
        claims: ptr::null_mut(),
        claim_words: 0,
        tables: [Table::NONE; MAX_EXPANSIONS],
        ready_tables: 0,
        merge: MergeSpace {
            splits: ptr::null_mut(),
            from: ptr::null_mut(),
            to: ptr::null_mut(),
            rows: ptr::null_mut(),
            round: 0,
        },
    };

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
