//! Walks and folds of trees.

use upthrust::prelude::*;

use super::{Affine, Joinable, affine};

pub fn digest(numbers: impl Iterator<Item = u32>) -> u32 {
    numbers.fold(1, |digest, number| digest.wrapping_mul(31).wrapping_add(number))
}

/// For each node: its parent, and digests of its key, its children's payloads and its second child's index.
#[pipeline]
pub fn surroundings(tree: Tree<u32, u16>) -> impl View<Item = [u32; 4]> {
    tree.nodes().map(|node| {
        [
            node.parent().map_or(u32::MAX, |parent| parent.index() as u32),
            digest(node.key().iter().map(u32::from)),
            digest(node.children().map(|child| child.payload())),
            digest(node.child(1).into_iter().map(|child| child.index() as u32)),
        ]
    })
}

/// Composes the payloads on the path from the root.
#[pipeline]
pub fn along_paths(tree: Tree<u32, u16>, values: SliceMut<Affine>) -> impl Store {
    tree.fold_down(values, |node, above| above.into_iter().rfold(affine(node.payload()), |own, above| above.join(own)))
}

/// Composes the payloads of each subtree, in preorder.
#[pipeline]
pub fn in_preorder(tree: Tree<u32, u16>, values: SliceMut<Affine>) -> impl Store {
    tree.reduce_up(values, Affine::join, |node, below| below.into_iter().fold(affine(node.payload()), Affine::join))
}

/// A fold that no associative operator gives.
#[pipeline]
pub fn subtree_digests(tree: Tree<u32, u16>, values: SliceMut<u32>) -> impl Store {
    tree.fold_up(values, |node, below| digest(below.iter()) ^ node.payload())
}

#[pipeline]
pub fn reads_the_root_too_soon(tree: Tree<u32, u16>) -> impl View<Item = usize> {
    counting(tree.root().child_indices())
}
