//! The stable radix sort of long rows: one launch that counts every digit, and then a onesweep pass for each
//! that is not the same in all keys. The
//! built-in sorts run it on their arguments, and `sort_by_key` on the keys that it has worked out.

use core::ptr;

use crate::arch;
use crate::base::{Fault, Order};
use crate::engines::map::ForEach;
use crate::engines::radix::count::{CountDigits, counts_per_row};
use crate::engines::radix::key::Key;
use crate::engines::radix::pieces::Piece;
use crate::engines::radix::sweep::{Cargo, Carried, Digit, Sweep};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{
    Algorithm, Buffer, Checked, Division, Effect, GpuSize, Grid, Kernel, Launch, Launches, Length, Nth, Room, Sink,
    Source, Terms, Work,
};
use crate::views::output::SliceMut;
use crate::views::slice::Slice;

/// Keys, and the values that move with them. Null values stand for each key's rank in its row.
#[repr(C)]
pub struct Pairs<K, V> {
    pub keys: *mut K,
    pub values: *mut V,
}

impl<K, V> Clone for Pairs<K, V> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<K, V> Copy for Pairs<K, V> {}

// SAFETY: it only carries addresses, and using them is unsafe.
unsafe impl<K, V> Send for Pairs<K, V> {}
// SAFETY: as above.
unsafe impl<K, V> Sync for Pairs<K, V> {}

impl<K, V> Pairs<K, V> {
    /// Room for that many.
    #[inline(always)]
    pub fn new(on: &mut impl Launches, len: usize) -> Self {
        Self { keys: on.buffer(len), values: on.buffer(len) }
    }
}

/// What to sort by, and within which rows.
#[derive(Clone, Copy)]
pub struct Digits<'a> {
    /// The number of keys.
    pub len: usize,
    /// The number of rows.
    pub rows: usize,
    /// Their pieces. If there are none, the keys are one row.
    pub pieces: Slice<'a, Piece>,
    /// What puts the keys in order.
    pub order: Order,
    /// How many of the keys' bytes, from the lowest, can differ.
    pub places: u32,
}

/// The state of one launch.
#[repr(C)]
struct Pass<K, V> {
    from: Pairs<K, V>,
    to: Pairs<K, V>,
    counts: *mut usize,
    round: usize,
    reading: Order,
    writing: Order,
}

impl<K, V> Clone for Pass<K, V> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<K, V> Copy for Pass<K, V> {}

impl Digits<'_> {
    /// Sorts pairs, and returns where they end up. The passes write to each of two buffers in turn.
    ///
    /// # Safety
    /// The input must have a key for each position, and the buffers room for each pair. The pieces must be cut for these
    /// types. The first buffer must be apart from the input and from the second.
    #[inline(always)]
    pub unsafe fn sort<K: Key, V: Carried, const COUNT: u32, const SWEEP: u32>(
        self,
        on: &mut impl Launches,
        (counting, sweeping): (Nth<COUNT>, Nth<SWEEP>),
        mut from: Pairs<K, V>,
        [mut to, mut spare]: [Pairs<K, V>; 2],
    ) -> Pairs<K, V> {
        let Self { len, rows, pieces, order, places } = self;
        let counters = rows * counts_per_row(size_of::<K>());
        let counts = on.zeroed::<usize>(counters + 1);
        // SAFETY: the caller's promise; and each pass moves the keys that were counted, within their rows.
        unsafe {
            on.launch_with(counting, Pairs { keys: from.keys, values: counts }, |Pairs { keys, values: counts }| {
                let (keys, counts) = (Slice::from_raw_parts(keys, len), SliceMut::from_raw_parts(counts, counters));
                CountDigits {
                    keys,
                    order,
                    pieces,
                    varied: Buffer::of(counts.items.wrapping_add(counters).cast()),
                    counts,
                }
            });
            for round in on.rounds(places) {
                let coding_if = |is_wanted| if is_wanted { order } else { Order::UNCODED };
                let (reading, writing) = (coding_if(round == 0), coding_if(round + 1 == places));
                let pass = Pass { from, to, counts, round: round as usize, reading, writing };
                on.launch_with(sweeping, pass, |Pass { from, to, counts, round, reading, writing }| {
                    let sweep = Sweep {
                        keys: Slice::from_raw_parts(from.keys, len),
                        pieces,
                        counts: Slice::from_raw_parts(counts, counters),
                        digit: Digit { place: 0, order, reading, writing },
                        moved_keys: SliceMut::from_raw_parts(to.keys, len),
                        cargo: Cargo {
                            values: Slice::from_raw_parts(from.values, if from.values.is_null() { 0 } else { len }),
                            moved: SliceMut::from_raw_parts(to.values, len),
                        },
                    };
                    Skippable { varied: counts.wrapping_add(counters).cast(), round: round as u32, places, sweep }
                });
                (from, to, spare) = (to, spare, to);
            }
        }
        from
    }
}

/// One of a sort's launches, which learns on the device what place it must sort by, if any.
///
/// The host queues a launch for every place. The first must run, since it reads the input, and so must the last. Those
/// that follow the first are left out two at a time, which keeps each of the rest on the buffers that it was given.
struct Skippable<'a, K, V> {
    varied: *const u32,
    round: u32,
    places: u32,
    sweep: Sweep<'a, K, V>,
}

