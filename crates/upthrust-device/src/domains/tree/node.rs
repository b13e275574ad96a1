//! A place in a tree, from which a closure can walk on.

use core::ops::Range;

use super::Tree;
use crate::base::Item;
use crate::views::slice::Slice;

/// A node of a [`Tree`]. Like the items of a slice, it can be read only within closures.
///
/// ```
/// use upthrust::prelude::*;
///
/// /// The payload of the root's child whose key starts with each letter.
/// #[pipeline]
/// fn look_up(tree: Tree<u32, u8>, letters: Slice<u8>) -> impl Source<Item = u32> {
///     letters
///         .filter_map(move |letter| tree.root().children().find(|child| child.key().get(0) == Some(letter)))
///         .map(|child| child.payload())
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct TreeNode<'a, P, K> {
    tree: Tree<'a, P, K>,
    index: usize,
}

impl<'a, P: Item, K: Item> TreeNode<'a, P, K> {
    /// # Safety
    /// The index must be below the tree's number of nodes.
    #[inline(always)]
    pub(super) unsafe fn new(tree: Tree<'a, P, K>, index: usize) -> Self {
        Self { tree, index }
    }

    /// Its number in breadth-first order, which is also its position in the output of a fold.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.index
    }

    /// Its payload.
    #[inline(always)]
    pub fn payload(self) -> P {
        // SAFETY: each node has a payload.
        unsafe { self.tree.payloads.get_unchecked(self.index) }
    }

    /// Its key.
    #[inline(always)]
    pub fn key(self) -> Slice<'a, K> {
        // SAFETY: the index is a node's.
        let (own, next) = unsafe { (self.tree.link(self.index), self.tree.link(self.index + 1)) };
        self.tree.keys.slice_within(own.key_start..next.key_start)
    }

    /// Its parent, unless it is the root.
    #[inline(always)]
    pub fn parent(self) -> Option<Self> {
        // SAFETY: the index is a node's.
        self.tree.node(unsafe { self.tree.link(self.index) }.parent as usize)
    }

    /// Its children, in the host tree's order, for a sequential loop within one closure call.
    #[inline(always)]
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + use<'a, P, K> {
        self.child_indices().map(move |index| Self { index, ..self })
    }

    /// The child with `rank` children before it, if there is one.
    #[inline(always)]
    pub fn child(self, rank: usize) -> Option<Self> {
        self.child_indices().nth(rank).map(|index| Self { index, ..self })
    }

    /// The indices of its children, which are consecutive.
    #[inline(always)]
    pub fn child_indices(self) -> Range<usize> {
        // SAFETY: the index is a node's.
        let (own, next) = unsafe { (self.tree.link(self.index), self.tree.link(self.index + 1)) };
        own.first_child as usize..next.first_child as usize
    }
}
