//! The kernel that fills a table of totals. A block is one warp.
//!
//! Where the bins are very few, each lane has totals of its own. Otherwise the warp shares them, and the lanes that have
//! the same bin first combine their items by shuffles.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;

use super::marks::{self, Claim, Marks};
use super::pages::Pages;
use super::table::{BinTable, stretch_len};
use super::{Binning, NO_BIN};
use crate::arch;
use crate::base::{Cause, Fault, Faults, Shape, TileLayout, Value, WARP_SIZE, max, min};
use crate::coop::block::Shared;
use crate::coop::{Batch, Span, warp};
use crate::engines::loading::{context, specialise, workspace_bytes};
use crate::engines::single_pass::prefetch_span;
use crate::engines::tuning::{MOST_BINNED_ITEMS, MOST_LANE_BIN_BYTES, MOST_WARP_BIN_BYTES, SPANS_PER_POLL};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Source, Work};

/// The most bins in which each lane can have a total of type `T`. Each has a bit in a word.
pub const fn most_lane_bins<T>() -> usize {
    min(MOST_LANE_BIN_BYTES / max(size_of::<T>(), 1), 32)
}

/// The most in which a warp can, with this much shared memory.
pub const fn most_warp_bins<T>(bytes: usize) -> usize {
    // The marks take a quarter of a byte for each bin, in whole rows of banks.
    4 * min(bytes, MOST_WARP_BIN_BYTES).saturating_sub(4 * WARP_SIZE as usize) / (4 * size_of::<T>() + 1)
}

/// Totals a source of `(key, value)` into a table. There must be no more bins than a lane, or else a warp, can have.
pub struct PrivateBins<'a, S, T, B, F, const BY_LANE: bool> {
    pub work: Work<'a, S>,
    pub binning: B,
    pub operator: F,
    pub table: BinTable<T>,
    /// If the source is sorted by these, a row of the table is for one of them.
    pub pages: Option<Pages>,
}

struct Tiling<S>(PhantomData<S>);

impl<S: Source> TileLayout for Tiling<S> {
    const SHAPE: Shape = Shape::bins(S::PROFILE, size_of::<S::Item>());
}