impl<K: Key, V: Carried> Skippable<'_, K, V> {
    /// # Safety
    /// The digits must have been counted.
    #[inline(always)]
    unsafe fn place(&self) -> Option<usize> {
        // SAFETY: the caller's promise.
        let mut wanted = unsafe { arch::read(self.varied) } & ((1 << self.places) - 1);
        // A sweep by a digit that all keys share changes nothing, so one can make up the number.
        while wanted.count_ones() < self.places.min(2) || (self.places - wanted.count_ones()) % 2 == 1 {
            wanted |= wanted + 1;
        }
        let skipped = self.places - wanted.count_ones();
        if (1..=skipped).contains(&self.round) {
            return None;
        }
        for _ in 0..self.round.saturating_sub(skipped) {
            wanted &= wanted - 1;
        }
        Some(wanted.trailing_zeros() as usize)
    }
}

impl<K: Key, V: Carried> Kernel for Skippable<'_, K, V> {
    #[inline(always)]
    fn grid(&self, gpu: GpuSize) -> Grid {
        self.sweep.grid(gpu)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        // SAFETY: the caller's promise; and the count is an earlier launch.
        unsafe {
            if let Some(place) = self.place() {
                self.sweep.at_place(place).run_thread(launch);
            }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        // SAFETY: as in `run_thread`.
        unsafe { self.place().into_iter().for_each(|place| self.sweep.at_place(place).run_on_cpu(launch, cores)) }
    }
}

/// The sort of a built-in pipeline's arguments.
pub struct RadixSort<'a, K, V> {
    digits: Digits<'a>,
    from: Pairs<K, V>,
    to: Pairs<K, V>,
}

impl<'a, K: Key, V: Carried> RadixSort<'a, K, V> {
    /// The inputs are the addresses of the keys and of the values, since the host cannot learn them from a `Slice`. If
    /// that of the values is zero, each key takes its rank in its row.
    ///
    /// # Safety
    /// The digits must be of these keys, with pieces that are cut for these types. Each output must have room for all,
    /// and the values must be aligned for `V`. An output must be its input, or apart from it.
    #[inline(always)]
    pub unsafe fn new(
        digits: Digits<'a>,
        [keys, values]: [usize; 2],
        sorted: SliceMut<'a, K>,
        moved: SliceMut<'a, u8>,
    ) -> Self {
        let from =
            Pairs { keys: ptr::with_exposed_provenance_mut(keys), values: ptr::with_exposed_provenance_mut(values) };
        Self { digits, from, to: Pairs { keys: sorted.items, values: moved.items.cast() } }
    }
}

impl<K, V> Effect for RadixSort<'_, K, V> {
    #[inline(always)]
    fn room(&self) -> Result<usize, Fault> {
        Ok(self.digits.len)
    }
}

impl<S: Source, K: Key, V: Carried> Algorithm<S> for RadixSort<'_, K, V> {
    type Item = ();
    const TERMS: Terms = Terms { kernels: 3, ..Terms::one_kernel(Length::Scattered, Division::Indivisible) };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, _: Room<impl Sink<()>>) {
        let (Self { digits, mut from, to }, is_odd) = (Self { ..*self }, self.digits.places % 2 == 1);
        let room_if = |is_in_place| if is_in_place || digits.places > 1 { digits.len } else { 0 };
        let (keys_in_place, values_in_place) = (from.keys == to.keys, from.values == to.values);
        let spare =
            Pairs::<K, V> { keys: on.buffer(room_if(keys_in_place)), values: on.buffer(room_if(values_in_place)) };
        // SAFETY: the promises of `new`. The spare buffers are new, and as long as what is copied to them.
        unsafe {
            // The last pass must write the output. After an odd number so does the first, which cannot also read it.
            for member in on.rounds(2) {
                let (is_in_place, copy) = match member {
                    0 => (keys_in_place, Copying::of(from.keys, spare.keys, digits.len)),
                    _ => (values_in_place, Copying::of(from.values, spare.values, digits.len)),
                };
                if on.when(is_odd && is_in_place && copy.bytes > 0) {
                    on.launch_with(Nth::<0>, copy, |copy| copy.kernel(input.work().launch));
                    from = if member == 0 {
                        Pairs { keys: spare.keys, ..from }
                    } else {
                        Pairs { values: spare.values, ..from }
                    };
                }
            }
            digits.sort(on, (Nth::<1>, Nth::<2>), from, if is_odd { [to, spare] } else { [spare, to] });
        }
    }
}

/// The state of a launch that copies bytes.
#[derive(Clone, Copy)]
#[repr(C)]
struct Copying {
    from: *const u8,
    to: *mut u8,
    bytes: usize,
}

impl Copying {
    #[inline(always)]
    fn of<T>(from: *const T, to: *mut T, len: usize) -> Self {
        Self { from: from.cast(), to: to.cast(), bytes: len * size_of::<T>() }
    }

    /// # Safety
    /// Both addresses must be valid for the bytes, and apart.
    #[inline(always)]
    unsafe fn kernel(self, launch: &Launch) -> impl Kernel {
        // SAFETY: the caller's promise.
        let (source, sink) =
            unsafe { (Slice::from_raw_parts(self.from, self.bytes), SliceMut::from_raw_parts(self.to, self.bytes)) };
        ForEach { work: Work { source, range: 0..self.bytes, launch }, sink }
    }
}
