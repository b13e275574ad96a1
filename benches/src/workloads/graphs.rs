//! Layers and bisimulation.

use super::Row;

pub const ROWS: &[Row] = &[];
