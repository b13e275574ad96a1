//! The one reader of tables: it finds a file's separator, its header and its columns, and hands out checked rows.

mod rows;

use std::{cmp::Reverse, ops::RangeInclusive};

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use rows::Rows;
pub use rows::{Row, Separator, is_comment};

use crate::text;

/// The separator and the header are looked for among this many rows.
const FIRST_ROWS: usize = 100;
const OTHER_SEPARATOR: &str = "if the cells are parted in another way, give --separator";

/// The flags that settle what a table leaves open.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct TableFlags {
    /// What parts the cells [default: what fits the first rows best]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    pub separator: Option<Separator>,

    /// The table has a header, even if that looks like data
    #[arg(long)]
    pub header: bool,

    /// The first row is data, even if it looks like a header
    #[arg(long, conflicts_with = "header")]
    pub no_header: bool,
}

/// What a program expects of its tables.
#[derive(Clone, Copy)]
pub struct Schema {
    /// For each of three columns, the names that a header may give it. A header is known by the first two columns,
    /// whose names belong together in the order in which they are listed.
    pub names: [&'static [&'static str]; 3],
    /// What may follow a name, as `id` does in `source_id`.
    pub endings: &'static [&'static str],
    /// Whether a row has the numbers that only data would.
    pub is_data: fn(&Row) -> bool,
    /// How many of the first rows are a title and a header, in a file that does not use the names.
    pub heading_len: fn(&[Row]) -> usize,
    /// Whether `#`, `%` and `//` start comments.
    pub has_comments: bool,
    /// Whether the blanks around a cell are part of it.
    pub keeps_padding: bool,
}

impl Schema {
    /// The place of each column that a row names. Letter case, spaces and punctuation make no difference.
    pub fn places_in(&self, row: &Row) -> [Option<usize>; 3] {
        let words = Vec::from_iter(row.cells.iter().map(|cell| bare(cell)));
        let is_spelling =
            |word: &str, name: &str| word.strip_prefix(name).is_some_and(|end| self.endings.contains(&end));
        let place = |names: &[&str]| words.iter().position(|word| names.iter().any(|&name| is_spelling(word, name)));
        // In `source,from,to`, the source is where the data came from.
        match self.names[0].iter().zip(self.names[1]).find_map(|(one, other)| place(&[one]).zip(place(&[other]))) {
            Some((one, other)) => [Some(one), Some(other), place(self.names[2])],
            None => self.names.map(place),
        }
    }

    /// The rows of a text that are not blank, unchecked.
    pub fn split<'a>(&self, text: &'a str, separator: Separator) -> impl Iterator<Item = Row<'a>> + use<'a> {
        // Spreadsheets take such a first line as naming the separator.
        let is_hint = |row: &Row| row.line == 1 && row.text.trim_matches('"').len() == 5 && bare(row.text) == "sep";
        Rows::new(text, separator, self.has_comments, self.keeps_padding).skip_while(is_hint)
    }

    /// The index of the row that names the columns. A title may use the same words, but has no cells below them.
    fn find_header(&self, rows: &[Row]) -> Option<usize> {
        (0..rows.len()).find(|&index| {
            let ([Some(one), Some(other), _], below) = (self.places_in(&rows[index]), &rows[index + 1..]) else {
                return false;
            };
            below.is_empty() || below.iter().any(|row| row.has_bad_quote || row.cells.len() > one.max(other))
        })
    }

    /// The separator with which the first rows look most like a table. Rows of numbers count most, then a heading,
    /// and then rows of the right width.
    fn find_separator(&self, text: &str) -> Result<Separator> {
        let likeness = |&separator: &Separator| {
            let rows = Vec::from_iter(self.split(text, separator).take(FIRST_ROWS));
            let header = self.find_header(&rows);
            let body = &rows[header.map_or_else(|| (self.heading_len)(&rows), |index| index + 1)..];
            let model = header.map(|index| &rows[index]).or(rows.iter().rfind(|row| !row.has_bad_quote));
            let (width, named) = model.map_or((0, [None; 3]), |row| (row.cells.len(), self.places_in(row)));
            let may_be_short = header.is_some() && separator != Separator::Blanks;
            let has_both = |row: &Row, one, other| !row.cell(one).is_empty() && !row.cell(other).is_empty();
            let fits = |row: &&Row| match named {
                [Some(a), Some(b), _] if may_be_short => row.cells.len() <= width && has_both(row, a, b),
                _ => row.cells.len() == width.max(2),
            };
            // A row counts half if its cells hold what could be a separator.
            let holds_separator = |cell: &str| cell.contains([',', ';', '|', '\t']) || cell.contains("->");
            let fit: usize = body.iter().filter(fits).map(|row| 2 - row.filled().any(holds_separator) as usize).sum();
            let lead_of_data = (2 * body.iter().filter(|row| (self.is_data)(row)).count()).saturating_sub(body.len());
            // Names often hold spaces, and hardly ever tabs.
            let rarity = (separator != Separator::Blanks, separator == Separator::Tab);
            ((lead_of_data, body.len() < rows.len(), fit), rarity, Reverse(width))
        };
        let mut ranked = Vec::from_iter(Separator::value_variants().iter().map(|each| (likeness(each), *each)));
        ranked.sort_by_key(|&(likeness, _)| Reverse(likeness));
        let [(best, separator), (second, _)] = [ranked[0], ranked[1]];
        let ((_, _, fit), line) = (best.0, self.split(text, separator).next().map_or(1, |row| row.line));
        ensure!(best != second || fit == 0, "line {line}: more than one mark could part the cells; give --separator");
        Ok(separator)
    }
}

