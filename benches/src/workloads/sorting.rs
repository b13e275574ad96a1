//! To be written.

use super::Row;

pub const ROWS: &[Row] = &[];
