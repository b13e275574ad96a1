//! Walks a host tree level by level, and refuses what is not a tree.

use std::hash::Hash;
use std::iter;

use upthrust_device::internal::Link;

use super::seen::{SeenHashes, hash};
use super::visit::{Visit, Visited};
use crate::runtime::host_vec;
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
///
/// Different nodes may have the same identity if they are `is_zero_sized`, since all those can have the same address.
/// Such a node is refused only if it is below itself.
pub fn flatten<N, Identity: Eq + Hash, P, K, Visits: IntoIterator<Item = Result<Visit<N, P, K>>>>(
    root: N,
    identity: impl Fn(&N) -> Identity,
    is_zero_sized: impl Fn(&N) -> bool,
    mut visit_level: impl FnMut(&[N]) -> Visits,
) -> Result<Flattened<P, K>> {
    let child_of = |parent| Link { parent, first_child: 0, key_start: 0 };
    // Keeping every handle keeps an address from passing to another node.
    let (mut nodes, mut links, mut seen) = (vec![root], vec![child_of(Link::NO_PARENT)], SeenHashes::new());
    let (mut payloads, mut keys, mut level_starts) = (Vec::new(), Vec::new(), vec![0]);
    while payloads.len() < nodes.len() {
        let level = payloads.len()..nodes.len();
        for rank in
            seen.insert_all(&host_vec::collect(nodes[level.clone()].iter().map(|node| hash(identity(node))))?)?
        {
            let (again, repeated) = (level.start + rank, identity(&nodes[level.start + rank]));
            let (parent, is_same) = (links[again].parent as usize, |&node: &usize| identity(&nodes[node]) == repeated);
            let earlier = match is_zero_sized(&nodes[again]) {
                // A cycle through a node that has a size is found at that node.
                true => upwards_from(&links, parent).take_while(|&node| is_zero_sized(&nodes[node])).find(is_same),
                false => (0..again).find(is_same),
            };
            if let Some(node) = earlier {
                return Err(met_twice(&links, node, parent));
            }
        }
        host_vec::push(&mut level_starts, level.end)?;
        for visit in visit_level(&nodes[level]) {
            let mut visit = visit?;
            // One more link ends the list.
            host_vec::reserve(&mut links, visit.children.len() + 1)?;
            host_vec::reserve(&mut payloads, visit.nodes.len())?;
            host_vec::append(&mut nodes, &mut visit.children)?;
            if nodes.len() > MOST_NODES {
                return Err(Error::at(Cause::Overflow, MOST_NODES));
            }
            let mut key_start = keys.len();
            host_vec::append(&mut keys, &mut visit.keys)?;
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

/// A node, and then its ancestors.
fn upwards_from(links: &[Link], node: usize) -> impl Iterator<Item = usize> {
    iter::successors(Some(node), |&below| (below > 0).then(|| links[below].parent as usize))
}

/// The error for a node that has a place in the tree already, and has now been found below `parent`.
fn met_twice(links: &[Link], node: usize, parent: usize) -> Error {
    if upwards_from(links, parent).any(|ancestor| ancestor == node) {
        Error::TreeCycle { node, parent }
    } else {
        Error::SharedNode { node, parent }
    }
}
