//! A random permutation that any thread can evaluate anywhere, so that a shuffle needs no sort.

use bytemuck::{Pod, Zeroable};

use super::{hash_32, hash_64};

const ROUNDS: usize = 16;
/// On a smaller table, the rounds would mix too little.
const FEWEST_SIDE_BITS: u32 = 4;

/// A Feistel network on a table that just covers `0..len`. In turn, each coordinate moves by a hash of the other.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Permutation {
    len: usize,
    rows: u32,
    column_bits: u32,
    round_keys: [u32; ROUNDS],
}

impl Permutation {
    /// The permutation of `0..len` for a seed. The length must be at most [`MAX_LEN`](crate::launch::MAX_LEN).
    pub fn new(len: usize, seed: u64) -> Self {
        let column_bits = (len.max(1).ilog2() / 2).max(FEWEST_SIDE_BITS);
        let rows = len.div_ceil(1 << column_bits).max(1 << FEWEST_SIDE_BITS) as u32;
        let mut state = hash_64(seed) ^ len as u64;
        let round_keys = core::array::from_fn(|_| {
            state = hash_64(state);
            (state >> 32) as u32
        });
        Self { len, rows, column_bits, round_keys }
    }

    /// The number of positions.
    #[inline(always)]
    pub fn extent(&self) -> usize {
        self.len
    }

    /// Where a position below the length goes. Cells past the end are passed through, along the position's cycle.
    #[inline(always)]
    pub fn apply(&self, mut position: usize) -> usize {
        let last_column = (1 << self.column_bits) - 1;
        loop {
            let (mut row, mut column) = ((position >> self.column_bits) as u32, position as u32 & last_column);
            for pair in 0..ROUNDS / 2 {
                // Addition also gives odd permutations, which exclusive or would not.
                column = column.wrapping_add(hash_32(row ^ self.round_keys[2 * pair])) & last_column;
                row +=
                    ((u64::from(hash_32(column ^ self.round_keys[2 * pair + 1])) * u64::from(self.rows)) >> 32) as u32;
                row = row.min(row.wrapping_sub(self.rows));
            }
            position = (row as usize) << self.column_bits | column as usize;
            if position < self.len {
                return position;
            }
        }
    }
}
