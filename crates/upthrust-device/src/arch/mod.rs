//! The only place that knows how PTX is produced. Names follow `cuda_std`'s.
//!
//! On the host, the same functions use plain memory and atomics, and hand what needs other threads to the emulator.
//! Every thread of the warp or block must reach a barrier, shuffle or vote, from the same place. The unsafe
//! functions need an address that is valid, and aligned, for what they move.
#![allow(missing_docs, clippy::missing_safety_doc)]

#[cfg(not(target_arch = "nvptx64"))]
pub mod for_emulator_tests;
#[cfg(not(target_arch = "nvptx64"))]
mod host;
#[cfg(target_arch = "nvptx64")]
mod ptx;

#[cfg(not(target_arch = "nvptx64"))]
pub use host::*;
#[cfg(target_arch = "nvptx64")]
pub use ptx::*;

/// The widest access, in bytes, that divides `bytes`.
pub const fn access_width(bytes: usize) -> usize {
    1 << (bytes | 16).trailing_zeros()
}

/// Values larger than this are moved by a loop, so that the code for a wide item stays small. There is room
/// for an item of 128 bytes with the tags and counts that the engines put beside it.
const LARGEST_UNROLLED: usize = 160;

/// How many pieces of `width` bytes cover `bytes`.
#[inline(always)]
pub fn trips(bytes: usize, width: usize) -> usize {
    let pieces = bytes.div_ceil(width);
    if bytes > LARGEST_UNROLLED { opaque(pieces as u32) as usize } else { pieces }
}
