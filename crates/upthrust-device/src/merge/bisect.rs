//! Searches for the first number that fails a test. Whatever the test says, they end, and within their range.

use core::ops::Range;

use num_traits::PrimInt;

use crate::arch::{self, WARP_SIZE};
use crate::warp;

/// The first number of the range that fails, or its end.
#[inline(always)]
pub fn bisect<I: PrimInt>(Range { mut start, mut end }: Range<I>, mut passes: impl FnMut(I) -> bool) -> I {
    while start < end {
        let middle = (start + end) >> 1;
        if passes(middle) { start = middle + I::one() } else { end = middle }
    }
    start
}

/// Like [`bisect`], in time that depends only on how far it goes.
#[inline(always)]
pub fn gallop<I: PrimInt>(Range { mut start, end }: Range<I>, mut passes: impl FnMut(I) -> bool) -> I {
    let mut skipped = I::zero();
    while start + skipped < end && passes(start + skipped) {
        start = start + skipped + I::one();
        skipped = skipped + skipped + I::one();
    }
    bisect(start..end.min(start + skipped), passes)
}

/// Like [`bisect`], by the whole warp, 32 ways at a time. Its probes are aligned, so warps share them in the cache.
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
