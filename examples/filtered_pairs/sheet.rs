//! Finds the rows of a CSV file: its delimiter, its header if it has one, and the three cells of each row.

use anyhow::{Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord};
use upthrust_examples::report;

use crate::decimal::is_number;

pub const COLUMNS: [&str; 3] = ["id", "val1", "val2"];

/// The delimiter and the header are looked for among this many records.
const HEAD_RECORDS: usize = 100;

/// The rows of a file, as text.
pub struct Sheet<'a> {
    text: &'a str,
    pub delimiter: u8,
    /// The cells of [`COLUMNS`], row after row.
    cells: StringRecord,
    /// Where in the text each row starts.
    starts: Vec<usize>,
}

/// Where the cells of [`COLUMNS`] are.
struct Layout {
    records_above: usize,
    places: [usize; 3],
    width: usize,
}

impl<'a> Sheet<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let head = |delimiter| records(text, delimiter).take(HEAD_RECORDS).collect::<Vec<_>>();
        // The last wins a tie.
        let delimiter = b"|\t;,".iter().copied().max_by_key(|&delimiter| likeness(&head(delimiter))).unwrap_or(b',');
        let mut sheet = Self { text, delimiter, cells: StringRecord::new(), starts: Vec::new() };
        let Layout { records_above, places, width } = sheet.layout(&head(delimiter))?;
        for record in records(text, delimiter).skip(records_above) {
            let (line, found) = (|| sheet.line_of(&record), filled_width(&record));
            ensure!(found <= width, "line {}: expected {width} cells, found {found}", line());
            for (name, place) in COLUMNS.into_iter().zip(places) {
                ensure!(place < record.len(), "line {}: expected {width} cells, found {}", line(), record.len());
                ensure!(!is_blank(&record[place]), "line {}: {name} is empty", line());
            }
            sheet.cells.extend(places.map(|place| &record[place]));
            sheet.starts.push(start_of(&record));
        }
        // Any text may be an id, so this cannot be more than a warning.
        if let Some(last) = sheet.len().checked_sub(1)
            && ["total", "totals", "grandtotal", "sum"].iter().any(|word| is_named(word, sheet.cell(last, 0)))
        {
            report::note(format_args!("warning: {} is paired like any other row", sheet.describe(last, 0)));
        }
        Ok(sheet)
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    /// `column` is an index into [`COLUMNS`].
    pub fn cell(&self, row: usize, column: usize) -> &str {
        &self.cells[row * COLUMNS.len() + column]
    }

    /// Names a cell in a message.
    pub fn describe(&self, row: usize, column: usize) -> String {
        let cell = self.cell(row, column);
        let (shown, rest) = cell.split_at(cell.floor_char_boundary(48));
        let line = line_at(self.text, self.starts[row]);
        format!("line {line}: {} {shown:?}{}", COLUMNS[column], if rest.is_empty() { "" } else { "..." })
    }

    fn line_of(&self, record: &StringRecord) -> usize {
        line_at(self.text, start_of(record))
    }

    fn layout(&self, head: &[StringRecord]) -> Result<Layout> {
        let names_values = |record: &StringRecord| COLUMNS[1..].iter().all(|name| place_of(name, record).is_some());
        // A header with names of its own is the first record that is wider than a title.
        let other_header = || {
            let first = head.iter().position(|record| filled_width(record) > 1)?;
            (filled_width(&head[first]) > 2 && head[first].iter().all(is_name_or_blank)).then_some(first)
        };
        let Some(above) = head.iter().position(names_values).or_else(other_header) else {
            // Spreadsheets take such a line as naming the delimiter.
            let above =
                usize::from(head.first().is_some_and(|first| first[0].starts_with("sep=") && filled_width(first) == 1));
            if let Some(title) = head.get(above).filter(|record| filled_width(record) == 1) {
                bail!("line {}: expected 3 cells, found 1; a title needs a header below it", self.line_of(title));
            }
            let places = three_in_use(&head[above..]).unwrap_or([0, 1, 2]);
            return Ok(Layout { records_above: above, places, width: places[2] + 1 });
        };
        let (header, width) = (&head[above], filled_width(&head[above]));
        let line = self.line_of(header);
        if let Some(name) = COLUMNS.iter().find(|name| header.iter().filter(|cell| is_named(name, cell)).count() > 1) {
            bail!("line {line}: more than one column is named {name}");
        }
        // Where the rows are wider than the header, they are the ones to refuse.
        let in_use =
            three_in_use(&head[above..]).filter(|places| places[2] < width).or((width == 3).then_some([0, 1, 2]));
        let places = match (COLUMNS.map(|name| place_of(name, header)), in_use) {
            ([Some(id), Some(val1), Some(val2)], _) => [id, val1, val2],
            ([None, Some(val1), Some(val2)], Some(places)) => [places.iter().sum::<usize>() - val1 - val2, val1, val2],
            (named, Some(places)) if (0..3).all(|at| named[at].is_none_or(|place| place == places[at])) => {
                let [id, val1, val2] = places.map(|place| &header[place]);
                report::note(format_args!("line {line} is the header: id is {id:?}, val1 {val1:?} and val2 {val2:?}"));
                places
            }
            _ => bail!("line {line}: cannot tell which columns to read; name them id, val1 and val2 in the header"),
        };
        // A title is skipped, but rows must not be.
        if let Some(row) = head[..above].iter().find(|record| record.len() >= width && is_like_row(record)) {
            bail!("line {}: a row of numbers stands above the header on line {line}", self.line_of(row));
        }
        Ok(Layout { records_above: above + 1, places, width })
    }
}

