//! Edge lists, as SNAP, NetworkX and spreadsheets write them: a source and a target on each line.

use std::mem::take;

use anyhow::{Context, Result, bail, ensure};

use super::cells::{Cells, whole_number};
use super::columns::Columns;
use super::names::Names;
use super::{HostGraph, MOST_NODES_OR_EDGES, statements};
use crate::lines::excerpt;

/// The separator and the header are looked for among this many lines.
const FIRST_LINES: usize = 100;

pub fn parse(text: &str) -> Result<HostGraph> {
    // Its banner would pass for a comment, and its sizes for an edge.
    ensure!(!text.starts_with("%%MatrixMarket"), "line 1: this is a Matrix Market file, not an edge list");
    let mut reader = Reader::default();
    let columns = Columns::of(&Vec::from_iter(statements(text).take(FIRST_LINES)), &mut reader.notes)?;
    for (number, line) in statements(text).skip_while(|&(number, _)| number <= columns.last_skipped_line) {
        reader.add_row(&columns, number, line).with_context(|| format!("line {number}"))?;
    }
    Ok(reader.finish(&columns))
}

#[derive(Default)]
struct Reader<'a> {
    cells: Cells<'a>,
    nodes: Names<'a>,
    label_names: Names<'a>,
    sources: Vec<u32>,
    targets: Vec<u32>,
    labels: Vec<u32>,
    /// The line on which each node first appears.
    first_lines: Vec<usize>,
    notes: Vec<String>,
}

impl<'a> Reader<'a> {
    fn add_row(&mut self, columns: &Columns, number: usize, line: &'a str) -> Result<()> {
        columns.separator.split(line, &mut self.cells)?;
        // Files that have been joined repeat their header.
        if self.cells.is_empty() || columns.header.as_ref() == Some(&self.cells) {
            return Ok(());
        }
        let (width, found) = (columns.width, self.cells.len());
        if found > width || found < width && columns.header.is_none() {
            bail!("expected {width} cells, found {found} in {}", excerpt(line.trim()));
        }
        ensure!(self.sources.len() < MOST_NODES_OR_EDGES, "there are more than {MOST_NODES_OR_EDGES} edges");
        let mut cell = |place: usize| self.cells.get_mut(place).map(take).unwrap_or_default();
        for (ends, place, end) in
            [(&mut self.sources, columns.source, "source"), (&mut self.targets, columns.target, "target")]
        {
            let name = cell(place);
            ensure!(!name.is_empty(), "the {end} is missing in {}", excerpt(line.trim()));
            ends.push(self.nodes.number(name)?);
        }
        self.first_lines.resize(self.nodes.len(), number);
        if let Some(place) = columns.label {
            self.labels.push(self.label_names.number(cell(place))?);
        }
        Ok(())
    }

    fn finish(self, columns: &Columns) -> HostGraph {
        let Self { mut sources, mut targets, mut notes, .. } = self;
        let names = self.nodes.into_list();
        let (ids, mut node_count) = (Vec::from_iter(names.iter().map_while(|name| whole_number(name))), names.len());
        if ids.len() == names.len() {
            node_count = number_in_order(&ids, sources.iter_mut().chain(&mut targets));
        } else if 2 * names.iter().filter_map(|name| whole_number(name)).count() > names.len() {
            let (line, name) = (self.first_lines[ids.len()], excerpt(&names[ids.len()]));
            notes.push(format!("line {line}: {name} is read as a node, though most nodes are numbers"));
        }
        HostGraph {
            node_count,
            initial: sources.first().copied().unwrap_or(0),
            sources,
            targets,
            labels: columns.label.map(|_| self.labels),
            label_names: self.label_names.into_list(),
            notes,
        }
    }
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
