//! Flat trees: there and back, walks, folds, and what is not a tree.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use proptest::collection::vec;
use proptest::prelude::any;
use upthrust::{Cause, Device, DeviceVec, Error, FlatTree, Result};
use upthrust_tests::pipelines::trees::*;
use upthrust_tests::pipelines::{Affine, Joinable, affine};

use crate::support::*;

/// A host tree in which each node's id is above its parent's. Its ids are not in breadth-first order.
struct Arena {
    parents: Vec<usize>,
    children: Vec<Vec<usize>>,
    payloads: Vec<u32>,
}

impl Arena {
    fn new(len: usize, parent_of: impl Fn(usize) -> usize) -> Self {
        let (mut parents, mut children) = (vec![0], vec![Vec::new(); len]);
        for id in 1..len {
            parents.push(parent_of(id));
            children[parents[id]].push(id);
        }
        Self { parents, children, payloads: random(len, 1) }
    }

    /// Each parent is among the `reach` nodes before its child.
    fn random(len: usize, reach: usize) -> Self {
        let rolls = random::<usize>(len, 2);
        Self::new(len, |id| id - 1 - rolls[id] % reach.min(id))
    }

    fn key(id: usize) -> Vec<u16> {
        (0..id % 5).map(|rank| (id + rank) as u16).collect()
    }

    fn upload(&self, device: &Device) -> Result<FlatTree<u32, u16>> {
        let children = |&id: &usize| self.children[id].iter().copied();
        FlatTree::from_handles(device, 0, |&id| id, children, |&id| (self.payloads[id], Self::key(id)))
    }

    /// The ids of each level.
    fn levels(&self) -> impl Iterator<Item = Vec<usize>> {
        let below = |level: &Vec<usize>| Some(level.iter().flat_map(|&id| self.children[id].clone()).collect());
        std::iter::successors(Some(vec![0]), below).take_while(|level| !level.is_empty())
    }
}

fn check_walks(device: &Device, arena: &Arena) -> Result<()> {
    let (tree, ids) = (arena.upload(device)?, Vec::from_iter(arena.levels().flatten()));
    assert!(tree.levels().map(|level| ids[level].to_vec()).eq(arena.levels()));
    let mut indices = vec![0; ids.len()];
    (0..).zip(&ids).for_each(|(index, &id)| indices[id] = index);
    let around = |&id: &usize| {
        [
            if id == 0 { u32::MAX } else { indices[arena.parents[id]] },
            digest(Arena::key(id).into_iter().map(u32::from)),
            digest(arena.children[id].iter().map(|&child| arena.payloads[child])),
            digest(arena.children[id].get(1).into_iter().map(|&child| indices[child])),
        ]
    };
    assert_holds(&*surroundings(&tree).collect()?, &Vec::from_iter(ids.iter().map(around)));
    Ok(())
}

fn check_folds(device: &Device, arena: &Arena) -> Result<()> {
    let (tree, ids) = (arena.upload(device)?, Vec::from_iter(arena.levels().flatten()));
    let own = Vec::from_iter(arena.payloads.iter().copied().map(affine));
    let (mut paths, mut subtrees, mut digests) = (own.clone(), own, arena.payloads.clone());
    for id in 1..ids.len() {
        paths[id] = paths[arena.parents[id]].join(paths[id]);
    }
    for (id, children) in arena.children.iter().enumerate().rev() {
        subtrees[id] = children.iter().map(|&child| subtrees[child]).fold(subtrees[id], Affine::join);
        digests[id] ^= digest(children.iter().map(|&child| digests[child]));
    }
    fn by_index<T: Copy>(by_id: &[T], ids: &[usize]) -> Vec<T> {
        ids.iter().map(|&id| by_id[id]).collect()
    }
    let place = (1, ids.len());
    assert_writes(device, place, &by_index(&paths, &ids), |values| along_paths(&tree, values).run());
    assert_writes(device, place, &by_index(&subtrees, &ids), |values| in_preorder(&tree, values).run());
    assert_writes(device, place, &by_index(&digests, &ids), |values| subtree_digests(&tree, values).run());
    Ok(())
}

