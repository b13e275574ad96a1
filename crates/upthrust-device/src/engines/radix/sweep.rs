//! The kernel that orders keys by one digit, reading and writing each once.

use bytemuck::{Pod, Zeroable};

use core::mem::MaybeUninit;

use super::count::counts_per_row;
use super::key::Key;
use super::look_back::BinStates;
use super::pieces::{Piece, Pieces};
use super::rank::{RANKING_END, Share, sum_over_threads};
use super::slots::Slots;
use super::tuning::GROUP;
use super::{BINS, tuning};
use crate::arch;
use crate::base::{Order, Shape, TileLayout, Value, WARP_SIZE, max};
use crate::coop::block::Shared;
use crate::coop::{MAX_ITEMS, block};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch};
use crate::views::output::SliceMut;
use crate::views::slice::Slice;

/// The bins of each group of keys that a thread wrote, for their values to follow. They take the ranking's place.
const WRITTEN_BINS: Shared<u32> = Shared::at(0);

/// The bits of a value that moves with its key, or nothing.
pub trait Carried: Value {
    /// What stands in for the values that a partial tile lacks.
    const PADDING: Self;

    /// The value that stands for a rank within a row.
    fn of_rank(rank: usize) -> Self;
}

impl Carried for () {
    const PADDING: Self = ();

    #[inline(always)]
    fn of_rank(_: usize) {}
}

/// Implements the trait for words, whose bits may include an item's padding.
macro_rules! carried_words {
    ($($word:ty),*) => {$(
        impl Carried for MaybeUninit<$word> {
            const PADDING: Self = Self::new(0);

            #[inline(always)]
            fn of_rank(rank: usize) -> Self {
                Self::new(rank as $word)
            }
        }
    )*};
}

carried_words!(u32, u64);

/// The length of every piece of a row but the last, for keys and values of these sizes.
pub const fn piece_len(key_size: usize, value_size: usize) -> usize {
    tuning::sweep(key_size, value_size).tile()
}

/// What one sweep orders by. Keys stay encoded from the first sweep to the last.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Digit {
    /// The byte, counted from the lowest.
    pub place: usize,
    /// The order of the whole sort.
    pub order: Order,
    /// What encodes the keys as they are read.
    pub reading: Order,
    /// What decodes them as they are written.
    pub writing: Order,
}

/// The values of a sweep.
pub struct Cargo<'a, V> {
    pub(crate) values: Slice<'a, V>,
    pub(crate) moved: SliceMut<'a, V>,
}

/// One pass over some rows. No output may overlap an input.
pub struct Sweep<'a, K, V> {
    /// The keys of all rows.
    pub keys: Slice<'a, K>,
    /// The rows, in order, in pieces of [`piece_len`]. If there are none, the keys are one row.
    pub pieces: Slice<'a, Piece>,
    /// What [`CountDigits`](super::count::CountDigits) found in these rows.
    pub counts: Slice<'a, usize>,
    /// What to order by.
    pub digit: Digit,
    /// Room for each key.
    pub moved_keys: SliceMut<'a, K>,
    /// A value for each key, and room for it. If there is only the room, each key takes its rank in its row.
    pub cargo: Cargo<'a, V>,
}

impl<K, V> TileLayout for Sweep<'_, K, V> {
    const SHAPE: Shape = tuning::sweep(size_of::<K>(), size_of::<V>());
}

