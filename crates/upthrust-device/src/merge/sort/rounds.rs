//! A round of a sort, which merges runs of tiles in pairs.
//!
//! A row that takes part leaves its tile, so it is the first row of that tile or the next. The main pass noted those.

use core::ops::Range;

use super::sorter::{Buffer, Row, Task, tile_len};
use crate::arch;
use crate::fault::Faults;
use crate::kernel::Grid;
use crate::launch::{Launch, MergeSpace};
use crate::merge::inputs::{Comparison, Inputs};
use crate::merge::tiled::{self, drain_tile, merge_tile, split_of};
use crate::merge::tuning::{ENOUGH_MERGING_BLOCKS, MOST_TILES_PER_BLOCK};
use crate::plan::Engine;
use crate::source::{View, tabulate};
use crate::warp;

type Tiling<R> = tiled::Tiling<R, R>;

pub fn grid<T: Task>(task: &T) -> Grid {
    let grid = Tiling::<T::Record>::grid(task.len());
    let tiles = if T::IN_ROWS { (grid.blocks / ENOUGH_MERGING_BLOCKS).clamp(1, MOST_TILES_PER_BLOCK) } else { 1 };
    // An odd number shares no period with the edges of runs.
    Grid { blocks: grid.blocks.div_ceil(tiles) | usize::from(tiles > 1), ..grid }
}

pub fn table_bytes<R>(len: usize) -> usize {
    tiled::split_bytes(len, Tiling::<R>::LEN)
}

/// A row's records in a pair of runs, and the share of their merge that is to be made.
struct Piece {
    start: usize,
    middle: usize,
    end: usize,
    /// Counted from the start.
    share: Range<usize>,
    is_last_round: bool,
}

/// # Safety
/// The methods need what `Sorter::run` does.
impl Piece {
    /// The piece at some `positions` within one tile, in that tile's first row (0) or in a later last one (1).
    #[inline(always)]
    unsafe fn find<T: Task>(task: &T, positions: Range<usize>, which: usize, space: &MergeSpace) -> Option<Self> {
        let tile_len = tile_len::<T::Record>();
        let tile = positions.start / tile_len;
        if (tile + which) * tile_len >= task.len() {
            return None;
        }
        // SAFETY: that tile exists.
        let row = unsafe {
            if T::IN_ROWS { arch::read(space.rows.cast::<Row>().add(tile + which)) } else { task.row_at(0, None).0 }
        };
        let (rounds, share) = (row.rounds::<T::Record>(), positions.start.max(row.start)..positions.end.min(row.end));
        if rounds <= space.round || share.is_empty() || which == 1 && row.start <= tile * tile_len {
            return None;
        }
        let edge = |runs: usize| {
            (((((tile >> space.round) & !1) + runs) << space.round) * tile_len).max(row.start).min(row.end)
        };
        let (start, is_last_round) = (edge(0), rounds == space.round + 1);
        Some(Self {
            start,
            middle: edge(1),
            end: edge(2),
            share: share.start - start..share.end - start,
            is_last_round,
        })
    }

    #[inline(always)]
    unsafe fn inputs<R: Copy + Send + Sync, T: Task<Record = R>>(
        &self,
        task: &T,
        space: &MergeSpace,
    ) -> Inputs<impl View<Item = R>, impl View<Item = R>, impl Comparison<R>> {
        let buffer = Buffer::<R>::at(space.from);
        // SAFETY: the pass before wrote all of a row that takes part in this one.
        let run = |start: usize, end: usize| tabulate(end - start, move |index| unsafe { buffer.read(start + index) });
        Inputs { left: run(self.start, self.middle), right: run(self.middle, self.end), compare: task.comparison() }
    }
}

