//! Trees.

use super::Row;

pub const ROWS: &[Row] = &[];
