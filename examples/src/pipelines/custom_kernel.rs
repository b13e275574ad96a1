//! Counts the words of each line. Every thread takes one byte, so a long line is no slower than many short ones.

use upthrust::custom::*;
use upthrust::prelude::*;

/// The threads of a block, and so the bytes that it takes.
pub const TILE: usize = 256;

/// The words that start in a stretch of bytes, counting only those of the stretch's last line.
#[derive(Clone, Copy)]
struct Tally {
    line: usize,
    words: u32,
}

impl Tally {
    fn then(self, later: Self) -> Self {
        if self.line == later.line { Self { words: self.words + later.words, ..later } } else { later }
    }
}

/// Adds each line's words to its count, and all of them to `total[0]`. It needs a block for each tile of the bytes.
#[kernel]
pub fn count_words(
    block: Block<TILE>,
    lines: Rows<u8>,
    counts: Atomics<u64>,
    total: Atomics<u64>,
    line_of_thread: Shared<Option<usize>, TILE>,
) {
    // SAFETY: all threads get here, with the same arguments. Those beyond the text must stay for what follows.
    let place = unsafe { block.locate(lines.segments(), TILE * block.index()) };
    let is_blank = |position| lines.values()[position].is_ascii_whitespace();
    let starts_word =
        place.is_some_and(|(_, rank)| !is_blank(block.position()) && (rank == 0 || is_blank(block.position() - 1)));
    let line = place.map(|(line, _)| line);

    // SAFETY: all threads get here. Each writes a slot of its own, and the scan is a barrier before the reads.
    let (tally, next_line, words_of_warp) = unsafe {
        line_of_thread.write(block.thread(), line);
        let own = Tally { line: line.unwrap_or(usize::MAX), words: starts_word.into() };
        let (tally, _) = block.inclusive_scan(own, Tally::then);
        let next_line = if block.thread() + 1 < TILE { line_of_thread.read(block.thread() + 1) } else { None };
        (tally, next_line, block.warp().reduce(own.words, |a, b| a + b))
    };

    // A line's last thread in this block has its tally. Other blocks may hold more of the line.
    if line.is_some() && line != next_line {
        counts.fetch_add(tally.line, tally.words.into());
    }
    if block.warp().lane() == 0 {
        total.fetch_add(0, words_of_warp.into());
    }
}