/// A name in lower case, without its spaces and punctuation.
pub fn bare(name: &str) -> String {
    name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

/// A text whose layout is known.
pub struct Table<'a> {
    text: &'a str,
    schema: Schema,
    /// What parts its cells.
    pub separator: Separator,
    /// The rows above the data: any title, and then the header.
    pub heading: Vec<Row<'a>>,
    /// The places of the schema's columns, as far as the header names them.
    pub named: [Option<usize>; 3],
    /// The first rows of data.
    pub sample: Vec<Row<'a>>,
}

impl<'a> Table<'a> {
    /// Looks at the first rows. An error names the line, and the flag that settles it.
    pub fn new(text: &'a str, schema: Schema, flags: TableFlags) -> Result<Self> {
        let separator = flags.separator.map_or_else(|| schema.find_separator(text), Ok)?;
        let mut heading = Vec::from_iter(schema.split(text, separator).take(FIRST_ROWS));
        let found = schema.find_header(&heading);
        let heading_len = match found {
            _ if flags.no_header => 0,
            Some(index) => index + 1,
            None if flags.header => {
                let is_full = |row: &Row| heading.last().is_some_and(|last| last.cells.len() == row.cells.len());
                (schema.heading_len)(&heading).max(heading.iter().position(is_full).map_or(0, |index| index + 1))
            }
            None => (schema.heading_len)(&heading),
        };
        let sample = heading.split_off(heading_len);
        if let ([title @ .., header], false) = (&heading[..], flags.header) {
            let is_data = |row: &&Row| row.cells.len() >= header.cells.len() && (schema.is_data)(row);
            if let Some(Row { line, .. }) = title.iter().find(is_data) {
                let cause = format_args!("a row of numbers stands above the header on line {}", header.line);
                bail!("line {line}: {cause}; if it is a title, give --header");
            }
        }
        // A row that has both names and yet was not found as the header is a title.
        let named = heading.last().map(|header| schema.places_in(header));
        let named = named.filter(|named| found.is_some() || named[..2].contains(&None)).unwrap_or_default();
        if let Some(header) = heading.last() {
            for name in named.iter().flatten().map(|&place| bare(header.cell(place))) {
                let is_unique = header.filled().filter(|cell| bare(cell) == name).count() == 1;
                ensure!(is_unique, "line {}: more than one column is named {name}", header.line);
            }
        }
        Ok(Self { text, schema, separator, heading, named, sample })
    }

    /// The columns that are not blank throughout the first rows of data.
    pub fn used_columns(&self) -> Vec<usize> {
        let width = self.sample.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        (0..width).filter(|&place| self.sample.iter().any(|row| !row.cell(place).is_empty())).collect()
    }

    /// The rows of data, each of which must have one of these numbers of cells.
    pub fn rows(&self, widths: RangeInclusive<usize>) -> impl Iterator<Item = Result<Row<'a>>> {
        // Files that have been joined repeat their header.
        let is_header = |row: &Row| self.heading.last().is_some_and(|header| header.cells == row.cells);
        let rows = self.schema.split(self.text, self.separator).skip(self.heading.len());
        rows.filter(move |row| !is_header(row)).map(move |row| {
            let (line, found) = (row.line, row.cells.len());
            ensure!(!row.has_bad_quote, "line {line}: a cell of {} has no closing quote at its end", row.excerpt());
            // Two stray quotes, such as ditto marks, make one cell of all the rows between them.
            let holds_rows = |cell: &str| {
                let later = || text::lines(cell).skip(1).flat_map(|line| self.schema.split(line, self.separator));
                cell.contains(['\r', '\n']) && later().any(|inner| (self.schema.is_data)(&inner))
            };
            ensure!(!row.filled().any(holds_rows), "line {line}: a quote runs on over other rows; close or remove it");
            let (fits, most) = (widths.contains(&found), widths.end());
            ensure!(fits, "line {line}: expected {most} cells, found {found} in {}; {OTHER_SEPARATOR}", row.excerpt());
            Ok(row)
        })
    }
}
