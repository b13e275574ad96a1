//! Asks host nodes for their contents and children.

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

pub fn visit<N, Identity: Eq, Children: IntoIterator<Item = N>, P, K: Copy, Key: AsRef<[K]>>(
    nodes: &[N],
    identity: impl Fn(&N) -> Identity,
    mut children: impl FnMut(&N) -> Children,
    mut contents: impl FnMut(&N) -> (P, Key),
) -> Visit<N, P, K> {
    let mut visit = Visit { nodes: Vec::with_capacity(nodes.len()), keys: Vec::new(), children: Vec::new() };
    for node in nodes {
        let ((payload, key), keys_before) = (contents(node), visit.keys.len());
        visit.keys.extend_from_slice(key.as_ref());
        let child_count = extend_until_repeat(&mut visit.children, children(node), &identity);
        visit.nodes.push(Visited { payload, key_len: visit.keys.len() - keys_before, child_count });
    }
    visit
}

/// Appends siblings, and counts them. A linked list of them may go round for ever, so as in Brent's algorithm it stops
/// after one that equals a landmark. The walk then refuses that one, as it does any that it meets twice.
fn extend_until_repeat<N, Identity: Eq>(
    list: &mut Vec<N>,
    siblings: impl IntoIterator<Item = N>,
    identity: impl Fn(&N) -> Identity,
) -> usize {
    let (mut count, mut landmark) = (0usize, None);
    for sibling in siblings {
        let own = Some(identity(&sibling));
        list.push(sibling);
        count += 1;
        if own == landmark {
            break;
        }
        if count.is_power_of_two() {
            landmark = own;
        }
    }
    count
}
