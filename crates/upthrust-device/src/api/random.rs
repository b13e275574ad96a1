//! Random numbers for closures, which do not depend on the thread that draws them.
//!
//! The generator is Philox 4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"
//! (SC 2011). It scrambles a counter under a key, so threads share no state and none is kept in memory.

use rand_core::{Infallible, TryRng, utils};

const ROUNDS: usize = 10;
const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
/// What each round adds to the two words of the key: the fractions of the golden ratio and of the square root of 3.
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
const WORDS_PER_BLOCK: u32 = 4;

/// The stream of random numbers that belongs to a seed and a position. It is not for cryptography.
///
/// Make one in the closure, from the position of the item. Its bits are then the same on every back end, however the
/// work is divided. It implements [`rand_core::Rng`], so the distributions of `rand` and `rand_distr` can draw from it.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn noise(len: usize, seed: u64) -> impl View<Item = u32> {
///     tabulate(len, move |position| Philox::new(seed, position).next_u32())
/// }
///
/// let words = noise(&upthrust::Device::cpu(), 100, 7).collect()?;
/// assert_eq!(words.get(42)?, Philox::new(7, 42).next_u32());
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Philox {
    seed: u64,
    /// The high half of the counter.
    position: u64,
    /// The low half of the counter.
    next_block: u64,
    /// What is left of the latest block, with the next word in the lowest bits. An array would need an index that is
    /// not constant, which would put it in a GPU's slow local memory.
    spare_words: u128,
    spare_count: u32,
}

impl Philox {
    /// The start of a stream. Each pair of a seed and a position has its own, of 2^66 words of 32 bits.
    #[inline]
    pub const fn new(seed: u64, position: usize) -> Self {
        Self::from_block(seed, position, 0)
    }

    /// The same stream as [`Self::new`] gives, without its first `block` blocks of four words. That takes no time, so
    /// each step of a simulation can have a part of the stream to itself.
    ///
    /// ```
    /// use upthrust::prelude::Philox;
    ///
    /// let mut stream = Philox::new(7, 42);
    /// let words: [u32; 9] = std::array::from_fn(|_| stream.next_u32());
    /// assert_eq!(Philox::from_block(7, 42, 2).next_u32(), words[8]);
    /// ```
    #[inline]
    pub const fn from_block(seed: u64, position: usize, block: u64) -> Self {
        Self { seed, position: position as u64, next_block: block, spare_words: 0, spare_count: 0 }
    }

    /// The next word. With this and [`Self::next_u64`], plain random bits need no other crate.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.spare_count == 0 {
            self.spare_words = scramble([self.next_block, self.position], self.seed);
            self.spare_count = WORDS_PER_BLOCK;
            self.next_block = self.next_block.wrapping_add(1);
        }
        let word = self.spare_words as u32;
        self.spare_words >>= u32::BITS;
        self.spare_count -= 1;
        word
    }

    /// The next two words, of which the first is the low half.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        join([self.next_u32(), self.next_u32()])
    }
}

/// `rand_core` implements its `Rng` for every `TryRng` that cannot fail.
impl TryRng for Philox {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.next_u32())
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.next_u64())
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

/// The block of four words for one value of the counter, with the first word in the lowest bits.
#[inline]
fn scramble(counter: [u64; 2], key: u64) -> u128 {
    let ([mut first, mut second], [mut third, mut fourth]) = (split(counter[0]), split(counter[1]));
    let mut key = split(key);
    for _ in 0..ROUNDS {
        let [first_low, first_high] = split(u64::from(first) * u64::from(MULTIPLIERS[0]));
        let [third_low, third_high] = split(u64::from(third) * u64::from(MULTIPLIERS[1]));
        (first, second) = (third_high ^ second ^ key[0], third_low);
        (third, fourth) = (first_high ^ fourth ^ key[1], first_low);
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    u128::from(join([first, second])) | u128::from(join([third, fourth])) << u64::BITS
}

#[inline]
fn split(number: u64) -> [u32; 2] {
    [number as u32, (number >> u32::BITS) as u32]
}

#[inline]
fn join([low, high]: [u32; 2]) -> u64 {
    u64::from(low) | u64::from(high) << u32::BITS
}
