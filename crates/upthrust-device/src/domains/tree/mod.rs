//! A pipeline's view of a flat tree.
//!
//! Nodes are numbered breadth first. So a node's children are consecutive and come after it, and both the parents and
//! the first children of the nodes are in ascending order. The folds find their levels from that alone.

mod fold;
mod node;
mod rules;
mod tuning;

use fold::fold;
pub use node::TreeNode;
use rules::{FoldDown, FoldUp, ReduceUp};

use crate::base::{Item, Value};
use crate::plans::kinds::Store;
use crate::protocol::{Arguments, View, holds_items};
use crate::views::generated::tabulate;
use crate::views::output::SliceMut;
use crate::views::slice::Slice;

/// Where a node's relatives and key are. Its children and its key end where those of the next link start.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Link {
    /// The parent's index, or [`Link::NO_PARENT`].
    pub parent: u32,
    /// The index that the first child has, or would have.
    pub first_child: u32,
    /// The position of the key among all the keys' items.
    pub key_start: usize,
}

impl Link {
    /// The parent of the root. It wraps round to the index before the root's.
    pub const NO_PARENT: u32 = u32::MAX;
}

/// A pipeline's view of a tree with a payload `P` and a key of `K`s in each node. The caller passes a
/// `&FlatTree<P, K>`.
///
/// Closures may capture it and walk it from any [`TreeNode`]. A fold gives each node a value, at the node's index of
/// an output as long as the tree. It is one launch, whatever the depth.
///
/// ```
/// use upthrust::prelude::*;
/// use upthrust::{Device, DeviceVec, FlatTree};
///
/// #[pipeline]
/// fn subtree_totals(tree: Tree<u32, u8>, totals: SliceMut<u32>) -> impl Store {
///     tree.reduce_up(totals, |a, b| a + b, |node, below| node.payload() + below.unwrap_or(0))
/// }
///
/// let (device, children) = (Device::cpu(), [vec![1, 2], vec![3], vec![], vec![]]);
/// let tree = FlatTree::from_handles(&device, 0, |&id| id, |&id| children[id].clone(), |&id| (10 + id as u32, ""))?;
/// let mut totals = DeviceVec::zeroed(&device, tree.node_count())?;
/// subtree_totals(&tree, &mut totals).run()?;
/// assert_eq!(totals.to_vec()?, [46, 24, 12, 13]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Tree<'a, P, K> {
    links: Slice<'a, Link>,
    payloads: Slice<'a, P>,
    keys: Slice<'a, K>,
}

// SAFETY: it is `repr(C)`, of slices.
unsafe impl<P: Item, K: Item> Arguments for Tree<'_, P, K> {
    holds_items!(P, K);

    fn concealed(self) -> Self {
        Self { links: self.links.concealed(), payloads: self.payloads.concealed(), keys: self.keys.concealed() }
    }
}

impl<'a, P: Item, K: Item> Tree<'a, P, K> {
    /// # Safety
    /// The links must be those of a tree in breadth-first order, one for each payload, followed by one that holds the
    /// numbers of nodes and of keys' items. There must be a root.
    #[doc(hidden)]
    pub unsafe fn from_raw_parts(links: Slice<'a, Link>, payloads: Slice<'a, P>, keys: Slice<'a, K>) -> Self {
        Self { links, payloads, keys }
    }

    /// The number of nodes, which is at least one.
    #[inline(always)]
    pub fn node_count(self) -> usize {
        self.payloads.len()
    }

    /// The node with index 0.
    #[inline(always)]
    pub fn root(self) -> TreeNode<'a, P, K> {
        // SAFETY: every tree has a root.
        unsafe { TreeNode::new(self, 0) }
    }

    /// The node with this index, if there is one.
    #[inline(always)]
    pub fn node(self, index: usize) -> Option<TreeNode<'a, P, K>> {
        // SAFETY: the index is in range.
        (index < self.node_count()).then(|| unsafe { TreeNode::new(self, index) })
    }

    /// All the nodes, in the order of their indices.
    #[inline(always)]
    pub fn nodes(self) -> impl View<Item = TreeNode<'a, P, K>> {
        // SAFETY: a closure is given only positions of its view.
        tabulate(self.node_count(), move |index| unsafe { TreeNode::new(self, index) })
    }

    /// From the root down, gives each node the value `step(node, its parent's value)`.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn depths(tree: Tree<u32, u8>, depths: SliceMut<u32>) -> impl Store {
    ///     tree.fold_down(depths, |_node, above| above.map_or(0, |depth| depth + 1))
    /// }
    /// ```
    #[inline(always)]
    pub fn fold_down<V: Item>(
        self,
        values: SliceMut<'a, V>,
        step: impl Fn(TreeNode<'a, P, K>, Option<V>) -> V + Value,
    ) -> impl Store {
        fold(self, values, FoldDown(step))
    }

    /// From the leaves up, gives each node the value `step(node, its children's values)`.
    ///
    /// One thread makes each call. Where a node may have many thousands of children, prefer [`Self::reduce_up`].
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn evaluate(formula: Tree<f32, u8>, values: SliceMut<f32>) -> impl Store {
    ///     formula.fold_up(values, |node, operands| match node.key().get(0) {
    ///         Some(b'+') => operands.iter().sum(),
    ///         Some(b'*') => operands.iter().product(),
    ///         _ => node.payload(),
    ///     })
    /// }
    /// ```
    #[inline(always)]
    pub fn fold_up<V: Item>(
        self,
        values: SliceMut<'a, V>,
        step: impl Fn(TreeNode<'a, P, K>, Slice<'_, V>) -> V + Value,
    ) -> impl Store {
        fold(self, values, FoldUp(step))
    }

    /// From the leaves up, gives each node the value `finish(node, the total of its children's values)`. A leaf has
    /// no total. The operator must be associative, so that threads can share a node's children, and need not be
    /// commutative. [`Tree`] has an example.
    #[inline(always)]
    pub fn reduce_up<V: Item>(
        self,
        values: SliceMut<'a, V>,
        operator: impl Fn(V, V) -> V + Value,
        finish: impl Fn(TreeNode<'a, P, K>, Option<V>) -> V + Value,
    ) -> impl Store {
        fold(self, values, ReduceUp { operator, finish })
    }

    /// # Safety
    /// The index must be at most the number of nodes.
    #[inline(always)]
    unsafe fn link(self, index: usize) -> Link {
        // SAFETY: there is one more link than there are nodes.
        unsafe { self.links.get_unchecked(index) }
    }
}