impl<K: Value, T: Value, S, B, F, const BY_LANE: bool> PrivateBins<'_, S, T, B, F, BY_LANE>
where
    S: Source<Item = (K, T)>,
    B: Binning<K>,
    F: Fn(T, T) -> T + Sync,
{
    const TOTALS: Shared<T> = Shared::at(workspace_bytes::<S, Tiling<S>>().next_multiple_of(16));

    /// Lanes that have totals of their own keep a register instead.
    #[inline(always)]
    fn marks_after(&self, totals: Shared<T>) -> Marks {
        Marks(Shared::at(totals.end(self.table.bins as u32 * if BY_LANE { WARP_SIZE } else { 1 })))
    }

    /// The positions of a row of the table. They follow the true length, which the host may not know.
    #[inline(always)]
    unsafe fn stretch(&self, row: usize) -> Range<usize> {
        if let Some(pages) = self.pages {
            // SAFETY: the promise of the kernel's bodies.
            return unsafe { pages.positions(row, self.work.len()) };
        }
        let len = stretch_len(self.work.len(), self.table.rows);
        let start = self.work.range.end.min(self.work.range.start + row * len);
        start..self.work.range.end.min(start + len)
    }

    /// The bin of a key, if it has one. Otherwise it notes a fault, or that the launch must give up.
    #[inline(always)]
    unsafe fn bin_of(&self, position: usize, key: K, faults: &mut Faults, is_lost: &mut bool) -> Option<u32> {
        // SAFETY: the promise of the kernel's bodies.
        let bin = if *is_lost { usize::MAX } else { unsafe { self.binning.bin_of(key) } };
        if bin < self.table.bins {
            return Some(bin as u32);
        }
        if B::IS_STRICT {
            faults.ok::<()>(Err(Fault::new(Cause::OutOfRange, position)));
        } else {
            *is_lost = true;
        }
        None
    }

    /// Adds one value from each lane that has claimed a bin to the warp's totals. All lanes must call it.
    #[inline(always)]
    unsafe fn add_together(&self, totals: Shared<T>, bin: u32, claim: Claim, mut value: MaybeUninit<T>) {
        let (losers, mut has_total, mut is_first) = (claim.losers(), claim.found_total(), bin != NO_BIN);
        // SAFETY: a peer has a value. Only the first of them touches their bin, and a barrier follows.
        unsafe {
            if losers != 0 {
                let peers = marks::peers(bin, losers);
                let (mut rank, mut later) = (warp::votes_before(peers), peers & !1 << warp::lane());
                has_total &= peers & arch::warp_vote_ballot(!has_total) == 0;
                is_first &= rank == 0;
                // In each round, the peers of even rank take in the next, and those of odd rank drop out.
                while arch::warp_vote_ballot(later != 0) != 0 {
                    let next = arch::warp_shuffle_idx(value, later.trailing_zeros() % WARP_SIZE);
                    later = if rank % 2 == 0 { later } else { 0 };
                    if later != 0 {
                        value = MaybeUninit::new((self.operator)(value.assume_init(), next.assume_init()));
                    }
                    (later, rank) = (later & arch::warp_vote_ballot(rank % 2 == 0), rank / 2);
                }
            }
            if is_first {
                let value = value.assume_init();
                totals.write(bin, if has_total { (self.operator)(totals.read(bin), value) } else { value });
            }
        }
        arch::sync_warp();
    }

    /// Adds a value to this lane's totals, of which those exist that have a bit in `filled`.
    #[inline(always)]
    unsafe fn add_alone(&self, totals: Shared<T>, bin: u32, mut value: T, filled: &mut u32) {
        let cell = bin * WARP_SIZE + warp::lane();
        // SAFETY: the cell is this lane's, and is read only once it has been written.
        unsafe {
            if *filled >> bin & 1 == 1 {
                value = (self.operator)(totals.read(cell), value);
            }
            totals.write(cell, value);
        }
        *filled |= 1 << bin;
    }

    /// Copies the totals to a row of the table.
    #[inline(always)]
    unsafe fn write_row(&self, totals: Shared<T>, row: usize, filled: u32) {
        let (bins, lane) = (self.table.bins as u32, warp::lane());
        // SAFETY: the row is this warp's, and only the totals that exist are read.
        unsafe {
            for step in 0..if BY_LANE { bins } else { bins.div_ceil(WARP_SIZE) } {
                arch::keep_rolled();
                if BY_LANE {
                    let own = if filled >> step & 1 == 1 { Some(totals.read(step * WARP_SIZE + lane)) } else { None };
                    let total = warp::total_of_lanes(own, &self.operator);
                    if lane == 0 {
                        arch::write(self.table.at(row, step as usize), total);
                    }
                } else if let bin = step * WARP_SIZE + lane
                    && bin < bins
                {
                    let total = if self.marks_after(totals).has_total(bin) { Some(totals.read(bin)) } else { None };
                    arch::write(self.table.at(row, bin as usize), total);
                }
            }
        }
    }
}

