//! The `filtered_pairs` command line, end to end, on the default device. `.ci/check-mpi` covers its `mpi` feature.

#[path = "../common/mod.rs"]
#[allow(dead_code, reason = "there is no real file for this program")]
mod common;
mod csv_input;
#[path = "../common/damage.rs"]
mod damage;
mod numbers;
mod oracle;
mod output;
mod pairs;
mod resume;

use std::process::{Child, Stdio};

use common::Sandbox;

const ROWS: &str = "rows.csv";

fn sandbox_with(rows: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new("filtered_pairs");
    sandbox.write(ROWS, rows);
    sandbox
}

fn args<'a>([val1, val2]: [&'a str; 2], more: &[&'a str]) -> Vec<&'a str> {
    [&[ROWS, "--val1-above", val1, "--val2-above", val2], more].concat()
}

/// Keeps a run on the CPU to one core, so that it can be caught midway on a large machine too.
fn start_slow_run(sandbox: &Sandbox, args: &[&str]) -> Child {
    sandbox.command(args).env("RAYON_NUM_THREADS", "1").stderr(Stdio::piped()).spawn().unwrap()
}

/// Thresholds that every sum is above.
const ALL: [&str; 2] = ["-1e30", "-1e30"];

#[track_caller]
fn all_pairs(rows: impl AsRef<[u8]>) -> String {
    sandbox_with(rows).succeeds(&args(ALL, &[]))
}

#[track_caller]
fn assert_refused(rows: impl AsRef<[u8]>, message: &str) {
    sandbox_with(rows).assert_refuses(&args(ALL, &[]), &format!("{ROWS}: {message}"));
}
