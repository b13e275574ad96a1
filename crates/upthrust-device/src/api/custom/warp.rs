//! A kernel's view of its warp.

use core::marker::PhantomData;

use crate::arch;
use crate::base::WARP_SIZE;
use crate::coop::warp;
use crate::coop::warp::LAST_LANE;

/// 32 consecutive threads of a [`Block`](super::Block), which are its lanes, as seen by one of them.
///
/// Each `unsafe` method is a meeting of the warp alone, and only [`sync`](Self::sync) is a barrier. Operators must be
/// associative, and need not be commutative.
///
/// ```
/// use upthrust::custom::*;
/// use upthrust::prelude::*;
///
/// #[kernel]
/// fn count_odd(block: Block<256>, items: Slice<u32>, count: Atomics<u32>) {
///     let is_odd = items.get(block.position()).is_some_and(|item| item % 2 == 1);
///     // SAFETY: every thread gets here.
///     let odd_lanes = unsafe { block.warp().ballot(is_odd) };
///     if block.warp().lane() == 0 {
///         count.fetch_add(0, odd_lanes.count_ones());
///     }
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Warp<'a>(PhantomData<&'a ()>);

impl Warp<'_> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self(PhantomData)
    }

    /// The warp's number in its block.
    #[inline(always)]
    pub fn index(self) -> usize {
        (arch::thread_idx_x() / WARP_SIZE) as usize
    }

    /// This thread's number in the warp.
    #[inline(always)]
    pub fn lane(self) -> usize {
        warp::lane() as usize
    }

    /// A barrier: waits for the other lanes, and sees what they wrote before it.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the warp.
    #[doc(alias = "__syncwarp")]
    #[inline(always)]
    #[track_caller]
    pub unsafe fn sync(self) {
        arch::sync_warp();
    }

    /// The value that the lane `from % 32` gives.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the warp.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn shuffle<T: Copy + 'static>(self, value: T, from: usize) -> T {
        arch::warp_shuffle_idx(value, from as u32 % WARP_SIZE)
    }

    /// The lanes' votes, with that of lane 0 in the lowest bit.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the warp.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn ballot(self, vote: bool) -> u32 {
        arch::warp_vote_ballot(vote)
    }

    /// The total of all lanes' values, in the order of the lanes.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the warp.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn reduce<T: Copy + 'static>(self, value: T, operator: impl Fn(T, T) -> T) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.inclusive_scan(value, operator) }.1
    }

    /// The total of the values up to and including this lane's, and the total of all.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the warp.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn inclusive_scan<T: Copy + 'static>(self, value: T, operator: impl Fn(T, T) -> T) -> (T, T) {
        // The emulator compares the places of the lanes, and for the shuffles below those are always the same.
        #[cfg(not(target_arch = "nvptx64"))]
        arch::warp_vote_ballot(true);
        let through = warp::scan(value, WARP_SIZE, operator);
        (through, arch::warp_shuffle_idx(through, LAST_LANE))
    }

    /// The total of `initial` and the values before this lane's, and the total of `initial` and all the values.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the warp.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn exclusive_scan<T: Copy + 'static>(
        self,
        value: T,
        initial: T,
        operator: impl Fn(T, T) -> T,
    ) -> (T, T) {
        // SAFETY: the caller's promise.
        let (through, total) = unsafe { self.inclusive_scan(value, &operator) };
        let earlier = arch::warp_shuffle_up(through, 1);
        (if warp::lane() == 0 { initial } else { operator(initial, earlier) }, operator(initial, total))
    }
}
