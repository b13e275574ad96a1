//! Walks and folds of trees.

use upthrust::prelude::*;

/// That of `peers/trees.cuh`.
pub fn digest(payload: u32, key: impl Iterator<Item = u8>, child_payloads: impl Iterator<Item = u32>) -> u32 {
    key.map(u32::from).chain(child_payloads).fold(payload, |digest, word| digest.wrapping_mul(31).wrapping_add(word))
}

#[pipeline]
pub fn node_digests(tree: Tree<u32, u8>) -> impl View<Item = u32> {
    tree.nodes().map(|node| digest(node.payload(), node.key().iter(), node.children().map(TreeNode::payload)))
}

#[pipeline]
pub fn subtree_sums(tree: Tree<u32, u8>, sums: SliceMut<u32>) -> impl Store {
    tree.reduce_up(sums, u32::wrapping_add, |node, below| node.payload().wrapping_add(below.unwrap_or(0)))
}

#[pipeline]
pub fn path_sums(tree: Tree<u32, u8>, sums: SliceMut<u32>) -> impl Store {
    tree.fold_down(sums, |node, above| node.payload().wrapping_add(above.unwrap_or(0)))
}
