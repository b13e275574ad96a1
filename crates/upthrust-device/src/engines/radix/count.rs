//! The kernel that counts the keys in each bin, for all digits at once.

use super::key::Key;
use super::pieces::{Piece, Pieces};
use super::{BINS, tuning};
use crate::arch;
use crate::base::{Combine, Order, Shape, TileLayout, WARP_SIZE, WrappingSum};
use crate::coop::block::Shared;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{Buffer, GpuSize, Grid, Kernel, Launch};
use crate::views::output::SliceMut;
use crate::views::slice::Slice;

const COUNTERS: Shared<u32> = Shared::at(0);

/// The counts that a row of keys of this size has.
pub const fn counts_per_row(key_size: usize) -> usize {
    key_size * BINS as usize
}

/// Prepares for the sweeps over some rows.
pub struct CountDigits<'a, K> {
    /// The keys of all rows.
    pub keys: Slice<'a, K>,
    /// What puts them in order.
    pub order: Order,
    /// The rows, in pieces that lie within the keys. If there are none, the keys are one row.
    pub pieces: Slice<'a, Piece>,
    /// [`counts_per_row`] zeros for each row.
    pub counts: SliceMut<'a, usize>,
    /// A zero, in which it sets a bit for each place whose digit is not the same in all keys.
    pub varied: Buffer<u32>,
}

impl<K> TileLayout for CountDigits<'_, K> {
    const SHAPE: Shape = tuning::COUNT;
}

impl<K: Key> CountDigits<'_, K> {
    const PLACES: u32 = size_of::<K>() as u32;

    #[inline(always)]
    fn pieces(&self, tiles: usize) -> Pieces<'_> {
        Pieces { listed: self.pieces, slice_len: self.keys.len(), piece_len: tiles * Self::SHAPE.tile() }
    }

    /// # Safety
    /// The counters must be set, with a barrier since.
    #[inline(always)]
    unsafe fn tally(&self, key: K) {
        let code = self.order.encode(key);
        for place in 0..Self::PLACES {
            // SAFETY: there is a counter for each place and digit.
            unsafe { arch::add_shared(COUNTERS.address(place * BINS + code.digit(self.order, place)), 1) };
        }
    }
}

impl<K: Key> Kernel for CountDigits<'_, K> {
    fn grid(&self, gpu: GpuSize) -> Grid {
        let shared_bytes = COUNTERS.end(Self::PLACES * BINS);
        // A block counts in 32 bits.
        let tiles = (self.keys.len() / gpu.scale(tuning::COUNTING_BLOCKS) / Self::SHAPE.tile() + 1).min(1 << 16);
        Grid {
            blocks: self.pieces(tiles).count(),
            threads: BINS,
            shared_bytes,
            scratch_bytes: 0,
            spans_per_warp: tiles,
        }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Self>();
        let (piece, thread) =
            (self.pieces(launch.spans_per_warp).nth(arch::block_idx_x() as usize), arch::thread_idx_x());
        let (mut position, end) = (piece.start + thread as usize, piece.start + piece.len);
        // SAFETY: the piece lies within the keys, its row has counts, and barriers part the uses of the counters.
        unsafe {
            for place in 0..Self::PLACES {
                COUNTERS.write(place * BINS + thread, 0);
            }
            arch::sync_threads();
            while position + Self::SHAPE.tile() - (BINS as usize) < end {
                let mut keys = [K::zeroed(); tuning::COUNT.items];
                for item in 0..Self::ITEMS {
                    keys[item] = arch::read(self.keys.items.add(position).add(item * BINS as usize));
                }
                for item in 0..Self::ITEMS {
                    self.tally(keys[item]);
                }
                position += Self::SHAPE.tile();
            }
            while position < end {
                self.tally(arch::read(self.keys.items.add(position)));
                position += BINS as usize;
            }
            arch::sync_threads();
            let (first, mut varied) = (self.keys.get(0).map(|key| self.order.encode(key)), 0);
            for place in 0..Self::PLACES {
                let counter = place * BINS + thread;
                let differs =
                    COUNTERS.read(counter) > 0 && first.is_some_and(|first| first.digit(self.order, place) != thread);
                varied |= u32::from(arch::warp_vote_ballot(differs) != 0) << place;
                let total = self.counts.items.add(piece.row * counts_per_row(size_of::<K>()) + counter as usize);
                arch::atomic_combine(total, COUNTERS.read(counter) as usize, Combine::of::<WrappingSum, usize>());
            }
            if thread % WARP_SIZE == 0 && varied & !arch::load_relaxed_u32(self.varied.at(0)) != 0 {
                arch::atomic_fetch_or_u32(self.varied.at(0), varied);
            }
        }
    }

    /// A sweep on the CPU counts for itself, because it needs the counts of each piece.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, cores: &dyn Cores) {
        let rank = |key| self.order.rank_of_code::<K>(self.order.encode(key));
        let Some(first) = self.keys.get(0).map(rank) else { return };
        cores.for_each(self.keys.len().div_ceil(tuning::KEYS_PER_TASK), &|task| {
            let keys = self
                .keys
                .slice_within(task * tuning::KEYS_PER_TASK..self.keys.len().min((task + 1) * tuning::KEYS_PER_TASK));
            // SAFETY: the word is used only atomically.
            unsafe {
                if arch::load_relaxed_u32(self.varied.at(0)).count_ones() < Self::PLACES {
                    let differences = keys.iter().fold(0, |bits, key| bits | rank(key) ^ first).to_le_bytes();
                    let varied = (0..Self::PLACES).map(|place| u32::from(differences[place as usize] != 0) << place);
                    arch::atomic_fetch_or_u32(self.varied.at(0), varied.sum());
                }
            }
        });
    }
}
