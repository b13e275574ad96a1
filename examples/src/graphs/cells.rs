//! Cuts a line of an edge list into cells.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};

use crate::lines::excerpt;

pub type Cells<'a> = Vec<Cow<'a, str>>;

/// What stands between two cells.
#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    /// Any run of spaces and tabs.
    Blanks,
    Mark(&'static str),
}

impl Separator {
    /// Those that names are more likely to hold come first.
    pub const ALL: [Self; 6] =
        [Self::Blanks, Self::Mark("->"), Self::Mark("|"), Self::Mark(","), Self::Mark(";"), Self::Mark("\t")];

    /// Replaces `cells` with those of a line, trimmed, and without the blank ones at the end. A cell may be in quotes,
    /// as in CSV.
    pub fn split<'a>(self, line: &'a str, cells: &mut Cells<'a>) -> Result<()> {
        cells.clear();
        let mut rest = line;
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() && (c != '\t' || self != Self::Mark("\t")));
            // A comment may follow an edge, and so may NetworkX's attributes.
            if rest.is_empty() || self == Self::Blanks && cells.len() >= 2 && rest.starts_with(['#', '%', '{']) {
                break;
            }
            let (quoted, unquoted) = take_quoted(rest)?;
            let (plain, later) = match self {
                Self::Blanks => unquoted.split_once([' ', '\t']),
                Self::Mark(mark) => unquoted.split_once(mark),
            }
            .unwrap_or((unquoted, ""));
            ensure!(quoted.is_none() || plain.trim().is_empty(), "{} follows a closing quote", excerpt(plain));
            cells.push(quoted.unwrap_or(plain.trim().into()));
            rest = later;
        }
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Ok(())
    }
}

/// The quoted text at the start, if there is any, and what follows. Within it, two quotes stand for one.
fn take_quoted(text: &str) -> Result<(Option<Cow<'_, str>>, &str)> {
    let Some(inner) = text.strip_prefix('"') else { return Ok((None, text)) };
    let mut end = 0;
    loop {
        end += inner[end..].find('"').with_context(|| format!("{} has no closing quote", excerpt(text)))?;
        if !inner[end..].starts_with("\"\"") {
            let quoted = &inner[..end];
            let cell = if quoted.contains('"') { quoted.replace("\"\"", "\"").into() } else { quoted.into() };
            return Ok((Some(cell), &inner[end + 1..]));
        }
        end += 2;
    }
}

/// The value of a numeric id. Tables that have been through floats spell 70 as `70.0` or `7e+01`.
pub fn whole_number(cell: &str) -> Option<i128> {
    const FIRST_INEXACT_FLOAT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    if cell.contains(['e', 'E']) {
        // Without the sign, a hexadecimal name such as `12e3` would pass.
        let number: f64 = cell.parse().ok().filter(|_| cell.contains('+'))?;
        return (number.fract() == 0.0 && number.abs() < FIRST_INEXACT_FLOAT).then_some(number as i128);
    }
    let (digits, fraction) = cell.split_once('.').unwrap_or((cell, ""));
    digits.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}
