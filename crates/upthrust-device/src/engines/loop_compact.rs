//! The two kernels that compact a filter of two long nested loops. Each row is cut into cells.
//!
//! The first counts what each cell keeps, and so need not keep the loops' order. A warp holds a few outer items in
//! registers, and takes the inner ones past them all. What a closure works out from one item alone is then done once, and
//! a pair costs only its own test. The second goes through just the cells that keep something, and writes them.

use core::marker::PhantomData;
use core::ops::Range;

use super::loading::specialise;
use super::single_pass::Tile;
use super::tuning::{
    CELL_COLUMNS, FEWEST_COUNTED_PAIRS, HELD_ROWS, MOST_CELLS, SHORTEST_COUNTED_ROW, WANTED_CELLS, WIDEST_CELL,
    WRITING_TILES,
};
use crate::arch;
use crate::base::{Cause, Fault, Faults, Shape, TileLayout, Value, WARP_SIZE, bisect};
use crate::coop::{Counts, Span, block, warp};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{Buffer, Context, GpuSize, Grid, Kernel, Launch, Launches, Sink, Source, Work};

/// Whether a source can be compacted so. The position of a fault would be lost.
pub const fn suits<S: Source>() -> bool {
    S::PROFILE.is_two_loops && !S::PROFILE.fallible
}

/// The count of each cell of the rows that a range touches. All rows end at the same inner item, so cells are measured
/// from there.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cells {
    counts: Buffer<u32>,
    first_row: usize,
    rows: usize,
    per_row: usize,
    /// The positions of a whole cell.
    width: usize,
}

impl Cells {
    /// The cells of some work. There are none unless its rows are many and long, and memory allows.
    ///
    /// # Safety
    /// The source must be prepared, and one that this [`suits`]. That finds its rows without reading memory.
    #[inline(always)]
    pub unsafe fn new<S: Source, L: Launches>(on: &mut L, work: &Work<S>) -> Self {
        let Work { source, range, .. } = work;
        if const { L::IS_HOST } && on.runs_grids() && work.len() >= FEWEST_COUNTED_PAIRS {
            // SAFETY: the caller's promise, and no row is beyond the count.
            let start_of = |row: usize| unsafe { source.row_start(row) };
            let first_row = bisect(0..source.row_count(), |row| start_of(row + 1) <= range.start);
            let rows = bisect(first_row..source.row_count(), |row| start_of(row) < range.end) - first_row;
            // No later row is longer. Under a cap on memory, wider cells leave room for the result.
            let (longest, most_cells) = (start_of(first_row + 1) - start_of(first_row), MOST_CELLS.min(on.room() / 32));
            let width = (work.len() / WANTED_CELLS).clamp(CELL_COLUMNS.start, CELL_COLUMNS.end);
            let width = width.max(longest.div_ceil((most_cells / rows).max(1))).next_multiple_of(128).min(WIDEST_CELL);
            let per_row = longest.div_ceil(width);
            if rows >= 2 * HELD_ROWS && work.len() / rows >= SHORTEST_COUNTED_ROW && rows * per_row <= on.room() / 32 {
                return Self { counts: Buffer::new(on, rows * per_row), first_row, rows, per_row, width };
            }
        }
        Self { counts: Buffer::of(core::ptr::null_mut()), first_row: 0, rows: 0, per_row: 0, width: 0 }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.rows * self.per_row
    }

    /// Where the row of that rank ends, and how far from there the positions of one of its cells lie. Those are within the
    /// range, and a rank beyond the rows has none.
    ///
    /// # Safety
    /// The source must be prepared.
    #[inline(always)]
    unsafe fn distances<S: Source>(&self, work: &Work<S>, rank: usize, cell: usize) -> (usize, Range<usize>) {
        let (Work { source, range, .. }, row) = (work, self.first_row + rank);
        if rank >= self.rows || row >= source.row_count() {
            return (0, 0..0);
        }
        // SAFETY: the caller's promise, and the row exists.
        let (start, end) = unsafe { (source.row_start(row), source.row_start(row + 1)) };
        let nearest = (self.per_row - 1 - cell) * self.width;
        let far = end.saturating_sub(start.max(range.start)).min(nearest + self.width);
        (end, end.saturating_sub(range.end).max(nearest).min(far)..far)
    }
}

/// Counts what a source keeps in each cell.
pub struct CountingCells<'a, S>(pub Work<'a, S>, pub Cells);

/// Each row is loaded by itself. In a batch, the filter's answers would first be gathered into a word of bits.
struct Held;