impl<K: Key, V: Carried> Sweep<'_, K, V> {
    const TILE: usize = Self::SHAPE.tile();
    const HAS_VALUES: bool = size_of::<V>() > 0;
    /// It follows the ranking, and the written bins, which take a byte each.
    const TILE_NUMBER: Shared<usize> =
        Shared::at(max(RANKING_END as usize, if Self::HAS_VALUES { Self::TILE } else { 0 }) as u32);
    const WARP_TOTALS: Shared<Option<usize>> = Shared::at(Self::TILE_NUMBER.end(1));
    /// For each bin, what turns a slot of the ordered tile into a position in the output.
    const SHIFTS: Shared<usize> = Shared::at(Self::WARP_TOTALS.end(BINS / WARP_SIZE));
    const STAGED_KEYS: Shared<K> = Shared::at(Self::SHIFTS.end(BINS));
    /// The values take the keys' place, once those are written.
    const STAGED_VALUES: Shared<V> = Shared::at(Self::SHIFTS.end(BINS));

    /// The same sweep, by the digit at another place.
    ///
    /// # Safety
    /// Only one of the two may be run.
    #[inline(always)]
    pub(crate) unsafe fn at_place(&self, place: usize) -> Self {
        // SAFETY: the caller's promise keeps the outputs to one user.
        Self { digit: Digit { place, ..self.digit }, ..unsafe { core::ptr::read(self) } }
    }

    #[inline(always)]
    pub(crate) fn pieces_of(&self, piece_len: usize) -> Pieces<'_> {
        Pieces { listed: self.pieces, slice_len: self.keys.len(), piece_len }
    }

    /// # Safety
    /// The piece must lie within `from`.
    #[inline(always)]
    unsafe fn load<T: Value>(from: Slice<T>, piece: Piece, share: &Share<Self>, padding: T) -> [T; MAX_ITEMS] {
        let (mut items, first) = ([padding; MAX_ITEMS], from.items.wrapping_add(piece.start + share.first as usize));
        // SAFETY: it is used only for items within the piece.
        let read = |item: usize| unsafe { arch::read(first.wrapping_add(item * WARP_SIZE as usize)) };
        if piece.len == Self::TILE {
            for item in 0..Self::ITEMS {
                items[item] = read(item);
            }
        } else {
            let remaining = arch::opaque(share.remaining(piece.len as u32));
            for item in 0..Self::ITEMS {
                if item as u32 * WARP_SIZE < remaining {
                    items[item] = read(item);
                }
            }
        }
        items
    }

    /// Where this thread's bin starts in the row that the piece opens. All threads must call it, once.
    #[inline(always)]
    unsafe fn start_in_row(&self, piece: Piece) -> usize {
        let bin = self.digit.place * BINS as usize + arch::thread_idx_x() as usize;
        // SAFETY: the row has counts, and nothing else uses these totals.
        unsafe {
            let count = arch::read(self.counts.items.add(piece.row * counts_per_row(size_of::<K>()) + bin));
            piece.start + sum_over_threads::<usize, Self>(Self::WARP_TOTALS, count).0
        }
    }

    /// Writes `count` of this thread's items of a staged tile, from `first` on, to the output. Given a step and its
    /// item, `finish` gives the bin and what to write. `remaining` is how far the tile's end lies beyond the thread's
    /// first slot.
    ///
    /// # Safety
    /// The ordered tile and its shifts must be in shared memory, with a barrier since. The items must be the tile's,
    /// or its padding.
    #[inline(always)]
    unsafe fn write_out<T: Value>(
        (stage, output): (Shared<T>, &SliceMut<T>),
        (first, count): (usize, usize),
        remaining: Option<u32>,
        mut finish: impl FnMut(usize, T) -> (u32, T),
    ) {
        let (slot, mut moves) =
            (arch::thread_idx_x() + first as u32 * BINS, [(0, MaybeUninit::<T>::zeroed()); MAX_ITEMS]);
        let output = output.items.wrapping_add(arch::thread_idx_x() as usize).wrapping_add(first * BINS as usize);
        // SAFETY: padding has slots too. The counts are of these keys, so each has a position of its own.
        unsafe {
            for step in 0..count {
                let (bin, finished) = finish(step, stage.read(slot + step as u32 * BINS));
                moves[step] = (Self::SHIFTS.read(bin), MaybeUninit::new(finished));
            }
            for step in 0..count {
                let (shift, finished) = moves[step];
                if remaining.is_none_or(|remaining| (first + step) as u32 * BINS < remaining) {
                    arch::write(output.wrapping_add(shift).wrapping_add(step * BINS as usize), finished.assume_init());
                }
            }
        }
    }

    /// Calls `write` with the first of each `at_once` of this thread's slots, and with `write_out`'s `remaining`.
    /// A full tile has no length. The loop is not unrolled, which spares the driver compiling it.
    #[inline(always)]
    fn for_each_round(at_once: usize, tile_len: Option<u32>, mut write: impl FnMut(usize, Option<u32>)) {
        let remaining = tile_len.map(|len| arch::opaque(len.saturating_sub(arch::thread_idx_x())));
        let (mut first, end) = (0, arch::opaque(tile_len.unwrap_or(Self::TILE as u32)));
        while first * BINS < end {
            if Self::HAS_VALUES {
                arch::keep_rolled();
            }
            write(first as usize, remaining);
            first += at_once as u32;
        }
    }

    #[inline(always)]
    fn word_of_bins(first: usize) -> u32 {
        first as u32 * (BINS / GROUP as u32) + arch::thread_idx_x()
    }

    /// # Safety
    /// As for `write_out`. Keys with values must go a [`GROUP`] at once.
    #[inline(always)]
    unsafe fn write_keys(&self, at_once: usize, tile_len: Option<u32>, writing: Order) {
        Self::for_each_round(
            at_once,
            tile_len,
            #[inline(always)]
            |first, remaining| {
                let mut bins = [0; GROUP];
                let finish = |step, code: K| {
                    let bin = code.digit(self.digit.order, self.digit.place as u32);
                    bins[step % GROUP] = bin as u8;
                    (bin, writing.decode(code))
                };
                // SAFETY: the caller's promise. The word is this thread's, and the ranking is over.
                unsafe {
                    Self::write_out((Self::STAGED_KEYS, &self.moved_keys), (first, at_once), remaining, finish);
                    if Self::HAS_VALUES {
                        WRITTEN_BINS.write(Self::word_of_bins(first), u32::from_le_bytes(bins));
                    }
                }
            },
        );
    }

    /// Sends the values the way that their keys went. All threads must call it. Loading them earlier is slower.
    ///
    /// # Safety
    /// It must follow `write_keys`, with the slots that the keys had.
    #[inline(always)]
    unsafe fn move_values(&self, piece: Piece, share: &Share<Self>, slots: Slots) {
        // SAFETY: the piece lies within the values, barriers part the uses of the stage, and the bins are its own.
        unsafe {
            let mut values = [V::PADDING; MAX_ITEMS];
            if self.cargo.values.is_empty() {
                for item in 0..Self::ITEMS {
                    values[item] = V::of_rank(piece.rank + share.offset(item) as usize);
                }
            } else {
                values = Self::load(self.cargo.values, piece, share, V::PADDING);
            }
            arch::sync_threads();
            share.for_each_group(
                #[inline(always)]
                |first| {
                    for item in first..first + GROUP {
                        Self::STAGED_VALUES.write(slots.get(item), values[item]);
                    }
                },
            );
            arch::sync_threads();
            Self::for_each_round(
                GROUP,
                Some(piece.len as u32),
                #[inline(always)]
                |first, remaining| {
                    let bins = WRITTEN_BINS.read(Self::word_of_bins(first));
                    let finish = |step: usize, value| (arch::pick_byte(bins, step as u32), value);
                    Self::write_out((Self::STAGED_VALUES, &self.cargo.moved), (first, GROUP), remaining, finish);
                },
            );
        }
    }
}

