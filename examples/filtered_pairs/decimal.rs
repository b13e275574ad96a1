//! Exact decimal numbers, as whole numbers of their column's last decimal place.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};
use upthrust_examples::number::{Mark, is_ambiguous, is_number, plain};
use upthrust_examples::table::Separator;
use upthrust_examples::{report, text::excerpt};

/// The sum of two numbers of this many digits fits in 128 bits.
const MOST_DIGITS: i64 = 37;

/// A value as the file spells it, with its line.
pub type Cell = (usize, String);

/// The number without trailing zeros. A long text or exponent would take long to compute with, and is refused.
fn parse(text: &str, mark: Mark) -> Result<BigDecimal> {
    let Some(plain) = plain(text, mark) else {
        bail!(if is_number(text) { "has another decimal mark than the file" } else { "is not a number" });
    };
    let number = Some(plain).filter(|plain| plain.len() <= 1000).and_then(|plain| plain.parse::<BigDecimal>().ok());
    let number = number.filter(|number| number.fractional_digit_count().unsigned_abs() < 1 << 16);
    Ok(number.context("has too many digits")?.normalized())
}

/// An argument has no other numbers beside it to show what a comma means, so it may have none.
pub fn parse_threshold(text: &str) -> Result<BigDecimal, String> {
    match text.contains(',') {
        true => Err("write it without commas, as in 1234.5".into()),
        false => parse(text, Mark::Point).map_err(|cause| format!("it {cause}")),
    }
}

/// The number × 10^`places`, rounded down and clamped. A whole number is above a threshold exactly if it is above the
/// threshold rounded down, and no sum reaches the ends of the range, so neither changes a comparison.
pub fn scaled(number: &BigDecimal, places: i64) -> i128 {
    let (whole, _) = number.with_scale_round(places, RoundingMode::Floor).into_bigint_and_scale();
    whole.to_i128().unwrap_or(if whole.is_negative() { i128::MIN } else { i128::MAX })
}

/// The mark of the first value that can be read in only one way, as 1.5 and 1,5 can and 1,500 cannot.
pub fn find_mark(columns: &[Vec<Cell>; 2], separator: Separator) -> Result<Mark> {
    let has_mark = |(_, text): &&Cell| text.contains(['.', ',']) && is_number(text);
    let marked = || columns.iter().map(|column| column.iter().filter(has_mark));
    if let Some((_, text)) = marked().filter_map(|mut cells| cells.find(|(_, text)| !is_ambiguous(text))).min() {
        return Ok(if plain(text, Mark::Point).is_some() { Mark::Point } else { Mark::Comma });
    }
    for ((name, column), marked) in ["val1", "val2"].iter().zip(columns).zip(marked()) {
        let Some((line, text)) = marked.min_by_key(|(_, text)| !text.contains(',')) else { continue };
        let doubt = format!("line {line}: {name} {} could have decimals or thousands", excerpt(text));
        // Where a point groups thousands, spreadsheets part cells by semicolons and never by commas. With another
        // separator, 1.500 has decimals only if the whole column is written so, with no plain 750.
        let is_decimal = separator == Separator::Comma
            || separator != Separator::Semicolon && column.iter().all(|cell| has_mark(&cell));
        ensure!(is_decimal && !text.contains(','), "{doubt}; give --decimal-mark point or comma");
        if separator != Separator::Comma {
            report::note(format_args!("note: {doubt}, and is read with decimals; see --decimal-mark"));
        }
    }
    Ok(Mark::Point)
}

/// A column as whole numbers of its last decimal place, and the number of that place.
pub fn scale_column(name: &str, cells: &[Cell], mark: Mark) -> Result<(Vec<i128>, i64)> {
    let (mut numbers, mut whole_digits, mut places) = (Vec::new(), 0, 0);
    for (line, text) in cells {
        let describe = || format!("line {line}: {name} {}", excerpt(text));
        let number = parse(text, mark).map_err(|cause| anyhow!("{} {cause}", describe()))?;
        places = places.max(number.fractional_digit_count());
        whole_digits = whole_digits.max(if number.is_zero() { 0 } else { number.order_of_magnitude() + 1 });
        let needs =
            format_args!("{whole_digits} digits before the point and {places} after, over {MOST_DIGITS} in all");
        ensure!(whole_digits + places <= MOST_DIGITS, "{} gives its column {needs}", describe());
        numbers.push(number);
    }
    Ok((numbers.iter().map(|number| scaled(number, places)).collect(), places))
}
