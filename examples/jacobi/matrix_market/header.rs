//! The line that says what a Matrix Market file holds.

use anyhow::{Context, Result, bail};

use super::fields::{is_blank, quoted};

const EXAMPLE: &str = "%%MatrixMarket matrix coordinate real symmetric";

#[derive(Clone, Copy)]
pub struct Header {
    pub format: Format,
    pub field: Field,
    /// Whether both triangles are given.
    pub is_general: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Coordinate,
    Array,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Real,
    Integer,
    Pattern,
}

impl Header {
    /// Takes lines up to the header. Only comments and empty lines may come before it.
    pub fn find<'a>(lines: &mut impl Iterator<Item = (u32, &'a str)>) -> Result<Self> {
        for (number, line) in lines {
            let lowercase = line.to_lowercase();
            let mut words = lowercase
                .split(|letter: char| !letter.is_alphanumeric() && letter != '-')
                .filter(|word| !word.is_empty());
            if words.next() == Some("matrixmarket") {
                return Self::parse(words).with_context(|| format!("line {number}"));
            } else if !is_blank(line) && !line.trim_start().starts_with('%') {
                bail!("line {number}: expected a header such as \"{EXAMPLE}\", found {}", quoted(line));
            }
        }
        bail!("there is no header such as \"{EXAMPLE}\"")
    }

    fn parse<'a>(mut words: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut next = |what| words.next().with_context(|| format!("the header names no {what}, as in \"{EXAMPLE}\""));
        match next("object")? {
            "matrix" => {}
            other => bail!("the file must hold a matrix, not {}", quoted(other)),
        }
        let format = match next("format")? {
            "coordinate" => Format::Coordinate,
            "array" => Format::Array,
            other => bail!("the format must be coordinate or array, not {}", quoted(other)),
        };
        let field = match next("field")? {
            "real" | "double" => Field::Real,
            "integer" => Field::Integer,
            "pattern" if format == Format::Coordinate => Field::Pattern,
            "pattern" => bail!("an array cannot be a pattern"),
            other => bail!("the field must be real, integer or pattern, not {}", quoted(other)),
        };
        let is_general = match next("symmetry")? {
            "general" => true,
            // For real numbers these are the same.
            "symmetric" | "hermitian" => false,
            "skew-symmetric" => bail!("the matrix is not symmetric: the header says skew-symmetric"),
            other => bail!("the symmetry must be symmetric or general, not {}", quoted(other)),
        };
        Ok(Self { format, field, is_general })
    }
}
