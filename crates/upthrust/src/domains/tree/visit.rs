//! Asks host nodes for their contents and children.

use crate::Result;
use crate::runtime::host_vec;

/// What some consecutive nodes hold, node after node.
pub struct Visit<N, P, K> {
    pub nodes: Vec<Visited<P>>,
    pub keys: Vec<K>,
    pub children: Vec<N>,
}

pub struct Visited<P> {
    pub payload: P,
    pub key_len: usize,
    pub child_count: usize,
}

/// A node with no identity may be any number of siblings.
pub fn visit<N, Identity: Eq, Children: IntoIterator<Item = N>, P, K: Copy, Key: AsRef<[K]>>(
    nodes: &[N],
    identity: impl Fn(&N) -> Option<Identity>,
    mut children: impl FnMut(&N) -> Children,
    mut contents: impl FnMut(&N) -> (P, Key),
) -> Result<Visit<N, P, K>> {
    // A tree has one child for each node, on average.
    let (visited, found) = (host_vec::with_capacity(nodes.len())?, host_vec::with_capacity(nodes.len())?);
    let mut visit = Visit { nodes: visited, keys: Vec::new(), children: found };
    for node in nodes {
        let ((payload, key), keys_before) = (contents(node), visit.keys.len());
        host_vec::extend_from_slice(&mut visit.keys, key.as_ref())?;
        let child_count = extend_until_repeat(&mut visit.children, children(node), &identity)?;
        visit.nodes.push(Visited { payload, key_len: visit.keys.len() - keys_before, child_count });
    }
    Ok(visit)
}

/// Appends siblings, and counts them. A linked list of them may go round for ever, so as in Brent's algorithm it stops
/// after one that equals a landmark. The walk then refuses that one, as it does any that it meets twice.
#[inline(always)]
fn extend_until_repeat<N, Identity: Eq>(
    list: &mut Vec<N>,
    siblings: impl IntoIterator<Item = N>,
    identity: impl Fn(&N) -> Option<Identity>,
) -> Result<usize> {
    let (mut count, mut landmark, mut next_move) = (0, None, 1);
    for sibling in siblings {
        let own = identity(&sibling);
        host_vec::push(list, sibling)?;
        count += 1;
        if own.is_some() && own == landmark {
            break;
        }
        // The landmark moves on at the first sibling with an identity after each doubling.
        if own.is_some() && count >= next_move {
            (landmark, next_move) = (own, 2 * count);
        }
    }
    Ok(count)
}
