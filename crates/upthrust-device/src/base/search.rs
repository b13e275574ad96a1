//! Searches for the first number that fails a test. Whatever the test says, they end, and within their range.

use core::ops::Range;

use num_traits::PrimInt;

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
