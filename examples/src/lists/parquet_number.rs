//! Spells Parquet values as JSON numbers, and refuses those that are not numbers.

use anyhow::{Result, bail, ensure};
use half::f16;
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType};
use parquet::data_type::{ByteArray, FixedLenByteArray, Int96};
use parquet::schema::types::ColumnDescriptor;

/// What a column's annotations say that its stored values stand for.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    Decimal { scale: usize },
    Float16,
    NotNumber(&'static str),
}

impl Meaning {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        // Old files have only a converted type, and a few new types have only a logical one.
        match (column.converted_type(), column.logical_type_ref()) {
            (NONE, None) | (INT_8 | INT_16 | INT_32 | INT_64, _) => Self::Plain,
            (UINT_8 | UINT_16 | UINT_32 | UINT_64, _) => Self::Unsigned,
            (DECIMAL, _) => Self::Decimal { scale: column.type_scale().try_into().unwrap_or(0) },
            (_, Some(LogicalType::Float16)) => Self::Float16,
            (UTF8 | ENUM | JSON, _) => Self::NotNumber("text"),
            (DATE | TIME_MILLIS | TIME_MICROS | TIMESTAMP_MILLIS | TIMESTAMP_MICROS | INTERVAL, _)
            | (_, Some(LogicalType::Time(_) | LogicalType::Timestamp(_))) => Self::NotNumber("a date or time"),
            _ => Self::NotNumber("binary data"),
        }
    }
}

/// A stored value, which has a JSON spelling if it is a finite number.
pub(super) trait Spell {
    fn spell(&self, meaning: Meaning) -> Result<String>;
}

impl Spell for i32 {
    fn spell(&self, meaning: Meaning) -> Result<String> {
        match meaning {
            Meaning::Unsigned => Ok(self.cast_unsigned().to_string()),
            _ => i64::from(*self).spell(meaning),
        }
    }
}

impl Spell for i64 {
    fn spell(&self, meaning: Meaning) -> Result<String> {
        match meaning {
            Meaning::Plain | Meaning::Float16 => Ok(self.to_string()),
            Meaning::Unsigned => Ok(self.cast_unsigned().to_string()),
            Meaning::Decimal { scale } => Ok(with_point(&self.to_string(), scale)),
            Meaning::NotNumber(found) => refuse(found),
        }
    }
}

impl Spell for f32 {
    fn spell(&self, _: Meaning) -> Result<String> {
        require_finite(f64::from(*self))?;
        // The shortest text that reads back as this `f32`: 0.1, where widening would give 0.10000000149011612.
        Ok(serde_json::to_string(self)?)
    }
}

impl Spell for f64 {
    fn spell(&self, _: Meaning) -> Result<String> {
        require_finite(*self)?;
        Ok(serde_json::to_string(self)?)
    }
}

impl Spell for ByteArray {
    fn spell(&self, meaning: Meaning) -> Result<String> {
        match (meaning, self.data()) {
            (Meaning::Decimal { scale }, bytes) => {
                Ok(with_point(&BigInt::from_signed_bytes_be(bytes).to_string(), scale))
            }
            (Meaning::Float16, &[low, high]) => f16::from_le_bytes([low, high]).to_f64().spell(meaning),
            (Meaning::NotNumber(found), _) => refuse(found),
            _ => refuse("binary data"),
        }
    }
}

impl Spell for FixedLenByteArray {
    fn spell(&self, meaning: Meaning) -> Result<String> {
        ByteArray::spell(self, meaning)
    }
}

impl Spell for bool {
    fn spell(&self, _: Meaning) -> Result<String> {
        refuse("a boolean")
    }
}

impl Spell for Int96 {
    fn spell(&self, _: Meaning) -> Result<String> {
        refuse("a date or time")
    }
}

fn refuse(found: &str) -> Result<String> {
    bail!("expected a number, found {found}")
}

fn require_finite(value: f64) -> Result<()> {
    ensure!(!value.is_nan(), "found NaN, which is not a number");
    ensure!(value.is_finite(), "found Infinity, which is not a finite number");
    Ok(())
}

/// Divides an integer by 10^`scale`, in text.
fn with_point(integer: &str, scale: usize) -> String {
    if scale == 0 {
        return integer.to_owned();
    }
    let (sign, digits) = integer.split_at(usize::from(integer.starts_with('-')));
    let padded = "0".repeat((scale + 1).saturating_sub(digits.len())) + digits;
    let (whole, fraction) = padded.split_at(padded.len() - scale);
    format!("{sign}{whole}.{fraction}")
}
