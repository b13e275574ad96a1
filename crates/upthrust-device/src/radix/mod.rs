//! Radix sort, a byte at a time from the lowest.
//!
//! Long rows, of which a whole slice is one, are read once to `count` every digit, and then moved by one `sweep` for
//! each digit. `short` rows, or a `lone` one, are sorted by one launch, in shared memory.

mod count;
#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
mod ends;
mod key;
mod lone;
mod look_back;
mod permutation;
mod pieces;
mod rank;
mod short;
mod slots;
mod sweep;
mod tuning;

/// The values that a digit can have. A block has a thread for each.
const BINS: u32 = 256;

/// What the built-in pipelines need.
pub mod internal {
    pub use super::count::{CountDigits, counts_per_row};
    pub use super::ends::Ends;
    pub use super::key::Key;
    pub use super::lone::{SortLoneRow, longest_lone_row};
    pub use super::permutation::Permutation;
    pub use super::pieces::Piece;
    pub use super::short::{SortShortRows, is_short, long_rows};
    pub use super::sweep::{Cargo, Carried, Digit, Sweep, piece_len};
}
