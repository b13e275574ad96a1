//! The kernel that finds where a filter of two nested loops keeps anything, so that its compaction can pass over the rest.
//!
//! It need not keep the loops' order. So each warp holds a few outer items in registers, and takes the inner ones past
//! them all. What a closure works out from one item alone is then done once, and a pair costs only its own test.

use super::tuning::{
    FEWEST_SCOUTED, HELD_ROWS, MOST_SCOUTED_GRAINS, SCOUTED_COLUMNS, SCOUTED_GRAIN, SHORTEST_SCOUTED_ROW,
};
use crate::arch;
use crate::base::{Faults, Shape, TileLayout, WARP_SIZE, bisect};
use crate::coop::{BATCH_BYTES, Span, block, warp};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{Buffer, Context, GpuSize, Grid, Kernel, Launch, Launches, Source, Work};

/// Whether a source can be scouted so. The position of a fault would be lost.
pub const fn can_scout<S: Source>() -> bool {
    S::PROFILE.is_two_loops && !S::PROFILE.fallible && HELD_ROWS * S::PROFILE.widest <= BATCH_BYTES
}

/// A bit for each grain of some whole rows' positions, which is set if the filter may keep one of them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BusyMap {
    bits: Buffer<u32>,
    /// Where the first grain starts. That is where the compaction's spans do.
    origin: usize,
    /// The positions that it covers.
    start: usize,
    len: usize,
    /// The logarithm of a grain's length.
    shift: usize,
    first_row: usize,
    /// The groups of [`HELD_ROWS`] rows, and the warps that share each.
    groups: usize,
    warps_per_group: usize,
}

impl BusyMap {
    /// A map of as much of the work as is worth scouting, which may be nothing.
    ///
    /// # Safety
    /// The source must be prepared, and one that [`can_scout`]. That finds its rows without reading memory.
    #[inline(always)]
    pub unsafe fn new<S: Source, L: Launches>(on: &mut L, Work { source, range, .. }: &Work<S>) -> Self {
        let (bits, mut map) = (Buffer::of(core::ptr::null_mut()), None);
        if const { L::IS_HOST } && on.runs_grids() && range.end - range.start >= FEWEST_SCOUTED {
            // SAFETY: the caller's promise, and no row is beyond the count.
            let start_of = |row: usize| unsafe { source.row_start(row.min(source.row_count())) };
            let first_row = bisect(0..source.row_count(), |row| start_of(row) < range.start);
            let is_wanted =
                |row| start_of(row + 1) <= range.end && start_of(row + 1) - start_of(row) >= SHORTEST_SCOUTED_ROW;
            let groups = (bisect(first_row..source.row_count(), is_wanted) - first_row) / HELD_ROWS;
            let (start, end) = (start_of(first_row), start_of(first_row + groups * HELD_ROWS));
            // Under a cap on memory, a coarser map leaves room for the result.
            let most_grains = MOST_SCOUTED_GRAINS.min(on.room() / 4).max(1);
            let shift = ((end - start) / most_grains).max(SCOUTED_GRAIN).next_power_of_two().ilog2() as usize;
            let (bits, warps_per_group) = (
                Buffer::zeroed(on, end.saturating_sub(range.start) / (32 << shift) + 1),
                (start_of(first_row + 1) - start).div_ceil(SCOUTED_COLUMNS),
            );
            map = Some(Self {
                bits,
                origin: range.start,
                start,
                len: end - start,
                shift,
                first_row,
                groups,
                warps_per_group,
            });
        }
        map.unwrap_or(Self { bits, origin: 0, start: 0, len: 0, shift: 0, first_row: 0, groups: 0, warps_per_group: 0 })
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether the filter may keep any of `len` positions from `first` on, which are at most a [`SCOUTED_GRAIN`].
    ///
    /// # Safety
    /// The scouting must be over.
    #[inline(always)]
    pub unsafe fn may_keep(&self, first: usize, len: usize) -> bool {
        let is_busy = |position: usize| {
            let (offset, grain) = (position.wrapping_sub(self.start), position.wrapping_sub(self.origin) >> self.shift);
            // SAFETY: the map has a bit for each grain that it covers.
            offset >= self.len || unsafe { arch::read(self.bits.at(grain / 32)) } >> (grain % 32) & 1 == 1
        };
        is_busy(first) | is_busy(first + len - 1)
    }

    /// # Safety
    /// The map must cover the positions, of which there must be some.
    #[inline(always)]
    unsafe fn mark(&self, first: usize, end: usize) {
        for grain in (first - self.origin) >> self.shift..((end - 1 - self.origin) >> self.shift) + 1 {
            arch::keep_rolled();
            // SAFETY: the caller's promise, and the bits are set atomically.
            unsafe { arch::atomic_fetch_or_u32(self.bits.at(grain / 32), 1 << (grain % 32)) };
        }
    }
}

/// Fills in a map of a source.
pub struct Scouting<S>(pub S, pub BusyMap);

/// Each row is loaded by itself. In a batch, the filter's answers would first be gathered into a word of bits.
struct Held;

impl TileLayout for Held {
    const SHAPE: Shape = Shape { warps: 4, items: 1, run: 1, resident_blocks: 0 };
    const HOLDS_ROWS: bool = true;
}

impl<S: Source> Scouting<S> {
    /// Folds whether each held row keeps its item at that distance from its end, with the row's rank.
    ///
    /// # Safety
    /// As for [`Span::in_row`], of each held row of a source that is ready to read.
    #[inline(always)]
    unsafe fn fold<T>(&self, first_row: usize, distance: usize, mut total: T, step: impl Fn(T, usize, bool) -> T) -> T {
        let context = &mut Context { faults: Faults::default(), workspace: 0 };
        for row in 0..HELD_ROWS {
            let span = Span::<Held>::in_row(first_row + row, distance);
            // SAFETY: the caller's promise.
            let batch = unsafe { self.0.load(span, &mut S::Cursor::default(), context) };
            total = step(total, row, batch.get(span, 0).is_some());
        }
        total
    }

