//! Reads a real symmetric matrix in the Matrix Market format.

mod fields;

use anyhow::{Context, Result, bail, ensure};
use fields::{count, fields, is_blank, number};
use upthrust_examples::number::is_ambiguous;
use upthrust_examples::pipelines::jacobi::triangle;
use upthrust_examples::text::{self, excerpt};

use crate::solve::Problem;

/// The packed matrix then takes 4 GiB, and the time grows with the cube of the order.
const MAX_ORDER: usize = 1 << 15;

/// A row and a column counted from 1, the line that gives them, and the value.
type Entry = (u32, u32, u32, f64);

pub fn parse(bytes: &[u8]) -> Result<Problem> {
    // Comments may be in any encoding. A bad byte anywhere else spoils a number, and is named there.
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let uncommented = text::numbered(&text).map(|(line, text)| (line, text.split('%').next().unwrap_or("")));
    let is_banner = |line: &str| fields::words(line).first().is_some_and(|word| word == "matrixmarket");
    let is_remark = |line: &str| is_blank(line) || line.trim_start().starts_with('%') && !is_banner(line);
    let (header_line, header) = text::numbered(&text).find(|(_, line)| !is_remark(line)).unwrap_or((1, ""));
    let (is_array, field, is_general) = parse_header(header).with_context(|| format!("line {header_line}"))?;
    let mut lines = uncommented.filter(|&(line, text)| line > header_line && !is_blank(text));

    let (size_line, sizes) = lines.next().context("the file ends before the line with the matrix's size")?;
    let (order, stated) = parse_size(sizes, is_array).with_context(|| format!("line {size_line}"))?;
    let stated = stated.unwrap_or(if is_general { order * order } else { triangle(order).len() });
    // An array goes down each column, from the diagonal if it is symmetric.
    let mut cells =
        (1..=order).flat_map(|column| (if is_general { 1 } else { column }..=order).zip(std::iter::repeat(column)));
    let names = &["row", "column", "value"][if is_array { 2..3 } else { 0..3 - usize::from(field == "pattern") }];
    let (mut entries, mut has_decimal_comma, mut first_doubt) = (Vec::new(), false, None);
    for (line, text) in lines {
        let mut read_entry = || {
            ensure!(entries.len() < stated, "there are more entries than the {stated} that line {size_line} implies");
            let fields = fields(text, names)?;
            let index = |place: usize| match count(fields[place])? {
                index if (1..=order).contains(&index) => Ok(index),
                index => bail!("{} {index} is not from 1 to {order}", names[place]),
            };
            let (row, column) = if is_array { cells.next().unwrap_or((1, 1)) } else { (index(0)?, index(1)?) };
            let spelling = if field == "pattern" { "1" } else { fields[names.len() - 1] };
            let value = number(spelling)?;
            has_decimal_comma |= spelling.contains(',');
            first_doubt = first_doubt.or_else(|| is_ambiguous(spelling).then_some((line, spelling)));
            ensure!(field != "integer" || value.fract() == 0.0, "the header says integer, but the value is {value:?}");
            Ok((row as u32, column as u32, line as u32, value))
        };
        entries.push(read_entry().with_context(|| format!("line {line}"))?);
    }
    if let Some((line, spelling)) = first_doubt.filter(|_| has_decimal_comma) {
        bail!("line {line}: among decimal commas, the point in {spelling:?} may mark decimals or thousands");
    }
    let found = entries.len();
    ensure!(found == stated, "line {size_line} implies {stated} entries, but the file ends after {found}");
    Ok(Problem { order, matrix: pack(order, entries, is_general)?, vectors: Vec::new() })
}

/// Whether the file is an array, its field, and whether it gives both triangles.
fn parse_header(line: &str) -> Result<(bool, String, bool)> {
    let words = fields::words(line);
    let ["matrixmarket", "matrix", format, field, symmetry, ..] = Vec::from_iter(words.iter().map(String::as_str))[..]
    else {
        bail!("expected a header such as \"%%MatrixMarket matrix coordinate real symmetric\", found {}", excerpt(line));
    };
    // For real numbers, hermitian is symmetric.
    for (what, word, known) in [
        ("format", format, &["coordinate", "array"][..]),
        ("field", field, &["real", "double", "integer", "pattern"]),
        ("symmetry", symmetry, &["symmetric", "hermitian", "general"]),
    ] {
        ensure!(known.contains(&word), "the {what} must be {}, not {}", known.join(" or "), excerpt(word));
    }
    ensure!((format, field) != ("array", "pattern"), "an array cannot be a pattern");
    Ok((format == "array", field.into(), symmetry == "general"))
}

/// The order, and the number of entries if the line gives that.
fn parse_size(line: &str, is_array: bool) -> Result<(usize, Option<usize>)> {
    let names = &["rows", "columns", "entries"][..if is_array { 2 } else { 3 }];
    let sizes = fields(line, names)?.into_iter().map(count).collect::<Result<Vec<_>>>()?;
    let (order, columns, stated) = (sizes[0], sizes[1], sizes.get(2).copied());
    ensure!(order == columns, "the matrix is not symmetric: it has {order} rows and {columns} columns");
    ensure!(order <= MAX_ORDER, "the order {order} is over the limit of {MAX_ORDER}");
    ensure!(stated <= Some(order * order), "{} entries do not fit in a matrix of order {order}", sizes[2]);
    Ok((order, stated))
}

/// Where `is_general`, a missing mirror image is zero. Otherwise it is implied, and an entry may be on either side.
fn pack(order: usize, mut entries: Vec<Entry>, is_general: bool) -> Result<Vec<f64>> {
    let (shape, mut matrix) = (triangle(order), vec![0.0; triangle(order).len()]);
    let index = |&(row, column, ..): &Entry| shape.symmetric_index(row as usize - 1, column as usize - 1).unwrap_or(0);
    entries.sort_unstable_by_key(|entry| (index(entry), entry.0, entry.2));
    for mirrored in entries.chunk_by(|left, right| index(left) == index(right)) {
        // Some programs add repeated entries up, and others keep the last.
        if let Some([(.., first, _), (row, column, line, _)]) = mirrored.windows(2).find(|two| two[0].0 == two[1].0) {
            bail!("line {line}: entry ({row}, {column}) was already given on line {first}");
        }
        let (row, column, line, value) = mirrored[0];
        let image = mirrored.get(1).map_or(if is_general && row != column { 0.0 } else { value }, |other| other.3);
        let cause = "the matrix is not symmetric";
        ensure!(
            value == image,
            "line {line}: {cause}: entry ({row}, {column}) is {value:?}, its mirror image {image:?}"
        );
        matrix[index(&mirrored[0])] = value;
    }
    Ok(matrix)
}