/// Finds the split at the start of each of the merge's tiles, where that lies in a piece.
///
/// # Safety
/// As for `Sorter::run`.
#[inline(always)]
pub unsafe fn find_splits<T: Task>(task: &T, engine: &mut impl Engine, launch: &Launch) {
    // SAFETY: the caller's promise; and a share is within its piece.
    unsafe {
        tiled::find_splits(
            engine,
            launch,
            (task.len(), Tiling::<T::Record>::LEN),
            #[inline(always)]
            |position| {
                let piece = match Piece::find(task, position..position + 1, 0, &launch.merge) {
                    None if T::IN_ROWS => Piece::find(task, position..position + 1, 1, &launch.merge),
                    piece => piece,
                }?;
                let inputs = piece.inputs(task, &launch.merge);
                let (first, faults) = (inputs.whole().start, &mut Faults::default());
                Some(inputs.split_in_units::<false>(piece.share.start, first, Tiling::<T::Record>::LEN, faults))
            },
        )
    }
}

/// Merges one of the two pieces, as for `Piece::find`, of one of the merge's own tiles.
///
/// # Safety
/// As for `Sorter::run`, by a whole block, with its shared memory out of use.
#[inline(always)]
unsafe fn merge_piece<T: Task>(task: &T, tile: usize, which: usize, launch: &Launch, faults: &mut Faults) {
    let (space, len) = (&launch.merge, Tiling::<T::Record>::LEN);
    // SAFETY: the caller's promise. A share that ends within its piece does so at the end of a tile.
    unsafe {
        let Some(piece) = Piece::find(task, tile * len..(tile + 1) * len, which, space) else { return };
        let (inputs, Range { start, end }) = (piece.inputs(task, space), piece.share.clone());
        let from = if start == 0 { inputs.whole().start } else { split_of(launch, tile) };
        let to = if end == inputs.len() { inputs.whole().end } else { split_of(launch, tile + 1) };
        let merged = merge_tile(&inputs, (from, inputs.nearest(end, from, to)), |pick| pick.item);
        let (first, count) = (piece.start + start, (end - start) as u32);
        if piece.is_last_round {
            drain_tile::<_, Tiling<T::Record>>(
                merged,
                count,
                #[inline(always)]
                |offset, record| task.put(first + offset, record, faults),
            );
        } else {
            drain_tile::<_, Tiling<T::Record>>(merged, count, |offset, record| {
                Buffer::at(space.to).write(first + offset, record)
            });
        }
    }
}

/// # Safety
/// As for `Sorter::run`, by a whole block.
#[inline(always)]
pub unsafe fn run<T: Task>(task: &T, block: usize, launch: &Launch) -> Faults {
    arch::launch_bounds::<Tiling<T::Record>>();
    let (mut faults, len) = (Faults::default(), Tiling::<T::Record>::LEN);
    // SAFETY: the caller's promise; and a barrier follows each piece that another can.
    unsafe {
        if !T::IN_ROWS {
            merge_piece(task, block, 0, launch, &mut faults);
            return faults;
        }
        // Each lane looks for one piece. A block's tiles are spread out, since those with work to do come in clusters.
        let nth = |number: u32| (block + number as usize / 2 * arch::grid_dim_x() as usize, number as usize % 2);
        let (tile, which) = nth(warp::lane());
        let mut pieces =
            arch::warp_vote_ballot(Piece::find(task, tile * len..(tile + 1) * len, which, &launch.merge).is_some());
        while pieces != 0 {
            let (tile, which) = nth(pieces.trailing_zeros());
            merge_piece(task, tile, which, launch, &mut faults);
            arch::sync_threads();
            pieces &= pieces - 1;
        }
    }
    faults
}

/// # Safety
/// As for `Sorter::run`, with a tile that has items.
#[cfg(not(target_arch = "nvptx64"))]
pub unsafe fn run_on_cpu<T: Task>(task: &T, tile: usize, space: &MergeSpace) -> Faults {
    use crate::merge::view::merge;
    use crate::source::Source;

    let (mut faults, len) = (Faults::default(), tile_len::<T::Record>());
    for which in 0..2 {
        // SAFETY: the caller's promise; and the share is within the tile.
        unsafe {
            let Some(piece) = Piece::find(task, tile * len..(tile + 1) * len, which, space) else { continue };
            let Inputs { left, right, compare } = piece.inputs(task, space);
            merge(left, right, compare, |pick| pick.item).walk(piece.share.clone(), |index, record| {
                match piece.is_last_round {
                    true => task.put(piece.start + index, record, &mut faults),
                    false => Buffer::at(space.to).write(piece.start + index, record),
                }
            });
        }
    }
    faults
}
