//! Turns pairs into CSV. This takes far longer than finding them, so it uses every core.

use rayon::prelude::*;
use upthrust_examples::pipelines::filtered_pairs::Pair;
use upthrust_examples::report;

use crate::decimal::is_number;
use crate::table::Table;

const PAIRS_PER_TASK: usize = 1 << 13;
/// A sign, 19 digits, a point, and the comma or line break after them.
const MAX_SUM_BYTES: usize = 22;

pub struct Printer {
    /// Each row's id as a CSV cell, with the comma after it, so that printing one is a copy.
    cells: Vec<Box<[u8]>>,
    places: [u32; 2],
}

impl Printer {
    pub fn new(table: &Table, raw_ids: bool) -> Self {
        let is_guarded = |id: &str| !raw_ids && is_like_formula(id);
        if let Some(id) = table.ids.iter().find(|id| is_guarded(id)) {
            report::note(format_args!(
                "ids such as {id:?} get a ' in front, so that no spreadsheet runs them; see --raw-ids"
            ));
        }
        let cell = |id: &String| if is_guarded(id) { csv_cell(&format!("'{id}")) } else { csv_cell(id) };
        Self { cells: table.ids.par_iter().map(cell).collect(), places: table.places }
    }

    /// No line is longer than this.
    pub fn max_line_bytes(&self) -> usize {
        2 * (self.cells.iter().map(|cell| cell.len()).max().unwrap_or(0) + MAX_SUM_BYTES)
    }

    /// A line for each pair, in several parts.
    pub fn lines(&self, pairs: &[Pair]) -> Vec<Vec<u8>> {
        let part = |pairs: &[Pair]| {
            let mut text = Vec::with_capacity(pairs.len() * 32);
            for Pair { rows, sums } in pairs {
                rows.iter().for_each(|&row| text.extend_from_slice(&self.cells[row as usize]));
                push_decimal(&mut text, sums.val1, self.places[0]);
                text.push(b',');
                push_decimal(&mut text, sums.val2, self.places[1]);
                text.push(b'\n');
            }
            text
        };
        pairs.par_chunks(PAIRS_PER_TASK).map(part).collect()
    }
}

/// Apostrophes in front are looked past, so that the guard never gives two ids the same text.
fn is_like_formula(id: &str) -> bool {
    let bare = id.trim_start_matches(|c: char| c == '\'' || c.is_whitespace());
    bare.starts_with(['=', '+', '-', '@']) && !is_number(bare)
}

fn csv_cell(id: &str) -> Box<[u8]> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(64).from_writer(Vec::new());
    // An empty second cell makes the writer close the first, and put the comma.
    [id, ""].iter().try_for_each(|cell| writer.write_field(cell)).expect("memory takes any write");
    writer.into_inner().expect("memory takes any write").into()
}

/// Writes `scaled` / 10^`places` in its shortest form, which does not depend on the column's other values.
fn push_decimal(text: &mut Vec<u8>, scaled: i64, places: u32) {
    let (mut magnitude, mut places) = (scaled.unsigned_abs(), places as usize);
    while places > 0 && magnitude % 10 == 0 {
        (magnitude, places) = (magnitude / 10, places - 1);
    }
    if scaled < 0 {
        text.push(b'-');
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(magnitude).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    text.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if places > 0 {
        text.push(b'.');
        text.resize(text.len() + places - fraction.len(), b'0');
        text.extend_from_slice(fraction);
    }
}
