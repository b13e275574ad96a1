//! Merging, and what is built on it.

/// What the crate's prelude takes from here.
pub mod prelude {}

/// What the built-in pipelines need.
pub mod internal {}