impl TileLayout for Held {
    const SHAPE: Shape = Shape { warps: 4, items: 1, run: 1, resident_blocks: 0 };
    const HOLDS_ROWS: bool = true;
}

impl<S: Source> CountingCells<'_, S> {
    /// Counts the item of a row at that distance from its end, if it is kept.
    ///
    /// # Safety
    /// As for [`Span::in_row`], of a source that is ready to read.
    #[inline(always)]
    unsafe fn count(&self, row: usize, distance: usize, count: &mut u32) {
        let (span, context) =
            (Span::<Held>::in_row(row, distance), &mut Context { faults: Faults::default(), workspace: 0 });
        // SAFETY: the caller's promise.
        if unsafe { self.0.source.load(span, &mut S::Cursor::default(), context) }.get(span, 0).is_some() {
            *count += 1;
        }
    }
}

impl<S: Source> Kernel for CountingCells<'_, S> {
    fn grid(&self, _: GpuSize) -> Grid {
        let (shape, warps) = (Held::SHAPE, self.1.rows.div_ceil(HELD_ROWS) * self.1.per_row);
        Grid { blocks: warps.div_ceil(shape.warps as usize).max(1), threads: shape.threads(), ..Grid::default() }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Held>();
        let (Self(work, cells), lane, lanes) = (self, warp::lane() as usize, WARP_SIZE as usize);
        let warp = arch::block_idx_x() as usize * Held::SHAPE.warps as usize + block::warp_index() as usize;
        let (first_rank, cell) = (warp / cells.per_row.max(1) * HELD_ROWS, warp % cells.per_row.max(1));
        let (first_row, own_rank) = (cells.first_row + first_rank, first_rank + lane % HELD_ROWS);
        // SAFETY: each row is read only at its own distances, and each cell is written by one lane.
        unsafe {
            let (_, Range { start, end }) = cells.distances(work, own_rank, cell);
            let common = |(near, far): (usize, usize), other: (usize, usize)| (near.max(other.0), far.min(other.1));
            let (near, far) =
                arch::warp_shuffle_idx(warp::scan((start, end), HELD_ROWS as u32, common), HELD_ROWS as u32 - 1);
            let (steps, mut counts) = (far.saturating_sub(near) / (2 * lanes), [0; HELD_ROWS]);
            for step in 0..steps as u32 {
                arch::keep_rolled();
                for half in 0..2 {
                    for held in 0..HELD_ROWS {
                        self.count(
                            first_row + held,
                            near + lane + (2 * step as usize + half) * lanes,
                            &mut counts[held],
                        );
                    }
                }
            }
            let mut own = 0;
            for held in 0..HELD_ROWS {
                let count = warp::sum(counts[held]);
                own = if lane == held { count } else { own };
            }
            // What the rows do not have in common is taken a row at a time.
            let mut uneven = arch::warp_vote_ballot(lane < HELD_ROWS && end - start > 2 * lanes * steps);
            while uneven != 0 {
                arch::keep_rolled();
                let (held, mut count) = (uneven.trailing_zeros(), 0);
                let (start, end) = arch::warp_shuffle_idx((start, end), held);
                let mut distance = start + lane;
                while distance + 2 * lanes * steps < end {
                    arch::keep_rolled();
                    let skipped = if distance >= near { 2 * lanes * steps } else { 0 };
                    self.count(first_row + held as usize, distance + skipped, &mut count);
                    distance += lanes;
                }
                let count = warp::sum(count);
                own += if lane == held as usize { count } else { 0 };
                uneven &= uneven - 1;
            }
            if lane < HELD_ROWS && own_rank < cells.rows {
                arch::write(cells.counts.at(own_rank * cells.per_row + cell), own);
            }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn Cores) {
        arch::trap("the CPU has no cells")
    }
}

/// Puts the items of the counted cells at the front of a sink, as far as the launch's capacity allows, and counts them all.
/// The source must keep the items that were counted.
pub struct WritingCells<'a, S, K> {
    pub work: Work<'a, S>,
    pub sink: &'a K,
    pub cells: Cells,
}

struct Tiling<S>(PhantomData<S>);

impl<S: Source> TileLayout for Tiling<S> {
    /// Without runs, the lanes' votes on an item come in the order of their positions.
    const SHAPE: Shape = Shape { run: 1, ..Shape::sift(S::PROFILE, size_of::<S::Item>()) };
}

