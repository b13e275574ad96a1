//! The sequential peers: flat arrays, and no allocation for a node or an edge.

use std::ops::Range;

use upthrust::Graph;

const UNKNOWN: u32 = u32::MAX;

pub struct HostGraph {
    offsets: Vec<u32>,
    targets: Vec<u32>,
    labels: Vec<u32>,
}

pub struct Rows {
    pub offsets: Vec<usize>,
    pub nodes: Vec<u32>,
}

/// A counting sort of the nodes by their ranks.
fn layers_of(ranks: &[u32]) -> Rows {
    let mut offsets = vec![0; ranks.iter().max().map_or(0, |&rank| rank as usize + 1) + 2];
    ranks.iter().for_each(|&rank| offsets[rank as usize + 2] += 1);
    (2..offsets.len()).for_each(|layer| offsets[layer] += offsets[layer - 1]);
    let mut nodes = vec![0; ranks.len()];
    for (node, &rank) in (0..).zip(ranks) {
        nodes[offsets[rank as usize + 1]] = node;
        offsets[rank as usize + 1] += 1;
    }
    offsets.pop();
    Rows { offsets, nodes }
}

impl HostGraph {
    pub fn of(graph: &Graph) -> upthrust::Result<Self> {
        Ok(Self {
            offsets: graph.successors().offsets().to_vec()?.into_iter().map(|offset| offset as u32).collect(),
            targets: graph.successors().values().to_vec()?,
            labels: graph.edge_labels().map(|labels| labels.to_vec()).transpose()?.unwrap_or_default(),
        })
    }

    fn nodes(&self) -> Range<u32> {
        0..self.offsets.len() as u32 - 1
    }

    fn edges(&self, node: u32) -> Range<usize> {
        self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize
    }

    /// The layers of a graph with no cycle, by depth-first search. That needs no transpose, and so beats Kahn's method.
    pub fn layers(&self) -> Rows {
        let (mut ranks, mut stack) = (vec![UNKNOWN; self.nodes().len()], Vec::new());
        for root in self.nodes() {
            stack.push(root);
            while let Some(&node) = stack.last() {
                let (height, mut rank) = (stack.len(), ranks[node as usize]);
                if rank == UNKNOWN {
                    rank = 0;
                    for &target in &self.targets[self.edges(node)] {
                        match ranks[target as usize] {
                            UNKNOWN => stack.push(target),
                            below => rank = rank.max(below + 1),
                        }
                    }
                }
                if stack.len() == height {
                    ranks[node as usize] = rank;
                    stack.pop();
                }
            }
        }
        layers_of(&ranks)
    }

    /// Signature refinement of a labelled graph: each node's class, and the rounds that split one. Paige and Tarjan's
    /// method saves little where every round halves every class, and pays for it in random accesses.
    pub fn classes(&self) -> (Vec<u32>, usize) {
        let (mut class_of, mut classes) = (vec![0; self.nodes().len()], 1);
        let (mut moves, mut signature, mut signatures) = (Vec::new(), Vec::new(), Signatures::default());
        for rounds in 0.. {
            let pack = |(&label, &target): (&u32, &u32)| u64::from(label) << 32 | u64::from(class_of[target as usize]);
            moves.clear();
            moves.extend(self.labels.iter().zip(&self.targets).map(pack));
            signatures.reset(2 * classes);
            for node in self.nodes() {
                signature.clear();
                signature.extend_from_slice(&moves[self.edges(node)]);
                signature.sort_unstable();
                signature.dedup();
                class_of[node as usize] = signatures.number(&signature);
            }
            if std::mem::replace(&mut classes, signatures.len()) == classes {
                return (class_of, rounds);
            }
        }
        unreachable!("the classes cannot split for ever")
    }
}

/// Numbers signatures as they first come.
#[derive(Default)]
struct Signatures {
    table: hashbrown::HashTable<(u32, Range<u32>)>,
    words: Vec<u64>,
}

impl Signatures {
    fn reset(&mut self, expected: usize) {
        self.table = hashbrown::HashTable::with_capacity(expected);
        self.words.clear();
    }

    fn len(&self) -> usize {
        self.table.len()
    }

    fn number(&mut self, signature: &[u64]) -> u32 {
        let hash = |words: &[u64]| {
            words.iter().fold(0u64, |hash, word| (hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29))
        };
        let words_of = |(_, at): &(u32, Range<u32>)| &self.words[at.start as usize..at.end as usize];
        if let Some(known) = self.table.find(hash(signature), |known| words_of(known) == signature) {
            return known.0;
        }
        let (number, start) = (self.table.len() as u32, self.words.len() as u32);
        let new = (number, start..start + signature.len() as u32);
        self.table.insert_unique(hash(signature), new, |known| hash(words_of(known)));
        self.words.extend_from_slice(signature);
        number
    }
}