impl<K: Key, V: Carried> Kernel for Sweep<'_, K, V> {
    fn grid(&self, _: GpuSize) -> Grid {
        let shared_bytes = Self::STAGED_KEYS.end(Self::TILE as u32).max(Self::STAGED_VALUES.end(Self::TILE as u32));
        let blocks = self.pieces_of(Self::TILE).count();
        Grid { blocks, threads: BINS, shared_bytes, scratch_bytes: BinStates::bytes(blocks), ..Grid::default() }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Self>();
        let (Digit { order, reading, writing, .. }, place) = (self.digit, self.digit.place as u32);
        // SAFETY: the launch is as `grid` asks, pieces lie within the keys, and every item has a slot of its own.
        unsafe {
            let states = BinStates::new(launch.scratch);
            let tile = block::broadcast(Self::TILE_NUMBER, || states.draw());
            let piece = self.pieces_of(Self::TILE).nth(tile);
            // A length on the device can leave fewer tiles than the host allowed for.
            if piece.len == 0 {
                return;
            }
            let share = Share::<Self>::of(piece.len as u32);

            // Only a row's last piece has padding, and no other tile uses its counts.
            let mut codes = Self::load(self.keys, piece, &share, reading.decode(order.last_code()));
            if reading.encodes::<K>() {
                for item in 0..Self::ITEMS {
                    codes[item] = reading.encode(codes[item]);
                }
            }

            let (len, opens_row) = (share.count(|item| codes[item].digit(order, place)), piece.rank == 0);
            let mut start = 0;
            if opens_row {
                start = self.start_in_row(piece);
                states.publish_end(tile, start + len as usize);
            } else {
                states.publish_own(tile, len);
            }
            // What is known of the shift waits in shared memory, which spares registers.
            let thread = arch::thread_idx_x();
            Self::SHIFTS.write(thread, start.wrapping_sub(share.lay_out(len) as usize));
            let stage = |code, slot| Self::STAGED_KEYS.write(slot, code);
            // Finding each digit again is cheaper than a register to keep it in.
            let slots = share.place_keys(codes, (order, arch::opaque(place)), Self::HAS_VALUES, stage);
            if !opens_row {
                let tile = Self::TILE_NUMBER.read(0);
                let start = states.look_back(tile);
                states.publish_end(tile, start + len as usize);
                Self::SHIFTS.write(thread, Self::SHIFTS.read(thread).wrapping_add(start));
            }
            arch::sync_threads();
            if Self::HAS_VALUES {
                self.write_keys(GROUP, Some(piece.len as u32), writing);
                // Finding the piece again spares the registers that would have kept it.
                self.move_values(self.pieces_of(Self::TILE).nth(Self::TILE_NUMBER.read(0)), &share, slots);
            } else if piece.len == Self::TILE && !writing.encodes::<K>() {
                self.write_keys(tuning::plain_keys_at_once(Self::ITEMS), None, Order::UNCODED);
            } else {
                self.write_keys(GROUP, Some(piece.len as u32), writing);
            }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, cores: &dyn Cores) {
        // SAFETY: the caller's promise.
        unsafe { super::cpu::sweep(self, cores) }
    }
}
