//! Finds, from the first lines of an edge list, its separator, its header if it has one, and which cells to read.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use super::cells::{Cells, Separator, whole_number};
use crate::lines::excerpt;

const SOURCE_NAMES: &[&str] = &["source", "src", "from", "origin", "parent", "node1", "id1"];
const TARGET_NAMES: &[&str] = &["target", "tgt", "dst", "dest", "destination", "to", "child", "node2", "id2"];
const LABEL_NAMES: &[&str] = &["label", "action"];
const NAME_ENDINGS: &[&str] = &["", "id", "node", "nodeid", "name", "state", "vertex"];
const ADVICE: &str = "name the columns source, target and, if there is one, label in a header";

/// How to read the rows of an edge list.
pub struct Columns<'a> {
    pub separator: Separator,
    /// The number of the last line of the title and header, or zero.
    pub last_skipped_line: usize,
    /// The header that names the columns, if there is one.
    pub header: Option<Cells<'a>>,
    pub source: usize,
    pub target: usize,
    pub label: Option<usize>,
    /// The cells of a row. Under a header it may have fewer.
    pub width: usize,
}

struct Row<'a> {
    line: usize,
    cells: Cells<'a>,
}

impl Row<'_> {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| &**cell).filter(|cell| !cell.is_empty())
    }

    /// How many of its first two cells are numbers.
    fn numeric_ids(&self) -> usize {
        self.filled().take(2).filter_map(whole_number).count()
    }

    /// Letter case, spaces and punctuation make no difference.
    fn place_of(&self, names: &[&str]) -> Option<usize> {
        self.cells.iter().position(|cell| {
            let letters: String = cell.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
            names.iter().filter_map(|name| letters.strip_prefix(name)).any(|ending| NAME_ENDINGS.contains(&ending))
        })
    }
}

impl<'a> Columns<'a> {
    pub fn of(first_lines: &[(usize, &'a str)], notes: &mut Vec<String>) -> Result<Self> {
        // The last wins a tie.
        let separator = Separator::ALL.into_iter().max_by_key(|&separator| likeness(&rows(first_lines, separator)));
        let separator = separator.unwrap_or(Separator::Blanks);
        let rows = rows(first_lines, separator);
        if let Some((header, source, target)) = named_header(&rows) {
            if header.line > rows[0].line {
                notes.push(format!(
                    "line {}: this is taken as the header, and what is above it as a title",
                    header.line
                ));
            }
            let (label, width) = (header.place_of(LABEL_NAMES), header.cells.len());
            let (last_skipped_line, header) = (header.line, Some(header.cells.clone()));
            return Ok(Self { separator, last_skipped_line, header, source, target, label, width });
        }

        let (heading, edges) = rows.split_at(heading_len(&rows));
        let last_skipped_line = heading.last().map_or(0, |row| row.line);
        notes.extend(heading.iter().map(|row| format!("line {}: this is taken as a heading above numbers", row.line)));
        let margin = |row: &Row| row.cells.iter().take_while(|cell| cell.is_empty()).count();
        let source = edges.iter().map(margin).min().unwrap_or(0);
        let width = edges.first().map_or(0, |row| row.cells.len()).max(source + 2);
        if let Some(first) = edges.first().filter(|_| width > source + 2) {
            // Weights and times can be left out. Text might be a label, or the target.
            let has_words = first.filled().skip(2).any(|cell| !cell.starts_with(|c: char| "+-.0123456789".contains(c)));
            let (line, cells) = (first.line, excerpt(&Vec::from_iter(first.filled()).join(" ")));
            ensure!(
                !has_words && first.numeric_ids() != 1,
                "line {line}: cannot tell the columns of {cells}; {ADVICE}"
            );
            notes.push(format!("line {line}: the first two columns are read, and the others left out"));
        }
        Ok(Self { separator, last_skipped_line, header: None, source, target: source + 1, label: None, width })
    }
}

/// The lines that this separator can cut, and that are not blank.
fn rows<'a>(lines: &[(usize, &'a str)], separator: Separator) -> Vec<Row<'a>> {
    let row = |&(line, text)| {
        let mut cells = Cells::new();
        separator.split(text, &mut cells).ok()?;
        (!cells.is_empty()).then_some(Row { line, cells })
    };
    lines.iter().filter_map(row).collect()
}

/// How much these rows look like an edge list, to compare separators by.
fn likeness(rows: &[Row]) -> (usize, bool, usize) {
    let count = |test: fn(&Row) -> bool| rows.iter().filter(|row| test(row)).count();
    (count(|row| row.numeric_ids() == 2), named_header(rows).is_some(), count(|row| row.filled().count() >= 2))
}

/// The row that names a source and a target, and their places.
fn named_header<'r, 'a>(rows: &'r [Row<'a>]) -> Option<(&'r Row<'a>, usize, usize)> {
    rows.iter().enumerate().take_while(|(_, row)| row.numeric_ids() < 2).find_map(|(index, row)| {
        let (source, target) = (row.place_of(SOURCE_NAMES)?, row.place_of(TARGET_NAMES)?);
        // A title may hold "from" and "to", and a flow network may have nodes called "source" and "target".
        let below = &rows[index + 1..];
        let fits = below.is_empty() || below.iter().any(|other| other.cells.len() > source.max(target));
        let has_as_node = |other: &Row| [source, target].iter().any(|&place| other.cells.contains(&row.cells[place]));
        let is_edge = below.iter().any(|other| other.cells != row.cells && has_as_node(other))
            || rows[..index].iter().any(|other| other.cells.len() == row.cells.len() && has_as_node(other));
        (fits && !is_edge).then_some((row, source, target))
    })
}

/// The rows of words that stand above edges between numbers. If a word recurs they are edges themselves.
fn heading_len(rows: &[Row]) -> usize {
    let Some(len) = rows.iter().position(|row| row.numeric_ids() == 2) else { return 0 };
    let (heading, edges) = rows.split_at(len);
    let mut words = HashSet::new();
    let is_heading = |row: &Row| match row.cells.len() == edges[0].cells.len() {
        true => row.numeric_ids() == 0 || row.filled().any(|cell| cell.contains(' ')),
        false => row.filled().next().and_then(whole_number).is_none(),
    };
    let is_unique = heading.iter().flat_map(|row| row.filled().take(2)).all(|word| words.insert(word));
    if is_unique && heading.iter().all(is_heading) && edges.iter().all(|row| row.numeric_ids() == 2) { len } else { 0 }
}
