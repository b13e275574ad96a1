//! Turns a file into ids and scaled integers, any two of which can be added without overflow.

use anyhow::{Result, anyhow, bail, ensure};
use upthrust_examples::pipelines::filtered_pairs::Values;

use crate::decimal::{BadNumber, Decimal, Mark, is_number};
use crate::sheet::{Sheet, line_at};

const MAX_PLACES: u32 = 18;
const MAX_SCALED: u128 = i64::MAX as u128;

pub struct Table {
    pub ids: Vec<String>,
    pub values: Vec<Values>,
    /// The decimal places that `val1` and `val2` are scaled by.
    pub places: [u32; 2],
}

impl Table {
    pub fn parse(bytes: &[u8], mark: Option<Mark>) -> Result<Self> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
            bail!("line {line}: the text is not UTF-8; save the file as CSV in UTF-8");
        }
        let sheet = Sheet::parse(&text)?;
        let mark = mark.map_or_else(|| decimal_mark(&sheet), Ok)?;
        let ((val1, places1), (val2, places2)) = (scaled_column(&sheet, 1, mark)?, scaled_column(&sheet, 2, mark)?);
        Ok(Self {
            ids: (0..sheet.len()).map(|row| sheet.cell(row, 0).to_owned()).collect(),
            values: val1.into_iter().zip(val2).map(|(val1, val2)| Values { val1, val2 }).collect(),
            places: [places1, places2],
        })
    }

    /// A whole number is above a threshold exactly if it is above the threshold rounded down. No sum is `i64::MIN`,
    /// so clamping changes no comparison either.
    pub fn scale_thresholds(&self, thresholds: [Decimal; 2]) -> Values {
        let scale = |at: usize| thresholds[at].scaled(self.places[at]).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        Values { val1: scale(0), val2: scale(1) }
    }
}

/// The mark of the first value that can be read in only one way, as 1.5 and 1,5 can and 1,500 cannot.
fn decimal_mark(sheet: &Sheet) -> Result<Mark> {
    let mut doubt = None;
    for (row, column) in (0..sheet.len()).flat_map(|row| [(row, 1), (row, 2)]) {
        let cell = sheet.cell(row, column);
        // 1.500 is in doubt only beside semicolons, which spreadsheets write where the point groups thousands.
        let is_unusual = cell.contains(',') || sheet.delimiter == b';';
        match [Mark::Point, Mark::Comma].map(|mark| Decimal::parse(cell, mark)) {
            [Ok(_), Err(_)] => return Ok(Mark::Point),
            [Err(_), Ok(_)] => return Ok(Mark::Comma),
            [Ok(one), Ok(other)] if one != other && is_unusual => doubt = doubt.or(Some((row, column))),
            _ => {}
        }
    }
    let Some((row, column)) = doubt else { return Ok(Mark::Point) };
    bail!("{} could have decimals or thousands; give --decimal-mark point or comma", sheet.describe(row, column))
}

/// A column as whole numbers of its last decimal place, and the number of that place.
fn scaled_column(sheet: &Sheet, column: usize, mark: Mark) -> Result<(Vec<i64>, u32)> {
    let describe = |row| sheet.describe(row, column);
    let parse = |row| {
        let cell = sheet.cell(row, column);
        let number = Decimal::parse(cell, mark).map_err(|cause| match cause {
            BadNumber::Spelling if is_number(cell) => {
                anyhow!("{} has another decimal mark than the file", describe(row))
            }
            _ => anyhow!("{} {cause}", describe(row)),
        })?;
        ensure!(number.places() <= MAX_PLACES, "{} has more than {MAX_PLACES} decimal places", describe(row));
        Ok(number)
    };
    let numbers = (0..sheet.len()).map(parse).collect::<Result<Vec<_>>>()?;
    let places = numbers.iter().map(|number| number.places()).max().unwrap_or(0);
    let limit = || match numbers.iter().position(|number| number.places() == places) {
        Some(row) if places > 0 => format!("64 bits, at the {places} decimal places of {}", describe(row)),
        _ => "64 bits".to_owned(),
    };

    let mut scaled: Vec<i64> = Vec::with_capacity(numbers.len());
    let (mut least, mut greatest) = (0, 0);
    for (row, number) in numbers.iter().enumerate() {
        let value = number.scaled(places);
        ensure!(value.unsigned_abs() <= MAX_SCALED, "{} would overflow {}", describe(row), limit());
        // If a value can be added to the extremes before it, it can be added to any.
        for other in [least, greatest].into_iter().filter(|&other| other < row) {
            let fits = (value + i128::from(scaled[other])).unsigned_abs() <= MAX_SCALED;
            ensure!(fits, "{} plus {} would overflow {}", describe(row), describe(other), limit());
        }
        scaled.push(value as i64);
        least = if scaled[row] < scaled[least] { row } else { least };
        greatest = if scaled[row] > scaled[greatest] { row } else { greatest };
    }
    Ok((scaled, places))
}
