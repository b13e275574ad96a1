//! Peeling a graph from its leaves.

use super::{Graph, kernels};
use crate::{DeviceSlice, DeviceVec, Jagged, Max, Result};

/// When a node joins a layer; see [`Graph::layers`], which has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LayerRule {
    /// Once all its edges point into earlier layers. Its layer is its rank: its longest path to a leaf. A node that
    /// reaches a cycle has none.
    #[default]
    All,
    /// Once one of its edges points into the last layer. Its layer is its distance to a leaf. A node that reaches no
    /// leaf has none.
    Any,
}

/// The result of [`Graph::layers`], which has an example.
#[derive(Clone, Debug)]
pub struct Layers {
    layers: Jagged<u32>,
    unlayered: DeviceVec<u32>,
}

impl Layers {
    /// A row of ascending nodes for each layer, from the leaves on. None is empty.
    pub fn layers(&self) -> &Jagged<u32> {
        &self.layers
    }

    /// The nodes that are in no layer, ascending.
    pub fn unlayered(&self) -> &DeviceSlice<u32> {
        &self.unlayered
    }

    /// The layers, and the nodes that are in none.
    pub fn into_parts(self) -> (Jagged<u32>, DeviceVec<u32>) {
        (self.layers, self.unlayered)
    }
}

impl Graph {
    /// Sorts the nodes into layers, of which the first is the leaves: the nodes with no outgoing edge.
    ///
    /// All layers are found in one launch, which crosses each edge once at most. The number of waits and allocations
    /// does not depend on the depth.
    ///
    /// ```
    /// use upthrust::{Device, Graph, Jagged, LayerRule};
    ///
    /// let successors = Jagged::from_rows(&Device::best()?, [vec![1, 2], vec![2], vec![], vec![3]])?;
    /// let graph = Graph::from_successors(successors)?;
    /// assert_eq!(graph.layers(LayerRule::All)?.layers().to_rows()?, [[2], [1], [0]]);
    ///
    /// let by_distance = graph.layers(LayerRule::Any)?;
    /// assert_eq!(by_distance.layers().to_rows()?, [vec![2], vec![0, 1]]);
    /// assert_eq!(by_distance.unlayered().to_vec()?, [3]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn layers(&self, rule: LayerRule) -> Result<Layers> {
        let (layer_of, count) = self.layer_of_each_node(rule)?;
        let (mut nodes, rows) = self.nodes()?.group_into_rows(&layer_of, count + 1)?.into_parts();
        let (rows, layered) = rows.slice(..count)?;
        let unlayered = nodes.slice(layered.end..)?.to_device_vec()?;
        nodes.truncate(layered.end);
        Ok(Layers { layers: Jagged::new(nodes, rows)?, unlayered })
    }

    /// With the number of layers, which is also what a node in no layer gets.
    fn layer_of_each_node(&self, rule: LayerRule) -> Result<(DeviceVec<u32>, usize)> {
        let (device, nodes, predecessors) = (self.device(), self.node_count(), self.predecessors()?);
        let most_needed = if rule == LayerRule::Any { 1 } else { u32::MAX };
        let (mut needed, mut layer_of) = (DeviceVec::zeroed(device, nodes)?, DeviceVec::zeroed(device, nodes)?);
        let mut count = DeviceVec::zeroed(device, 1)?;
        let rows = self.successors.offsets();
        // SAFETY: the rows are this graph's, and the lists have two words for each node, which are written first.
        unsafe {
            let mut lists = DeviceVec::uninit(device, 2 * nodes)?;
            kernels::peel_layers(rows, &predecessors, most_needed, &mut needed, &mut lists, &mut layer_of, &mut count)
                .run()?;
        }
        Ok((layer_of, count.get(0)? as usize))
    }

    /// One step of peeling. It splits `remaining`, in order, into the nodes that have an edge into `leaves`, and the
    /// rest. Repeating it from the true leaves gives [`LayerRule::Any`].
    ///
    /// It reads all edges of the remaining nodes, and waits for the lengths. A number that is no node is an error.
    ///
    /// ```
    /// use upthrust::{Device, DeviceVec, Graph, Jagged};
    ///
    /// let device = Device::best()?;
    /// let graph = Graph::from_successors(Jagged::from_rows(&device, [vec![1], vec![3], vec![3], vec![]])?)?;
    /// let (leaves, remaining) = (DeviceVec::from_slice(&device, &[3])?, DeviceVec::from_slice(&device, &[2, 0, 1])?);
    /// let (next, rest) = graph.split_by_leaves(&leaves, &remaining)?;
    /// assert_eq!((next.to_vec()?, rest.to_vec()?), (vec![2, 1], vec![0]));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn split_by_leaves(
        &self,
        leaves: &DeviceSlice<u32>,
        remaining: &DeviceSlice<u32>,
    ) -> Result<(DeviceVec<u32>, DeviceVec<u32>)> {
        let mut is_leaf = DeviceVec::<u8>::zeroed(self.device(), self.node_count())?;
        is_leaf.scatter(leaves, &DeviceVec::filled(self.device(), 1, leaves.len())?)?;
        let successors = self.successors.gather_rows(remaining)?;
        let hits = Jagged::new(is_leaf.gather(successors.values())?, successors.offsets().clone())?;
        remaining.partition(&hits.reduce_rows(0, Max)?.flags_in(1..)?)
    }
}
