//! Tables: structs that are stored as one column for each field, and that code reads a row at a time.

mod record;
mod rows;
mod view;

pub use record::{Convert, Fields, InPipeline, Nothing, OneRow, Record, Storage};
pub use rows::TableRows;
pub use view::Table;
