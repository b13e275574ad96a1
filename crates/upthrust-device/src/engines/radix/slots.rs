//! The slots of a thread's items in an ordered tile, two to a register.

use crate::arch;
use crate::coop::MAX_ITEMS;

#[derive(Clone, Copy)]
pub struct Slots([u32; MAX_ITEMS / 2]);

impl Slots {
    pub const ZEROS: Self = Self([0; _]);

    /// Each slot may be set once, and must fit in 16 bits.
    #[inline(always)]
    pub fn set(&mut self, item: usize, slot: u32) {
        let word = &mut self.0[item / 2];
        // Otherwise the compiler would keep the slots apart.
        *word = arch::opaque(*word + (slot << (item % 2 * 16)));
    }

    /// The first `len` of these, which must be even, and then as many of the others.
    #[inline(always)]
    pub fn followed_by(mut self, len: usize, others: Self) -> Self {
        for word in 0..len / 2 {
            self.0[len / 2 + word] = others.0[word];
        }
        self
    }

    #[inline(always)]
    pub fn get(&self, item: usize) -> u32 {
        self.0[item / 2] >> (item % 2 * 16) & 0xFFFF
    }
}
