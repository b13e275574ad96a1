//! Trees: an upload beside one allocation and copy for each node, and folds beside a sequential loop.

use anyhow::Result;
use upthrust::{Device, DeviceVec, FlatTree};

use super::{Row, beside_rust, row};
use crate::measure::{Measurement, check, median_ms_of, median_wall_ms};
use crate::pipelines::scramble;
use crate::pipelines::trees::{digest, node_digests, path_sums, subtree_sums};

pub const ROWS: &[Row] = &[
    row("tree-upload", 50.0, None, upload),
    beside_rust("tree-fold", None, |device| fold(device, random_parent)),
    beside_rust("tree-fold-star", None, |device| fold(device, |_| 0)),
    beside_rust("tree-fold-chain", None, |device| fold(device, |id| id - 1)),
];

const NODES: usize = 1_000_000;
const RUNS: usize = 5;

fn random_parent(id: usize) -> usize {
    scramble(id) as usize % id
}

/// Each node has an allocation of its own, as in the peer's tree.
#[allow(clippy::vec_box)]
struct Node {
    payload: u32,
    key: Vec<u8>,
    children: Vec<Box<Node>>,
}

fn pointer_tree() -> Box<Node> {
    let key = |id| (0..scramble(id + 1) as usize % 17).map(|rank| (id + rank) as u8).collect();
    let node = |id| Box::new(Node { payload: scramble(id + 2), key: key(id), children: Vec::new() });
    let mut nodes = Vec::from_iter((0..NODES).map(node));
    for id in (1..NODES).rev() {
        let child = nodes.swap_remove(id);
        nodes[random_parent(id)].children.push(child);
    }
    nodes.swap_remove(0)
}

fn upload(device: &Device) -> Result<Measurement> {
    let root = pointer_tree();
    let (ms, tree) = median_wall_ms(RUNS, || {
        // Like the peer's, our allocation is then the driver's.
        device.release_idle_memory();
        let tree = FlatTree::new(device, &*root, children, |node| (node.payload, &node.key))?;
        device.synchronize()?;
        Ok(tree)
    })?;
    let mut nodes = vec![&*root];
    for index in 0..NODES {
        nodes.extend(children(nodes[index]));
    }
    let expected =
        |node: &Node| digest(node.payload, node.key.iter().copied(), children(node).map(|child| child.payload));
    Ok(Measurement::new(ms, check(&[&node_digests(&tree).collect()?], nodes.into_iter().map(expected))?))
}

fn children(node: &Node) -> impl Iterator<Item = &Node> {
    node.children.iter().map(Box::as_ref)
}

/// Sums the payloads of each subtree, and of each path from the root. The peer has the tree flattened for it too.
fn fold(device: &Device, parent_of: fn(usize) -> usize) -> Result<Measurement> {
    let mut children = vec![Vec::new(); NODES];
    (1..NODES).for_each(|id| children[parent_of(id)].push(id));
    let mut parents = vec![0];
    let children = |&id: &usize| children[id].iter().copied();
    let mut index = 0;
    let contents = |id: &usize| {
        parents.extend(children(id).map(|_| index));
        index += 1u32;
        (scramble(*id), "")
    };
    let tree = FlatTree::from_handles(device, 0, |&id| id, children, contents)?;

    let (mut below, mut above) = (DeviceVec::zeroed(device, NODES)?, DeviceVec::zeroed(device, NODES)?);
    let (up_ms, _) = median_ms_of(RUNS, device, || subtree_sums(&tree, &mut below).run())?;
    let (down_ms, _) = median_ms_of(RUNS, device, || path_sums(&tree, &mut above).run())?;
    let payloads = tree.payloads().to_vec()?;
    let (peer_ms, expected) = median_wall_ms(RUNS, || Ok(sequential_sums(&payloads, &parents)))?;
    let checksum = check(&[&below, &above], expected.into_iter().flatten())?;
    let note = format!("{} levels; up in {up_ms:.3} ms, down in {down_ms:.3} ms", tree.levels().len());
    Ok(Measurement {
        note: Some(note),
        ..Measurement::new(up_ms + down_ms, checksum).beside("sequential Rust", peer_ms)
    })
}

fn sequential_sums(payloads: &[u32], parents: &[u32]) -> [Vec<u32>; 2] {
    let (mut below, mut above) = (payloads.to_vec(), payloads.to_vec());
    let links = || parents.iter().map(|&parent| parent as usize).enumerate().skip(1);
    links().rev().for_each(|(node, parent)| below[parent] = below[parent].wrapping_add(below[node]));
    links().for_each(|(node, parent)| above[node] = above[node].wrapping_add(above[parent]));
    [below, above]
}