/// The line of the first character from `offset` on that is not a line break. Lines end in LF, CRLF or CR.
pub fn line_at(text: &str, offset: usize) -> usize {
    let before = &text[..text.len() - text[offset..].trim_start_matches(['\r', '\n']).len()];
    1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
}

/// The records that are not blank.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let reader =
        ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let records = reader.into_records().map(|record| record.expect("a flexible reader takes any valid text"));
    records.filter(|record| filled_width(record) > 0)
}

fn start_of(record: &StringRecord) -> usize {
    record.position().map_or(0, |position| position.byte() as usize)
}

/// How much these records look like a table of ours, to compare delimiters by.
fn likeness(records: &[StringRecord]) -> (usize, usize) {
    let count = |test: fn(&StringRecord) -> bool| records.iter().filter(|record| test(record)).count();
    (count(is_like_row), count(|record| record.len() >= COLUMNS.len()))
}

fn is_like_row(record: &StringRecord) -> bool {
    record.len() >= COLUMNS.len() && record.iter().filter(|cell| is_number(cell)).count() >= 2
}

/// The columns that are not blank throughout, if there are three.
fn three_in_use(records: &[StringRecord]) -> Option<[usize; 3]> {
    let is_used = |&place: &usize| records.iter().any(|record| record.get(place).is_some_and(|cell| !is_blank(cell)));
    Vec::from_iter((0..records.iter().map(StringRecord::len).max()?).filter(is_used)).try_into().ok()
}

/// The number of cells, without the blank ones at the end.
fn filled_width(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| is_blank(cell)).count()
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// Words for a missing value make a bad row, which must not pass for a header.
fn is_name_or_blank(cell: &str) -> bool {
    let is_missing = ["na", "nan", "null", "none", "inf"].iter().any(|word| is_named(word, cell));
    is_blank(cell) || !is_missing && cell.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_alphabetic)
}

fn place_of(name: &str, header: &StringRecord) -> Option<usize> {
    header.iter().position(|cell| is_named(name, cell))
}

/// Letter case, spaces and punctuation make no difference.
fn is_named(name: &str, cell: &str) -> bool {
    cell.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).eq(name.chars())
}
