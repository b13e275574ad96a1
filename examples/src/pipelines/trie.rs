//! Counts the words of a trie. A node's payload says whether a word ends there, and its key is the bytes that it adds
//! to its parent's prefix.

use upthrust::prelude::*;

/// The number of words in each subtree.
#[pipeline]
pub fn count_words(trie: Tree<bool, u8>, counts: SliceMut<u32>) -> impl Store {
    trie.reduce_up(counts, |a, b| a + b, |node, below| u32::from(node.payload()) + below.unwrap_or(0))
}

/// The number of words that start with each prefix.
#[pipeline]
pub fn answer(trie: Tree<bool, u8>, counts: Slice<u32>, prefixes: Rows<u8>) -> impl View<Item = u32> {
    prefixes.map(move |prefix| subtree_of(trie, prefix).and_then(|node| counts.get(node.index())).unwrap_or(0))
}

/// The highest node whose words all start with `prefix`.
fn subtree_of<'a>(trie: Tree<'a, bool, u8>, prefix: Slice<u8>) -> Option<TreeNode<'a, bool, u8>> {
    let (mut node, mut bytes) = (trie.root(), prefix.iter());
    while let Some(first) = bytes.next() {
        node = node.children().find(|child| child.key().get(0) == Some(first))?;
        // The prefix may end within the key.
        if node.key().iter().skip(1).zip(&mut bytes).any(|(ours, theirs)| ours != theirs) {
            return None;
        }
    }
    Some(node)
}
