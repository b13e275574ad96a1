//! Refuses the lines of an edge list that could be meant in two ways, and names the flag that settles each.

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;

use super::edge_list::EDGES;
use crate::number::is_number;
use crate::table::{Row, Schema, Table, is_comment};
use crate::text::excerpt;

/// Matrix Market, KONECT and SNAP say in a comment that the lines below are not directed edges.
pub fn check_banner(line: usize, comment: &str) -> Result<()> {
    let mut words = comment.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let cause = match words.next().unwrap_or("").to_lowercase().as_str() {
        "matrixmarket" => bail!("line {line}: this is a Matrix Market file, not an edge list"),
        "sym" | "undirected" => "the edges have no direction",
        "bip" => "each column numbers its own nodes",
        _ => return Ok(()),
    };
    bail!("line {line}: {} says that {cause}; give --comments to read a directed graph anyway", excerpt(comment))
}

/// Among names, `#rust,#gpu` may be an edge. It is a comment if it reads as a header, or as an edge that was put aside.
pub fn check_comment(line: usize, comment: &str, table: &Table, nodes: &IndexSet<String>) -> Result<()> {
    let unmarked = comment.trim_start().trim_start_matches(['#', '%', '/']);
    let row = Schema { has_comments: false, ..EDGES }.split(unmarked, table.separator).next().unwrap_or_default();
    let is_shaped = nodes.is_empty() || table.sample.iter().any(|edge| edge.cells.len() == row.cells.len());
    let is_header = matches!(EDGES.places_in(&row), [Some(_), Some(_), _]);
    let is_aside = nodes.contains(row.cell(0)) && !table.sample.iter().flat_map(Row::filled).any(is_comment);
    if is_shaped && unmarked.starts_with(char::is_alphanumeric) && !is_header && !is_aside {
        bail!("line {line}: {} may be an edge or a comment; give --no-comments or --comments", excerpt(comment));
    }
    Ok(())
}

/// The punctuation of `(1, 2)`, `1 -> 2;`, `a --> b` or `1: 2` would become part of the nodes' names.
pub fn check_punctuation(row: &Row, ends: [&str; 2]) -> Result<()> {
    let (opening, closing) = (['(', '[', '{', '<'], [')', ']', '}', '>']);
    let is_closed_later = || row.filled().skip(1).any(|cell| cell.contains(closing));
    let is_open = |id: &str| id.matches(opening).count() > id.matches(closing).count() && is_closed_later();
    let has_tail = |id: &str| id.ends_with([';', ',', ':']) || id.ends_with(']') && id.contains('=');
    let has_remark = |id: &str| id.contains(" # ") || id.contains(" // ");
    let has_half_arrow = |id: &str| id.ends_with(['-', '<']) && row.text.contains(&format!("{id}->"));
    let is_stuck = |id: &str| is_open(id) || has_tail(id) || has_remark(id) || has_half_arrow(id);
    if let Some(id) = ends.into_iter().find(|id| is_stuck(id) && !row.text.contains(&format!("\"{id}\""))) {
        bail!("line {}: {} has punctuation; remove it, or give --separator to keep it", row.line, excerpt(id));
    }
    Ok(())
}

/// A header may be an edge if both its names are nodes, or if a row above it looks like an edge of the same graph.
/// Words between a header and numbers may be an edge, or units.
pub fn check_header(table: &Table, ends: [usize; 2], nodes: &IndexSet<String>) -> Result<()> {
    let Some((header, title)) = table.heading.split_last() else { return Ok(()) };
    let is_known = |id: &str| nodes.contains(id) || header.filled().any(|name| name == id);
    let is_edge = |row: &Row| row.cells.len() == header.cells.len() && ends.iter().any(|&at| is_known(row.cell(at)));
    let is_clear = !ends.iter().all(|&at| nodes.contains(header.cell(at))) && !title.iter().any(is_edge);
    let (line, shown) = (header.line, header.excerpt());
    ensure!(is_clear, "line {line}: {shown} may be a header or an edge; give --header or --no-header");
    if let [first, rest @ ..] = &table.sample[..]
        && rest.len() > 1
        && rest.iter().all(EDGES.is_data)
    {
        let has_number = ends.iter().any(|&at| is_number(first.cell(at)));
        ensure!(has_number, "line {}: words stand above the numbers; if they are an edge, give --header", first.line);
    }
    Ok(())
}
