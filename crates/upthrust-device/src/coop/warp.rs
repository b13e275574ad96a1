//! What the 32 threads of a warp do together. All of them must make each call.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::tuning::WIDEST_UNROLLED_TOTAL;
use super::{Batch, Span};
use crate::arch;
use crate::base::{TileLayout, WARP_SIZE, join};

pub const LAST_LANE: u32 = WARP_SIZE - 1;

#[inline(always)]
pub fn lane() -> u32 {
    arch::thread_idx_x() % WARP_SIZE
}

/// The votes of the lanes before this one.
#[inline(always)]
pub fn votes_before(votes: u32) -> u32 {
    (votes & ((1 << lane()) - 1)).count_ones()
}

/// The inclusive scan of the first `lanes` lanes, a power of two.
#[inline(always)]
pub fn scan<T: Copy>(mut value: T, lanes: u32, operator: impl Fn(T, T) -> T) -> T {
    for step in 0..lanes.ilog2() {
        let earlier = arch::warp_shuffle_up(value, 1 << step);
        if lane() >= 1 << step {
            value = operator(earlier, value);
        }
    }
    value
}

/// The sum over the warp, in every lane.
#[inline(always)]
pub fn sum(value: u32) -> u32 {
    arch::warp_shuffle_idx(scan(value, WARP_SIZE, u32::wrapping_add), LAST_LANE)
}

/// The total of one value from each lane, in every lane.
#[inline(always)]
pub fn total_of_lanes<T: Copy>(value: Option<T>, operator: &impl Fn(T, T) -> T) -> Option<T> {
    arch::warp_shuffle_idx(scan(value, WARP_SIZE, |left, right| join(left, right, operator)), LAST_LANE)
}

/// The total of the values of the first `count` lanes, in every lane.
///
/// # Safety
/// Those lanes must have values, and there must be one.
#[inline(always)]
pub unsafe fn total_of_first_lanes<T: Copy>(mut value: MaybeUninit<T>, count: u32, operator: &impl Fn(T, T) -> T) -> T {
    // For a wide value, a loop over the steps keeps the code small, and leaves the value in registers.
    let is_wide = size_of::<T>() > WIDEST_UNROLLED_TOTAL;
    let reach = if lane() < count { lane() } else { 0 };
    for step in 0..if is_wide { arch::opaque(WARP_SIZE.ilog2()) } else { WARP_SIZE.ilog2() } {
        if is_wide {
            arch::keep_rolled();
        }
        let earlier = arch::warp_shuffle_unrolled(value, lane().wrapping_sub(1 << step) % WARP_SIZE);
        if reach >= 1 << step {
            // SAFETY: this lane has a value, and then so has an earlier one.
            value = MaybeUninit::new(unsafe { operator(earlier.assume_init(), value.assume_init()) });
        }
    }
    // SAFETY: the caller's promise.
    unsafe { arch::warp_shuffle_unrolled(value, count - 1).assume_init() }
}

/// Replaces the items of a span with their inclusive scan, and returns their total in every lane. The operator is
/// applied only to neighbouring stretches of real items.
///
/// # Safety
/// The span must not be empty, and no lane's batch may have dropped an item.
#[inline(always)]
pub unsafe fn scan_span<T: Copy, L: TileLayout>(
    span: Span<L>,
    batch: &mut Batch<T, L>,
    operator: &impl Fn(T, T) -> T,
) -> T {
    let combine = |left: MaybeUninit<T>, right: MaybeUninit<T>| {
        // SAFETY: each use below is guarded by the later operand being covered, and then so is the earlier.
        MaybeUninit::new(unsafe { operator(left.assume_init(), right.assume_init()) })
    };
    let mut carry = MaybeUninit::uninit();
    for row in 0..L::ROWS {
        let (span, first) = (span.refreshed(), row * L::RUN);
        let row_start = first as u32 * WARP_SIZE;
        if row_start >= span.len {
            continue;
        }
        let mut through = batch.slot(first);
        for item in first + 1..first + L::RUN {
            if span.covers(item) {
                through = combine(through, batch.slot(item));
                batch.set_slot(item, through);
            }
        }
        for step in 0..WARP_SIZE.ilog2() {
            let earlier = arch::warp_shuffle_up(through, 1 << step);
            if span.covers(first) && lane() >= 1 << step {
                through = combine(earlier, through);
            }
        }
        let mut before = arch::warp_shuffle_up(through, 1);
        if row > 0 && span.covers(first) {
            before = if lane() == 0 { carry } else { combine(carry, before) };
        }
        for item in first..first + L::RUN {
            if span.covers(item) && (row > 0 || lane() > 0) {
                batch.set_slot(item, combine(before, batch.slot(item)));
            }
        }
        let last_lane = ((span.len - row_start - 1) / L::RUN as u32).min(LAST_LANE);
        let row_total = arch::warp_shuffle_idx(through, last_lane);
        carry = if row == 0 { row_total } else { combine(carry, row_total) };
    }
    // SAFETY: the first row has an item.
    unsafe { carry.assume_init() }
}

