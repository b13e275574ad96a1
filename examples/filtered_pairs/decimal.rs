//! Exact decimal numbers, as people spell them.

use std::fmt;
use std::str::FromStr;

/// What stands between the whole part of a number and its fraction. The other mark may group thousands.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Point,
    Comma,
}

/// `digits` × 10^`exponent`. The digits never end in a zero, so equal numbers have equal fields.
#[derive(Clone, Copy, PartialEq)]
pub struct Decimal {
    digits: i128,
    exponent: i32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BadNumber {
    Spelling,
    TooLong,
}

impl Decimal {
    pub fn parse(text: &str, mark: Mark) -> Result<Self, BadNumber> {
        let (mark, grouping) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
        let text = text.trim();
        let (sign, text) = match text.strip_prefix(['-', '\u{2212}']) {
            Some(magnitude) => (-1, magnitude),
            None => (1, text.strip_prefix('+').unwrap_or(text)),
        };
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
        let spelled = ungrouped(whole, grouping).ok_or(BadNumber::Spelling)? + fraction;
        if !is_digits(&spelled) || !is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent)) {
            return Err(BadNumber::Spelling);
        }
        let significant = spelled.trim_end_matches('0');
        if significant.is_empty() {
            return Ok(Self { digits: 0, exponent: 0 });
        }
        let (Ok(digits), Ok(exponent)) = (significant.parse::<i128>(), exponent.parse::<i16>()) else {
            return Err(BadNumber::TooLong);
        };
        let shift = (spelled.len() - significant.len()) as i32 - fraction.len() as i32;
        Ok(Self { digits: sign * digits, exponent: i32::from(exponent) + shift })
    }

    /// How many decimal places it takes to write the number.
    pub fn places(self) -> u32 {
        self.exponent.min(0).unsigned_abs()
    }

    /// The number × 10^`places`, rounded down, and clamped to the range of the result.
    pub fn scaled(self, places: u32) -> i128 {
        let shift = self.exponent.saturating_add_unsigned(places);
        let power = 10_i128.saturating_pow(shift.unsigned_abs());
        if shift >= 0 { self.digits.saturating_mul(power) } else { self.digits.div_euclid(power) }
    }
}

/// Whether the text is a number with either decimal mark, however long.
pub fn is_number(text: &str) -> bool {
    [Mark::Point, Mark::Comma].into_iter().any(|mark| Decimal::parse(text, mark) != Err(BadNumber::Spelling))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Drops the separators of thousands, if they stand where such separators do.
fn ungrouped(whole: &str, grouping: char) -> Option<String> {
    let groups: Vec<&str> = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}']).collect();
    let leads = (1..=3).contains(&groups[0].len()) && !groups[0].starts_with('0');
    (groups.len() == 1 || leads && groups[1..].iter().all(|group| group.len() == 3)).then(|| groups.concat())
}

/// An argument has no other numbers beside it to show what a comma means, so it may have none.
impl FromStr for Decimal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains(',') {
            return Err("write it without commas, as in 1234.5".into());
        }
        Self::parse(text, Mark::Point).map_err(|cause| format!("it {cause}"))
    }
}

/// One spelling for each value, which checkpoints store.
impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}e{}", self.digits, self.exponent)
    }
}

impl fmt::Display for BadNumber {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Spelling => "is not a number",
            Self::TooLong => "has too many digits, and would overflow",
        })
    }
}
