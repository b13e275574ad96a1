//! Picks columns by name and compares them, in the same way for every format.

use anyhow::{Result, bail, ensure};

use super::Rows;

/// The position among `names` of the `wanted` column, or else of the only one. Letter case counts only where it
/// tells columns apart.
pub(super) fn choose(names: &[&str], wanted: Option<&str>) -> Result<usize> {
    let listed = || names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
    let Some(wanted) = wanted else {
        return match names.len() {
            0 => bail!("there are no columns"),
            1 => Ok(0),
            _ => bail!("choose a column with --column; the columns are {}", listed()),
        };
    };
    let is_exact = names.contains(&wanted);
    let is_match = |name: &str| if is_exact { name == wanted } else { name.eq_ignore_ascii_case(wanted) };
    let mut matches = (0..names.len()).filter(|&position| is_match(names[position]));
    match (matches.next(), matches.next()) {
        (Some(position), None) => Ok(position),
        (Some(_), Some(_)) => bail!("more than one column is named {wanted:?}"),
        (None, _) if names.is_empty() => bail!("there is no column {wanted:?}"),
        (None, _) => bail!("there is no column {wanted:?}; the columns are {}", listed()),
    }
}

/// Refuses the first row whose lists differ in length. `position` says where a row, counted from 0, is in the file.
pub(super) fn require_aligned(names: &[&str], columns: &[Rows], position: impl Fn(usize) -> String) -> Result<()> {
    let Some(first) = columns.first() else { return Ok(()) };
    ensure!(columns.iter().all(|column| column.offsets.len() == first.offsets.len()), "the file is damaged");
    for row in 0..first.offsets.len() - 1 {
        let len = |column: &Rows| column.offsets[row + 1] - column.offsets[row];
        if let Some((name, other)) = names.iter().zip(columns).find(|(_, other)| len(other) != len(first)) {
            let (place, first_name) = (position(row), names[0]);
            bail!("{place}: column {name:?} has length {}, but {first_name:?} has length {}", len(other), len(first));
        }
    }
    Ok(())
}
