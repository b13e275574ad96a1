//! How tiles pass their totals on within one launch: decoupled look-back.
//!
//! A tile's state is a row of 64-bit words, each with 32 bits of the value and a copy of the flags. A reader that
//! finds the same flags in all of them has a whole value, so no fence is needed, whatever the value's size.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;

use super::tuning::{FIRST_POLL_PAUSE, GATHER_PAUSE, POLL_PAUSE, UNPAUSED_TILES, WORDS_GATHERED_AT_ONCE};
use super::{Joining, warp};
use crate::arch;
use crate::base::{WARP_SIZE, join};

/// The value is the total of this tile alone.
const OWN: u32 = 1;
/// The value is the total of this tile and all before it.
const RUNNING: u32 = 2;
/// Without this, the total is that of no items.
const HAS_VALUE: u32 = 4;

/// The counter has a cache line to itself.
pub const COUNTER_WORDS: usize = 16;

#[repr(C)]
union Words<T: Copy> {
    value: MaybeUninit<T>,
    word: MaybeUninit<u32>,
}

/// What one lane saw of one tile. No flags means that the tile has published nothing yet.
#[derive(Clone, Copy)]
struct State<T: Copy> {
    flags: u32,
    value: MaybeUninit<T>,
}

impl<T: Copy> State<T> {
    #[inline(always)]
    fn total(self) -> Option<T> {
        // SAFETY: the flag says that a value was published.
        if self.flags & HAS_VALUE != 0 { Some(unsafe { self.value.assume_init() }) } else { None }
    }
}

/// The states of a launch's tiles, and the counter from which tiles draw their numbers.
pub struct Tiles<T> {
    scratch: *mut u64,
    totals: PhantomData<T>,
}

impl<T: Copy> Tiles<T> {
    const WORDS: usize = size_of::<Words<T>>() / 4;
    const WORDS_AT_ONCE: usize = 2 - Self::WORDS % 2;

    /// The scratch memory for that many tiles. A lone tile has none, and must neither draw nor publish.
    pub fn bytes(tiles: usize) -> usize {
        if tiles == 1 {
            return 0;
        }
        tiles.saturating_mul(Self::WORDS).saturating_add(COUNTER_WORDS).saturating_mul(8)
    }

    /// # Safety
    /// `scratch` must start out as [`Self::bytes`] of zeros for the launch's number of blocks. Each block must have
    /// a number of its own, and publish for that tile before it waits for anything.
    #[inline(always)]
    pub unsafe fn new(scratch: *mut u64) -> Self {
        Self { scratch, totals: PhantomData }
    }

    /// The next tile's number. Blocks may start in any order, but this way a tile waits only for running ones.
    #[inline(always)]
    pub fn draw(&self) -> usize {
        // SAFETY: the counter is the first word of the scratch.
        unsafe { arch::atomic_fetch_add(self.scratch, 1) as usize }
    }

    #[inline(always)]
    fn word(&self, tile: usize, index: usize) -> *mut u64 {
        self.scratch.wrapping_add(COUNTER_WORDS + tile * Self::WORDS + index)
    }

    /// One thread announces a tile's own total.
    #[inline(always)]
    pub fn publish_own(&self, tile: usize, total: Option<T>) {
        self.publish(tile, OWN, total);
    }

    /// One thread announces the total up to the end of a tile.
    #[inline(always)]
    pub fn publish_running(&self, tile: usize, total: Option<T>) {
        self.publish(tile, RUNNING, total);
    }

    #[inline(always)]
    fn publish(&self, tile: usize, kind: u32, total: Option<T>) {
        let flags = if total.is_some() { kind | HAS_VALUE } else { kind };
        let words = Words { value: total.map_or(MaybeUninit::uninit(), MaybeUninit::new) };
        for access in 0..arch::trips(4 * Self::WORDS, 4 * Self::WORDS_AT_ONCE) {
            let index = access * Self::WORDS_AT_ONCE;
            // SAFETY: the union is padded to whole words, and the scratch has an aligned state for each tile.
            unsafe {
                let words = (&raw const words).cast::<MaybeUninit<u32>>().add(index);
                arch::store_flagged(self.word(tile, index), words, Self::WORDS_AT_ONCE, flags);
            }
        }
    }

