//! Orders a block's items by one digit, stably. All of its threads must make each call.

use core::marker::PhantomData;

use super::BINS;
use super::key::Key;
use super::slots::Slots;
use crate::arch;
use crate::base::{Order, Shape, TileLayout, WARP_SIZE};
use crate::coop::block::Shared;
use crate::coop::{MAX_ITEMS, block, warp};

/// For each warp and bin: first the number of its items, and then the slot for the next of them.
const COUNTERS: Shared<u32> = Shared::at(0);

const fn warp_totals(warps: u32) -> Shared<Option<u32>> {
    Shared::at(COUNTERS.end(warps * BINS))
}

/// Where the shared memory that this module uses ends.
pub const fn ranking_end(warps: u32) -> u32 {
    warp_totals(warps).end(warps)
}

/// That end in a block that has a thread for each bin, and no more.
pub const RANKING_END: u32 = ranking_end(BINS / WARP_SIZE);

/// A thread's share of a tile. Each warp has consecutive items, and its lanes take them in turn. A tile that is not
/// full skips each thread's items in groups, whose size is the layout's `RUN`.
pub struct Share<L> {
    /// The items of each thread. Those past the tile's end are padding, which must be in the last bin.
    items: u32,
    /// The offset in the tile of the first.
    pub first: u32,
    counters: Shared<u32>,
    layout: PhantomData<L>,
}

impl<L: TileLayout> Share<L> {
    const THREADS: u32 = L::SHAPE.threads();

    #[inline(always)]
    pub fn of(tile_len: u32) -> Self {
        const { assert!(Self::THREADS >= BINS && L::ITEMS.is_multiple_of(L::RUN)) };
        let (items, warp) = (tile_len.div_ceil(Self::THREADS * L::RUN as u32) * L::RUN as u32, block::warp_index());
        let (first, counters) = (warp * items * WARP_SIZE + warp::lane(), Shared::at(COUNTERS.address(warp * BINS)));
        // As in `warp_index`, the shuffle tells ptxas that the lanes agree.
        Self { items: arch::warp_shuffle_idx(items, 0), first, counters, layout: PhantomData }
    }

    /// The items of the tile, with its padding.
    #[inline(always)]
    pub fn padded_len(&self) -> u32 {
        self.items * Self::THREADS
    }

    #[inline(always)]
    pub fn offset(&self, item: usize) -> u32 {
        self.first + item as u32 * WARP_SIZE
    }

    /// How far beyond this thread's first item the tile ends, or else its share.
    #[inline(always)]
    pub fn remaining(&self, tile_len: u32) -> u32 {
        tile_len.saturating_sub(self.first).min(self.items * WARP_SIZE)
    }

    /// Calls `visit` with the first item of each group.
    #[inline(always)]
    pub fn for_each_group(&self, mut visit: impl FnMut(usize)) {
        for group in 0..L::ITEMS / L::RUN {
            if ((group * L::RUN) as u32) < self.items {
                visit(group * L::RUN);
            }
        }
    }

    /// Calls `visit` with each warp's counter for this thread's bin, if it has one.
    #[inline(always)]
    fn for_each_counter(mut visit: impl FnMut(u32)) {
        if Self::THREADS == BINS || arch::thread_idx_x() < BINS {
            for warp in 0..L::SHAPE.warps {
                visit(warp * BINS + arch::thread_idx_x());
            }
        }
    }

    /// Counts the items in each bin, and returns the count for this thread's.
    ///
    /// # Safety
    /// Digits must be below [`BINS`], and there must have been a barrier since the last [`Self::place`].
    #[inline(always)]
    pub unsafe fn count(&self, digit: impl Fn(usize) -> u32) -> u32 {
        // SAFETY: a warp has its counters to itself until the barrier.
        unsafe {
            for quad in 0..BINS / WARP_SIZE / 4 {
                arch::write_shared(self.counters.address(4 * (quad * WARP_SIZE + warp::lane())), [0u32; 4]);
            }
            arch::sync_warp();
            self.for_each_group(
                #[inline(always)]
                |first| {
                    for item in first..first + L::RUN {
                        arch::add_shared(self.counters.address(digit(item)), 1);
                    }
                },
            );
            arch::sync_threads();
            let mut len = 0;
            Self::for_each_counter(|counter| len += COUNTERS.read(counter));
            len
        }
    }

