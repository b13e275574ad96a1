//! Merging, and what is built on it: the merge sort, set operations, searches and the join.
//!
//! Nothing here trusts a comparison or the order of its input. A search stays within its range whatever it is told,
//! and each step of a merge takes an item that exists, so the worst outcome is the wrong item.

mod bisect;
mod inputs;
mod ordered;
mod search;
mod set_tiles;
mod sets;
mod sort;
mod staged;
mod tiled;
mod tuning;
mod view;

/// What the crate's prelude takes from here.
pub mod prelude {
    pub use super::ordered::OrderedView;
    pub use super::sort::Sort;
}

/// What the built-in pipelines need.
pub mod internal {
    pub use super::search::each_needle;
    pub use super::sets::{SetOperation, combine_sets};
    pub use super::view::merge;
}
