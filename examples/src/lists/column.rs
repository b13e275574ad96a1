//! Picks a column by name, in the same way for every format.

use anyhow::{Result, bail};

/// The position among `names` of the `wanted` column, or else of the only one.
pub(super) fn choose(names: &[&str], wanted: Option<&str>) -> Result<usize> {
    let listed = || names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
    let Some(wanted) = wanted else {
        return match names.len() {
            0 => bail!("there are no columns"),
            1 => Ok(0),
            _ => bail!("choose a column with --column; the columns are {}", listed()),
        };
    };
    let mut matches = (0..names.len()).filter(|&position| names[position] == wanted);
    match (matches.next(), matches.next()) {
        (Some(position), None) => Ok(position),
        (Some(_), Some(_)) => bail!("more than one column is named {wanted:?}"),
        (None, _) if names.is_empty() => bail!("there is no column {wanted:?}"),
        (None, _) => bail!("there is no column {wanted:?}; the columns are {}", listed()),
    }
}
