//! A trie on the host, as one would write it with no GPU in mind.

use std::mem::{replace, take};

/// A node with one child is merged with it unless a word ends there, so keys have any length. They are bytes: one
/// UTF-8 text starts with another just when its bytes do.
#[derive(Default)]
pub struct Node<'a> {
    pub key: &'a [u8],
    pub is_word: bool,
    /// In the order of their keys, which all start with different bytes.
    pub children: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    fn new(key: &'a [u8]) -> Self {
        Self { key, is_word: false, children: Vec::new() }
    }

    pub fn insert(&mut self, word: &'a str) {
        let (mut node, mut rest) = (self, word.as_bytes());
        while let Some(first) = rest.first() {
            let place = node.children.binary_search_by_key(first, |child| child.key[0]).unwrap_or_else(|place| {
                node.children.insert(place, Self::new(rest));
                place
            });
            node = &mut node.children[place];
            let shared = node.key.iter().zip(rest).take_while(|(ours, theirs)| ours == theirs).count();
            if shared < node.key.len() {
                node.split(shared);
            }
            rest = &rest[shared..];
        }
        node.is_word = true;
    }

    /// Keeps the first `len` bytes of the key, and hands all else to an only child.
    fn split(&mut self, len: usize) {
        let (kept, handed_on) = self.key.split_at(len);
        let mut child = replace(self, Self::new(kept));
        child.key = handed_on;
        self.children.push(child);
    }
}

/// Left to itself, a deep trie would drop by recursion.
impl Drop for Node<'_> {
    fn drop(&mut self) {
        let mut pending = take(&mut self.children);
        while let Some(mut node) = pending.pop() {
            pending.append(&mut node.children);
        }
    }
}
