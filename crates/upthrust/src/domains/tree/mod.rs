//! Trees, flattened into arrays that are linked by index.

mod argument;
mod flatten;
mod seen;
mod visit;

use std::collections::VecDeque;
use std::fmt;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use flatten::{Flattened, flatten};
use rayon::prelude::*;
use upthrust_device::internal::Link;
use visit::visit;

use crate::backend::ALIGNMENT;
use crate::runtime::{Region, host_vec, waiting_for_rayon};
use crate::{Device, DeviceSlice, DeviceVec, Item, Result};

/// The nodes of a level that one thread visits at a time.
const NODES_OF_A_TASK: usize = 1 << 10;

/// A tree on a [`Device`], with a payload `P` and a key of any number of `K`s in each node. It takes one allocation and
/// one copy. A pipeline walks and folds it as a [`Tree`](crate::prelude::Tree).
///
/// Nodes are numbered breadth first, from the root's 0, with each node's children in the order given. There can be
/// 2^32 − 1 of them, at any depth: nothing here recurses.
///
/// ```
/// use upthrust::{Device, FlatTree};
///
/// #[derive(Debug, PartialEq)]
/// struct Folder { name: Vec<u8>, bytes: u64, folders: Vec<Folder> }
///
/// let folder = |name: &[u8], bytes, folders| Folder { name: name.to_vec(), bytes, folders };
/// let root = folder(b"/", 1, vec![folder(b"usr", 2, vec![folder(b"bin", 3, vec![])]), folder(b"tmp", 4, vec![])]);
///
/// let tree = FlatTree::new(&Device::best()?, &root, |node| &node.folders, |node| (node.bytes, &node.name))?;
/// assert_eq!(tree.payloads().to_vec()?, [1, 2, 4, 3]);
/// assert_eq!(Vec::from_iter(tree.levels()), [0..1, 1..3, 3..4]);
/// assert_eq!(tree.to_host(|bytes, name, folders| folder(name, bytes, folders))?, root);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub struct FlatTree<P, K> {
    links: Region,
    payloads: Region,
    keys: Region,
    /// The first node of each level, and then the number of nodes.
    level_starts: Vec<usize>,
    items: PhantomData<(P, K)>,
}

