//! Shows how far the search has come: as a bar on a terminal, and as a line now and then in a log.

use std::io::{self, IsTerminal};
use std::ops::Range;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use upthrust_examples::report;

use crate::checkpoint::Done;

const FIRST_LINE_AFTER: Duration = Duration::from_secs(1);
const MAX_LINE_INTERVAL: Duration = Duration::from_secs(60);

pub struct Progress {
    bar: ProgressBar,
    total: usize,
    began: Instant,
    next_line: Duration,
}

impl Progress {
    pub fn new(remaining: Range<usize>, results_on_terminal: bool) -> Self {
        let bar = report::progress(remaining.end, "candidates", results_on_terminal);
        bar.set_position(remaining.start as u64);
        bar.reset_eta();
        Self { bar, total: remaining.end, began: Instant::now(), next_line: FIRST_LINE_AFTER }
    }

    pub fn show(&mut self, Done { candidates, pairs, .. }: Done) {
        self.bar.set_position(candidates as u64);
        let elapsed = self.began.elapsed();
        if elapsed >= self.next_line && !io::stderr().is_terminal() {
            let percent = 100.0 * candidates as f64 / self.total as f64;
            report::note(format_args!("progress: {percent:.1}% of {} candidates, {pairs} pairs", self.total));
            self.next_line = elapsed + elapsed.min(MAX_LINE_INTERVAL);
        }
    }
}
