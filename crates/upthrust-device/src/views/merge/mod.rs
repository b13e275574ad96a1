//! Merges and set operations as views, which find each item by a search. `engines::merge` writes all of them faster.
//!
//! Nothing here trusts a comparison or the order of its input. A search stays within its range whatever it is told,
//! and each step of a merge takes an item that exists, so the worst outcome is the wrong item.

pub mod inputs;
pub mod merging;
pub mod sets;
pub mod staged;
