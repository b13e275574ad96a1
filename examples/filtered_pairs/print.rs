//! Turns pairs into CSV. This takes far longer than finding them, so it uses every core.

use rayon::prelude::*;
use upthrust_examples::{number::is_number, report};

use crate::input::Input;

const PAIRS_PER_TASK: usize = 1 << 13;

pub struct Printer {
    /// Each row's id as a CSV cell, with the comma after it, so that printing one is a copy.
    cells: Vec<Box<[u8]>>,
    values: Vec<[i128; 2]>,
    places: [usize; 2],
}

impl Printer {
    pub fn new(Input { ids, values, places, .. }: Input, raw_ids: bool) -> Self {
        let is_guarded = |id: &str| !raw_ids && is_like_formula(id);
        if let Some(id) = ids.iter().find(|id| is_guarded(id)) {
            report::note(format!("ids such as {id:?} get a ' in front, so no spreadsheet runs them; see --raw-ids"));
        }
        let cell = |id: &String| if is_guarded(id) { csv_cell(&format!("'{id}")) } else { csv_cell(id) };
        Self { cells: ids.par_iter().map(cell).collect(), values, places }
    }

    /// No line is longer than this. Besides its digits, a sum has a carry, a sign, a point and a comma or a line break.
    pub fn max_line_bytes(&self) -> usize {
        let digits = self.values.as_flattened().iter().map(|value| value.unsigned_abs().max(1).ilog10() as usize + 1);
        let longest_id = self.cells.iter().map(|cell| cell.len()).max().unwrap_or(0);
        2 * (longest_id + digits.chain(self.places).fold(0, usize::max) + 4)
    }

    /// A line for each pair, in several parts.
    pub fn lines(&self, pairs: &[[u32; 2]]) -> Vec<Vec<u8>> {
        let part = |pairs: &[[u32; 2]]| {
            let mut text = Vec::with_capacity(pairs.len() * 32);
            for &[i, j] in pairs {
                let (a, b) = (self.values[i as usize], self.values[j as usize]);
                text.extend_from_slice(&self.cells[i as usize]);
                text.extend_from_slice(&self.cells[j as usize]);
                push_decimal(&mut text, a[0] + b[0], self.places[0], b',');
                push_decimal(&mut text, a[1] + b[1], self.places[1], b'\n');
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
fn push_decimal(text: &mut Vec<u8>, scaled: i128, places: usize, end: u8) {
    let (magnitude, mut buffer) = (scaled.unsigned_abs(), itoa::Buffer::new());
    // The digits of 64 bits are found much sooner.
    let digits =
        if let Ok(narrow) = u64::try_from(magnitude) { buffer.format(narrow) } else { buffer.format(magnitude) };
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(places));
    if scaled < 0 {
        text.push(b'-');
    }
    text.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if let Some(last) = fraction.iter().rposition(|&digit| digit != b'0') {
        text.push(b'.');
        text.resize(text.len() + places - fraction.len(), b'0');
        text.extend_from_slice(&fraction[..=last]);
    }
    text.push(end);
}
