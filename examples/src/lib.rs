//! What the example programs share: their common flags, output, reporting and input readers. Their pipelines
//! are here too, since a package has one module that is compiled for the GPU.

mod allocator;
mod flags;
pub mod graphs;
pub mod lists;
pub mod number;
pub mod output;
pub mod pipelines;
pub mod report;
pub mod table;
pub mod text;

pub use flags::CommonFlags;
