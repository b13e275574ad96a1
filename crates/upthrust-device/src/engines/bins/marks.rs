//! How the lanes of a warp that share their totals learn which of them have the same bin, and whether it has a total yet.
//!
//! Each bin has two bits in shared memory. A lane claims its bin by an atomic, which tells it both at once. Among many
//! bins, nearly every claim succeeds, and so the lanes seldom need to compare their bins. Which of two lanes wins a claim
//! depends on timing, but nothing that comes of it does.

use super::NO_BIN;
use crate::arch;
use crate::base::WARP_SIZE;
use crate::coop::block::Shared;
use crate::coop::warp;

const HAS_TOTAL: u32 = 1;
const IS_CLAIMED: u32 = 2;
/// The bins whose bits fill a word in each bank.
const BINS_PER_ROW: u32 = 16 * WARP_SIZE;

/// The bits of a warp's bins.
#[derive(Clone, Copy)]
pub struct Marks(pub Shared<u32>);

/// What a lane found in the bits of its bin.
#[derive(Clone, Copy, Default)]
pub struct Claim {
    found: u32,
    /// The bin's bit for a total, or zero if the lane has not tried.
    has_total: u32,
    is_repeated: bool,
}

impl Marks {
    /// The words that so many bins take.
    #[inline(always)]
    pub const fn words(bins: u32) -> u32 {
        bins.div_ceil(BINS_PER_ROW) * WARP_SIZE
    }

    /// The word of a bin, and the shift of its bits. Neighbouring bins are in different banks.
    #[inline(always)]
    fn place_of(bin: u32) -> (u32, u32) {
        (bin / BINS_PER_ROW * WARP_SIZE + bin % WARP_SIZE, bin % BINS_PER_ROW / WARP_SIZE * 2)
    }

    /// # Safety
    /// There must be room for the words of these bins. The whole warp must call it.
    #[inline(always)]
    pub unsafe fn clear(self, bins: u32) {
        for row in 0..bins.div_ceil(BINS_PER_ROW) {
            // SAFETY: the caller's promise, and each word is one lane's.
            unsafe { self.0.write(row * WARP_SIZE + warp::lane(), 0) };
        }
        arch::sync_warp();
    }

    /// Whether a bin has ever been claimed.
    ///
    /// # Safety
    /// It must be among those that were cleared.
    #[inline(always)]
    pub unsafe fn has_total(self, bin: u32) -> bool {
        let (word, shift) = Self::place_of(bin);
        // SAFETY: the caller's promise; and each claim ends with a barrier.
        unsafe { self.0.read(word) >> shift & HAS_TOTAL != 0 }
    }

    /// Claims this lane's bin for one round of additions.
    ///
    /// # Safety
    /// The bin must be [`NO_BIN`], or among those that were cleared, and there must be some. The whole warp must call it.
    #[inline(always)]
    pub unsafe fn claim(self, bin: u32) -> Claim {
        // Atomics on one word take turns, so a lane that has its neighbour's bin gives up at once.
        let is_repeated = (arch::warp_shuffle_up(bin, 1) == bin) & (warp::lane() > 0);
        let (tries, (word, shift)) = ((bin != NO_BIN) & !is_repeated, Self::place_of(bin));
        // The other lanes change no bits of a word each, which costs less than a branch.
        let address = self.0.address(if tries { word } else { warp::lane() });
        let has_total = if tries { HAS_TOTAL << shift } else { 0 };
        let is_claimed = has_total * IS_CLAIMED;
        // SAFETY: the caller's promise. Barriers part the claims from their release.
        let found = unsafe {
            let found = arch::fetch_or_shared(address, has_total | is_claimed);
            arch::sync_warp();
            arch::and_shared(address, !is_claimed);
            arch::sync_warp();
            found
        };
        Claim { found, has_total, is_repeated: is_repeated & (bin != NO_BIN) }
    }
}

impl Claim {
    /// The lanes that have lost their bin to another. All lanes must call it.
    #[inline(always)]
    pub fn losers(self) -> u32 {
        arch::warp_vote_ballot(self.is_repeated | (self.found & (self.has_total * IS_CLAIMED) != 0))
    }

    /// Whether the bin had a total before this round. A lane that has not won it always says so.
    #[inline(always)]
    pub fn found_total(self) -> bool {
        !self.found & self.has_total == 0
    }
}

/// The lanes that have this one's bin, unless it is alone in that. All lanes must call it.
#[inline(always)]
pub fn peers(bin: u32, mut losers: u32) -> u32 {
    let mut peers = 0;
    while losers != 0 {
        arch::keep_rolled();
        let is_among = bin == arch::warp_shuffle_idx(bin, losers.ilog2());
        let lanes = arch::warp_vote_ballot(is_among);
        (peers, losers) = (if is_among { lanes } else { peers }, losers & !lanes);
    }
    peers
}
