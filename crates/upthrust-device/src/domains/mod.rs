//! Trees, and the loops over frontiers that graphs use. No layer below names them.

pub mod frontier;
pub mod tree;
