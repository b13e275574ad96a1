//! Cuts text into rows of cells with `csv_core`, and adds what CSV lacks: padding, comments and a check of the quotes.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use crate::text;

/// What stands between two cells.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Separator {
    /// Any run of spaces and tabs
    Blanks,
    /// `->`
    Arrow,
    /// `|`
    Bar,
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// One tab
    Tab,
}

/// Stands for `->`, since a CSV reader takes a delimiter of one byte. It is as long, so that offsets stay the same.
const ARROW_STAND_IN: &str = " \x1f";

/// One row, which is several lines if a quoted cell holds a line break.
#[derive(Default)]
pub struct Row<'a> {
    /// The line on which it starts, counted from 1.
    pub line: usize,
    /// The row as the file has it.
    pub text: &'a str,
    /// Its cells, without the blank ones at the end.
    pub cells: Vec<Cow<'a, str>>,
    /// Whether a quote is left open or is followed by more text. The row then stops before that cell.
    pub has_bad_quote: bool,
}

impl Row<'_> {
    /// The cells that are not blank.
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(Cow::as_ref).filter(|cell| !cell.is_empty())
    }

    /// The cell at a place, which is empty past the end of the row.
    pub fn cell(&self, place: usize) -> &str {
        self.cells.get(place).map_or("", Cow::as_ref)
    }

    /// Its start, for a message.
    pub fn excerpt(&self) -> String {
        text::excerpt(self.text.trim())
    }
}

/// Whether text starts with a comment's mark.
pub fn is_comment(text: &str) -> bool {
    ["#", "%", "//"].iter().any(|mark| text.trim_start().starts_with(mark))
}

/// The rows of a text that are not blank.
pub(super) struct Rows<'a> {
    text: &'a str,
    /// The same text, in which each separator ends in the reader's delimiter.
    csv: Cow<'a, str>,
    reader: Reader,
    unquoted: Vec<u8>,
    separator: Separator,
    has_comments: bool,
    keeps_padding: bool,
    next_offset: usize,
    next_line: usize,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: Separator, has_comments: bool, keeps_padding: bool) -> Self {
        let (delimiter, csv) = match separator {
            Separator::Blanks => (b' ', text.replace('\t', " ").into()),
            Separator::Arrow => (b'\x1f', text.replace("->", ARROW_STAND_IN).into()),
            Separator::Bar => (b'|', text.into()),
            Separator::Comma => (b',', text.into()),
            Separator::Semicolon => (b';', text.into()),
            Separator::Tab => (b'\t', text.into()),
        };
        let (reader, unquoted) = (ReaderBuilder::new().delimiter(delimiter).build(), vec![0; text.len() + 1]);
        let keeps_padding = keeps_padding && !matches!(separator, Separator::Blanks | Separator::Arrow);
        Self { text, csv, reader, unquoted, separator, has_comments, keeps_padding, next_offset: 0, next_line: 1 }
    }

    /// Fills in the cells of the row that starts at `offset`, and returns an offset in its last line.
    fn read_cells(&mut self, row: &mut Row<'a>, mut offset: usize) -> usize {
        self.reader.reset();
        for place in 0.. {
            let is_padding = |letter| letter == ' ' || letter == '\t' && self.separator != Separator::Tab;
            let unpadded = self.csv[offset..].trim_start_matches(is_padding);
            // Among blanks a comment may follow an edge, and so may NetworkX's attributes, which are in braces.
            let is_remark = self.has_comments && (unpadded.starts_with(['#', '%', '{']) || unpadded.starts_with("//"));
            if is_remark && place >= 2 && self.separator == Separator::Blanks {
                break;
            }
            let is_quoted = unpadded.starts_with('"');
            let rest = if self.keeps_padding && !is_quoted { &self.csv[offset..] } else { unpadded };
            let (result, read, written) = self.reader.read_field(rest.as_bytes(), &mut self.unquoted);
            let raw = &rest[..read.saturating_sub(usize::from(result != ReadFieldResult::InputEmpty))];
            let padding = if self.keeps_padding && !is_quoted { 0 } else { raw.len() - raw.trim_end().len() };
            let start = self.csv.len() - rest.len();
            let mut cell = Cow::Borrowed(&self.text[start..start + raw.len() - padding]);
            if is_quoted {
                let unquoted = String::from_utf8_lossy(&self.unquoted[..written - padding]);
                // The reader takes any quotes at all, so a cell is sound only if quoting it gives back what was read.
                if raw.trim_end() != format!("\"{}\"", unquoted.replace('"', "\"\"")) {
                    row.has_bad_quote = true;
                    break;
                }
                cell = unquoted.replace(ARROW_STAND_IN, "->").into();
            }
            if !cell.trim().is_empty() {
                row.cells.resize(place, Cow::default());
                row.cells.push(cell);
            }
            offset = start + raw.len();
            if result != (ReadFieldResult::Field { record_end: false }) {
                break;
            }
            offset += 1;
        }
        offset
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Row<'a>;

    fn next(&mut self) -> Option<Row<'a>> {
        let text = self.text;
        let line_end = |from: usize| text[from..].find(['\r', '\n']).map_or(text.len(), |len| from + len);
        while self.next_offset < text.len() {
            // Files that have been joined keep their byte-order marks.
            let start = text.len() - text[self.next_offset..].trim_start_matches('\u{feff}').len();
            let (mut row, mut end) = (Row { line: self.next_line, ..Row::default() }, line_end(start));
            if !(text[start..end].trim().is_empty() || self.has_comments && is_comment(&text[start..end])) {
                end = line_end(self.read_cells(&mut row, start));
            }
            row.text = &text[start..end];
            self.next_line += text::lines(row.text).count().max(1);
            self.next_offset = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
            if !row.cells.is_empty() || row.has_bad_quote {
                return Some(row);
            }
        }
        None
    }
}
