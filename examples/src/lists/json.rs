//! Rows from JSON and JSON Lines.
//!
//! Values stay slices of the file's text, which keeps numbers exact and lets a message find a value's line.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{NumberTable, Rows, column};
use crate::input::read_large_file;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// A lone array holds the rows. Several values can only be JSON Lines, so each is a row.
    Document,
    /// Each value is a row, however many lines it spans.
    Lines,
}

pub(super) fn read(path: &Path) -> Result<String> {
    let bytes = read_large_file(path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!text.starts_with("PAR1"), "this is a Parquet file, so its name must end in .parquet");
    Ok(text.into_owned())
}

pub(super) fn parse(text: &str, layout: Layout, column: Option<&str>, table: &mut NumberTable) -> Result<Rows> {
    let values = row_values(text, layout)?;
    let has_columns = values.first().is_some_and(|first| Kind::of(first) == Kind::Object);
    RowReader { text, column: column.map(str::to_owned), has_columns, table, rows: Rows::new() }.read_all(&values)
}

pub(super) fn parse_aligned(text: &str, layout: Layout, names: &[&str], table: &mut NumberTable) -> Result<Vec<Rows>> {
    let values = row_values(text, layout)?;
    let read = |&name: &&str| {
        RowReader { text, column: Some(name.to_owned()), has_columns: true, table, rows: Rows::new() }.read_all(&values)
    };
    let columns = names.iter().map(read).collect::<Result<Vec<_>>>()?;
    column::require_aligned(names, &columns, |row| format!("line {}, row {}", line_of(text, values[row]), row + 1))?;
    Ok(columns)
}

/// The values that stand for rows.
fn row_values(text: &str, layout: Layout) -> Result<Vec<&RawValue>> {
    let values = top_level_values(text)?;
    let members: Vec<&RawValue> = match values[..] {
        [] if layout == Layout::Document => bail!("the file is empty; [] stands for no rows"),
        [only] if Kind::of(only) == Kind::List => serde_json::from_str(only.get())?,
        _ => return Ok(values),
    };
    // A lone array could be one row or all of them. Where it contradicts the file's name, do not guess.
    let holds_only = |kinds: &[Kind]| !members.is_empty() && members.iter().all(|m| kinds.contains(&Kind::of(m)));
    let line = || line_of(text, values[0]);
    match layout {
        Layout::Document if holds_only(&[Kind::Number]) => {
            bail!(
                "line {}: expected a list of rows, found a list of numbers; for one row, name the file .jsonl",
                line()
            )
        }
        Layout::Lines if holds_only(&[Kind::List, Kind::Object]) => {
            bail!(
                "line {}: expected a row of numbers, found a nested list; for a list of rows, name the file .json",
                line()
            )
        }
        Layout::Document => Ok(members),
        Layout::Lines => Ok(values),
    }
}

struct RowReader<'a> {
    text: &'a str,
    column: Option<String>,
    has_columns: bool,
    table: &'a mut NumberTable,
    rows: Rows,
}

impl RowReader<'_> {
    fn read_all(mut self, rows: &[&RawValue]) -> Result<Rows> {
        rows.iter().try_for_each(|row| self.read_row(row))?;
        Ok(self.rows)
    }

    fn read_row(&mut self, row: &RawValue) -> Result<()> {
        let list = if self.has_columns { self.column_of(row).with_context(|| self.position(row))? } else { row };
        Kind::List.require(list).with_context(|| self.position_in_column(list))?;
        for item in serde_json::from_str::<Vec<&RawValue>>(list.get())? {
            let position = || format!("{}, item {}", self.position_in_column(item), self.rows.next_item());
            Kind::Number.require(item).with_context(position)?;
            self.rows.items.push(self.table.add(item.get())?);
        }
        self.rows.end_row();
        Ok(())
    }

    fn column_of<'v>(&mut self, row: &'v RawValue) -> Result<&'v RawValue> {
        Kind::Object.require(row)?;
        let Members(members) = serde_json::from_str(row.get())?;
        let names: Vec<&str> = members.iter().map(|(name, _)| name.as_str()).collect();
        let chosen = column::choose(&names, self.column.as_deref())?;
        // If the first row's only column was taken by default, later rows must have that same one.
        self.column.get_or_insert_with(|| names[chosen].to_owned());
        Ok(members[chosen].1)
    }

    fn position(&self, value: &RawValue) -> String {
        format!("line {}, row {}", line_of(self.text, value), self.rows.next_row())
    }

    fn position_in_column(&self, value: &RawValue) -> String {
        match &self.column {
            Some(name) if self.has_columns => format!("{}, column {name:?}", self.position(value)),
            _ => self.position(value),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Null,
    Boolean,
    Number,
    Text,
    List,
    Object,
}

impl Kind {
    fn of(value: &RawValue) -> Self {
        match value.get().bytes().next() {
            Some(b'n') => Self::Null,
            Some(b't' | b'f') => Self::Boolean,
            Some(b'"') => Self::Text,
            Some(b'[') => Self::List,
            Some(b'{') => Self::Object,
            _ => Self::Number,
        }
    }

    fn require(self, value: &RawValue) -> Result<()> {
        let found = match Self::of(value) {
            kind if kind == self => return Ok(()),
            Self::Null => "null".to_owned(),
            Self::List if self == Self::Number => format!("a nested list: {}", excerpt(value.get())),
            kind => format!("{}: {}", kind.name(), excerpt(value.get())),
        };
        bail!("expected {}, found {found}", self.name())
    }

    fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::Text => "text",
            Self::List => "a list",
            Self::Object => "an object",
        }
    }
}

/// An object's members in order. A map would hide a repeated name.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

fn top_level_values(text: &str) -> Result<Vec<&RawValue>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    let mut values = Vec::new();
    while let Some(value) = stream.next() {
        values.push(value.map_err(|error| syntax_error(text, stream.byte_offset(), &error))?);
    }
    Ok(values)
}

/// Names the line where the bad value starts too, because an unclosed bracket is noticed only further on.
fn syntax_error(text: &str, value_start: usize, error: &serde_json::Error) -> Error {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
    // Python writes these by default.
    if let Some(word) = ["NaN", "Infinity"].into_iter().find(|word| rest.starts_with(word)) {
        return anyhow!("line {}: found {word}, which JSON cannot hold", error.line());
    }
    let near = if rest.is_empty() || error.is_eof() { String::new() } else { format!(", near `{}`", excerpt(rest)) };
    anyhow!("line {}: the value that starts here is not valid JSON: {error}{near}", line_at(text, value_start))
}

fn line_of(text: &str, value: &RawValue) -> usize {
    line_at(text, value.get().as_ptr().addr() - text.as_ptr().addr())
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The start of `text`, on one line and safe to print.
fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 32;
    let mut chars = text.split_ascii_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut shown = String::new();
    for c in chars.by_ref().take(MAX_CHARS) {
        match c {
            ' '..='~' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    shown + if chars.next().is_some() { "..." } else { "" }
}
