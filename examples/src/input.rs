//! Reads a whole input file, of limited size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

/// The bytes of a file or a pipe. More than 1 GiB is refused, which keeps a row's index within 32 bits, and the file
/// within one MPI message.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    read_up_to(path, 1)
}

/// The same for graphs, words and JSON, of which real files are larger.
pub(crate) fn read_large_file(path: &Path) -> Result<Vec<u8>> {
    read_up_to(path, 4)
}

fn read_up_to(path: &Path, gibibytes: u64) -> Result<Vec<u8>> {
    let require_small = |len| {
        ensure!(len <= gibibytes << 30, "the file is over the limit of {gibibytes} GiB");
        Ok(())
    };
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    require_small(file.metadata()?.len())?;
    // A pipe has no length to ask for.
    require_small(file.take((gibibytes << 30) + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}
