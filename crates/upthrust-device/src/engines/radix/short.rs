//! The kernel that sorts short rows. A block takes those that start in its window of positions, and end in its reach.
//!
//! The unsafe steps need the shared memory that the steps before them in `run_thread` have left.

use core::ops::Range;

use super::ends::Ends;
use super::key::Key;
use super::rank::{RANKING_END, Share, sum_over_threads};
use super::tuning::{GROUP, LONGEST_COMPARED_ROW, SHORT_ROW_ITEMS};
use super::{BINS, tuning};
use crate::arch;
use crate::base::{Order, Shape, TileLayout, WARP_SIZE};
use crate::coop::block::Shared;
use crate::engines::tuning::PREFETCH_BYTES;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Source};
use crate::views::expand::segments::Segments;
use crate::views::generated::counting;
use crate::views::slice::Slice;
use crate::views::steps::Stages;

pub(crate) const REACH: usize = SHORT_ROW_ITEMS * BINS as usize;
pub(crate) const WINDOW: usize = REACH / 2;
/// The positions whose marks one thread reads: half a word's.
const MARKS: u32 = SHORT_ROW_ITEMS as u32;

const MARK_TOTALS: Shared<Option<u32>> = Shared::at(RANKING_END);
const WORK_TOTALS: Shared<Option<u32>> = Shared::at(MARK_TOTALS.end(BINS / WARP_SIZE));
/// Each thread's marks, and above them the number of earlier ones.
const MARKED: Shared<u32> = Shared::at(WORK_TOTALS.end(BINS / WARP_SIZE));
/// The offsets of the marks in the window, and of the one after.
const STARTS: Shared<u16> = Shared::at(MARKED.end(BINS));
/// For each staged key, the offset that it came from, and above that its row.
const TAGS: Shared<u32> = Shared::at(STARTS.end(WINDOW as u32 + 1));

/// Whether [`SortShortRows`] takes the row between these positions.
#[inline(always)]
pub fn is_short(start: usize, end: usize) -> bool {
    end < start / WINDOW * WINDOW + REACH
}

/// The bounds of the other rows. Only the last to start in a window can be one, which spares reading all offsets.
#[inline(always)]
pub fn long_rows(rows: Segments<'_>) -> impl Source<Item = (usize, usize)> {
    let last_row_in = move |window: usize| {
        let starts_so_far = rows.offsets.partition_point(|offset| offset - rows.first < (window + 1) * WINDOW);
        let Range { start, end } = rows.get(starts_so_far.wrapping_sub(1))?;
        (start / WINDOW == window && !is_short(start, end)).then_some((start, end))
    };
    counting(0..rows.total() / WINDOW).filter_map(last_row_in)
}

/// Sorts the rows that are [short](is_short), and leaves the outputs' other positions alone.
pub struct SortShortRows<'a, K> {
    /// The keys of all rows, and where they go.
    pub ends: Ends<'a, K>,
    /// A bit for each key, set where a row starts. Missing words count as zeros, and the first key as marked.
    pub marks: Slice<'a, u32>,
}

impl<K> TileLayout for SortShortRows<'_, K> {
    const SHAPE: Shape = tuning::short_rows(size_of::<K>());
}

/// The rows of one block. Offsets count from its window's start.
#[derive(Clone, Copy)]
struct Stretch {
    window_start: usize,
    rows: u32,
    first: u32,
    len: u32,
}

/// The row of the item at an offset, which must be in the block's stretch.
#[inline(always)]
unsafe fn row_at(offset: u32) -> u32 {
    // SAFETY: `find_stretch` has written the marks.
    let marked = unsafe { MARKED.read(offset / MARKS) };
    (marked >> MARKS) + (marked << (31 - offset % MARKS)).count_ones() - 1
}

/// The offset of a row of the block's stretch, or of its end.
#[inline(always)]
unsafe fn start_of(row: u32) -> u32 {
    // SAFETY: `find_stretch` has written the starts.
    unsafe { STARTS.read(row) }.into()
}

