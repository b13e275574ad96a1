//! Reads rows of numbers from JSON, JSON Lines and Parquet files.

mod column;
mod json;
mod parquet;
mod parquet_number;
mod table;

use std::path::Path;

use anyhow::{Context, Result};

use json::Layout;
pub use table::{NumberTable, Rows};

/// Reads the rows of the file at `path`, adding their numbers to `table`.
///
/// The extension, in any case, gives the format: `.parquet`, `.parq` and `.pq` are Parquet, `.jsonl` and `.ndjson` are
/// JSON Lines, and the rest are JSON. `column` is needed if the file has several columns, and ignored if it has none.
pub fn read(path: &Path, column: Option<&str>, table: &mut NumberTable) -> Result<Rows> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let rows = match extension.to_str() {
        Some("parquet" | "parq" | "pq") => parquet::read(path, column, table),
        Some("jsonl" | "ndjson") => json::read(path, Layout::Lines, column, table),
        _ => json::read(path, Layout::Document, column, table),
    };
    rows.with_context(|| path.display().to_string())
}

/// Reads the rows of a JSON array of arrays, adding their numbers to `table`.
pub fn parse(json: &str, table: &mut NumberTable) -> Result<Rows> {
    json::parse(json, Layout::Document, None, table)
}