    #[inline(always)]
    fn peek(&self, tile: usize) -> State<T> {
        let mut words = Words { value: MaybeUninit::uninit() };
        let (mut in_all, mut in_any) = (!0, 0);
        for access in 0..arch::trips(4 * Self::WORDS, 4 * Self::WORDS_AT_ONCE) {
            let index = access * Self::WORDS_AT_ONCE;
            let words = (&raw mut words).cast::<MaybeUninit<u32>>().wrapping_add(index);
            // SAFETY: as in `publish`.
            let [first, last] = unsafe { arch::load_flagged(self.word(tile, index), words, Self::WORDS_AT_ONCE) };
            (in_all, in_any) = (in_all & first & last, in_any | first | last);
        }
        // SAFETY: any bytes are a `MaybeUninit`.
        State { flags: if in_all == in_any { in_all } else { 0 }, value: unsafe { words.value } }
    }

    /// One warp joins some tiles' own totals as they come, in a launch that publishes no running ones.
    #[inline(always)]
    pub fn await_all(&self, tiles: Range<usize>, operator: &impl Fn(T, T) -> T) -> Option<T> {
        let (mut total, mut start) = (None, tiles.start);
        let at_once = const { WORDS_GATHERED_AT_ONCE.div_ceil(if Self::WORDS == 0 { 1 } else { Self::WORDS }) };
        while start < tiles.end {
            let first = start + warp::lane() as usize * at_once;
            let mut states = [State { flags: OWN, value: MaybeUninit::zeroed() }; WORDS_GATHERED_AT_ONCE];
            let (mut is_waiting, mut of_lane) = (false, None);
            for index in 0..at_once {
                if first + index < tiles.end {
                    states[index] = self.peek(first + index);
                }
            }
            for index in 0..at_once {
                is_waiting |= states[index].flags == 0;
            }
            if arch::warp_vote_ballot(is_waiting) != 0 {
                arch::pause_between_polls(GATHER_PAUSE);
                continue;
            }
            for index in 0..at_once {
                of_lane = join(of_lane, states[index].total(), operator);
            }
            total = join(total, warp::total_of_lanes(of_lane, operator), operator);
            start += WARP_SIZE as usize * at_once;
        }
        total
    }

    /// Waits for the 32 tiles before `end`, back to the last that has a running total.
    #[inline(always)]
    fn await_window(&self, end: usize) -> State<T> {
        loop {
            let state = match (end + warp::lane() as usize).checked_sub(WARP_SIZE as usize) {
                Some(tile) => self.peek(tile),
                None => State { flags: OWN, value: MaybeUninit::uninit() },
            };
            // The greater mask is the one with the later lane.
            if arch::warp_vote_ballot(state.flags == 0) <= arch::warp_vote_ballot(state.flags & RUNNING != 0) {
                return state;
            }
            arch::pause_between_polls(POLL_PAUSE);
        }
    }

    /// One warp finds the total of all tiles before `tile`, which is not the first.
    #[inline(always)]
    pub fn look_back(&self, tile: usize, joining: &impl Joining<T>) -> Option<T> {
        if tile >= UNPAUSED_TILES {
            arch::nanosleep(FIRST_POLL_PAUSE);
        }
        let nearest = self.await_window(tile);
        let (mut window, mut end) = (nearest, tile);
        while arch::warp_vote_ballot(window.flags & RUNNING != 0) == 0 {
            end -= WARP_SIZE as usize;
            window = self.await_window(end);
        }
        let mut total = None;
        loop {
            total = Self::fold_window(total, window, joining);
            if end == tile {
                return total;
            }
            end += WARP_SIZE as usize;
            window = if end == tile { nearest } else { self.await_window(end) };
        }
    }

    #[inline(always)]
    fn fold_window(mut total: Option<T>, window: State<T>, joining: &impl Joining<T>) -> Option<T> {
        let running = arch::warp_vote_ballot(window.flags & RUNNING != 0);
        let mut wanted = arch::warp_vote_ballot(window.flags & HAS_VALUE != 0);
        if running != 0 {
            total = None;
            wanted &= !0 << running.ilog2();
        }
        if total.is_none() && wanted != 0 {
            // SAFETY: a wanted lane has a value.
            total = Some(unsafe { arch::warp_shuffle_idx(window.value, wanted.trailing_zeros()).assume_init() });
            wanted &= wanted - 1;
        }
        // SAFETY: the wanted lanes have values.
        Some(unsafe { joining.fold(total?, window.value, wanted) })
    }
}
