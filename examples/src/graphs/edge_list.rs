//! Edge lists, as SNAP, NetworkX and spreadsheets write them: a source and a target on each line.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use indexmap::IndexSet;

use super::{EdgeListFlags, HostGraph, doubts};
use crate::number::is_number;
use crate::table::{Row, Schema, Separator, Table, is_comment};
use crate::text::{self, excerpt};

pub const EDGES: Schema = Schema {
    names: [
        &["source", "src", "src", "src", "from", "origin", "parent", "node1", "id1"],
        &["target", "tgt", "dst", "dest", "to", "destination", "child", "node2", "id2"],
        &["label", "action"],
    ],
    endings: &["", "id", "node", "nodeid", "name", "state", "vertex"],
    is_data: |row| numeric_ids(row) == 2,
    heading_len,
    has_comments: true,
    keeps_padding: false,
};

pub fn parse(text: &str, flags: EdgeListFlags) -> Result<HostGraph> {
    let unsettled = if flags.comments || flags.no_comments { "" } else { text };
    let comments = || text::numbered(unsettled).filter(|(_, line)| is_comment(line));
    comments().try_for_each(|(line, comment)| doubts::check_banner(line, comment))?;
    let table = Table::new(text, Schema { has_comments: !flags.no_comments, ..EDGES }, flags.table)?;
    let mut graph = HostGraph::default();
    let (places, label, widths) = columns(&table, &mut graph.notes)?;
    let (mut nodes, mut label_names, mut labels, mut first_name) = (IndexSet::new(), IndexSet::new(), Vec::new(), None);
    for row in table.rows(widths) {
        let row = row?;
        let (line, ends) = (row.line, places.map(|place| row.cell(place)));
        ensure!(!ends.contains(&""), "line {line}: the source or the target is missing in {}", row.excerpt());
        ensure!(!row.text.contains(['\r', '\n']), "line {line}: {} has no closing quote on its line", row.excerpt());
        if let Some(name) = ends.into_iter().find(|id| whole(id).is_none()) {
            flags.table.separator.map_or_else(|| doubts::check_punctuation(&row, ends), |_| Ok(()))?;
            first_name.get_or_insert_with(|| (line, excerpt(name)));
        }
        graph.sources.push(number(&mut nodes, ends[0]));
        graph.targets.push(number(&mut nodes, ends[1]));
        labels.extend(label.map(|place| number(&mut label_names, row.cell(place))));
    }
    if first_name.is_some() || nodes.is_empty() {
        comments().try_for_each(|(line, comment)| doubts::check_comment(line, comment, &table, &nodes))?;
    }
    if !flags.table.header && !flags.table.no_header {
        doubts::check_header(&table, places, &nodes)?;
        graph.notes.extend(header_note(&table, &graph));
    }
    let ids = Vec::from_iter(nodes.iter().filter_map(|name| whole(name)));
    if let Some((line, name)) = first_name.filter(|_| 2 * ids.len() > nodes.len()) {
        graph.notes.push(format!("line {line}: {name} is read as a node, though most nodes are numbers"));
    }
    let ends = graph.sources.iter_mut().chain(&mut graph.targets);
    let node_count = if ids.len() == nodes.len() { number_in_order(&ids, ends) } else { nodes.len() };
    let (initial, label_names) = (graph.sources.first().copied().unwrap_or(0), label_names.into_iter().collect());
    Ok(HostGraph { node_count, initial, labels: label.map(|_| labels), label_names, ..graph })
}

/// Names are numbered as they first appear. A file of 4 GiB has too few of them to overflow 32 bits.
fn number(names: &mut IndexSet<String>, name: &str) -> u32 {
    names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.to_owned()).0) as u32
}

