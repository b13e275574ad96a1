//! What the example programs share: their common flags, output, reporting and input readers. Their pipelines
//! are here too, since a package has one module that is compiled for the GPU.

mod flags;
pub mod graphs;
mod input;
pub mod lines;
pub mod lists;
mod output;
pub mod pipelines;
pub mod report;

pub use flags::CommonFlags;
pub use input::read_file;
pub use output::{Destination, Output};
