//! Reads the table's ids and values.

use anyhow::{Result, bail, ensure};
use upthrust_examples::number::is_number;
use upthrust_examples::table::{Row, Schema, Separator, Table, bare};
use upthrust_examples::{report, text};

use crate::Args;
use crate::decimal::{find_mark, scale_column, scaled};

const SCHEMA: Schema = Schema {
    names: [&["val1"], &["val2"], &["id"]],
    endings: &[""],
    is_data: |row| row.cells.len() >= 3 && row.filled().filter(|cell| is_number(cell)).count() >= 2,
    heading_len,
    has_comments: false,
    keeps_padding: true,
};

pub struct Input {
    pub ids: Vec<String>,
    /// `val1` and `val2`, as whole numbers of their columns' last decimal `places`.
    pub values: Vec<[i128; 2]>,
    pub places: [usize; 2],
    /// The thresholds, scaled in the same way.
    pub above: [i128; 2],
}

pub fn parse(bytes: &[u8], args: &Args) -> Result<Input> {
    let text = text::decode(bytes)?;
    let table = Table::new(&text, SCHEMA, args.table)?;
    let places = find_columns(&table, args)?;
    let needed = places.into_iter().fold(0, usize::max) + 1;
    let width = table.heading.last().map_or(needed, |header| header.cells.len().max(needed));
    let (mut ids, mut columns) = (Vec::new(), [Vec::new(), Vec::new()]);
    // Between blanks no cell can be empty, so those after a missing one would move to other columns.
    for row in table.rows(if table.separator == Separator::Blanks { width } else { needed }..=width) {
        let row = row?;
        let [val1, val2, id] = places.map(|place| row.cell(place).to_owned());
        if let Some((name, _)) = [("id", &id), ("val1", &val1), ("val2", &val2)].iter().find(|cell| cell.1.is_empty()) {
            bail!("line {}: {name} is empty", row.line);
        }
        ids.push(id);
        columns[0].push((row.line, val1));
        columns[1].push((row.line, val2));
    }
    // Any text may be an id, so this cannot be more than a warning.
    if let Some((id, (line, _))) = ids.last().zip(columns[0].last())
        && ["total", "totals", "grandtotal", "sum"].contains(&&*bare(id))
    {
        report::note(format_args!("warning: line {line}: id {id:?} is paired like any other row"));
    }

    let mark = args.decimal_mark.map_or_else(|| find_mark(&columns, table.separator), Ok)?;
    let (val1, places1) = scale_column("val1", &columns[0], mark)?;
    let (val2, places2) = scale_column("val2", &columns[1], mark)?;
    let values = val1.into_iter().zip(val2).map(Into::into).collect();
    let above = [scaled(&args.val1_above, places1), scaled(&args.val2_above, places2)];
    Ok(Input { ids, values, places: [places1 as usize, places2 as usize], above })
}

/// The places of `val1`, `val2` and `id`.
fn find_columns(table: &Table, args: &Args) -> Result<[usize; 3]> {
    let used = <[usize; 3]>::try_from(table.used_columns()).ok();
    let Some(header) = table.heading.last() else {
        if let Some(first) = table.sample.first().filter(|_| !args.table.no_header) {
            let (line, shown) = (first.line, first.excerpt());
            let is_title = first.cells.len() == 1 && !first.has_bad_quote && table.sample.iter().any(SCHEMA.is_data);
            ensure!(!is_title, "line {line}: expected 3 cells, found 1; a title needs a header below it");
            let is_doubtful = SCHEMA.places_in(first)[2].is_some() && (SCHEMA.is_data)(first);
            ensure!(!is_doubtful, "line {line}: {shown} may be a header or a row; give --header or --no-header");
        }
        return Ok(used.map_or([1, 2, 0], |[id, val1, val2]| [val1, val2, id]));
    };
    let (line, width) = (header.line, header.cells.len());
    Ok(match (table.named, used.filter(|used| used[2] < width).or((width == 3).then_some([0, 1, 2]))) {
        ([Some(val1), Some(val2), Some(id)], _) => [val1, val2, id],
        ([Some(val1), Some(val2), None], Some(used)) if used.contains(&val1) && used.contains(&val2) => {
            [val1, val2, used.iter().sum::<usize>() - val1 - val2]
        }
        (named, Some([id, val1, val2])) if named.iter().zip([val1, val2, id]).all(|(n, at)| n.unwrap_or(at) == at) => {
            report::note(format_args!("line {line} is the header: {} stands for id, val1 and val2", header.excerpt()));
            [val1, val2, id]
        }
        _ => bail!("line {line}: cannot tell which columns to read; name them id, val1 and val2 in the header"),
    })
}

/// A header with names of its own is the first row that is wider than a title, if all its cells are words.
fn heading_len(rows: &[Row]) -> usize {
    // Words for a missing value make a bad row, which must not pass for a header.
    let is_missing = |word: &str| ["na", "nan", "null", "none", "inf"].contains(&word);
    let is_name = |cell: &str| bare(cell).starts_with(char::is_alphabetic) && !is_missing(&bare(cell));
    let first = rows.iter().position(|row| row.cells.len() > 1 || row.has_bad_quote);
    first.filter(|&index| rows[index].cells.len() > 2 && rows[index].filled().all(is_name)).map_or(0, |index| index + 1)
}
