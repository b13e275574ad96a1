//! Reads graphs from edge lists and Aldebaran files, and writes the latter.

mod aut;
mod doubts;
mod edge_list;

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
pub use aut::write_aut;
use upthrust::{Device, DeviceVec, Graph};

use crate::table::{TableFlags, is_comment};
use crate::{report, text};

/// The flags that settle what an edge list leaves open.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct EdgeListFlags {
    /// Those of any table.
    #[command(flatten)]
    pub table: TableFlags,

    /// Pass over each line that starts with #, % or //, whatever it says
    #[arg(long)]
    pub comments: bool,

    /// Such lines are edges, and their marks are part of the names
    #[arg(long, conflicts_with = "comments")]
    pub no_comments: bool,
}

/// A graph on the host, whose nodes and labels are numbered from 0.
#[derive(Debug, Default, PartialEq)]
pub struct HostGraph {
    /// The number of nodes.
    pub node_count: usize,
    /// The initial state. That of an edge list is its first edge's source.
    pub initial: u32,
    /// The node at which each edge starts.
    pub sources: Vec<u32>,
    /// The node at which each edge ends.
    pub targets: Vec<u32>,
    /// The label of each edge, unless the file has none.
    pub labels: Option<Vec<u32>>,
    /// The text of each label.
    pub label_names: Vec<String>,
    /// What the reader had to assume.
    pub notes: Vec<String>,
}

impl HostGraph {
    /// Reads a file as [`Self::parse`] does, except that the extension `.aut` also makes it an Aldebaran file. Its
    /// notes go to standard error. With no file, it reads the `sample`.
    pub fn read_or(path: Option<&Path>, sample: &str, flags: EdgeListFlags) -> Result<Self> {
        let Some(path) = path else { return Self::parse(sample, flags) };
        let text = text::read(path)?;
        let is_aut = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("aut"));
        let graph = if is_aut { aut::parse(&text) } else { Self::parse(&text, flags) };
        let graph = graph.with_context(|| path.display().to_string())?;
        graph.notes.iter().for_each(|note| report::note(format_args!("note: {}: {note}", path.display())));
        Ok(graph)
    }

    /// Reads the text of an Aldebaran file, which starts with `des (`, or else of an edge list.
    pub fn parse(text: &str, flags: EdgeListFlags) -> Result<Self> {
        let has_header = statements(text).next().is_some_and(|(_, line)| aut::header_fields(line).is_some());
        if has_header { aut::parse(text) } else { edge_list::parse(text, flags) }
    }

    /// Builds the graph on a device.
    pub fn upload(&self, device: &Device) -> upthrust::Result<Graph> {
        let upload = |numbers: &[u32]| DeviceVec::from_slice(device, numbers);
        let (sources, targets) = (upload(&self.sources)?, upload(&self.targets)?);
        match self.labels.as_deref().map(upload).transpose()? {
            Some(labels) => Graph::from_labelled_edges(self.node_count, &sources, &labels, &targets),
            None => Graph::from_edges(self.node_count, &sources, &targets),
        }
    }
}

/// Its size.
impl fmt::Display for HostGraph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "nodes: {}, edges: {}", self.node_count, self.sources.len())
    }
}

/// The lines that are neither blank nor comments, with their numbers.
fn statements(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text::numbered(text).filter(|(_, line)| !is_comment(line))
}
