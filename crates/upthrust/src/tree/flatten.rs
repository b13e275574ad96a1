//! Walks a host tree breadth first, and refuses what is not a tree.

use std::hash::Hash;
use std::iter;

use upthrust_device::internal::Link;

use super::identity::Identities;
use crate::{Cause, Error, Result};

/// Every index must differ from [`Link::NO_PARENT`].
const MOST_NODES: usize = Link::NO_PARENT as usize;

/// The parts of a [`Tree`](crate::prelude::Tree). Whatever the closures did, they are those of a tree.
pub struct Flattened<P, K> {
    pub links: Vec<Link>,
    pub payloads: Vec<P>,
    pub keys: Vec<K>,
}

pub fn flatten<N, Identity: Eq + Hash, Children: IntoIterator<Item = N>, P, K: Copy, Key: AsRef<[K]>>(
    root: N,
    mut identity: impl FnMut(&N) -> Identity,
    mut children: impl FnMut(&N) -> Children,
    mut contents: impl FnMut(&N) -> (P, Key),
) -> Result<Flattened<P, K>> {
    let child_of = |parent| Link { parent, first_child: 0, key_start: 0 };
    let mut seen = Identities::from_iter([identity(&root)]);
    // Keeping every handle keeps an address from passing to another node.
    let (mut nodes, mut links) = (vec![root], vec![child_of(Link::NO_PARENT)]);
    let (mut payloads, mut keys) = (Vec::new(), Vec::new());
    while let Some(node) = nodes.get(payloads.len()) {
        let index = payloads.len();
        (links[index].first_child, links[index].key_start) = (nodes.len() as u32, keys.len());
        let (payload, key) = contents(node);
        payloads.push(payload);
        keys.extend_from_slice(key.as_ref());
        for child in children(node) {
            if !seen.insert(identity(&child)) {
                let repeated = identity(&child);
                let first = nodes.iter().position(|node| identity(node) == repeated);
                return Err(met_twice(&links, first.unwrap_or(nodes.len()), index));
            }
            if nodes.len() == MOST_NODES {
                return Err(Error::at(Cause::Overflow, MOST_NODES));
            }
            nodes.push(child);
            links.push(child_of(index as u32));
        }
    }
    links.push(Link { parent: Link::NO_PARENT, first_child: nodes.len() as u32, key_start: keys.len() });
    Ok(Flattened { links, payloads, keys })
}

/// The error for a node that has a place in the tree already, and has now been found below `parent`.
fn met_twice(links: &[Link], node: usize, parent: usize) -> Error {
    let mut ancestors = iter::successors(Some(parent), |&below| (below > 0).then(|| links[below].parent as usize));
    if ancestors.any(|ancestor| ancestor == node) {
        Error::TreeCycle { node, parent }
    } else {
        Error::SharedNode { node, parent }
    }
}