fn shapes() -> Vec<Arena> {
    let mut shapes = Vec::from_iter([1, 2, 255, 256, 257, 513].map(|len| Arena::new(len, |id| id - 1)));
    shapes.extend([2, 3, 64, 65, 300, 20_000].map(|fan| Arena::new(9000, |id| (id - 1) / fan)));
    shapes.extend([(700, 4), (3000, 100), (9000, 9000)].map(|(len, reach)| Arena::random(len, reach)));
    // Parallel chains, and a chain with a wide node now and then.
    shapes.push(Arena::new(5000, |id| id.saturating_sub(300)));
    shapes.push(Arena::new(3000, |id| if id % 500 < 20 { id - 1 } else { id / 500 * 500 + 19 }));
    shapes
}

#[derive(Debug, PartialEq)]
struct Boxed {
    payload: [u8; 3],
    key: Vec<u64>,
    children: Vec<Boxed>,
}

impl Boxed {
    fn of(arena: &Arena, id: usize) -> Self {
        let children = arena.children[id].iter().map(|&child| Self::of(arena, child)).collect();
        Self { payload: random(1, id as u64)[0], key: random(id % 4, id as u64), children }
    }
}

/// The error for the graph in which each node has these children.
fn refusal<Children: IntoIterator<Item = u64>>(children: impl Fn(u64) -> Children) -> Error {
    FlatTree::from_handles(&Device::cpu(), 0, |&id| id, |&id| children(id), |&id| (id, "")).unwrap_err()
}

on_every_device! {
    fn nodes_of_no_size_are_told_apart_unless_one_is_below_itself(device) {
        trait Part: Sync {
            fn parts(&self) -> Vec<&dyn Part>;
        }
        struct Leaf;
        struct Ring;
        struct Branch(Vec<Box<dyn Part>>);
        impl Part for Leaf {
            fn parts(&self) -> Vec<&dyn Part> { Vec::new() }
        }
        impl Part for Ring {
            fn parts(&self) -> Vec<&dyn Part> { vec![&Leaf, self] }
        }
        impl Part for Branch {
            fn parts(&self) -> Vec<&dyn Part> { self.0.iter().map(|part| &**part).collect() }
        }
        let flatten = |root: &dyn Part| FlatTree::new(device, root, |part| part.parts(), |part| (part.parts().len(), ""));
        let leaves = |len| Vec::from_iter((0..len).map(|_| Box::new(Leaf) as Box<dyn Part>));
        assert_holds(flatten(&Branch(leaves(2)))?.payloads(), &[2, 0, 0]);
        let mut parts = leaves(5000);
        parts.push(Box::new(Branch(leaves(3))));
        assert_eq!(Vec::from_iter(flatten(&Branch(parts))?.levels()), [0..1, 1..5002, 5002..5005]);
        assert!(matches!(flatten(&Branch(vec![Box::new(Ring)])), Err(Error::TreeCycle { .. })));
    }

    fn payloads_and_keys_may_be_wide(device) {
        let items = random::<[u32; 256]>(3, 1);
        let tree = FlatTree::from_handles(device, 0, |&id| id, |&id| id + 1..(id + 2).min(3), |&id| (items[id], &items[id..]))?;
        assert_holds(tree.payloads(), &items);
        let keys = tree.to_host(|_, key, below: Vec<Vec<_>>| [key, &below.concat()].concat())?;
        assert_same(&keys, &[&items[..], &items[1..], &items[2..]].concat());
    }

    fn a_tree_goes_up_in_one_allocation_and_one_copy_and_comes_back(device) {
        for len in [1, 2, 20_000] {
            let (root, before) = (Boxed::of(&Arena::random(len, len), 0), device.counters());
            let tree = FlatTree::new(device, &root, |node| &node.children, |node| (node.payload, &node.key))?;
            let after = device.counters();
            assert_eq!((after.allocations - before.allocations, after.uploads - before.uploads), (1, 1));
            assert_eq!(tree.node_count(), len);
            assert_eq!(tree.to_host(|payload, key, children| Boxed { payload, key: key.to_vec(), children })?, root);
            drop(tree);
            device.release_idle_memory();
        }
    }

    fn closures_walk_to_parents_children_and_keys(device) {
        shapes().iter().try_for_each(|arena| check_walks(device, arena))?;
    }

    fn folds_agree_with_sequential_loops(device) {
        shapes().iter().try_for_each(|arena| check_folds(device, arena))?;
        for_all((vec(any::<usize>(), 1..400), 1..400usize), |(rolls, reach)| {
            check_folds(device, &Arena::new(rolls.len(), |id| id - 1 - rolls[id] % reach.min(id)))
        });
    }

    fn a_million_levels_or_children_are_ordinary(device) {
        let len = if is_slow(device) { 2000 } else { 1_000_001 };
        let chain = Arena::new(len, |id| id - 1);
        check_folds(device, &chain)?;
        check_folds(device, &Arena::new(len, |_| 0))?;
        assert_eq!(chain.upload(device)?.to_host(|_, _, below: Vec<usize>| 1 + below.iter().sum::<usize>())?, len);
    }

    fn a_fold_is_one_launch_that_neither_waits_nor_allocates(device) {
        let tree = Arena::random(600, 5).upload(device)?;
        let mut values = DeviceVec::zeroed(device, 600)?;
        let mut there_and_back = || in_preorder(&tree, &mut values).run().and(along_paths(&tree, &mut values).run()).map(drop);
        there_and_back()?;
        let before = device.counters();
        there_and_back()?;
        let after = device.counters();
        assert_eq!((after.launches - before.launches, after.waits, after.allocations), (2, 0, before.allocations));
    }

    fn a_misused_tree_is_an_error(device) {
        let tree = Arena::random(10, 10).upload(device)?;
        for len in [0, 9, 11] {
            let mut values = DeviceVec::zeroed(device, len)?;
            assert_refused(subtree_digests(&tree, &mut values).run(), Cause::UnequalLengths, len.min(10));
            assert_holds(&values, &vec![0; len]);
        }
        assert!(matches!(reads_the_root_too_soon(&tree).collect(), Err(Error::ReadOutsideClosure { .. })));
        let mut elsewhere = DeviceVec::zeroed(&Device::cpu(), 10)?;
        assert_eq!(subtree_digests(&tree, &mut elsewhere).run().err(), Some(Error::MixedDevices));
    }
}

