//! Cuts a line into fields, and reads them as numbers.

use anyhow::{Result, bail, ensure};

const MOST_QUOTED_CHARS: usize = 40;

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, ';' | '|' | '"')
}

fn is_separator_or_comma(letter: char) -> bool {
    is_separator(letter) || letter == ','
}

pub fn is_blank(line: &str) -> bool {
    line.chars().all(is_separator_or_comma)
}

/// A field for each name. A comma between digits parts fields only if there would be too few otherwise.
pub fn fields<'a>(line: &'a str, names: &[&str]) -> Result<Vec<&'a str>> {
    let split = |parts: fn(char) -> bool| {
        line.split(parts).map(|field| field.trim_matches(',')).filter(|field| !field.is_empty()).take(names.len() + 1)
    };
    let mut found: Vec<_> = split(is_separator).collect();
    if found.len() < names.len() {
        found = split(is_separator_or_comma).collect();
    }
    ensure!(found.len() == names.len(), "expected \"{}\", found {}", names.join(" "), quoted(line));
    Ok(found)
}

/// A size or an index. Programs that hold those as floats write them as such.
pub fn count(field: &str) -> Result<usize> {
    let whole = |value: &f64| value.fract() == 0.0 && (0.0..u64::MAX as f64).contains(value);
    match field.parse().ok().or_else(|| number(field).ok().filter(whole).map(|value| value as usize)) {
        Some(count) => Ok(count),
        None => bail!("expected a whole number from 0 to 2^64, found {}", quoted(field)),
    }
}

/// A finite number, with a decimal point or comma, and an exponent as C or Fortran writes it.
pub fn number(field: &str) -> Result<f64> {
    let Ok(value) = field.parse::<f64>().or_else(|_| respelt(field).parse()) else {
        bail!("expected a number, found {}", quoted(field));
    };
    ensure!(value.is_finite(), "the matrix is not finite: it holds {}", quoted(field));
    ensure!(
        !may_be_thousands(field),
        "the comma in {} may mark decimals or thousands; use a point, or none",
        quoted(field)
    );
    Ok(value)
}

/// The number as Rust spells it.
fn respelt(field: &str) -> String {
    let mut text = field.replace(['d', 'D', 'q', 'Q'], "e").replace('\u{2212}', "-").replace(',', ".");
    // Fortran leaves out the letter before an exponent of three digits.
    if let [.., b'0'..=b'9', b'+' | b'-', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] = text.as_bytes()
        && text.contains('.')
    {
        text.insert(text.len() - 4, 'e');
    }
    text
}

fn may_be_thousands(field: &str) -> bool {
    field.split_once(',').is_some_and(|(before, after)| {
        let before = before.trim_start_matches(['+', '-', '\u{2212}']);
        let is_group = after.len() == 3 && after.bytes().all(|byte| byte.is_ascii_digit());
        is_group && (1..=3).contains(&before.len()) && !before.starts_with('0')
    })
}

/// The start of some text, for a message.
pub fn quoted(text: &str) -> String {
    let start: String = text.trim().chars().take(MOST_QUOTED_CHARS).collect();
    format!("{start:?}{}", if start.len() < text.trim().len() { "..." } else { "" })
}
