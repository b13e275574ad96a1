//! The Aldebaran format: `des (INITIAL, TRANSITIONS, STATES)`, and then `(SOURCE, "LABEL", TARGET)` on each line.

use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;

use super::{HostGraph, statements};
use crate::text::excerpt;

/// No graph on a device has more nodes than this, or more edges.
const MOST_NODES_OR_EDGES: usize = u32::MAX as usize - 1;
/// Each state takes memory, so a short file must not be able to declare billions.
const MOST_STATES_BEYOND_TRANSITIONS: usize = 1 << 24;
/// The label of the edges of a graph that has none.
const NO_LABEL: &str = "edge";

pub fn parse(text: &str) -> Result<HostGraph> {
    let mut lines = statements(text);
    let (header_line, header) = lines.next().context("line 1: the file is empty; expected `des (...)`")?;
    let (initial, transitions, states) = parse_header(header).with_context(|| format!("line {header_line}"))?;
    let (mut graph, mut labels, mut names) = (HostGraph::default(), Vec::new(), IndexSet::new());
    for (number, line) in lines {
        ensure!(labels.len() < transitions, "line {number}: the header declares only {transitions} transitions");
        let (source, label, target) = parse_transition(line, states).with_context(|| format!("line {number}"))?;
        graph.sources.push(source);
        labels.push(names.insert_full(label).0 as u32);
        graph.targets.push(target);
    }
    let found = labels.len();
    ensure!(
        found == transitions,
        "line {header_line}: the header declares {transitions} transitions, but {found} follow"
    );
    let label_names = names.into_iter().map(String::from).collect();
    Ok(HostGraph { node_count: states, initial, labels: Some(labels), label_names, ..graph })
}

/// Writes a graph as an Aldebaran file. Labels keep their text.
pub fn write_aut(graph: &HostGraph, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "des ({},{},{})", graph.initial, graph.sources.len(), graph.node_count)?;
    for (edge, (source, target)) in graph.sources.iter().zip(&graph.targets).enumerate() {
        let label = graph.labels.as_ref().map_or(NO_LABEL, |labels| &graph.label_names[labels[edge] as usize]);
        writeln!(output, "({source},\"{label}\",{target})")?;
    }
    Ok(())
}

/// What follows the `des (` of a header.
pub fn header_fields(line: &str) -> Option<&str> {
    let (keyword, fields) = line.split_once('(')?;
    keyword.trim().eq_ignore_ascii_case("des").then_some(fields)
}

fn parse_header(line: &str) -> Result<(u32, usize, usize)> {
    let fields = header_fields(line).and_then(|fields| fields.trim_end().strip_suffix(')')).and_then(three_fields);
    let Some([initial, transitions, states]) = fields else {
        bail!("expected `des (INITIAL, TRANSITIONS, STATES)`, found {}", excerpt(line.trim()));
    };
    let count = |field, what| {
        let count = whole_number(field).with_context(|| format!("the number of {what}"))?;
        ensure!(count <= MOST_NODES_OR_EDGES, "{field} {what} are over the limit of {MOST_NODES_OR_EDGES}");
        Ok(count)
    };
    let (transitions, states) = (count(transitions, "transitions")?, count(states, "states")?);
    let most = 2 * transitions + MOST_STATES_BEYOND_TRANSITIONS;
    ensure!(states <= most, "{states} states are over the limit of {most} for {transitions} transitions");
    // The quotient of an empty graph has no states, and still a header.
    Ok((state(initial, states.max(1)).context("the initial state")?, transitions, states))
}

fn parse_transition(line: &str, states: usize) -> Result<(u32, &str, u32)> {
    let fields = line.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).and_then(three_fields);
    let Some([source, label, target]) = fields.filter(|[_, label, _]| !label.is_empty()) else {
        bail!("expected `(SOURCE, \"LABEL\", TARGET)`, found {}", excerpt(line.trim()));
    };
    let label = match label.strip_prefix('"') {
        Some(rest) => rest.strip_suffix('"').with_context(|| format!("{} has no closing quote", excerpt(label)))?,
        None => label,
    };
    Ok((state(source, states)?, label, state(target, states)?))
}

/// The middle one, a label, may hold commas.
fn three_fields(text: &str) -> Option<[&str; 3]> {
    let (first, rest) = text.split_once(',')?;
    let (middle, last) = rest.rsplit_once(',')?;
    Some([first, middle, last].map(str::trim))
}

fn state(field: &str, states: usize) -> Result<u32> {
    let state = whole_number(field)?;
    ensure!(state < states, "there is no state {field}: the header declares {states}, numbered from 0");
    Ok(state as u32)
}

/// One that is too large for the type is the largest, and so over every limit.
fn whole_number(field: &str) -> Result<usize> {
    let is_whole = !field.is_empty() && field.bytes().all(|byte| byte.is_ascii_digit());
    ensure!(is_whole, "expected a whole number, found {}", excerpt(field));
    Ok(field.parse().unwrap_or(usize::MAX))
}
