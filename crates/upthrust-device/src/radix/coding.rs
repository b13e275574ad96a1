//! Keys as unsigned integers, so that one kernel serves every number of a size, in both directions.

use bytemuck::{Pod, Zeroable};

use crate::arch;
use crate::number::{Format, Number};

/// The unsigned integer that stands for all numbers of its size.
pub trait Key: Number + Ord {
    /// The byte at that place, counted from the lowest.
    #[inline(always)]
    fn digit(self, place: u32) -> u32 {
        match size_of::<Self>() {
            8 => (self.to_bits() >> (8 * place)) as u32 & 0xFF,
            _ => arch::pick_byte(self.to_bits() as u32, place),
        }
    }
}

impl Key for u8 {}
impl Key for u16 {}
impl Key for u32 {}
impl Key for u64 {}

/// A reversible change of a key's bits.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Coding {
    flipped: u64,
    /// The bits that are flipped as well if the highest is set, which is not among them.
    flipped_if_negative: u64,
}

impl Coding {
    /// Changes nothing.
    pub const NONE: Self = Self { flipped: 0, flipped_if_negative: 0 };

    /// Gives numbers of this format bits whose unsigned order is the one wanted. Floats go as by `total_cmp`.
    pub fn ordering(format: Format, is_descending: bool) -> Self {
        let sign = 1 << (8 * format.bytes() - 1);
        let ascending = if format.is_signed() || format.is_float() { sign } else { 0 };
        Self {
            flipped: if is_descending { ascending ^ (sign | (sign - 1)) } else { ascending },
            flipped_if_negative: if format.is_float() { sign - 1 } else { 0 },
        }
    }

    #[inline(always)]
    pub(super) fn changes_keys(self) -> bool {
        self.flipped | self.flipped_if_negative != 0
    }

    #[inline(always)]
    pub(super) fn encode<K: Key>(self, key: K) -> K {
        K::from_bits(self.folded(key).to_bits() ^ self.flipped)
    }

    #[inline(always)]
    pub(super) fn decode<K: Key>(self, code: K) -> K {
        self.folded(K::from_bits(code.to_bits() ^ self.flipped))
    }

    #[inline(always)]
    fn folded<K: Key>(self, key: K) -> K {
        let all_if_negative = (key.to_bits() >> (8 * size_of::<K>() - 1)).wrapping_neg();
        K::from_bits(key.to_bits() ^ (self.flipped_if_negative & all_if_negative))
    }
}