    /// A bit for each of the next stretches of [`WARP_SIZE`] distances in which this lane's held row may keep something.
    /// It takes two stretches in each step.
    ///
    /// # Safety
    /// As for `fold`, of all those distances. The whole warp must call it.
    #[inline(always)]
    unsafe fn busy_stretches(&self, first_row: usize, near: usize, steps: u32) -> u32 {
        let (lane, mut busy) = (warp::lane(), 0);
        for step in 0..steps {
            arch::keep_rolled();
            let distance = near + (2 * step * WARP_SIZE + lane) as usize;
            let any = |is_any, _, is_kept| is_any | is_kept;
            // SAFETY: the caller's promise.
            unsafe {
                let is_any = self.fold(first_row, distance, false, any);
                // Asking again which rows those are keeps the common way down to one running test.
                if arch::warp_vote_ballot(self.fold(first_row, distance + WARP_SIZE as usize, is_any, any)) != 0 {
                    let again = arch::opaque_usize(distance);
                    let note = |kept, row, is_kept| kept | u32::from(is_kept) << (2 * row);
                    let kept = self.fold(first_row, again, 0, note)
                        | self.fold(first_row, again + WARP_SIZE as usize, 0, note) << 1;
                    let kept = warp::scan(kept, WARP_SIZE, |left, right| left | right);
                    let kept = arch::warp_shuffle_idx(kept, warp::LAST_LANE);
                    // Where the filter keeps much, scouting would spare nothing.
                    if kept.count_ones() as usize > 3 * HELD_ROWS / 2 {
                        return u32::MAX >> (32 - 2 * steps);
                    }
                    busy |= (kept >> (2 * (lane % HELD_ROWS as u32)) & 3) << (2 * step);
                }
            }
        }
        busy
    }
}

impl<S: Source> Kernel for Scouting<S> {
    fn grid(&self, _: GpuSize) -> Grid {
        let (shape, warps) = (Held::SHAPE, self.1.groups * self.1.warps_per_group);
        Grid { blocks: warps.div_ceil(shape.warps as usize).max(1), threads: shape.threads(), ..Grid::default() }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Held>();
        let (Self(source, map), lane) = (self, warp::lane() as usize);
        let warp = arch::block_idx_x() as usize * Held::SHAPE.warps as usize + block::warp_index() as usize;
        let (group, part) = (warp / map.warps_per_group.max(1), warp % map.warps_per_group.max(1));
        let first_row = map.first_row + group * HELD_ROWS;
        if group >= map.groups || first_row + HELD_ROWS > source.row_count() {
            return;
        }
        // SAFETY: the rows exist, and no later row is longer. They are marked only if the map covers them.
        unsafe {
            let own_row = first_row + lane % HELD_ROWS;
            let (own_start, own_end) = (source.row_start(own_row), source.row_start(own_row + 1));
            let marks = lane < HELD_ROWS && own_start >= map.start && own_end <= map.start + map.len;
            let (lanes, step_len) = (WARP_SIZE as usize, 2 * WARP_SIZE as usize);
            let shortest = arch::warp_shuffle_idx(own_end - own_start, HELD_ROWS as u32 - 1) / step_len * step_len;
            if part == 0 && marks && own_start < own_end - shortest {
                map.mark(own_start, own_end - shortest);
            }
            let (mut near, far) = (part * SCOUTED_COLUMNS, shortest.min((part + 1) * SCOUTED_COLUMNS));
            while near < far {
                let steps = ((far - near) / step_len).min(16);
                let mut busy = self.busy_stretches(first_row, near, steps as u32);
                while marks && busy != 0 {
                    let first = busy.trailing_zeros();
                    let end = first + (busy >> first).trailing_ones();
                    map.mark(own_end - near - end as usize * lanes, own_end - near - first as usize * lanes);
                    busy &= u32::MAX.unbounded_shl(end);
                }
                near += steps * step_len;
            }
        }
    }

    /// The CPU's map covers nothing.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn Cores) {}
}
