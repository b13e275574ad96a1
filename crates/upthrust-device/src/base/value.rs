//! The small traits and functions that every layer uses.

/// What flows between stages: any plain value, tuples and slices included.
pub trait Value: Copy + Send + Sync {}

impl<T: Copy + Send + Sync> Value for T {}

/// Keeps a public trait from being implemented elsewhere.
pub trait Sealed {}

/// `Ord::max` cannot be called in a constant.
pub const fn max(left: usize, right: usize) -> usize {
    if left > right { left } else { right }
}

/// `Ord::min` cannot be called in a constant.
pub const fn min(left: usize, right: usize) -> usize {
    if left < right { left } else { right }
}

/// The bits that it takes to number `count` things. Unlike `ilog2`, it has no way to panic.
#[inline(always)]
pub const fn ceil_log2(count: usize) -> u32 {
    usize::BITS - count.saturating_sub(1).leading_zeros()
}
