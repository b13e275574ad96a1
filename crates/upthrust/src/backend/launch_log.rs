//! Writes down what the emulated kernels ask of a GPU. A kernel's shared memory is chosen at its launch and is not in
//! its PTX, so `.ci/check-ptx` needs this to calculate occupancy.

use std::collections::HashSet;
use std::env;
use std::fs::File;
use std::io::Write;
use std::sync::{LazyLock, Mutex};

use crate::backend::lock;

const VARIABLE: &str = "UPTHRUST_LAUNCH_LOG";

struct Log {
    file: File,
    written: HashSet<String>,
}

static LOG: LazyLock<Option<Mutex<Log>>> = LazyLock::new(|| {
    let file = File::options().create(true).append(true).open(env::var_os(VARIABLE)?);
    let file = file.unwrap_or_else(|error| panic!("the file that {VARIABLE} names cannot be opened: {error}"));
    Some(Mutex::new(Log { file, written: HashSet::new() }))
});

/// Appends the name of a kernel's entry in the PTX, and a block's threads and shared memory, once, if there is a log.
pub fn note(entry: impl FnOnce() -> String, threads: u32, shared_bytes: u32) {
    let Some(log) = &*LOG else { return };
    let (mut log, line) = (lock(log), format!("{} {threads} {shared_bytes}\n", entry()));
    if log.written.insert(line.clone()) {
        // A line is written in one call, so that several processes can share the file.
        log.file.write_all(line.as_bytes()).unwrap_or_else(|error| panic!("{VARIABLE} cannot be written: {error}"));
    }
}
