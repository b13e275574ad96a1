//! Walks a host tree level by level, and refuses what is not a tree.

use std::hash::Hash;
use std::iter;

use upthrust_device::internal::Link;

use super::seen::{SeenHashes, hash};
use super::visit::{Visit, Visited};
use crate::{Cause, Error, Result};

/// Every index must differ from [`Link::NO_PARENT`].
const MOST_NODES: usize = Link::NO_PARENT as usize;

/// The parts of a [`Tree`](crate::prelude::Tree). Whatever the user's closures did, they are those of a tree.
pub struct Flattened<P, K> {
    pub links: Vec<Link>,
    pub payloads: Vec<P>,
    pub keys: Vec<K>,
    /// The first node of each level, and then the number of nodes.
    pub level_starts: Vec<usize>,
}

/// `visit_level` must visit each of the nodes that it is given, in parts that follow one another. It is never given a
/// node twice, so a cycle costs no more memory than its own edges.
pub fn flatten<N, Identity: Eq + Hash, P, K, Visits: IntoIterator<Item = Visit<N, P, K>>>(
    root: N,
    identity: impl Fn(&N) -> Identity,
    mut visit_level: impl FnMut(&[N]) -> Visits,
) -> Result<Flattened<P, K>> {
    let child_of = |parent| Link { parent, first_child: 0, key_start: 0 };
    // Keeping every handle keeps an address from passing to another node.
    let (mut nodes, mut links, mut seen) = (vec![root], vec![child_of(Link::NO_PARENT)], SeenHashes::new());
    let (mut payloads, mut keys, mut level_starts) = (Vec::new(), Vec::new(), vec![0]);
    while payloads.len() < nodes.len() {
        let level = payloads.len()..nodes.len();
        for rank in seen.insert_all(&Vec::from_iter(nodes[level.clone()].iter().map(|node| hash(identity(node))))) {
            let (again, repeated) = (level.start + rank, identity(&nodes[level.start + rank]));
            if let Some(node) = nodes[..again].iter().position(|node| identity(node) == repeated) {
                return Err(met_twice(&links, node, links[again].parent as usize));
            }
        }
        level_starts.push(level.end);
        for mut visit in visit_level(&nodes[level]) {
            nodes.append(&mut visit.children);
            if nodes.len() > MOST_NODES {
                return Err(Error::at(Cause::Overflow, MOST_NODES));
            }
            let mut key_start = keys.len();
            keys.append(&mut visit.keys);
            for Visited { payload, key_len, child_count } in visit.nodes {
                let index = payloads.len();
                (links[index].first_child, links[index].key_start) = (links.len() as u32, key_start);
                links.extend(iter::repeat_n(child_of(index as u32), child_count));
                payloads.push(payload);
                key_start += key_len;
            }
        }
    }
    links.push(Link { parent: Link::NO_PARENT, first_child: payloads.len() as u32, key_start: keys.len() });
    Ok(Flattened { links, payloads, keys, level_starts })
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