#[test]
fn a_cycle_is_refused_when_it_closes() {
    assert!(matches!(refusal(|id| [id]), Error::TreeCycle { node: 0, parent: 0, .. }));
    assert!(matches!(refusal(|id| [id % 99_999 + 1]), Error::TreeCycle { node: 1, parent: 99_999, .. }));
    // Unrolled, this would double at each level.
    let back_to_the_root = |id| if id < 7 { [2 * id + 1, 2 * id + 2] } else { [0, 0] };
    assert!(matches!(refusal(back_to_the_root), Error::TreeCycle { node: 0, parent: 7, .. }));
}

#[test]
fn a_shared_node_is_refused() {
    let diamond = |id: u64| [vec![1, 2], vec![3], vec![3], vec![]][id as usize].clone();
    assert!(matches!(refusal(diamond), Error::SharedNode { node: 3, parent: 2, .. }));
    assert!(matches!(refusal(|id| std::iter::repeat(id + 1)), Error::SharedNode { node: 1, parent: 0, .. }));
    let ring_of_siblings = |_| (1..5).chain((5..9000).cycle());
    assert!(matches!(refusal(ring_of_siblings), Error::SharedNode { node: 5, parent: 0, .. }));
}

#[test]
fn nodes_whose_hashes_collide_are_still_distinct() -> Result<()> {
    #[derive(PartialEq, Eq)]
    struct Colliding(u32);
    impl Hash for Colliding {
        fn hash<H: Hasher>(&self, _: &mut H) {}
    }
    let children = |&id: &u32| (2 * id + 1..100).take(2);
    let tree = FlatTree::from_handles(&Device::cpu(), 0, |&id| Colliding(id), children, |&id| (id, ""))?;
    assert_holds(tree.payloads(), &Vec::from_iter(0..100));
    Ok(())
}

#[test]
fn counted_pointers_serve_as_handles() -> Result<()> {
    struct Cell(&'static str, RefCell<Vec<Rc<Cell>>>);
    let leaf = Rc::new(Cell("leaf", RefCell::default()));
    let root = Rc::new(Cell("root", RefCell::new(vec![Rc::clone(&leaf)])));
    let upload = || {
        let children = |cell: &Rc<Cell>| cell.1.borrow().clone();
        FlatTree::from_handles(&Device::cpu(), Rc::clone(&root), Rc::as_ptr, children, |cell| (true, cell.0))
    };
    assert_eq!(upload()?.to_host(|_, key, below: Vec<Vec<u8>>| [key, &below.concat()].concat())?, b"rootleaf");
    leaf.1.borrow_mut().push(Rc::clone(&root));
    assert!(matches!(upload(), Err(Error::TreeCycle { node: 0, parent: 1, .. })));
    leaf.1.take();
    Ok(())
}