/// Moves each item of a span to the next position. The first item is left unspecified.
#[inline(always)]
pub fn shift_span<T: Copy, L: TileLayout>(batch: &mut Batch<T, L>) {
    let mut last_of_previous_row = MaybeUninit::uninit();
    for row in 0..L::ROWS {
        let (first, last) = (row * L::RUN, batch.slot(row * L::RUN + L::RUN - 1));
        for step in 1..L::RUN {
            batch.set_slot(first + L::RUN - step, batch.slot(first + L::RUN - step - 1));
        }
        let handed_on = if lane() == LAST_LANE { last_of_previous_row } else { last };
        batch.set_slot(first, arch::warp_shuffle_idx(handed_on, (lane() + LAST_LANE) % WARP_SIZE));
        last_of_previous_row = last;
    }
}

/// Numbers the items whose bits are set in `chosen`, in the span's order, and calls `place` with each item and rank.
/// Returns how many the warp has.
#[inline(always)]
pub fn rank_span<L: TileLayout>(chosen: u64, mut place: impl FnMut(usize, u32)) -> u32 {
    // One scan serves several rows, whose counts lie side by side in a word.
    let field_bits = if L::RUN * (WARP_SIZE as usize) < 256 { 8 } else { 16 };
    let (rows_per_word, field_mask) = (32 / field_bits, (1 << field_bits) - 1);
    let mut earlier_rows = 0;
    for word in 0..L::ROWS.div_ceil(rows_per_word) {
        let rows = (L::ROWS - word * rows_per_word).min(rows_per_word);
        let mut counts = 0;
        for field in 0..rows {
            let run = (chosen >> ((word * rows_per_word + field) * L::RUN)) as u32 & ((1 << L::RUN) - 1);
            counts |= run.count_ones() << (field * field_bits);
        }
        let through = scan(counts, WARP_SIZE, u32::wrapping_add);
        let (before, totals) = (through - counts, arch::warp_shuffle_idx(through, LAST_LANE));
        for field in 0..rows {
            let first = (word * rows_per_word + field) * L::RUN;
            let mut rank = earlier_rows + (before >> (field * field_bits) & field_mask);
            for item in first..first + L::RUN {
                if chosen >> item & 1 == 1 {
                    place(item, rank);
                    rank += 1;
                }
            }
            earlier_rows += totals >> (field * field_bits) & field_mask;
        }
    }
    earlier_rows
}

/// A bisection by the whole warp, 32 ways at a time. Its probes are aligned, so warps share them in the cache.
#[inline(always)]
pub fn bisect_together(Range { mut start, mut end }: Range<usize>, mut passes: impl FnMut(usize) -> bool) -> usize {
    while start < end {
        let shift = usize::BITS - ((end - start - 1) / WARP_SIZE as usize).leading_zeros();
        let edge = move |number: u32| ((start >> shift) + number as usize) << shift;
        let probe = edge(lane() + 1) - 1;
        let passed = arch::warp_vote_ballot(probe < end && passes(probe)).trailing_ones();
        (start, end) = (start.max(edge(passed)), end.min(edge(passed + 1) - 1));
    }
    start
}
