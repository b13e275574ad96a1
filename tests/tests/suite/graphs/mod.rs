//! Graphs: building them, their layers, and bisimulation.

mod bisimulation;
mod building;
mod layers;

use proptest::collection::vec;
use proptest::prelude::*;
use upthrust::{Device, Graph, Result};

use crate::support::*;

/// A graph on the host. An edge is its source, label and target.
#[derive(Clone, Debug)]
struct Sketch {
    nodes: u32,
    edges: Vec<[u32; 3]>,
}

impl Sketch {
    fn unlabelled(nodes: u32, edges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        Self { nodes, edges: edges.into_iter().map(|(source, target)| [source, 0, target]).collect() }
    }

    fn path(nodes: u32) -> Self {
        Self::unlabelled(nodes, (1..nodes).map(|node| (node - 1, node)))
    }

    fn random(nodes: u32, edges: usize, labels: u32) -> Self {
        let [sources, labels, targets] =
            [(nodes, 1), (labels, 2), (nodes, 3)].map(|(n, seed)| random_below(n, edges, seed));
        Self { nodes, edges: (0..edges).map(|edge| [sources[edge], labels[edge], targets[edge]]).collect() }
    }

    /// Points every edge to its lower end, and drops self-loops.
    fn acyclic(mut self) -> Self {
        self.edges.retain(|[source, _, target]| source != target);
        self.edges.iter_mut().for_each(|edge| *edge = [edge[0].max(edge[2]), edge[1], edge[0].min(edge[2])]);
        self
    }

    fn reversed(&self) -> Self {
        Self { edges: self.edges.iter().map(|&[source, label, target]| [target, label, source]).collect(), ..*self }
    }

    /// Each node's labels and targets, in order.
    fn rows(&self) -> Vec<Vec<(u32, u32)>> {
        let mut rows = vec![Vec::new(); self.nodes as usize];
        self.edges.iter().for_each(|&[source, label, target]| rows[source as usize].push((label, target)));
        rows
    }

    /// The graph has edge labels only if one of them is not zero.
    fn on(&self, device: &Device) -> Result<Graph> {
        let [sources, labels, targets] =
            [0, 1, 2].map(|part| upload(device, &Vec::from_iter(self.edges.iter().map(|edge| edge[part]))));
        if self.edges.iter().all(|edge| edge[1] == 0) {
            return Graph::from_edges(self.nodes as usize, &sources, &targets);
        }
        Graph::from_labelled_edges(self.nodes as usize, &sources, &labels, &targets)
    }
}

/// What [`Sketch::rows`] gives, for a graph on a device.
fn rows_of_graph(graph: &Graph) -> Result<Vec<Vec<(u32, u32)>>> {
    let mut labels = graph.edge_labels().map(|labels| labels.to_vec()).transpose()?.unwrap_or_default().into_iter();
    let label = |row: Vec<u32>| row.into_iter().map(|target| (labels.next().unwrap_or(0), target)).collect();
    Ok(graph.successors().to_rows()?.into_iter().map(label).collect())
}

/// Small graphs, from sparse to dense, with up to three labels.
fn small_graphs() -> impl Strategy<Value = Sketch> {
    (1..24u32, 1..4u32).prop_flat_map(|(nodes, labels)| {
        vec([0..nodes, 0..labels, 0..nodes], 0..3 * nodes as usize).prop_map(move |edges| Sketch { nodes, edges })
    })
}

/// Graphs whose steps are of one tile, of several, and of both in turn; with rows far longer than a tile, and none.
fn shapes() -> Vec<Sketch> {
    let star = Sketch::unlabelled(3000, (1..3000).map(|node| (node, 0)));
    let bottleneck = (1..700).flat_map(|node| [(node, 0), (700, node), (700 + node, 700)]);
    vec![
        Sketch::unlabelled(0, []),
        Sketch::unlabelled(300, []),
        Sketch::unlabelled(2, [(1, 0); 2000]),
        Sketch::path(40),
        star.reversed(),
        star,
        Sketch::unlabelled(1400, bottleneck),
        Sketch::unlabelled(2047, (1..2047).map(|node| ((node - 1) / 2, node))),
        Sketch::random(2000, 2500, 1),
        Sketch::random(1500, 6000, 2).acyclic(),
    ]
}
