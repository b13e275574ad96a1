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
    let rows = match json_layout(path) {
        Some(layout) => json::read(path).and_then(|text| json::parse(&text, layout, column, table)),
        None => parquet::read(path, column, table),
    };
    rows.with_context(|| path.display().to_string())
}

/// Like [`read`], for several columns whose lists must have the same length within each row.
pub fn read_aligned(path: &Path, names: &[&str], table: &mut NumberTable) -> Result<Vec<Rows>> {
    let columns = match json_layout(path) {
        Some(layout) => json::read(path).and_then(|text| json::parse_aligned(&text, layout, names, table)),
        None => parquet::read_aligned(path, names, table),
    };
    columns.with_context(|| path.display().to_string())
}

/// Reads the rows of a JSON array of arrays, adding their numbers to `table`.
pub fn parse(json: &str, table: &mut NumberTable) -> Result<Rows> {
    json::parse(json, Layout::Document, None, table)
}

/// There is none for Parquet.
fn json_layout(path: &Path) -> Option<Layout> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("parquet" | "parq" | "pq") => None,
        Some("jsonl" | "ndjson") => Some(Layout::Lines),
        _ => Some(Layout::Document),
    }
}
