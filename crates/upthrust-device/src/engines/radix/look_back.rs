//! How tiles learn where their bins go: a decoupled look-back for each bin, by that bin's thread.

use super::BINS;
use super::tuning::POLL_PAUSE;
use crate::arch;

/// The word has the number of this tile's items in the bin.
const OWN: u64 = 1 << 62;
/// The word has the position after this tile's items in the bin.
const END: u64 = 1 << 63;

/// A word for each tile and bin. Before them, in the room of one more tile, lies the counter.
pub struct BinStates(*mut u64);

impl BinStates {
    pub fn bytes(tiles: usize) -> usize {
        (1 + tiles) * BINS as usize * size_of::<u64>()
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
        self.0.wrapping_add((1 + tile) * BINS as usize + arch::thread_idx_x() as usize)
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
        let (mut earlier, mut sum) = (self.word(tile - 1), 0);
        loop {
            // SAFETY: the walk stops at the first tile of the row, at the latest.
            let word = unsafe { arch::load_relaxed(earlier) };
            sum += (word % OWN) as usize;
            match word {
                END.. => return sum,
                OWN.. => earlier = earlier.wrapping_sub(BINS as usize),
                _ => arch::pause_between_polls(POLL_PAUSE),
            }
        }
    }
}