impl<K: Key> SortShortRows<'_, K> {
    const CODES: Shared<K> = Shared::at(TAGS.end(REACH as u32));

    /// A word of the marks, with one added for each end of the keys.
    #[inline(always)]
    pub(crate) fn marks_word(&self, word: usize) -> u32 {
        let end = u32::from(word == self.ends.keys.len() / 32) << (self.ends.keys.len() % 32);
        self.marks.get(word).unwrap_or(0) | u32::from(word == 0) | end
    }

    /// Lists the block's rows in shared memory. Empty rows have no marks, so they cost nothing.
    #[inline(always)]
    unsafe fn find_stretch(&self) -> Option<Stretch> {
        const { assert!(MARKS == u16::BITS) };
        let (window_start, thread) = (arch::block_idx_x() as usize * WINDOW, arch::thread_idx_x());
        // The keys can be on their way while the rows are found.
        let line = window_start + thread as usize * PREFETCH_BYTES / size_of::<K>();
        if line < self.ends.keys.len().min(window_start + WINDOW) {
            arch::prefetch(self.ends.keys.items.wrapping_add(line));
        }
        let mut marks = self.marks_word(window_start / 32 + thread as usize / 2) >> (thread % 2 * MARKS) & 0xFFFF;
        // SAFETY: each thread writes cells of its own before the barrier, and only those are read after it.
        unsafe {
            let (mut number, in_reach) = sum_over_threads::<u32, Self>(MARK_TOTALS, marks.count_ones());
            MARKED.write(thread, number << MARKS | marks);
            while marks != 0 && number <= WINDOW as u32 {
                STARTS.write(number, (thread * MARKS + marks.trailing_zeros()) as u16);
                (number, marks) = (number + 1, marks & (marks - 1));
            }
            arch::sync_threads();
            // A row needs a mark for its end as well.
            let rows = (MARKED.read(WINDOW as u32 / MARKS) >> MARKS).min(in_reach.saturating_sub(1));
            if rows == 0 {
                return None;
            }
            Some(Stretch { window_start, rows, first: start_of(0), len: start_of(rows) - start_of(0) })
        }
    }

    /// Stages the keys, and returns the sum of the squares of the rows' lengths. It ends with a barrier.
    #[inline(always)]
    unsafe fn stage(&self, Stretch { window_start, rows, first, len }: Stretch) -> u32 {
        let (thread, mut keys) = (arch::thread_idx_x(), [K::zeroed(); SHORT_ROW_ITEMS]);
        let own = self.ends.keys.items.wrapping_add(window_start + (first + thread) as usize);
        // SAFETY: the stretch lies within the keys, and fits in the stage.
        unsafe {
            for item in 0..Self::ITEMS {
                if thread + item as u32 * BINS < len {
                    keys[item] = arch::read(own.add(item * BINS as usize));
                }
            }
            let (mut row, mut work) = (thread, 0);
            while row < rows {
                work += (start_of(row + 1) - start_of(row)).pow(2);
                row += BINS;
            }
            for item in 0..Self::ITEMS {
                if item as u32 * BINS < len {
                    Self::CODES.write(thread + item as u32 * BINS, self.ends.order.encode(keys[item]));
                }
            }
            sum_over_threads::<u32, Self>(WORK_TOTALS, work).1
        }
    }

    /// Each key finds its place by counting those of its row that go before it.
    #[inline(always)]
    unsafe fn sort_by_comparing(&self, Stretch { window_start, first, len, .. }: Stretch) {
        let mut slot = arch::thread_idx_x();
        while slot < len {
            // SAFETY: the row is staged, and no two of its keys have the same number before them.
            unsafe {
                let (code, row) = (Self::CODES.read(slot), row_at(first + slot));
                let (start, end) = (start_of(row) - first, start_of(row + 1) - first);
                let (mut place, mut other) = (start, start);
                while other != end {
                    place += u32::from(goes_before(self.ends.order, (Self::CODES.read(other), other), (code, slot)));
                    other += 1;
                }
                self.ends.put(window_start + (first + place) as usize, code, slot - start);
            }
            slot += BINS;
        }
    }

    /// Orders the whole stretch by each digit of the keys, and then by each digit of the rows' numbers.
    #[inline(always)]
    unsafe fn sort_by_digits(&self, Stretch { window_start, rows, first, len }: Stretch) {
        // The compiler would copy the loop's body for each digit that it knew of.
        let (share, key_places) = (Share::<Self>::of(len), arch::opaque(size_of::<K>() as u32));
        let places = key_places + u32::from(rows > 1) + u32::from(rows > BINS);
        let has_tags = rows > 1 || !self.ends.ranks.is_empty();
        // SAFETY: the keys are staged; every item has a slot of its own; and barriers part reads from writes.
        unsafe {
            let mut slot = arch::thread_idx_x() + if has_tags { 0 } else { len };
            while slot < share.padded_len() {
                let tag = if slot < len { row_at(first + slot) << 16 | (first + slot) } else { !0 };
                TAGS.write(slot, tag);
                if slot >= len {
                    Self::CODES.write(slot, self.ends.order.last_code());
                }
                slot += BINS;
            }
            arch::sync_threads();
            for place in 0..places {
                let (mut codes, mut tags) = ([K::zeroed(); SHORT_ROW_ITEMS], [0; SHORT_ROW_ITEMS]);
                share.for_each_group(
                    #[inline(always)]
                    |first| {
                        for item in first..first + GROUP {
                            codes[item] = Self::CODES.read(share.offset(item));
                            if has_tags {
                                tags[item] = TAGS.read(share.offset(item));
                            }
                        }
                    },
                );
                let digit = |item: usize, place: u32| match place.checked_sub(key_places) {
                    None => codes[item].digit(self.ends.order, place),
                    Some(place) => arch::pick_byte(tags[item], 2 + place),
                };
                share.lay_out(share.count(|item| digit(item, place)));
                let place = arch::opaque(place);
                share.place(
                    #[inline(always)]
                    |item| digit(item, place),
                    #[inline(always)]
                    |item, slot| {
                        Self::CODES.write(slot, codes[item]);
                        if has_tags {
                            TAGS.write(slot, tags[item]);
                        }
                    },
                );
                arch::sync_threads();
            }
            let mut slot = arch::thread_idx_x();
            while slot < len {
                let rank = |tag: u32| (tag & 0xFFFF) - start_of(tag >> 16);
                let rank = if self.ends.ranks.is_empty() { 0 } else { rank(TAGS.read(slot)) };
                self.ends.put(window_start + (first + slot) as usize, Self::CODES.read(slot), rank);
                slot += BINS;
            }
        }
    }
}

