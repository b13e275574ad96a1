//! The kernels for runs of consecutive items: those with equal keys, or those of a row.

pub mod first_pass;
pub mod reduce;
pub mod row_tiles;
mod row_wraps;
pub mod rows;
pub mod scan;
pub mod short_rows;
mod span;
mod stage;
pub mod staged_rows;
mod tail;
mod tally;
pub mod tiled_rows;
pub mod walked_rows;
