//! How algorithms follow each other: the views of their results, the plans that end a pipeline, and the entry point
//! that finds a launch's kernel.

pub mod by_row;
pub mod deferred;
pub mod dense;
pub mod endings;
pub mod entry;
pub mod expand;
pub mod kinds;
pub mod merges;
pub mod planned;
pub mod row_loops;
pub mod selection;
#[cfg(target_arch = "nvptx64")]
pub mod unnamed;
pub mod writing;
