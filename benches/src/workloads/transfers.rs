//! Transfers.

use super::Row;

pub const ROWS: &[Row] = &[];
