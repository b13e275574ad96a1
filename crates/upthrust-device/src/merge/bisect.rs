//! Searches for the first number that fails a test. Whatever the test says, they end, and within their range.

use core::ops::Range;

use crate::arch::{self, WARP_SIZE};
use crate::warp;

/// The first number of the range that fails, or its end.
#[inline(always)]
pub fn bisect(Range { mut start, mut end }: Range<usize>, mut passes: impl FnMut(usize) -> bool) -> usize {
    while start < end {
        let middle = (start + end) / 2;
        if passes(middle) { start = middle + 1 } else { end = middle }
    }
    start
}

/// Like [`bisect`], in time that depends only on how far it goes.
#[inline(always)]
pub fn gallop(Range { mut start, end }: Range<usize>, mut passes: impl FnMut(usize) -> bool) -> usize {
    let mut stride = 1;
    while start + stride <= end && passes(start + stride - 1) {
        start += stride;
        stride *= 2;
    }
    bisect(start..end.min(start + stride - 1), passes)
}

/// Like [`bisect`], by the whole warp, 32 ways at a time. Its probes are aligned, so that warps share them in the cache.
#[inline(always)]
pub fn bisect_together(Range { mut start, mut end }: Range<usize>, mut passes: impl FnMut(usize) -> bool) -> usize {
    while start < end {
        let shift = usize::BITS - ((end - start - 1) / WARP_SIZE as usize).leading_zeros();
        let edge = move |number: u32| ((start >> shift) + number as usize) << shift;
        let probe = edge(warp::lane() + 1) - 1;
        let passed = arch::warp_vote_ballot(probe < end && passes(probe)).trailing_ones();
        (start, end) = (start.max(edge(passed)), end.min(edge(passed + 1) - 1));
    }
    start
}
