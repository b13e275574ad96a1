//! What the example programs share: their common flags, output, reporting and input readers.

mod flags;
pub mod lists;
mod output;
pub mod report;

pub use flags::CommonFlags;
pub use output::{Destination, Output};
