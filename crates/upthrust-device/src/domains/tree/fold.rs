//! Runs a fold over a tree, each level after the one that it depends on.
//!
//! On a GPU that is one launch. A block takes a tile of consecutive nodes, in the fold's direction, and waits only for
//! the tiles that hold their children, or their parents. Levels within a tile are parted by a barrier, so a run of
//! narrow levels costs a barrier each, and a wide level is shared by many blocks.

use core::ops::Range;

use super::node::TreeNode;
use super::rules::Rule;
use super::{Tree, tuning};
use crate::algorithms::standalone::Standalone;
use crate::arch;
use crate::base::{Fault, Item, Shape, TileLayout};
use crate::coop::block::Shared;
use crate::coop::tuning::POLL_PAUSE;
use crate::coop::{COUNTER_WORDS, block};
use crate::plans::endings::effect_alone;
use crate::plans::kinds::Store;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, refuse_impure_body};
use crate::views::output::{Output, SliceMut};

const TILE: usize = tuning::FOLD.tile();
const TICKET: Shared<usize> = Shared::at(0);

struct Tiling;

impl TileLayout for Tiling {
    const SHAPE: Shape = tuning::FOLD;
}

#[inline(always)]
pub fn fold<'a, P: Item, K: Item, V: Item>(
    tree: Tree<'a, P, K>,
    values: SliceMut<'a, V>,
    rule: impl Rule<'a, P, K, V>,
) -> impl Store {
    // SAFETY: it runs only if there is a value for each node.
    effect_alone(unsafe {
        Standalone::new(Fault::unless_equal(tree.node_count(), values.len()), Fold { tree, values, rule })
    })
}

struct Fold<'a, P, K, V, R> {
    tree: Tree<'a, P, K>,
    values: SliceMut<'a, V>,
    rule: R,
}

/// # Safety
/// The ranges given to the unsafe methods must be of nodes, and not empty.
impl<'a, P: Item, K: Item, V: Item, R: Rule<'a, P, K, V>> Fold<'a, P, K, V, R> {
    /// Takes from `pending` the nodes that depend on none of it. For all that is left of a tree, that is a level.
    #[inline(always)]
    unsafe fn take_ready(&self, pending: &mut Range<usize>) -> Range<usize> {
        let Range { start, end } = *pending;
        if R::IS_UPWARD {
            // SAFETY: the caller's promise.
            let last_parent = unsafe { self.tree.link(end - 1) }.parent;
            pending.end = start.max(last_parent.wrapping_add(1) as usize);
            pending.end..end
        } else {
            // SAFETY: the caller's promise.
            pending.start = end.min(unsafe { self.tree.link(start) }.first_child as usize);
            start..pending.start
        }
    }

    /// The tiles that hold what the nodes of a tile depend on. Apart from that tile itself, they are drawn before it.
    #[inline(always)]
    unsafe fn tiles_needed_by(&self, nodes: &Range<usize>) -> Range<usize> {
        // SAFETY: the caller's promise.
        let link = |index| unsafe { self.tree.link(index) };
        let needed = match nodes.start {
            start if R::IS_UPWARD => link(start).first_child as usize..link(nodes.end).first_child as usize,
            0 => 0..0,
            start => link(start).parent as usize..link(nodes.end - 1).parent as usize + 1,
        };
        if needed.is_empty() { 0..0 } else { needed.start / TILE..needed.end.div_ceil(TILE) }
    }

    #[inline(always)]
    fn tile_count(&self) -> usize {
        self.tree.node_count().div_ceil(TILE)
    }
}

impl<'a, P: Item, K: Item, V: Item, R: Rule<'a, P, K, V>> Kernel for Fold<'a, P, K, V, R> {
    /// The scratch is the counter that tiles are drawn from, and a word for each tile that says whether it is done.
    fn grid(&self, _: GpuSize) -> Grid {
        let grid = Grid::new(Tiling::SHAPE, self.tree.node_count(), 1, TICKET.end(1));
        Grid { scratch_bytes: (COUNTER_WORDS + self.tile_count()) * size_of::<u64>(), ..grid }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling>();
        if arch::grid_dim_x() as usize != self.tile_count() {
            refuse_impure_body();
        }
        let thread = arch::thread_idx_x() as usize;
        let is_done = |tile: usize| launch.scratch.wrapping_add(COUNTER_WORDS + tile);
        // SAFETY: the launch is as `grid` asked, and no tile is empty. Each value is written by one thread, and read
        // only after a barrier or, from another tile, after that tile's flag and the fences around it.
        unsafe {
            let ticket = block::broadcast(TICKET, || arch::atomic_fetch_add(launch.scratch, 1) as usize);
            let tile = if R::IS_UPWARD { self.tile_count() - 1 - ticket } else { ticket };
            let mut pending = tile * TILE..self.tree.node_count().min((tile + 1) * TILE);
            let (index, needed) = (pending.start + thread, self.tiles_needed_by(&pending));

            let mut other = needed.start + thread;
            while other < needed.end {
                if other != tile {
                    while arch::load_relaxed(is_done(other)) == 0 {
                        arch::pause_between_polls(POLL_PAUSE);
                    }
                    arch::thread_fence();
                }
                other += TILE;
            }
            arch::sync_threads();

            while !pending.is_empty() {
                let node = self.take_ready(&mut pending).contains(&index).then(|| TreeNode::new(self.tree, index));
                if let Some(value) = self.rule.value_in_warp(node, self.values.current()) {
                    arch::write(self.values.items.add(index), value);
                }
                arch::sync_threads();
            }
            if thread == 0 {
                arch::thread_fence();
                arch::store_relaxed(is_done(tile), 1);
            }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, cores: &dyn Cores) {
        let fill = |nodes: Range<usize>| {
            for index in nodes {
                // SAFETY: the node is in this task's part of a level, and the levels that it depends on are done.
                unsafe {
                    let value = self.rule.value(TreeNode::new(self.tree, index), self.values.current());
                    arch::write(self.values.items.add(index), value);
                }
            }
        };
        let mut pending = 0..self.tree.node_count();
        while !pending.is_empty() {
            // SAFETY: there are nodes left.
            let level = unsafe { self.take_ready(&mut pending) };
            let edge = |task: usize| level.end.min(level.start + task * tuning::CPU_NODES);
            match level.len().div_ceil(tuning::CPU_NODES) {
                1 => fill(level),
                tasks => cores.for_each(tasks, &|task| fill(edge(task)..edge(task + 1))),
            }
        }
    }
}
