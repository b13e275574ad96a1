//! What goes to standard error: notes, progress and the final error.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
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

/// Reports how a run ended. A reader that stops early, as `head` does, is not a failure.
pub fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|e| e.kind() == io::ErrorKind::BrokenPipe)
}
