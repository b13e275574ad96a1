//! The built-in pipelines. This module is also compiled for the GPU, as a user's is.
//!
//! To keep them few, items that are only moved go as units of 1, 2, 4, 8 or 16 bytes, `parts` to an item; indices and
//! counts go as bytes with a `Format`; and signed and unsigned numbers share a kernel.

pub mod aggregates;
mod arithmetic;
mod bookkeeping;
mod edges;
mod histograms;
pub mod layouts;
mod masked;
pub mod matrices;
pub mod merge;
mod moves;
mod numbers;
mod queries;
pub mod radix;
mod rows;
mod runs;
pub mod selection;

pub use arithmetic::*;
pub use bookkeeping::*;
pub use edges::*;
pub use histograms::*;
pub use masked::*;
pub use moves::*;
pub use numbers::*;
pub use queries::*;
pub use rows::*;
pub use runs::*;
