//! Reads a whole file, of limited size, as bytes or as lines of text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

/// The bytes of a file or a pipe, which may be that many GiB at most.
pub fn read_bytes(path: &Path, gibibytes: u64) -> Result<Vec<u8>> {
    let (file, mut bytes, most) = (File::open(path)?, Vec::new(), gibibytes << 30);
    // A pipe has no length to ask for.
    let fits = file.metadata()?.len() <= most && file.take(most + 1).read_to_end(&mut bytes)? as u64 <= most;
    ensure!(fits, "the file is over the limit of {gibibytes} GiB");
    Ok(bytes)
}

/// The text of bytes in UTF-8, or in UTF-16 with a byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') {
        let line = numbered(&text).find(|(_, line)| line.contains(['\0', char::REPLACEMENT_CHARACTER]));
        bail!("line {}: the text is not UTF-8; save the file in UTF-8", line.map_or(1, |(number, _)| number));
    }
    Ok(text)
}

/// The text of a file of at most 4 GiB. Errors name the file.
pub fn read(path: &Path) -> Result<String> {
    read_bytes(path, 4).and_then(|bytes| Ok(decode(&bytes)?.into())).with_context(|| path.display().to_string())
}

/// The lines, which end in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_terminator('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

/// The lines that are not blank, with their numbers from 1.
pub fn numbered(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(lines(text)).filter(|(_, line)| !line.trim().is_empty())
}

/// The start of some text, in quotes, for a message.
pub fn excerpt(text: &str) -> String {
    let (shown, rest) = text.split_at(text.floor_char_boundary(48));
    format!("{shown:?}{}", if rest.is_empty() { "" } else { "..." })
}
