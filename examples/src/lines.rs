//! Reads a text file as numbered lines.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::input::read_large_file;

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark. Errors name the file.
pub fn read(path: &Path) -> Result<String> {
    let bytes = read_large_file(path).with_context(|| path.display().to_string())?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        let line = numbered(&text).find(|(_, line)| line.contains(['\0', char::REPLACEMENT_CHARACTER]));
        bail!("{}: line {}: the text is not UTF-8", path.display(), line.map_or(1, |(number, _)| number));
    }
    Ok(text.into_owned())
}

/// The lines, which end in LF, CRLF or CR.
pub fn all(text: &str) -> impl Iterator<Item = &str> {
    text.split_terminator('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

/// The lines that are not blank, with their numbers from 1.
pub fn numbered(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(all(text)).filter(|(_, line)| !line.trim().is_empty())
}

/// The start of some text, in quotes, for a message.
pub fn excerpt(text: &str) -> String {
    let (shown, rest) = text.split_at(text.floor_char_boundary(48));
    format!("{shown:?}{}", if rest.is_empty() { "" } else { "..." })
}