impl<K: Value, T: Value, S, B, F, const BY_LANE: bool> Kernel for PrivateBins<'_, S, T, B, F, BY_LANE>
where
    S: Source<Item = (K, T)>,
    B: Binning<K>,
    F: Fn(T, T) -> T + Sync,
{
    fn grid(&self, _: GpuSize) -> Grid {
        let shared_bytes =
            self.marks_after(Self::TOTALS).0.end(if BY_LANE { 0 } else { Marks::words(self.table.bins as u32) });
        Grid { blocks: self.table.rows, threads: WARP_SIZE, shared_bytes, ..Grid::default() }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling<S>>();
        let (source, row, span_len) = (&self.work.source, arch::block_idx_x() as usize, Tiling::<S>::SHAPE.span());
        let (mut context, mut cursor) = (context(0, 0), S::Cursor::default());
        let totals = Shared::at(arch::anchored(Self::TOTALS.address(0)));
        let (marks, mut filled, mut is_lost) = (self.marks_after(totals), 0, false);
        // SAFETY: the launch is as `grid` asked, the stretch is within the range, and each bin is below the table's.
        unsafe {
            let stretch = self.stretch(row);
            if !BY_LANE {
                marks.clear(self.table.bins as u32);
            }
            for number in 0..(stretch.end - stretch.start).div_ceil(span_len) {
                if !B::IS_STRICT {
                    is_lost |= number % SPANS_PER_POLL == 0 && self.binning.exceeds(self.table.bins);
                    // A source that can fail is read to its end, so that its first fault is the one that is reported.
                    if arch::warp_vote_ballot(is_lost) != 0 && !S::PROFILE.fallible {
                        return;
                    }
                }
                let span = Span::<Tiling<S>>::nth(&stretch, number);
                // A warp's totals leave room for too few warps to hide the memory's latency. With more warps, what is prefetched
                // is dropped before its turn.
                if !BY_LANE {
                    prefetch_span::<S, Tiling<S>>(source, span.origin + span_len, stretch.end);
                }
                let batch: Batch<(K, T), _> = specialise(
                    source,
                    span,
                    &mut cursor,
                    #[inline(always)]
                    |span, cursor| source.load(span, cursor, &mut context),
                );
                // The lookups are made together, so that they wait for memory only once.
                let (mut bins, mut greatest) = ([NO_BIN; MOST_BINNED_ITEMS], 0);
                for item in 0..Tiling::<S>::ITEMS {
                    bins[item] = self
                        .binning
                        .known_bin_of(batch.get(span, item).map(|(key, _)| key), if BY_LANE { 1 } else { 2 });
                    greatest = greatest.max(if S::PROFILE.filters && batch.get(span, item).is_none() {
                        0
                    } else {
                        bins[item]
                    });
                }
                if greatest >= self.table.bins as u32 {
                    for item in 0..Tiling::<S>::ITEMS {
                        if bins[item] >= self.table.bins as u32
                            && let Some((key, _)) = batch.get(span, item)
                        {
                            let bin = self.bin_of(span.position(item), key, &mut context.faults, &mut is_lost);
                            bins[item] = bin.unwrap_or(NO_BIN);
                        }
                    }
                }
                let mut claims = [Claim::default(); MOST_BINNED_ITEMS];
                for item in 0..if BY_LANE { 0 } else { Tiling::<S>::ITEMS } {
                    claims[item] = marks.claim(bins[item]);
                }
                for item in 0..Tiling::<S>::ITEMS {
                    let value = (&raw const (*batch.address(item)).1).cast::<MaybeUninit<T>>().read();
                    if const { !BY_LANE } {
                        self.add_together(totals, bins[item], claims[item], value);
                    } else if bins[item] != NO_BIN {
                        self.add_alone(totals, bins[item], value.assume_init(), &mut filled);
                    }
                }
            }
            self.write_row(totals, row, filled);
            launch.report(context.faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        // SAFETY: the stretches are parts of the range, each with a row of its own, and each bin is below the table's.
        cores.for_each(self.table.rows, &|row| unsafe {
            let (mut totals, mut refused, mut is_lost) = (vec![None; self.table.bins], Faults::default(), false);
            let Range { start, end } = self.stretch(row);
            for start in (start..end).step_by(crate::engines::tuning::CPU_CHUNK) {
                if !S::PROFILE.fallible && self.binning.exceeds(self.table.bins) {
                    return;
                }
                let chunk = start..end.min(start + crate::engines::tuning::CPU_CHUNK);
                launch.report(self.work.source.walk(chunk, |position, (key, value)| {
                    if let Some(bin) = self.bin_of(position, key, &mut refused, &mut is_lost) {
                        let total = &mut totals[bin as usize];
                        *total = crate::base::join(*total, Some(value), &self.operator);
                    }
                }));
            }
            launch.report(refused);
            totals.into_iter().enumerate().for_each(|(bin, total)| self.table.at(row, bin).write(total));
        });
    }
}
