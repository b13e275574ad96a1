//! The digits of keys. They are those of a key's rank, so one kernel serves both directions, and all integers of a size.

use crate::arch;
use crate::base::{Number, Order};

/// A float, or the unsigned integer that stands for all integers of its size.
pub trait Key: Number {
    /// The byte at that place, counted from the lowest, in the rank of this code.
    #[inline(always)]
    fn digit(self, order: Order, place: u32) -> u32 {
        match size_of::<Self>() {
            8 => (order.rank_of_code(self) >> (8 * place)) as u32 & 0xFF,
            _ => arch::pick_byte(order.rank_of_code(self) as u32, place),
        }
    }
}

impl Key for u8 {}
impl Key for u16 {}
impl Key for u32 {}
impl Key for u64 {}
impl Key for f32 {}
impl Key for f64 {}
#[cfg(feature = "half")]
impl Key for half::f16 {}
#[cfg(feature = "half")]
impl Key for half::bf16 {}
