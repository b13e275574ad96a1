//! Prints batches of rows as JSON arrays. This takes far longer than the product, so it uses every core.

use std::io::{self, Write};

use rayon::prelude::*;
use upthrust_examples::lists::NumberTable;

const MAX_BATCH_TEXT_BYTES: usize = 32 << 20;

/// How many rows and items a batch may hold for its text to stay small, however long the numbers are.
pub fn batch_limit(numbers: &NumberTable) -> usize {
    // An item costs its digits and a comma; a row costs at most "[]\n".
    let most_bytes_each = (numbers.longest() + 1).max(3);
    (MAX_BATCH_TEXT_BYTES / most_bytes_each).clamp(1, 1 << 21)
}

/// Writes a line for each row of `items` that `offsets` marks out.
pub fn rows(items: &[u32], offsets: &[usize], numbers: &NumberTable, output: &mut impl Write) -> io::Result<()> {
    let pieces: Vec<Vec<u8>> = offsets
        .par_windows(2)
        .fold(Vec::new, |mut text, ends| {
            push_row(&mut text, &items[ends[0]..ends[1]], numbers);
            text
        })
        .collect();
    pieces.iter().try_for_each(|text| output.write_all(text))
}

fn push_row(text: &mut Vec<u8>, row: &[u32], numbers: &NumberTable) {
    text.push(b'[');
    for &item in row {
        text.extend_from_slice(numbers.text(item).as_bytes());
        text.push(b',');
    }
    if !row.is_empty() {
        text.pop();
    }
    text.extend_from_slice(b"]\n");
}
