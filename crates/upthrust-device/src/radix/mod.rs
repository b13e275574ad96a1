//! Radix sort.

/// What the built-in pipelines need.
pub mod internal {}