impl<T: Value, S: Source<Item = (T, bool)>, K: Sink<T>> WritingCells<'_, S, K> {
    /// Writes the first `count` items that a cell keeps, from `first` on.
    ///
    /// # Safety
    /// The sink must have room for them, and the whole warp must call it.
    #[inline(always)]
    unsafe fn write(&self, cell: usize, first: usize, count: u32, context: &mut Context) {
        let (source, per_row) = (&self.work.source, self.cells.per_row.max(1));
        let (mut cursor, mut written) = (S::Cursor::default(), 0);
        // SAFETY: the caller's promise. The positions are within the range, and a chosen item is present.
        unsafe {
            let (end, distances) = self.cells.distances(&self.work, cell / per_row, cell % per_row);
            let mut positions = end - distances.end..end - distances.start;
            while written < count && positions.start < positions.end {
                specialise(
                    source,
                    Span::<Tiling<S>>::nth(&positions, 0),
                    &mut cursor,
                    #[inline(always)]
                    |span, cursor| {
                        let batch = source.load(span, cursor, context);
                        for item in 0..Tiling::<S>::ITEMS {
                            let found = batch.get(span, item);
                            let keeping = arch::warp_vote_ballot(found.is_some());
                            let rank = written + warp::votes_before(keeping);
                            if let Some((found, _)) = found.filter(|_| rank < count) {
                                _ = self.sink.put(first + rank as usize, found);
                            }
                            written += keeping.count_ones();
                        }
                    },
                );
                positions.start += Tiling::<S>::SHAPE.span();
            }
            if written < count {
                // An impure filter kept less this time, which leaves a gap that nobody may read.
                context.faults.ok::<()>(Err(Fault::new(Cause::Invalid, end - distances.end)));
            }
        }
    }
}

impl<T: Value, S: Source<Item = (T, bool)>, K: Sink<T>> Kernel for WritingCells<'_, S, K> {
    fn grid(&self, gpu: GpuSize) -> Grid {
        let shape = Tiling::<S>::SHAPE;
        let per_tile = (self.cells.count() / gpu.scale(WRITING_TILES)).clamp(shape.warps as usize, WARP_SIZE as usize);
        let grid = Tile::<[usize; 1], Tiling<S>>::grid(self.cells.count().div_ceil(per_tile) * shape.tile(), 1, 0);
        Grid { spans_per_warp: per_tile, ..grid }
    }

    /// A tile has up to a cell for each lane. It knows their counts at once, so no tile waits for another's writing.
    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling<S>>();
        let (shape, per_tile, warp) = (Tiling::<S>::SHAPE, launch.spans_per_warp, block::warp_index());
        let mut context = Context { faults: Faults::default(), workspace: 0 };
        // SAFETY: the launch is as `grid` asked, the cells have been counted, and each is written by one warp, within the
        // capacity.
        unsafe {
            let tiles = 0..arch::grid_dim_x() as usize * shape.tile();
            let Some((tile, span)) = Tile::<[usize; 1], Tiling<S>>::draw(launch, &tiles, 1) else { return };
            let (first_cell, lane) = (span / shape.warps as usize * per_tile, warp::lane() as usize);
            let has_cell = lane < per_tile && first_cell + lane < self.cells.count();
            let count = if has_cell { arch::read(self.cells.counts.at(first_cell + lane)) } else { 0 };
            let through = warp::scan(count, WARP_SIZE, u32::wrapping_add);
            let total = arch::warp_shuffle_idx(through, warp::LAST_LANE) as usize;
            // Every warp has the tile's total. If only the last gives it, each learns where the tile starts.
            let published = tile.publish(Some([if warp + 1 == shape.warps { total } else { 0 }]), &Counts);
            if (total == 0 || launch.capacities[0] == 0) && tile.may_leave_unresolved() {
                return;
            }
            let finish = |total: Option<[usize; 1]>| launch.finish_count(0, total.unwrap_or([0])[0]);
            let first = tile.resolve(published, None, &Counts, finish).unwrap_or([0])[0] + (through - count) as usize;
            let fitting = launch.capacities[0].saturating_sub(first).min(count as usize) as u32;
            let turn = warp::votes_before(arch::warp_vote_ballot(fitting > 0)) % shape.warps;
            let mut own = arch::warp_vote_ballot(fitting > 0 && turn == warp);
            while own != 0 {
                let lane = own.trailing_zeros();
                let (first, fitting) = (arch::warp_shuffle_idx(first, lane), arch::warp_shuffle_idx(fitting, lane));
                self.write(first_cell + lane as usize, first, fitting, &mut context);
                own &= own - 1;
            }
            launch.report(context.faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn Cores) {
        arch::trap("the CPU has no cells")
    }
}
