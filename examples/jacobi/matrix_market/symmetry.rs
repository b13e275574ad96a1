//! Checks that a file's entries agree with their mirror images, and packs them.

use std::fmt;

use anyhow::{Result, bail};

use crate::matrix::SymmetricMatrix;

/// A value, with its cell counted from zero, and its line in the file.
pub struct Entry {
    pub row: u32,
    pub column: u32,
    pub line: u32,
    pub value: f64,
}

impl Entry {
    /// The same for an entry and its mirror image.
    fn upper_cell(&self) -> (u32, u32) {
        (self.row.min(self.column), self.row.max(self.column))
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "entry ({}, {})", self.row + 1, self.column + 1)
    }
}

/// Where `is_general`, a missing mirror image is zero. Otherwise it is implied, and an entry may be on either side.
pub fn assemble(order: usize, mut entries: Vec<Entry>, is_general: bool) -> Result<SymmetricMatrix> {
    entries.sort_unstable_by_key(|entry| (entry.upper_cell(), entry.row, entry.line));
    for pair in entries.windows(2) {
        let (first, second) = (&pair[0], &pair[1]);
        // Some programs add such entries up, and others keep the last.
        if (first.row, first.column) == (second.row, second.column) {
            bail!("line {}: {second} was already given on line {}", second.line, first.line);
        }
    }
    for mirrored in entries.chunk_by(|left, right| left.upper_cell() == right.upper_cell()) {
        let (entry, other) = match mirrored {
            [entry, other] if entry.value != other.value => {
                (entry, format!("{:?} on line {}", other.value, other.line))
            }
            [entry] if is_general && entry.row != entry.column && entry.value != 0.0 => (entry, "missing".into()),
            _ => continue,
        };
        let Entry { line, value, .. } = entry;
        bail!("line {line}: the matrix is not symmetric: {entry} is {value:?}, but its mirror image is {other}");
    }
    let mut matrix = SymmetricMatrix::zero(order)?;
    entries.iter().for_each(|entry| matrix.set(entry.row as usize, entry.column as usize, entry.value));
    Ok(matrix)
}
