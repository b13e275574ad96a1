//! Reads a whole input file, of limited size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

/// This also keeps a row's index within 32 bits, and the file within one MPI message.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// The bytes of a file or a pipe. More than 1 GiB is refused.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let require_small = |len| {
        ensure!(len <= MAX_FILE_BYTES, "the file is over the limit of {} GiB", MAX_FILE_BYTES >> 30);
        Ok(())
    };
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    require_small(file.metadata()?.len())?;
    // A pipe has no length to ask for.
    require_small(file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}
