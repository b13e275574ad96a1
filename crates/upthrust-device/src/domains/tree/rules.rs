//! How each kind of fold finds the value of one node.

use super::node::TreeNode;
use super::tuning::MOST_CHILDREN_OF_A_THREAD;
use crate::arch;
use crate::base::{Item, Value, WARP_SIZE};
use crate::coop::warp;
use crate::engines::loading::sized_for_gpu;
use crate::views::slice::Slice;

/// # Safety
/// For each method, `values` must have an item for each node, and those that the node depends on must be final: its
/// children's if the rule is upward, and otherwise its parent's. No others are read.
#[allow(clippy::missing_safety_doc)]
pub trait Rule<'a, P: Item, K: Item, V: Item>: Value {
    const IS_UPWARD: bool;

    unsafe fn value(&self, node: TreeNode<'a, P, K>, values: Slice<V>) -> V;

    /// The same on a GPU, where all of a warp's lanes call it, with or without a node.
    #[inline(always)]
    unsafe fn value_in_warp(&self, node: Option<TreeNode<'a, P, K>>, values: Slice<V>) -> Option<V> {
        // SAFETY: the caller's promise.
        Some(unsafe { self.value(node?, values) })
    }
}

#[derive(Clone, Copy)]
pub struct FoldDown<F>(pub F);

impl<'a, P: Item, K: Item, V: Item, F> Rule<'a, P, K, V> for FoldDown<F>
where
    F: Fn(TreeNode<'a, P, K>, Option<V>) -> V + Value,
{
    const IS_UPWARD: bool = false;

    #[inline(always)]
    unsafe fn value(&self, node: TreeNode<'a, P, K>, values: Slice<V>) -> V {
        self.0(node, node.parent().and_then(|parent| values.get(parent.index())))
    }
}

#[derive(Clone, Copy)]
pub struct FoldUp<F>(pub F);

impl<'a, P: Item, K: Item, V: Item, F> Rule<'a, P, K, V> for FoldUp<F>
where
    F: Fn(TreeNode<'a, P, K>, Slice<V>) -> V + Value,
{
    const IS_UPWARD: bool = true;

    #[inline(always)]
    unsafe fn value(&self, node: TreeNode<'a, P, K>, values: Slice<V>) -> V {
        self.0(node, values.slice_within(node.child_indices()))
    }
}

#[derive(Clone, Copy)]
pub struct ReduceUp<O, F> {
    pub operator: O,
    pub finish: F,
}

impl<'a, P: Item, K: Item, V: Item, O, F> Rule<'a, P, K, V> for ReduceUp<O, F>
where
    O: Fn(V, V) -> V + Value,
    F: Fn(TreeNode<'a, P, K>, Option<V>) -> V + Value,
{
    const IS_UPWARD: bool = true;

    #[inline(always)]
    unsafe fn value(&self, node: TreeNode<'a, P, K>, values: Slice<V>) -> V {
        (self.finish)(node, values.slice_within(node.child_indices()).iter().reduce(self.operator))
    }

    #[inline(always)]
    unsafe fn value_in_warp(&self, node: Option<TreeNode<'a, P, K>>, values: Slice<V>) -> Option<V> {
        let operator = &sized_for_gpu(&self.operator);
        let children = node.map_or(0..0, TreeNode::child_indices);
        let (first, count) = (children.start as u32, (children.end - children.start) as u32);
        let is_wide = count > MOST_CHILDREN_OF_A_THREAD;
        let mut total = if is_wide { None } else { values.slice_within(children).iter().reduce(operator) };
        let mut wide_lanes = arch::warp_vote_ballot(is_wide);
        while wide_lanes != 0 {
            let owner = wide_lanes.trailing_zeros();
            let [first, count] = arch::warp_shuffle_idx([first, count], owner);
            let edge = |lane: u32| first as usize + count as usize * lane as usize / WARP_SIZE as usize;
            let share = values.slice_within(edge(warp::lane())..edge(warp::lane() + 1));
            let of_shares = warp::total_of_lanes(share.iter().reduce(operator), operator);
            if warp::lane() == owner {
                total = of_shares;
            }
            wide_lanes &= wide_lanes - 1;
        }
        Some((self.finish)(node?, total))
    }
}