/// Compares keys, and then their slots, without a branch.
#[inline(always)]
fn goes_before<K: Key>(order: Order, left: (K, u32), right: (K, u32)) -> bool {
    let (left, right) = ((order.rank_of_code(left.0), left.1), (order.rank_of_code(right.0), right.1));
    let joined = |(rank, slot): (u64, u32)| rank << 32 | u64::from(slot);
    match size_of::<K>() {
        8 => (left.0 < right.0) | (left.0 == right.0) & (left.1 < right.1),
        _ => joined(left) < joined(right),
    }
}

impl<K: Key> Kernel for SortShortRows<'_, K> {
    fn grid(&self, _: GpuSize) -> Grid {
        let (blocks, shared_bytes) = (self.ends.keys.len().div_ceil(WINDOW).max(1), Self::CODES.end(REACH as u32));
        Grid { blocks, threads: BINS, shared_bytes, ..Grid::default() }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Self>();
        // SAFETY: the launch is as `grid` asks. These rows are this block's, and are read before they are written.
        unsafe {
            let Some(stretch) = self.find_stretch() else { return };
            if self.stage(stretch) <= LONGEST_COMPARED_ROW * stretch.len {
                self.sort_by_comparing(stretch);
            } else {
                self.sort_by_digits(stretch);
            }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, cores: &dyn Cores) {
        // SAFETY: the caller's promise.
        unsafe { super::cpu::sort_short_rows(self, cores) }
    }
}
