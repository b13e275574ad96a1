//! What a stretch of runs tells those after it.

use core::mem::MaybeUninit;

use crate::arch;
use crate::coop::{Joining, fold_few, if_wanted, warp};

/// The number of heads in a stretch, and its total from the last of them on.
#[derive(Clone, Copy)]
pub struct Tally<T> {
    pub heads: usize,
    pub total: T,
}

/// Joins tallies, with an operator on their totals.
pub struct Tallies<F>(pub F);

impl<T: Copy, F: Fn(T, T) -> T> Joining<Tally<T>> for Tallies<F> {
    #[inline(always)]
    fn join(&self, left: Tally<T>, right: Tally<T>) -> Tally<T> {
        let total = if right.heads > 0 { right.total } else { self.0(left.total, right.total) };
        Tally { heads: left.heads + right.heads, total }
    }

    #[inline(always)]
    unsafe fn fold(&self, total: Tally<T>, value: MaybeUninit<Tally<T>>, wanted: u32) -> Tally<T> {
        // SAFETY: the caller's promise.
        unsafe {
            let heads = if_wanted(value, wanted).map_or(0, |tally| tally.heads as u32);
            let from_last_head = wanted & !0 << (arch::warp_vote_ballot(heads > 0) | 1).ilog2();
            let last = fold_few(total, value, from_last_head, |left, right| self.join(left, right));
            Tally { heads: total.heads + warp::sum(heads) as usize, total: last.total }
        }
    }
}
