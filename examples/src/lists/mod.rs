//! Reads columns of lists of numbers from JSON, JSON Lines and Parquet files, as Arrow arrays.

mod json;
mod parquet;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, LargeListArray};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::DataType;
pub use json::parse;

use crate::text;

/// Reads the `wanted` columns, whose lists must be equally long within each row. `None` stands for the only column.
/// The `items` are `Float64`, or `LargeUtf8`, which holds any number exactly. The extension gives the format.
pub fn read(path: &Path, wanted: &[Option<&str>], items: &DataType) -> Result<Vec<LargeListArray>> {
    let columns = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("parquet" | "parq" | "pq") => parquet::read(path, wanted, items),
        other => text::read_bytes(path, 4).and_then(|bytes| {
            parse(&encoding_rs::UTF_8.decode(&bytes).0, matches!(other, Some("jsonl" | "ndjson")), wanted, items)
        }),
    };
    columns.with_context(|| path.display().to_string())
}

/// The position among `names` of the `wanted` column, or else of the only one. Letter case counts only where it
/// tells columns apart.
fn choose(names: &[&str], wanted: Option<&str>) -> Result<usize> {
    let Some(wanted) = wanted else {
        ensure!(names.len() == 1, "choose a column with --column; the columns are {names:?}");
        return Ok(0);
    };
    let is_exact = names.contains(&wanted);
    let is_match = |name: &str| if is_exact { name == wanted } else { name.eq_ignore_ascii_case(wanted) };
    let mut matches = (0..names.len()).filter(|&position| is_match(names[position]));
    let position =
        matches.next().with_context(|| format!("there is no column {wanted:?}; the columns are {names:?}"))?;
    ensure!(matches.next().is_none(), "more than one column is named {wanted:?}");
    Ok(position)
}

/// Gives the lists items of another type.
fn cast(lists: &dyn Array, items: &DataType) -> Result<LargeListArray> {
    Ok(arrow_cast::cast(lists, &DataType::new_large_list(items.clone(), true))?.as_list().clone())
}

/// Refuses nulls, numbers that are not finite, and rows whose lists differ in length. `place` says where a column's
/// row is in the file.
fn check(columns: &[LargeListArray], place: impl Fn(usize, usize) -> String) -> Result<()> {
    for (column, lists) in columns.iter().enumerate() {
        let items = lists.values();
        let is_finite = |item| match items.as_primitive_opt::<Float64Type>() {
            Some(floats) => floats.value(item).is_finite(),
            None => items.as_string::<i64>().value(item).ends_with(|last: char| last.is_ascii_digit()),
        };
        for (row, ends) in lists.offsets().windows(2).enumerate() {
            let (start, len, first_len) = (ends[0] as usize, ends[1] - ends[0], columns[0].value_length(row));
            ensure!(lists.is_valid(row), "{}: expected a list, found null", place(column, row));
            ensure!(len == first_len, "{}: its length is {len}, but others have {first_len}", place(column, row));
            if let Some(item) = (start..ends[1] as usize).find(|&item| items.is_null(item) || !is_finite(item)) {
                let shown = ArrayFormatter::try_new(items, &FormatOptions::new().with_null("null"))?;
                let (place, number) = (place(column, row), item - start + 1);
                bail!("{place}, item {number}: expected a finite number, found {}", shown.value(item));
            }
        }
    }
    Ok(())
}
