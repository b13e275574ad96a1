//! Reads a real symmetric matrix in the Matrix Market format, and writes a dense one.

mod fields;
mod header;
mod symmetry;

use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use fields::{count, fields, number};
use header::{Field, Format, Header};
use symmetry::Entry;

use crate::matrix::SymmetricMatrix;

/// The packed matrix then takes 4 GiB, and the time grows with the cube of the order.
const MAX_ORDER: usize = 1 << 15;

pub fn parse(bytes: &[u8]) -> Result<SymmetricMatrix> {
    // Comments may be in any encoding. A bad byte anywhere else spoils a number, and is named there.
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    let mut lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')));
    let header = Header::find(&mut lines)?;
    let mut lines = lines.map(|(number, line)| (number, line.split('%').next().unwrap_or(line)));
    let mut lines = std::iter::from_fn(|| lines.find(|(_, line)| !fields::is_blank(line)));

    let (size_line, sizes) = lines.next().context("the file ends before the line with the matrix's size")?;
    let (order, stated) = parse_size(header, sizes).with_context(|| format!("line {size_line}"))?;
    // An array goes down each column, from the diagonal if it is symmetric.
    let mut array_cells =
        (0..order).flat_map(|column| (if header.is_general { 0 } else { column }..order).map(move |row| (row, column)));
    let mut entries = Vec::new();
    for (line, text) in lines {
        ensure!(
            entries.len() < stated,
            "line {line}: there are more entries than the {stated} that line {size_line} implies"
        );
        let cell = if header.format == Format::Array { array_cells.next() } else { None };
        let ((row, column), value) = parse_entry(header, order, cell, text).with_context(|| format!("line {line}"))?;
        entries.push(Entry { row: row as u32, column: column as u32, line, value });
    }
    let found = entries.len();
    ensure!(found == stated, "line {size_line} implies {stated} entries, but the file ends after {found}");
    symmetry::assemble(order, entries, header.is_general)
}

/// The order, and the number of entries that must follow.
fn parse_size(header: Header, line: &str) -> Result<(usize, usize)> {
    let names: &[_] =
        if header.format == Format::Array { &["rows", "columns"] } else { &["rows", "columns", "entries"] };
    let sizes = fields(line, names)?.into_iter().map(count).collect::<Result<Vec<_>>>()?;
    let (order, columns) = (sizes[0], sizes[1]);
    ensure!(order == columns, "the matrix is not symmetric: it has {order} rows and {columns} columns");
    ensure!(order <= MAX_ORDER, "the order {order} is over the limit of {MAX_ORDER}");
    let stated = match sizes.get(2) {
        Some(&entries) => entries,
        None if header.is_general => order * order,
        None => order * (order + 1) / 2,
    };
    ensure!(stated <= order * order, "{stated} entries do not fit in a matrix of order {order}");
    Ok((order, stated))
}

/// The cell, unless that is known from the entry's place in an array, and the value.
fn parse_entry(
    header: Header,
    order: usize,
    cell: Option<(usize, usize)>,
    line: &str,
) -> Result<((usize, usize), f64)> {
    let names: &[_] = match (cell, header.field) {
        (Some(_), _) => &["value"],
        (None, Field::Pattern) => &["row", "column"],
        (None, _) => &["row", "column", "value"],
    };
    let fields = fields(line, names)?;
    let index = |place: usize| match count(fields[place])? {
        index if (1..=order).contains(&index) => Ok(index - 1),
        index => bail!("{} {index} is not from 1 to {order}", names[place]),
    };
    let cell = match cell {
        Some(cell) => cell,
        None => (index(0)?, index(1)?),
    };
    let value = if header.field == Field::Pattern { 1.0 } else { number(fields[names.len() - 1])? };
    ensure!(
        header.field != Field::Integer || value.fract() == 0.0,
        "the header says integer, but the value is {value:?}"
    );
    Ok((cell, value))
}

/// Writes a square matrix.
pub fn write_columns(output: &mut impl Write, columns: &[&[f64]]) -> io::Result<()> {
    writeln!(output, "%%MatrixMarket matrix array real general\n{0} {0}", columns.len())?;
    columns.iter().copied().flatten().try_for_each(|value| writeln!(output, "{value:?}"))?;
    output.flush()
}
