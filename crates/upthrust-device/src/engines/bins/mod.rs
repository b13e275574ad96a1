//! Totals of any items in numbered bins, by any associative and commutative operator, and with no atomics.
//!
//! Each warp goes through a stretch of its own, and keeps its totals in shared memory. A table then has a row of totals
//! for each stretch, and its columns are folded. Nothing depends on timing, so floats have the same bits on every run.

pub mod dictionary;
mod marks;
pub mod pages;
pub mod private;
pub mod table;

use crate::base::Value;

/// A number that is beyond all bins.
const NO_BIN: u32 = u32::MAX;

/// Finds the bin of a key.
pub trait Binning<K>: Value {
    /// Whether a key that has no bin is a fault. Otherwise the launch gives up, and its table must not be used.
    const IS_STRICT: bool;

    /// The bin, which may be beyond those that there is room for.
    ///
    /// # Safety
    /// Its memory must be this processor's.
    unsafe fn bin_of(&self, key: K) -> usize;

    /// The bin, if there is a key and that many looks find it, and otherwise [`NO_BIN`].
    ///
    /// # Safety
    /// As for `bin_of`.
    unsafe fn known_bin_of(&self, key: Option<K>, looks: u32) -> u32;

    /// Whether some thread has found that this many bins are too few.
    ///
    /// # Safety
    /// As for `bin_of`.
    unsafe fn exceeds(&self, bins: usize) -> bool;
}

/// The keys are the bins.
#[derive(Clone, Copy)]
pub struct Direct;

impl Binning<usize> for Direct {
    const IS_STRICT: bool = true;

    #[inline(always)]
    unsafe fn bin_of(&self, bin: usize) -> usize {
        bin
    }

    #[inline(always)]
    unsafe fn known_bin_of(&self, bin: Option<usize>, _: u32) -> u32 {
        bin.and_then(|bin| u32::try_from(bin).ok()).unwrap_or(NO_BIN)
    }

    #[inline(always)]
    unsafe fn exceeds(&self, _: usize) -> bool {
        false
    }
}