    /// Lays the bins end to end, and returns where this thread's starts.
    ///
    /// # Safety
    /// It must follow [`Self::count`], which gave `len`.
    #[inline(always)]
    pub unsafe fn lay_out(&self, len: u32) -> u32 {
        // SAFETY: between barriers, a thread has its bin's counters to itself.
        unsafe {
            let start = sum_over_threads::<u32, L>(warp_totals(L::SHAPE.warps), len).0;
            let mut slot = start;
            Self::for_each_counter(|counter| {
                let count = COUNTERS.read(counter);
                COUNTERS.write(counter, slot);
                slot += count;
            });
            arch::sync_threads();
            start
        }
    }

    /// Calls `put` with each item and its slot in the ordered tile.
    ///
    /// # Safety
    /// It must follow [`Self::lay_out`], with the digits that were counted.
    #[inline(always)]
    pub unsafe fn place(&self, digit: impl Fn(usize) -> u32, mut put: impl FnMut(usize, u32)) {
        let later_lanes = arch::opaque(!1 << warp::lane());
        self.for_each_group(
            #[inline(always)]
            |first| {
                for item in first..first + L::RUN {
                    let digit = digit(item);
                    // SAFETY: the counters are this warp's, and only the last lane with a digit writes its counter.
                    unsafe {
                        let next = self.counters.read(digit);
                        let peers = arch::warp_match_byte(digit);
                        let slot = next + warp::votes_before(peers);
                        arch::sync_warp();
                        if peers & later_lanes == 0 {
                            self.counters.write(digit, slot + 1);
                        }
                        put(item, slot);
                        arch::sync_warp();
                    }
                }
            },
        );
    }

    /// [`Self::place`], for a `put` that needs only the key. A loop over two halves spares the driver compiling one.
    /// The result means nothing unless it `keeps_slots`.
    ///
    /// # Safety
    /// As for `place`.
    #[inline(always)]
    pub unsafe fn place_keys<K: Key>(
        &self,
        mut codes: [K; MAX_ITEMS],
        (order, place): (Order, u32),
        keeps_slots: bool,
        put: impl Fn(K, u32),
    ) -> Slots {
        let Self { items, first, counters, .. } = *self;
        let mut rest = Share::<Half<L>> { items, first, counters, layout: PhantomData };
        let mut earlier = Slots::ZEROS;
        loop {
            let mut latest = Slots::ZEROS;
            // SAFETY: the caller's promise.
            unsafe {
                rest.place(
                    #[inline(always)]
                    |item| codes[item].digit(order, place),
                    #[inline(always)]
                    |item, slot| {
                        put(codes[item], slot);
                        if keeps_slots {
                            latest.set(item, slot);
                        }
                    },
                );
            }
            if keeps_slots && arch::opaque(rest.items) == items {
                earlier = latest;
            }
            if rest.items <= Half::<L>::ITEMS as u32 {
                return earlier.followed_by(Half::<L>::ITEMS, latest);
            }
            rest.items -= Half::<L>::ITEMS as u32;
            for item in Half::<L>::ITEMS..L::ITEMS {
                // Seeing that only two rounds differ, the compiler would copy the loop for each.
                let bits = arch::opaque_usize(codes[item].to_bits() as usize);
                codes[item - Half::<L>::ITEMS] = K::from_bits(bits as u64);
            }
        }
    }
}

/// The larger half of each thread's items.
struct Half<L>(PhantomData<L>);

impl<L: TileLayout> TileLayout for Half<L> {
    const SHAPE: Shape = Shape { items: (L::ITEMS / 2).next_multiple_of(L::RUN), ..L::SHAPE };
}

/// The sum of the values of the threads before this one, and that of all.
///
/// # Safety
/// As for [`block::scan_warps`].
#[inline(always)]
pub unsafe fn sum_over_threads<T: num_traits::PrimInt, L: TileLayout>(totals: Shared<Option<T>>, value: T) -> (T, T) {
    let through = warp::scan(value, WARP_SIZE, T::add);
    let of_warp = arch::warp_shuffle_idx(through, warp::LAST_LANE);
    // SAFETY: the caller's promise.
    let (earlier_warps, all) = unsafe { block::scan_warps::<T, L>(totals, Some(of_warp), &T::add) };
    (earlier_warps.unwrap_or(T::zero()) + through - value, all.unwrap_or(T::zero()))
}
