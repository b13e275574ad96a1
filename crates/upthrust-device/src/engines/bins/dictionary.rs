//! Numbers the distinct keys of a launch, as they turn up.
//!
//! It is a hash table in global memory, small enough to stay in each multiprocessor's cache. Which key gets which number
//! depends on timing, but how many there are does not. Each job hashes by a seed of its own, so no keys collide by design.

use super::{Binning, NO_BIN};
use crate::arch;
use crate::base::{SortKey, mix_64};
use crate::coop::COUNTER_WORDS;
use crate::protocol::{Buffer, Launches};

/// The slots for each key that there is room for.
const SLOTS_PER_KEY: usize = 4;
/// A search through the cache ends after this many slots, since too many keys can fill the table.
const MOST_CACHED_PROBES: u32 = 32;
/// A slot holds a rank with these bits flipped, so that zero can mean an empty one. The one rank that would be zero is
/// taken for too many keys.
const FLIPPED: u64 = 0xB5AD_4ECE_DA1C_E2A9;

/// Room for some keys of up to 64 bits.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dictionary<K> {
    /// The number of keys, on a line of its own; and then the slots, each with a rank and one more than its number.
    words: Buffer<u64>,
    keys: Buffer<K>,
    capacity: usize,
    /// An odd number.
    seed: u64,
}

impl<K: SortKey> Dictionary<K> {
    #[inline(always)]
    pub fn new(on: &mut impl Launches, capacity: usize) -> Self {
        let words = Buffer::zeroed(on, COUNTER_WORDS + 2 * Self::slots(capacity));
        Self { words, keys: Buffer::new(on, capacity), capacity, seed: on.random_seed() | 1 }
    }

    #[inline(always)]
    fn slots(capacity: usize) -> usize {
        (SLOTS_PER_KEY * capacity).next_power_of_two()
    }

    /// The number of keys so far. Once that is beyond the capacity, it is too low.
    ///
    /// # Safety
    /// Its memory must be this processor's.
    #[inline(always)]
    pub unsafe fn len(&self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { arch::load_relaxed(self.words.at(0)) as usize }
    }

    /// # Safety
    /// An earlier launch must have given out the number, which must be below the capacity.
    #[inline(always)]
    pub unsafe fn key(&self, number: usize) -> K {
        // SAFETY: the caller's promise.
        unsafe { arch::read(self.keys.at(number)) }
    }

    #[inline(always)]
    fn slot(&self, index: u32) -> *mut u64 {
        self.words.at(COUNTER_WORDS + 2 * (index & (Self::slots(self.capacity) as u32 - 1)) as usize)
    }

    /// The slot at which the search for a word starts.
    #[inline(always)]
    fn home(&self, word: u64) -> u32 {
        let spread = word.wrapping_mul(self.seed);
        ((spread ^ spread >> 32) as u32).wrapping_mul(mix_64(self.seed) as u32 | 1) >> 16
    }

    /// Goes on from a slot with atomics, and gives the key a number if it has none.
    #[inline(always)]
    unsafe fn insert(&self, key: K, word: u64, mut index: u32) -> usize {
        // SAFETY: the caller's promise for the memory. The words are used atomically, and a key is written only by the
        // thread that drew its number.
        unsafe {
            if word == 0 {
                arch::atomic_fetch_add(self.words.at(0), self.capacity as u64 + 1);
            }
            while self.len() <= self.capacity {
                arch::keep_rolled();
                let slot = self.slot(index);
                let mut seen = arch::load_relaxed(slot);
                if seen == 0 {
                    seen = arch::atomic_compare_and_swap(slot, 0, word);
                }
                if seen == 0 {
                    let number = arch::atomic_fetch_add(self.words.at(0), 1) as usize;
                    arch::store_relaxed_quietly(slot.add(1), number as u64 + 1);
                    if number < self.capacity {
                        arch::write(self.keys.at(number), key);
                    }
                    return number;
                }
                if seen != word {
                    index = index.wrapping_add(1);
                } else if let Some(number) = arch::load_relaxed(slot.add(1)).checked_sub(1) {
                    // This drops the stale slot from the cache.
                    arch::thread_fence();
                    return number as usize;
                }
                // Otherwise the slot's owner is about to number it. It runs no closure first, so it cannot panic.
            }
        }
        usize::MAX
    }
}

impl<K: SortKey> Binning<K> for Dictionary<K> {
    const IS_STRICT: bool = false;

    #[inline(always)]
    unsafe fn bin_of(&self, key: K) -> usize {
        let word = key.rank() ^ FLIPPED;
        let mut index = self.home(word);
        // SAFETY: the caller's promise.
        unsafe {
            for _ in 0..MOST_CACHED_PROBES {
                arch::keep_rolled();
                match arch::load_cached(self.slot(index).cast()) {
                    [seen, number] if seen == word && number != 0 => return number as usize - 1,
                    [seen, _] if seen == word || seen == 0 => break,
                    _ => index += 1,
                }
            }
            self.insert(key, word, index)
        }
    }

    #[inline(always)]
    unsafe fn known_bin_of(&self, key: Option<K>, looks: u32) -> u32 {
        // With no branch around the loads, those of several keys overlap.
        let (word, mut bin) = (key.map_or(0, K::rank) ^ FLIPPED, NO_BIN);
        for look in 0..looks {
            // SAFETY: the caller's promise.
            let [seen, number] = unsafe { arch::load_cached(self.slot(self.home(word) + look).cast()) };
            if key.is_some() & (seen == word) {
                bin = (number as u32).wrapping_sub(1);
            }
        }
        bin
    }

    #[inline(always)]
    unsafe fn exceeds(&self, bins: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.len() > bins }
    }
}
