//! Directed graphs, composed from jagged arrays.

mod bisimulation;
mod kernels;
mod layers;

use std::fmt;

pub use bisimulation::Bisimulation;
pub use layers::{LayerRule, Layers};

use crate::{Cause, Device, DeviceSlice, DeviceVec, Error, Jagged, Result};

/// A directed graph in CSR form: a row of successors for each node. Nodes are numbered from zero. Edges and nodes may
/// have labels, and repeated edges and self-loops are ordinary.
///
/// ```
/// use upthrust::{Device, DeviceVec, Graph};
///
/// let device = Device::best()?;
/// let sources = DeviceVec::from_slice(&device, &[0, 1, 0])?;
/// let targets = DeviceVec::from_slice(&device, &[1, 2, 2])?;
/// let graph = Graph::from_edges(3, &sources, &targets)?;
/// assert_eq!(graph.successors().to_rows()?, [vec![1, 2], vec![2], vec![]]);
/// assert_eq!(graph.transpose()?.successors().to_rows()?, [vec![], vec![0], vec![0, 1]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone)]
pub struct Graph {
    /// Every one is known to be a node.
    successors: Jagged<u32>,
    edge_labels: Option<DeviceVec<u32>>,
    node_labels: Option<DeviceVec<u32>>,
}

impl Graph {
    /// The most that nodes and edges can number together. More are [`Cause::Overflow`].
    pub const MAX_SIZE: usize = u32::MAX as usize - 1;

    /// The graph with an edge from each source to the target at the same position. A node's edges keep their order.
    ///
    /// It waits to check them: an end that is not below `node_count` is an error, at that edge's position.
    pub fn from_edges(node_count: usize, sources: &DeviceSlice<u32>, targets: &DeviceSlice<u32>) -> Result<Self> {
        Error::unless_equal(sources.len(), targets.len())?;
        check_ends(node_count, &[sources, targets])?;
        Ok(Self { successors: targets.group_into_rows(sources, node_count)?, edge_labels: None, node_labels: None })
    }

    /// [`from_edges`](Self::from_edges), with a label for each edge.
    pub fn from_labelled_edges(
        node_count: usize,
        sources: &DeviceSlice<u32>,
        labels: &DeviceSlice<u32>,
        targets: &DeviceSlice<u32>,
    ) -> Result<Self> {
        Error::unless_equal(sources.len(), labels.len())?;
        let graph = Self::from_edges(node_count, sources, targets)?;
        Ok(Self { edge_labels: Some(regroup(labels, sources, node_count)?), ..graph })
    }

    /// The graph with these rows of successors. It waits to check that they are nodes.
    pub fn from_successors(successors: Jagged<u32>) -> Result<Self> {
        check_ends(successors.len(), &[successors.values()])?;
        Ok(Self { successors, edge_labels: None, node_labels: None })
    }

    /// Gives each node a label. Nodes whose labels differ are not bisimilar.
    pub fn with_node_labels(self, labels: DeviceVec<u32>) -> Result<Self> {
        self.check_one_for_each_node(&labels)?;
        Ok(Self { node_labels: Some(labels), ..self })
    }

    /// The device that holds the graph.
    pub fn device(&self) -> &Device {
        self.successors.device()
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.successors.len()
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.successors.values().len()
    }

    /// A row for each node, with the target of each of its edges. A pipeline takes it as `Rows<u32>`.
    pub fn successors(&self) -> &Jagged<u32> {
        &self.successors
    }

    /// The source of each edge, in the order of the successors' values.
    pub fn edge_sources(&self) -> Result<DeviceVec<u32>> {
        Ok(self.successors.offsets().broadcast(&self.nodes()?)?.into_parts().0)
    }

    /// The label of each edge, in the order of the successors' values.
    pub fn edge_labels(&self) -> Option<&DeviceSlice<u32>> {
        self.edge_labels.as_deref()
    }

    /// The label of each node.
    pub fn node_labels(&self) -> Option<&DeviceSlice<u32>> {
        self.node_labels.as_deref()
    }

    /// The graph with every edge reversed, and the same labels. Its rows ascend.
    pub fn transpose(&self) -> Result<Self> {
        let (node_count, targets) = (self.node_count(), self.successors.values());
        Ok(Self {
            successors: self.predecessors()?,
            edge_labels: self.edge_labels().map(|labels| regroup(labels, targets, node_count)).transpose()?,
            node_labels: self.node_labels().map(DeviceSlice::to_device_vec).transpose()?,
        })
    }

    fn predecessors(&self) -> Result<Jagged<u32>> {
        self.edge_sources()?.group_into_rows(self.successors.values(), self.node_count())
    }

    fn nodes(&self) -> Result<DeviceVec<u32>> {
        DeviceVec::sequence(self.device(), 0, 1, self.node_count())
    }

    fn check_one_for_each_node(&self, numbers: &DeviceSlice<u32>) -> Result<()> {
        self.device().expect_same(numbers.device())?;
        Error::unless_equal(self.node_count(), numbers.len())?;
        numbers.verify()
    }
}

/// Finds the first edge with an end that is no node.
fn check_ends(node_count: usize, ends: &[&DeviceSlice<u32>]) -> Result<()> {
    if node_count.saturating_add(ends[0].len()) > Graph::MAX_SIZE {
        return Err(Error::at(Cause::Overflow, Graph::MAX_SIZE));
    }
    let first_stray = |ends: &&DeviceSlice<u32>| ends.flags_in(node_count as u32..)?.first_true();
    let strays = ends.iter().map(first_stray).collect::<Result<Vec<_>>>()?;
    strays.into_iter().flatten().min().map_or(Ok(()), |edge| Err(Error::at(Cause::OutOfRange, edge)))
}

/// Puts labels in the order that their edges have once they are grouped by these ends.
fn regroup(labels: &DeviceSlice<u32>, ends: &DeviceSlice<u32>, node_count: usize) -> Result<DeviceVec<u32>> {
    let (labels, _) = labels.group_into_rows(ends, node_count)?.into_parts();
    labels.verify().map(|()| labels)
}

impl fmt::Debug for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (nodes, edges) = (self.node_count(), self.edge_count());
        formatter.debug_struct("Graph").field("nodes", &nodes).field("edges", &edges).finish_non_exhaustive()
    }
}
