//! The set of nodes that a walk has met.

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};

pub type Identities<T> = HashSet<T, BuildHasherDefault<WordHasher>>;

/// One multiplication for each word. Most identities are addresses or indices, on which the standard hasher would take
/// much of the walk's time.
#[derive(Default)]
pub struct WordHasher(u64);

impl Hasher for WordHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(size_of::<u64>()) {
            self.write_u64(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        // The high half brings variety to the low bits, in which aligned addresses are alike.
        let product = u128::from(self.0 ^ word) * 0x9E37_79B9_7F4A_7C15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
