//! How tiles learn where their bins go: a decoupled look-back for each bin, by that bin's thread.

use super::BINS;
use super::tuning::{LOOK_BACK_TILES, POLL_PAUSE};
use crate::arch;

/// The word has the number of this tile's items in the bin.
const OWN: u64 = 1 << 62;
/// The word has the position after this tile's items in the bin.
const END: u64 = 1 << 63;

/// A word for each tile and bin. Before them lies the counter, in room that a look-back may read but does not use.
pub struct BinStates(*mut u64);

impl BinStates {
    pub fn bytes(tiles: usize) -> usize {
        (LOOK_BACK_TILES + tiles) * BINS as usize * size_of::<u64>()
    }

    /// # Safety
    /// `scratch` must start out as [`Self::bytes`] of zeros for the launch's number of blocks. Each block must draw
    /// one number, and publish for that tile before it waits. The first tile of a row must publish only its end.
    #[inline(always)]
    pub unsafe fn new(scratch: *mut u64) -> Self {
        Self(scratch)
    }

    /// The next tile's number. Blocks may start in any order, but this way a tile waits only for running ones.
    #[inline(always)]
    pub fn draw(&self) -> usize {
        // SAFETY: the counter is the first word of the scratch.
        unsafe { arch::atomic_fetch_add(self.0, 1) as usize }
    }

    #[inline(always)]
    fn word(&self, tile: usize) -> *mut u64 {
        self.0.wrapping_add((LOOK_BACK_TILES + tile) * BINS as usize + arch::thread_idx_x() as usize)
    }

    #[inline(always)]
    pub fn publish_own(&self, tile: usize, len: u32) {
        // SAFETY: the scratch has this word.
        unsafe { arch::store_relaxed(self.word(tile), OWN | u64::from(len)) }
    }

    #[inline(always)]
    pub fn publish_end(&self, tile: usize, end: usize) {
        // SAFETY: the scratch has this word.
        unsafe { arch::store_relaxed(self.word(tile), END | end as u64) }
    }

    /// The position after the earlier tiles' items in the bin. The tile must not be the first of its row.
    #[inline(always)]
    pub fn look_back(&self, tile: usize) -> usize {
        let (mut after, mut sum) = (self.word(tile), 0u64);
        loop {
            let mut words = [0; LOOK_BACK_TILES];
            for back in 0..LOOK_BACK_TILES {
                // SAFETY: the walk stops at a tile, and the scratch has this much room before the first.
                words[back] = unsafe { arch::load_relaxed(after.wrapping_sub((back + 1) * BINS as usize)) };
            }
            for back in 0..LOOK_BACK_TILES {
                if words[back] < OWN {
                    arch::nanosleep(POLL_PAUSE);
                    break;
                }
                (after, sum) = (after.wrapping_sub(BINS as usize), sum.wrapping_add(words[back]));
                if words[back] >= END {
                    return (sum % OWN) as usize;
                }
            }
        }
    }
}
