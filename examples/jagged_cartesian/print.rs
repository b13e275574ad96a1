//! Prints batches of rows as JSON arrays. This takes far longer than the product, so it uses every core.

use std::io::{self, Write};

use arrow_array::LargeStringArray;
use rayon::prelude::*;

const MAX_BATCH_TEXT_BYTES: usize = 32 << 20;

/// How many rows and items a batch may hold for its text to stay small, however long the numbers are.
pub fn batch_limit(numbers: &LargeStringArray) -> usize {
    // An item costs its digits and a comma; a row costs at most "[]\n".
    let most_bytes_each = numbers.offsets().lengths().fold(2, usize::max) + 1;
    (MAX_BATCH_TEXT_BYTES / most_bytes_each).clamp(1, 1 << 21)
}

/// Writes a line for each row of `items` that `offsets` marks out.
pub fn rows(items: &[u32], offsets: &[usize], numbers: &LargeStringArray, output: &mut impl Write) -> io::Result<()> {
    let push_row = |mut text: Vec<u8>, ends: &[usize]| {
        text.push(b'[');
        for &item in &items[ends[0]..ends[1]] {
            text.extend_from_slice(numbers.value(item as usize).as_bytes());
            text.push(b',');
        }
        text.pop_if(|last| *last == b',');
        text.extend_from_slice(b"]\n");
        text
    };
    let pieces: Vec<Vec<u8>> = offsets.par_windows(2).fold(Vec::new, push_row).collect();
    pieces.iter().try_for_each(|text| output.write_all(text))
}