/// The places of an edge's ends and of its label, and how many cells a row may have.
fn columns(table: &Table, notes: &mut Vec<String>) -> Result<([usize; 2], Option<usize>, RangeInclusive<usize>)> {
    if let (Some(header), [Some(source), Some(target), label]) = (table.heading.last(), table.named) {
        // Between blanks no cell can be empty, so those after a missing one would move to other columns.
        let may_shift = table.separator == Separator::Blanks && source.max(target) > 1;
        return Ok(([source, target], label, if may_shift { header.cells.len() } else { 0 }..=header.cells.len()));
    }
    let (used, Some(first)) = (table.used_columns(), table.sample.first()) else { return Ok(([0, 1], None, 2..=2)) };
    let ends = used.first_chunk().copied().unwrap_or([0, 1]);
    let (line, width) = (first.line, first.cells.len().max(ends[1] + 1));
    if width > ends[1] + 1 {
        // Weights and times can be left out. Text might be a label, or the target.
        let is_numeric = |cell: &str| is_number(cell) || cell.starts_with(|letter: char| letter.is_ascii_digit());
        let advice = "name them source, target and label in a header, or give --separator";
        let is_clear = first.filled().skip(2).all(is_numeric) && numeric_ids(first) != 1;
        ensure!(is_clear, "line {line}: cannot tell the columns of {}; {advice}", first.excerpt());
        notes.push(format!("line {line}: the first two columns are read, and the others left out"));
    }
    Ok((ends, None, width..=width))
}

/// What had to be assumed about the header, while the nodes are still numbered as they appear.
fn header_note(table: &Table, graph: &HostGraph) -> Option<String> {
    if let Some(Row { line, .. }) = table.heading.last() {
        let is_plain = table.heading.len() == 1 && !table.named[..2].contains(&None);
        return (!is_plain).then(|| format!("line {line}: this is taken as the header; see --no-header"));
    }
    let is_isolated = graph.sources.iter().chain(&graph.targets).filter(|&&node| node < 2).count() == 2;
    let first =
        table.sample.first().filter(|first| is_isolated && table.sample.len() > 2 && numeric_ids(first) == 0)?;
    Some(format!("line {}: this is read as an edge, though its nodes have no other; see --header", first.line))
}

/// The rows of words that stand above edges between numbers. If a word recurs they are edges themselves.
fn heading_len(rows: &[Row]) -> usize {
    let Some(len) = rows.iter().position(EDGES.is_data) else { return 0 };
    let ((heading, edges), mut words) = (rows.split_at(len), IndexSet::new());
    let is_heading = |row: &Row| match row.cells.len() == edges[0].cells.len() {
        true => numeric_ids(row) == 0 || row.filled().any(|cell| cell.contains(' ')),
        false => row.filled().next().is_some_and(|cell| whole(cell).is_none()),
    };
    let is_unique = heading.iter().flat_map(|row| row.filled().take(2)).all(|word| words.insert(word));
    if is_unique && heading.iter().all(is_heading) && edges.iter().all(EDGES.is_data) { len } else { 0 }
}

/// How many of a row's first two cells are numbers.
fn numeric_ids(row: &Row) -> usize {
    row.filled().take(2).filter_map(whole).count()
}

/// The value of a numeric id. Tables that have been through floats spell 70 as `70.0` or `7e+01`.
fn whole(id: &str) -> Option<i128> {
    const FIRST_INEXACT_FLOAT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    if id.contains(['e', 'E']) {
        // Without the sign, a hexadecimal name such as `12e3` would pass.
        let number: f64 = id.parse().ok().filter(|_| id.contains('+'))?;
        return (number.fract() == 0.0 && number.abs() < FIRST_INEXACT_FLOAT).then_some(number as i128);
    }
    let (digits, fraction) = id.split_once('.').unwrap_or((id, ""));
    digits.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}

/// Numbers nodes by their ids, so that ids without gaps stay as they are and `07` is `7`. Returns how many there are.
fn number_in_order<'e>(ids: &[i128], ends: impl Iterator<Item = &'e mut u32>) -> usize {
    let mut sorted = ids.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    let ranks = Vec::from_iter(ids.iter().map(|id| sorted.partition_point(|lower| lower < id) as u32));
    ends.for_each(|node| *node = ranks[*node as usize]);
    sorted.len()
}
