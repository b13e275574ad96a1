//! Columns from JSON and JSON Lines.
//!
//! Values stay slices of the file's text, which keeps numbers exact and lets a message find a value's line.

use std::fmt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use arrow_array::LargeListArray;
use arrow_array::builder::{LargeListBuilder, LargeStringBuilder};
use arrow_schema::DataType;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{cast, check, choose};
use crate::text::{self, excerpt};

/// Reads JSON text as [`read`](super::read) does a file. Where `is_lines`, each value is a row; otherwise a lone array
/// holds the rows. Rows that are plain lists need no column, unless several are wanted.
pub fn parse(text: &str, is_lines: bool, wanted: &[Option<&str>], items: &DataType) -> Result<Vec<LargeListArray>> {
    ensure!(!text.starts_with("PAR1"), "this is a Parquet file, so its name must end in .parquet");
    let rows = row_values(text, is_lines)?;
    let has_columns = wanted.len() > 1 || rows.first().is_some_and(|first| kind(first) == "an object");
    let place = |value: &RawValue, row: usize, name: Option<&str>| {
        let column = name.filter(|_| has_columns).map_or(String::new(), |name| format!(", column {name:?}"));
        format!("line {}, row {}{column}", line_at(text, value.get()), row + 1)
    };
    let read_column = |wanted: &Option<&str>| {
        let (mut lists, mut name) = (LargeListBuilder::new(LargeStringBuilder::new()), wanted.map(String::from));
        for (row, &value) in rows.iter().enumerate() {
            let list =
                if has_columns { member(value, &mut name).with_context(|| place(value, row, None))? } else { value };
            require("a list", list).with_context(|| place(list, row, name.as_deref()))?;
            for (number, item) in (1..).zip(serde_json::from_str::<Vec<&RawValue>>(list.get())?) {
                require("a number", item)
                    .with_context(|| format!("{}, item {number}", place(item, row, name.as_deref())))?;
                lists.values().append_value(item.get());
            }
            lists.append(true);
        }
        cast(&lists.finish(), items)
    };
    let columns = wanted.iter().map(read_column).collect::<Result<Vec<_>>>()?;
    check(&columns, |column, row| place(rows[row], row, wanted[column]))?;
    Ok(columns)
}

/// The values that stand for rows.
fn row_values(text: &str, is_lines: bool) -> Result<Vec<&RawValue>> {
    let (mut stream, mut values) = (serde_json::Deserializer::from_str(text).into_iter(), Vec::new());
    while let Some(value) = stream.next() {
        // An unclosed bracket is noticed only further on, so the message also says where the value starts.
        let rest = text[stream.byte_offset()..].trim_start();
        values.push(value.map_err(|error| {
            let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or("");
            let near = excerpt(&line[line.floor_char_boundary(error.column().saturating_sub(1))..]);
            anyhow!("line {}: the value that starts here is not valid JSON: {error}, at {near}", line_at(text, rest))
        })?);
    }
    let members: Vec<&RawValue> = match values[..] {
        [] if !is_lines => bail!("the file is empty; [] stands for no rows"),
        [only] if kind(only) == "a list" => serde_json::from_str(only.get())?,
        _ => return Ok(values),
    };
    // A lone array could be one row or all of them. Where it contradicts the file's name, do not guess.
    let (line, found) = (line_at(text, values[0].get()), members.first().map(|first| kind(first)));
    match (is_lines, found) {
        (false, Some("a number")) => bail!("line {line}: this is one row of numbers, so name the file .jsonl"),
        (true, Some("a list" | "an object")) => bail!("line {line}: this is a list of rows, so name the file .json"),
        _ => Ok(if is_lines { values } else { members }),
    }
}

/// An object's member of that name. With no name it is the only one, whose name later rows must then have too.
fn member<'a>(object: &'a RawValue, name: &mut Option<String>) -> Result<&'a RawValue> {
    require("an object", object)?;
    let members = serde_json::Deserializer::from_str(object.get()).deserialize_map(MembersInOrder)?;
    let chosen = choose(&Vec::from_iter(members.iter().map(|(name, _)| name.as_str())), name.as_deref())?;
    name.get_or_insert_with(|| members[chosen].0.clone());
    Ok(members[chosen].1)
}

/// Lists an object's members, where a map would hide a repeated name.
struct MembersInOrder;

impl<'de> Visitor<'de> for MembersInOrder {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn kind(value: &RawValue) -> &'static str {
    match value.get().bytes().next() {
        Some(b'n') => "null",
        Some(b't' | b'f') => "a boolean",
        Some(b'"') => "text",
        Some(b'[') => "a list",
        Some(b'{') => "an object",
        _ => "a number",
    }
}

fn require(expected: &str, value: &RawValue) -> Result<()> {
    ensure!(kind(value) == expected, "expected {expected}, found {}: {}", kind(value), excerpt(value.get()));
    Ok(())
}

/// The line on which a part of the text starts.
fn line_at(text: &str, part: &str) -> usize {
    let before = &text[..part.as_ptr().addr() - text.as_ptr().addr()];
    text::lines(before).count() + usize::from(before.is_empty() || before.ends_with(['\r', '\n']))
}
