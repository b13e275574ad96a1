//! What the example programs share: their common flags, output, reporting and input readers. The code that
//! their tests and the benchmarks call is here too.

mod allocator;
pub mod applications;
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
