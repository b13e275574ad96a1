//! What goes to standard error: notes, progress and the final error.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// The time that each stage of a run took, and when the last one ended.
pub struct Times(IndexMap<&'static str, Duration>, Instant);

impl Times {
    /// Starts the first stage.
    pub fn start() -> Self {
        Self(IndexMap::new(), Instant::now())
    }

    /// Ends a stage, and starts the next. Stages of one name add up.
    pub fn end(&mut self, stage: &'static str) {
        *self.0.entry(stage).or_default() += std::mem::replace(&mut self.1, Instant::now()).elapsed();
    }
}

impl Display for Times {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .write_str(&Vec::from_iter(self.0.iter().map(|(stage, time)| format!("{stage} {time:.1?}"))).join(", "))
    }
}

/// A bar that counts to `total` of `unit` and clears itself when dropped.
///
/// It is hidden unless standard error is a terminal, and also where it would be drawn among the results.
pub fn progress(total: usize, unit: &'static str, results_on_terminal: bool) -> ProgressBar {
    if results_on_terminal {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left")
        .expect("the template is valid");
    ProgressBar::new(total as u64).with_style(style).with_message(unit).with_finish(ProgressFinish::AndClear)
}

/// Runs a program on its command line, and reports how it ended.
pub fn main<Args: clap::Parser>(run: fn(&Args) -> anyhow::Result<()>) -> ExitCode {
    exit_code(run(&Args::parse()))
}

/// Reports how a run ended. A reader that stops early, as `head` does, is not a failure.
pub fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    let is_closed_pipe = |cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe;
    let failure =
        outcome.err().filter(|error| !error.chain().filter_map(|cause| cause.downcast_ref()).any(is_closed_pipe));
    failure.inspect(|error| note(format_args!("error: {error:#}"))).map_or(ExitCode::SUCCESS, |_| ExitCode::FAILURE)
}
