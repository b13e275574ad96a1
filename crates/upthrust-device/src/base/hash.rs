//! The integer hashes. Stored cursors and seeded shuffles hold their results, so they must never change.

/// 2^64 divided by the golden ratio. Its multiples are spread evenly over all 64-bit words.
pub const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

/// SplitMix64's finaliser, a permutation in which each bit of the input affects every bit of the output.
#[inline(always)]
pub fn mix_64(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let word = (word ^ word >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    word ^ word >> 31
}

/// One step of SplitMix64.
#[inline(always)]
pub fn hash_64(word: u64) -> u64 {
    mix_64(word.wrapping_add(GOLDEN_RATIO))
}

/// MurmurHash3's finaliser.
#[inline(always)]
pub fn hash_32(word: u32) -> u32 {
    let word = (word ^ word >> 16).wrapping_mul(0x85EB_CA6B);
    let word = (word ^ word >> 13).wrapping_mul(0xC2B2_AE35);
    word ^ word >> 16
}
