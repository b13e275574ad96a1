//! Walks a host tree breadth first, and refuses what is not a tree.

use std::hash::Hash;
use std::iter;

use upthrust_device::internal::Link;

use super::identity::Identities;
use crate::{Cause, Error, Result};

/// Every index must differ from [`Link::NO_PARENT`].
const MOST_NODES: usize = Link::NO_PARENT as usize;
/// A walk of pointers is bound by cache misses. They overlap if each step is taken for this many nodes in a row.
const BATCH: usize = 256;

/// The parts of a [`Tree`](crate::prelude::Tree). Whatever the closures did, they are those of a tree.
pub struct Flattened<P, K> {
    pub links: Vec<Link>,
    pub payloads: Vec<P>,
    pub keys: Vec<K>,
}

pub fn flatten<N, Identity: Eq + Hash, Children: IntoIterator<Item = N>, P, K: Copy, Key: AsRef<[K]>>(
    root: N,
    identity: impl FnMut(&N) -> Identity,
    mut children: impl FnMut(&N) -> Children,
    mut contents: impl FnMut(&N) -> (P, Key),
) -> Result<Flattened<P, K>> {
    let mut found = Found::new(identity);
    found.add(root, Link::NO_PARENT)?;
    let (mut payloads, mut keys, mut visits) = (Vec::new(), Vec::new(), Vec::with_capacity(BATCH));
    while payloads.len() < found.nodes.len() {
        visits.extend(found.nodes[payloads.len()..].iter().take(BATCH).map(|node| (contents(node), children(node))));
        for ((payload, key), children) in visits.drain(..) {
            let index = payloads.len();
            let link = &mut found.links[index];
            (link.first_child, link.key_start) = (found.nodes.len() as u32, keys.len());
            payloads.push(payload);
            keys.extend_from_slice(key.as_ref());
            children.into_iter().try_for_each(|child| found.add(child, index as u32))?;
        }
        found.check_newcomers()?;
    }
    let mut links = found.links;
    links.push(Link { parent: Link::NO_PARENT, first_child: payloads.len() as u32, key_start: keys.len() });
    Ok(Flattened { links, payloads, keys })
}

/// The nodes that have an index so far.
struct Found<N, Identity, F> {
    /// Keeping every handle keeps an address from passing to another node.
    nodes: Vec<N>,
    links: Vec<Link>,
    /// Those of the first nodes, which are all distinct.
    checked: Identities<Identity>,
    identity: F,
}

impl<N, Identity: Eq + Hash, F: FnMut(&N) -> Identity> Found<N, Identity, F> {
    fn new(identity: F) -> Self {
        Self { nodes: Vec::new(), links: Vec::new(), checked: Identities::default(), identity }
    }

    #[inline]
    fn add(&mut self, node: N, parent: u32) -> Result<()> {
        if self.nodes.len() == MOST_NODES {
            return Err(Error::at(Cause::Overflow, MOST_NODES));
        }
        self.nodes.push(node);
        self.links.push(Link { parent, first_child: 0, key_start: 0 });
        // One node's children might go round for ever.
        if self.nodes.len().is_multiple_of(BATCH) { self.check_newcomers() } else { Ok(()) }
    }

    fn check_newcomers(&mut self) -> Result<()> {
        let mut newcomers = self.nodes[self.checked.len()..].iter();
        if newcomers.all(|node| self.checked.insert((self.identity)(node))) { Ok(()) } else { Err(self.repetition()) }
    }

    /// The error for the first node that is not checked, which is one of those before it.
    #[cold]
    fn repetition(&mut self) -> Error {
        let again = self.checked.len();
        let (repeated, parent) = ((self.identity)(&self.nodes[again]), self.links[again].parent as usize);
        let node = self.nodes.iter().position(|node| (self.identity)(node) == repeated).unwrap_or(again);
        let above = |&below: &usize| (below > 0).then(|| self.links[below].parent as usize);
        if iter::successors(Some(parent), above).any(|ancestor| ancestor == node) {
            Error::TreeCycle { node, parent }
        } else {
            Error::SharedNode { node, parent }
        }
    }
}
