//! Maximum strong bisimulation: refinement by hashes, and an exact check of its result.

use std::hash::{BuildHasher, RandomState};

use super::Graph;
use super::kernels::refinement::{Block, Edge, Hashing, Member, Node, refine};
use super::kernels::{labels_and_targets, moves};
use crate::{Device, DeviceSlice, DeviceVec, Jagged, Min, Result};

/// The result of [`Graph::bisimulation`], which has an example.
#[derive(Clone, Debug)]
pub struct Bisimulation {
    class_of: DeviceVec<u32>,
    quotient: Graph,
}

impl Bisimulation {
    /// The number of classes.
    pub fn class_count(&self) -> usize {
        self.quotient.node_count()
    }

    /// The class of each node. Classes are numbered in the order of their first members.
    pub fn class_of(&self) -> &DeviceSlice<u32> {
        &self.class_of
    }

    /// The graph with a node for each class, and the labels of the original. No edge is repeated, and a node's edges
    /// ascend by label and then by target.
    pub fn quotient(&self) -> &Graph {
        &self.quotient
    }

    /// The class of each node, and the quotient.
    pub fn into_parts(self) -> (DeviceVec<u32>, Graph) {
        (self.class_of, self.quotient)
    }
}

impl Graph {
    /// The maximum strong bisimulation, or relational coarsest partition. Two nodes share a class if they have the same
    /// label, and each edge of either is matched by one of the other, with the same label and into the same class.
    ///
    /// The result is exact. All rounds of refinement run in one launch, and take O(m log n) work together.
    ///
    /// ```
    /// use upthrust::{Device, Graph, Jagged};
    ///
    /// // Two cycles, which cannot be told apart, and a node that leads to a leaf.
    /// let successors = Jagged::from_rows(&Device::best()?, [vec![1], vec![0], vec![2], vec![4], vec![]])?;
    /// let bisimulation = Graph::from_successors(successors)?.bisimulation()?;
    /// assert_eq!(bisimulation.class_of().to_vec()?, [0, 0, 0, 1, 2]);
    /// assert_eq!(bisimulation.quotient().successors().to_rows()?, [vec![0], vec![2], vec![]]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn bisimulation(&self) -> Result<Bisimulation> {
        self.bisimulation_within(None, || u64::MAX)
    }

    /// The [`bisimulation`](Self::bisimulation) that also keeps apart nodes whose numbers in `initial` differ.
    pub fn bisimulation_from(&self, initial: &DeviceSlice<u32>) -> Result<Bisimulation> {
        self.check_one_for_each_node(initial)?;
        self.bisimulation_within(Some(initial), || u64::MAX)
    }

    /// Refinement never parts bisimilar nodes, so a result that is a bisimulation at all is the maximum. One that is
    /// not has met a collision, which other hashes will not. Tests force collisions through the mask.
    #[doc(hidden)]
    pub fn bisimulation_within(
        &self,
        initial: Option<&DeviceSlice<u32>>,
        mut hash_mask: impl FnMut() -> u64,
    ) -> Result<Bisimulation> {
        if self.node_count() == 0 {
            return Ok(Bisimulation { class_of: self.nodes()?, quotient: self.transpose()? });
        }
        loop {
            let hashing = Hashing { seed: RandomState::new().hash_one(()), mask: hash_mask() };
            let (block_of, blocks) = self.refine(initial, hashing)?;
            let (class_of, first_members) = self.number_by_first_member(&block_of, blocks)?;
            if let Some(quotient) = self.quotient_if_stable(&class_of, &first_members, initial)? {
                return Ok(Bisimulation { class_of, quotient });
            }
        }
    }

    /// The block of each node, and the number of blocks.
    fn refine(&self, initial: Option<&DeviceSlice<u32>>, hashing: Hashing) -> Result<(DeviceVec<u32>, usize)> {
        let (device, nodes, edges) = (self.device(), self.node_count(), self.edge_count());
        let (reversed, none) = (self.transpose()?, DeviceVec::new(device));
        let (mut block_of, mut splits) = (DeviceVec::zeroed(device, nodes)?, DeviceVec::zeroed(device, 2)?);
        // SAFETY: the rows are this graph's, and the rest is as long, and as zeroed, as `refine` asks.
        unsafe {
            refine(
                self.successors.offsets(),
                &reversed.successors,
                &reversed.edge_sources()?,
                reversed.edge_labels().unwrap_or(&none),
                self.node_labels().unwrap_or(&none),
                initial.unwrap_or(&none),
                hashing,
                &mut records::<Node>(device, nodes)?,
                &mut records::<Member>(device, nodes)?,
                &mut records::<Block>(device, nodes)?,
                &mut records::<Edge>(device, edges)?,
                &mut DeviceVec::zeroed(device, nodes + edges)?,
                &mut DeviceVec::zeroed(device, 2 * (nodes + edges))?,
                &mut DeviceVec::uninit(device, 2 * nodes + nodes.max(edges))?,
                &mut block_of,
                &mut splits,
            )
            .run()?;
        }
        Ok((block_of, splits.get(0)? as usize + 1))
    }

    /// The class of each node, and the first member of each class.
    fn number_by_first_member(
        &self,
        block_of: &DeviceSlice<u32>,
        blocks: usize,
    ) -> Result<(DeviceVec<u32>, DeviceVec<u32>)> {
        let nodes = self.nodes()?;
        let mut first_members = DeviceVec::filled(self.device(), u32::MAX, blocks)?;
        first_members.scatter_reduce(block_of, &nodes, Min)?;
        first_members.sort()?;
        let mut class_of_block = DeviceVec::zeroed(self.device(), blocks)?;
        class_of_block.scatter(&block_of.gather(&first_members)?, &*nodes.slice(..blocks)?)?;
        Ok((class_of_block.gather(block_of)?, first_members))
    }

    /// The graph of the first members, if every node has the labels and the moves of its class's first.
    fn quotient_if_stable(
        &self,
        class_of: &DeviceSlice<u32>,
        first_members: &DeviceSlice<u32>,
        initial: Option<&DeviceSlice<u32>>,
    ) -> Result<Option<Self>> {
        let none = DeviceVec::new(self.device());
        let all_moves = moves(self.successors.values(), self.edge_labels().unwrap_or(&none), class_of).collect()?;
        let signatures = self.successors.offsets().over(&all_moves)?.sorted_within_rows()?.unique_within_rows()?;
        let of_classes = signatures.gather_rows(first_members)?;

        let first_of = first_members.gather(class_of)?;
        let lengths = signatures.offsets().lengths()?;
        let mut is_stable = lengths.gather(&first_of)?.equals(&lengths)?
            && of_classes.gather_rows(class_of)?.values().equals(signatures.values())?;
        for numbers in [self.node_labels(), initial].into_iter().flatten() {
            is_stable &= numbers.gather(&first_of)?.equals(numbers)?;
        }
        if !is_stable {
            return Ok(None);
        }
        let (labels, targets) = labels_and_targets(of_classes.values()).collect()?;
        Ok(Some(Self {
            successors: Jagged::new(targets, of_classes.offsets().clone())?,
            edge_labels: self.edge_labels.is_some().then_some(labels),
            node_labels: self.node_labels().map(|labels| labels.gather(first_members)).transpose()?,
        }))
    }
}

fn records<R>(device: &Device, len: usize) -> Result<DeviceVec<u64>> {
    DeviceVec::zeroed(device, (len * size_of::<R>()).div_ceil(size_of::<u64>()))
}
