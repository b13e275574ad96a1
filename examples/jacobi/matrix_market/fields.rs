//! Cuts a line into fields, and reads them as numbers. The format allows any white space on each line.

use anyhow::{Context, Result, ensure};
use upthrust_examples::number::is_ambiguous;
use upthrust_examples::text::excerpt;

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, ';' | '|' | '"' | ',')
}

pub fn is_blank(line: &str) -> bool {
    line.chars().all(is_separator)
}

/// The words of a header, in lower case.
pub fn words(line: &str) -> Vec<String> {
    let words = line.split(|letter| is_separator(letter) || letter == '%');
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// A field for each name. A comma between digits parts fields only if there would be too few otherwise.
pub fn fields<'a>(line: &'a str, names: &[&str]) -> Result<Vec<&'a str>> {
    let split = |at_commas: bool| {
        let parts = line.split(|letter| is_separator(letter) && (at_commas || letter != ','));
        Vec::from_iter(parts.map(|field| field.trim_matches(',')).filter(|field| !field.is_empty()).take(4))
    };
    let found = Some(split(false)).filter(|found| found.len() >= names.len()).unwrap_or_else(|| split(true));
    ensure!(found.len() == names.len(), "expected \"{}\", found {}", names.join(" "), excerpt(line.trim()));
    Ok(found)
}

/// A size or an index. Programs that hold those as floats write them as such.
pub fn count(field: &str) -> Result<usize> {
    let whole = number(field).ok().filter(|value| value.fract() == 0.0 && *value >= 0.0);
    whole.map(|value| value as usize).with_context(|| format!("expected a whole number, found {}", excerpt(field)))
}

/// A finite number, with a decimal point or comma, and an exponent as C or Fortran writes it.
pub fn number(field: &str) -> Result<f64> {
    let respelt = || field.replace(['d', 'D', 'q', 'Q'], "e").replace('\u{2212}', "-").replace(',', ".");
    // Fortran leaves out the letter before an exponent of three digits.
    let with_letter = || {
        let (text, at) = (respelt(), respelt().rfind(['+', '-'])?);
        format!("{}e{}", &text[..at], &text[at..]).parse().ok().filter(|_| text.contains('.') && at + 4 == text.len())
    };
    let value: Option<f64> = field.parse().or_else(|_| respelt().parse()).ok().or_else(with_letter);
    let value = value.with_context(|| format!("expected a number, found {}", excerpt(field)))?;
    ensure!(value.is_finite(), "the matrix is not finite: it holds {}", excerpt(field));
    ensure!(!field.contains(',') || !is_ambiguous(field), "the comma in {field:?} may mark decimals or thousands");
    Ok(value)
}
