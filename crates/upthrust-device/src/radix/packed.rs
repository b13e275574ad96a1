//! A small number for each of a thread's items, several to a register.

use crate::arch;
use crate::tile::MAX_ITEMS;

/// Numbers of 8 or 16 bits.
pub struct Packed<const BITS: usize>([u32; MAX_ITEMS / 2]);

impl<const BITS: usize> Packed<BITS> {
    pub const ZEROS: Self = Self([0; _]);
    const PER_WORD: usize = 32 / BITS;

    /// Each number may be set once, and must fit.
    #[inline(always)]
    pub fn set(&mut self, item: usize, number: u32) {
        let word = &mut self.0[item / Self::PER_WORD];
        // Otherwise the compiler would keep the numbers apart.
        *word = arch::opaque(*word + (number << (item % Self::PER_WORD * BITS)));
    }

    #[inline(always)]
    pub fn get(&self, item: usize) -> u32 {
        self.0[item / Self::PER_WORD] >> (item % Self::PER_WORD * BITS) & ((1 << BITS) - 1)
    }
}
