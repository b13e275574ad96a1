//! The nodes that a walk has met, by the hashes of their identities.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};

use upthrust_device::internal::GOLDEN_RATIO;

use rayon::prelude::*;

use crate::Result;
use crate::backend::Place;
use crate::runtime::{host_vec, waiting_for_rayon};

/// Each shard's thread goes through all the hashes, so more would gain little.
const MOST_SHARDS: usize = 16;
/// Fewer hashes than this are not worth waking other threads for.
const FEWEST_IN_PARALLEL: usize = 1 << 12;

/// A set in shards, which threads fill side by side. Nearly every insertion is a cache miss.
pub struct SeenHashes {
    shards: Vec<HashSet<u64, BuildHasherDefault<WordHasher>>>,
}

impl SeenHashes {
    pub fn new() -> Self {
        Self { shards: vec![HashSet::default(); rayon::current_num_threads().min(MOST_SHARDS)] }
    }

    /// Returns the positions of those that were there already, in order.
    pub fn insert_all(&mut self, hashes: &[u64]) -> Result<Vec<usize>> {
        let shard_count = self.shards.len();
        // The hashes are spread evenly, so a shard seldom grows again within the call.
        let reserve = |shard: &mut HashSet<_, _>| {
            shard.try_reserve(hashes.len() / shard_count).map_err(|_| Place::Host.lacks(size_of_val(hashes)))
        };
        let shard_of = move |hash: u64| (hash as u32 as usize * shard_count) >> u32::BITS;
        if hashes.len() < FEWEST_IN_PARALLEL {
            self.shards.iter_mut().try_for_each(reserve)?;
            return host_vec::collect(
                (0..hashes.len()).filter(|&at| !self.shards[shard_of(hashes[at])].insert(hashes[at])),
            );
        }
        // Growing a shard moves all its hashes, which costs as much as inserting the new ones.
        waiting_for_rayon(|| self.shards.par_iter_mut().try_for_each(reserve))?;
        let repeats = self.shards.par_iter_mut().enumerate().flat_map_iter(|(number, shard)| {
            (0..hashes.len()).filter(move |&at| shard_of(hashes[at]) == number && !shard.insert(hashes[at]))
        });
        let mut repeats: Vec<_> = waiting_for_rayon(|| repeats.collect());
        repeats.sort_unstable();
        Ok(repeats)
    }
}

pub fn hash(identity: impl Hash) -> u64 {
    BuildHasherDefault::<WordHasher>::new().hash_one(identity)
}

/// One multiplication for each word. Most identities are addresses or indices, on which the standard hasher would take
/// much of the walk's time.
#[derive(Default)]
struct WordHasher(u64);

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
        let product = u128::from(self.0 ^ word) * u128::from(GOLDEN_RATIO);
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