impl<P: Item, K: Item> FlatTree<P, K> {
    /// Flattens and uploads a tree whose nodes can be borrowed, and are told apart by their addresses. A node of
    /// no size has no address of its own, so each time that it is met it is another node, unless it is below itself.
    ///
    /// `contents` gives a node's payload and key. Both closures are called once for each node, and on all cores where
    /// a level is wide.
    ///
    /// # Errors
    /// It stops at the first node that it meets twice: with [`TreeCycle`](crate::Error::TreeCycle) if that is below
    /// itself, and otherwise with [`SharedNode`](crate::Error::SharedNode). Too many nodes are
    /// [`Cause::Overflow`](crate::Cause::Overflow).
    pub fn new<'a, N: Sync + ?Sized, Children: IntoIterator<Item = &'a N>, Key: AsRef<[K]>>(
        device: &Device,
        root: &'a N,
        children: impl Fn(&'a N) -> Children + Sync,
        contents: impl Fn(&'a N) -> (P, Key) + Sync,
    ) -> Result<Self> {
        let address = |&node: &&'a N| ptr::from_ref(node);
        let is_zero_sized = |&node: &&'a N| size_of_val(node) == 0;
        let own_address = |node: &&'a N| (!is_zero_sized(node)).then(|| address(node));
        let visit_part = |nodes: &[&'a N]| visit(nodes, own_address, |&node| children(node), |&node| contents(node));
        let visit_level = |nodes: &[&'a N]| match nodes.len() {
            ..=NODES_OF_A_TASK => vec![visit_part(nodes)],
            _ => waiting_for_rayon(|| nodes.par_chunks(NODES_OF_A_TASK).map(visit_part).collect()),
        };
        Self::upload(device, flatten(root, address, is_zero_sized, visit_level)?)
    }

    /// As [`Self::new`], for nodes that are reached through handles of any kind, such as indices, paths or `Rc`s. Two
    /// handles stand for one node if they have the same `identity`.
    ///
    /// It calls `children` and `contents` on this thread, in the order of the nodes' indices.
    ///
    /// ```
    /// use upthrust::{Device, Error, FlatTree};
    ///
    /// let (device, next) = (Device::best()?, [1, 2, 0]);
    /// let ring = FlatTree::from_handles(&device, 0, |&id| id, |&id| [next[id]], |&id| (id, ""));
    /// assert!(matches!(ring, Err(Error::TreeCycle { node: 0, parent: 2, .. })));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn from_handles<N, Identity: Eq + Hash, Children: IntoIterator<Item = N>, Key: AsRef<[K]>>(
        device: &Device,
        root: N,
        identity: impl Fn(&N) -> Identity,
        mut children: impl FnMut(&N) -> Children,
        mut contents: impl FnMut(&N) -> (P, Key),
    ) -> Result<Self> {
        let visit_level = |nodes: &[N]| [visit(nodes, |node| Some(identity(node)), &mut children, &mut contents)];
        Self::upload(device, flatten(root, &identity, |_| false, visit_level)?)
    }

    fn upload(device: &Device, Flattened { links, payloads, keys, level_starts }: Flattened<P, K>) -> Result<Self> {
        let [links, payloads, keys] = upload_together(device, links, [cast_slice(&payloads), cast_slice(&keys)])?;
        Ok(Self { links, payloads, keys, level_starts, items: PhantomData })
    }

    /// Downloads the tree, and builds a host tree from the leaves up: `build` makes a node of its payload, its key
    /// and its children.
    pub fn to_host<N>(&self, mut build: impl FnMut(P, &[K], Vec<N>) -> N) -> Result<N> {
        let (links, payloads, keys) = (self.links().to_vec()?, self.payloads().to_vec()?, self.keys().to_vec()?);
        // The nodes that wait for their parents, in order. The last of them belong to the next parent that has any.
        let mut orphans = VecDeque::new();
        for (payload, [own, next]) in payloads.into_iter().zip(links.array_windows()).rev() {
            let children = orphans.drain(orphans.len() - (next.first_child - own.first_child) as usize..).collect();
            orphans.push_front(build(payload, &keys[own.key_start..next.key_start], children));
        }
        Ok(orphans.pop_front().expect("the root has no parent to take it"))
    }

    /// The number of nodes, which is at least one.
    pub fn node_count(&self) -> usize {
        self.payloads().len()
    }

    /// The indices of the nodes at each depth, from the root's down.
    pub fn levels(&self) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator {
        self.level_starts.array_windows().map(|&[start, end]| start..end)
    }

    /// The payload of each node.
    pub fn payloads(&self) -> &DeviceSlice<P> {
        // SAFETY: `upload` put them there.
        unsafe { DeviceSlice::wrap(&self.payloads) }
    }

    /// The device that holds the tree.
    pub fn device(&self) -> &Device {
        self.links.device()
    }

    pub(crate) fn links(&self) -> &DeviceSlice<Link> {
        // SAFETY: `upload` put them there.
        unsafe { DeviceSlice::wrap(&self.links) }
    }

    pub(crate) fn keys(&self) -> &DeviceSlice<K> {
        // SAFETY: `upload` put them there.
        unsafe { DeviceSlice::wrap(&self.keys) }
    }
}

impl<P: Item, K: Item> fmt::Debug for FlatTree<P, K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (nodes, levels) = (self.node_count(), self.levels().len());
        formatter.debug_struct("FlatTree").field("nodes", &nodes).field("levels", &levels).finish_non_exhaustive()
    }
}

/// Puts the links and two more arrays in one allocation, with one copy. Each is aligned for any item.
fn upload_together(device: &Device, links: Vec<Link>, [first, second]: [&[u8]; 2]) -> Result<[Region; 3]> {
    let after = |earlier: &Range<usize>, len| {
        let start = earlier.end.next_multiple_of(ALIGNMENT);
        start..start + len
    };
    let of_links = 0..size_of_val(&links[..]);
    let of_first = after(&of_links, first.len());
    let of_second = after(&of_first, second.len());
    // The links are usually the largest, so they stay where they are.
    let mut joined = links;
    let (links_len, joined_len) = (joined.len(), of_second.end.div_ceil(size_of::<Link>()));
    host_vec::reserve(&mut joined, joined_len - links_len)?;
    joined.resize(joined_len, Link::zeroed());
    let bytes = cast_slice_mut(&mut joined);
    bytes[of_first.clone()].copy_from_slice(first);
    bytes[of_second.clone()].copy_from_slice(second);
    let uploaded = DeviceVec::from_slice(device, bytes)?;
    Ok([of_links, of_first, of_second].map(|place| uploaded.region().part(place)))
}
