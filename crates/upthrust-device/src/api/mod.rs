//! The methods that pipelines are written with, and the parts of a kernel of the user's own.

pub mod adaptors;
pub mod aggregates;
pub mod custom;
pub mod each_row;
pub mod endings;
pub mod filtered_rows;
pub mod layouts;
pub mod math;
pub mod matrix;
pub mod ordered;
pub mod random;
mod reshapes;
mod row_selections;
pub mod runs;
pub mod selections;
pub mod summaries;
pub mod updates;
pub mod zip;
