//! How tiles' totals are combined in a look-back.
//!
//! A prefix passes through a window of 32 tiles in the time that one warp takes to fold it, so that time limits the
//! rate of the whole launch.

use core::mem::MaybeUninit;

use super::warp;
use crate::arch;
use crate::base::WARP_SIZE;

/// An associative operator on totals. Any closure is one.
pub trait Joining<T: Copy> {
    fn join(&self, left: T, right: T) -> T;

    /// Whether joining anything before this total would leave it as it is.
    #[inline(always)]
    fn stands_alone(&self, _total: &T) -> bool {
        false
    }

    /// Joins the values of the `wanted` lanes, each one tile's own, to a total. The result must be that of doing so
    /// from the left, to the bit, so that float sums do not depend on how far other tiles had got.
    ///
    /// # Safety
    /// The wanted lanes must have values, and the whole warp must call it.
    #[inline(always)]
    unsafe fn fold(&self, mut total: T, value: MaybeUninit<T>, wanted: u32) -> T {
        for lane in 0..if size_of::<T>() <= 16 { WARP_SIZE } else { arch::opaque(WARP_SIZE) } {
            let value = arch::warp_shuffle_idx(value, lane);
            if wanted >> lane & 1 == 1 {
                // SAFETY: a wanted lane has a value.
                total = self.join(total, unsafe { value.assume_init() });
            }
        }
        total
    }
}

impl<T: Copy, F: Fn(T, T) -> T> Joining<T> for F {
    #[inline(always)]
    fn join(&self, left: T, right: T) -> T {
        self(left, right)
    }
}

/// An operator, and its identity if grouping cannot change a bit of its results. A window is then folded as a tree.
pub struct Regrouping<F, T>(pub F, pub Option<T>);

impl<T: Copy, F: Fn(T, T) -> T> Joining<T> for Regrouping<F, T> {
    #[inline(always)]
    fn join(&self, left: T, right: T) -> T {
        self.0(left, right)
    }

    #[inline(always)]
    unsafe fn fold(&self, total: T, value: MaybeUninit<T>, wanted: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe {
            let Some(identity) = self.1 else { return self.0.fold(total, value, wanted) };
            let through = warp::scan(if_wanted(value, wanted).unwrap_or(identity), WARP_SIZE, &self.0);
            self.0(total, arch::warp_shuffle_idx(through, warp::LAST_LANE))
        }
    }
}

/// [`Joining::fold`], in time that follows the number of wanted lanes.
///
/// # Safety
/// As for `fold`.
#[inline(always)]
pub unsafe fn fold_few<T: Copy>(mut total: T, value: MaybeUninit<T>, mut wanted: u32, join: impl Fn(T, T) -> T) -> T {
    while wanted != 0 {
        // SAFETY: a wanted lane has a value.
        total = join(total, unsafe { arch::warp_shuffle_idx(value, wanted.trailing_zeros()).assume_init() });
        wanted &= wanted - 1;
    }
    total
}

/// The wanted lanes' values, with `None` in the rest.
///
/// # Safety
/// As for `fold`.
#[inline(always)]
pub unsafe fn if_wanted<T>(value: MaybeUninit<T>, wanted: u32) -> Option<T> {
    // SAFETY: a wanted lane has a value.
    if wanted >> warp::lane() & 1 == 1 { Some(unsafe { value.assume_init() }) } else { None }
}

/// Adds counts, which can be done in any order. Those of 32 tiles fit in 32 bits.
pub struct Counts;

impl<const SIDES: usize> Joining<[usize; SIDES]> for Counts {
    #[inline(always)]
    fn join(&self, mut left: [usize; SIDES], right: [usize; SIDES]) -> [usize; SIDES] {
        for side in 0..SIDES {
            left[side] += right[side];
        }
        left
    }

    #[inline(always)]
    unsafe fn fold(
        &self,
        mut total: [usize; SIDES],
        value: MaybeUninit<[usize; SIDES]>,
        wanted: u32,
    ) -> [usize; SIDES] {
        // SAFETY: the caller's promise.
        let counts = unsafe { if_wanted(value, wanted) }.unwrap_or([0; SIDES]);
        for side in 0..SIDES {
            total[side] += warp::sum(counts[side] as u32) as usize;
        }
        total
    }
}
