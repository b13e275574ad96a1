//! A round of a sort, which merges runs of tiles in pairs.
//!
//! Only rows that cross the edge of a tile still need merging. Such a row holds the first position of some tile, so the
//! table of each tile's first row, which the tiles' sort wrote, lists them all. A tile has parts of at most two: its own
//! first row, and the next tile's.

use core::ops::Range;

use super::{Buffer, MergeSpace, Task, tile_len};
use crate::arch;
use crate::base::Faults;
use crate::coop::warp;
use crate::engines::merge::splits::FindSplits;
use crate::engines::merge::tiled;
use crate::engines::merge::tiled::{drain_tile, merge_tile};
use crate::engines::merge::tuning::{ENOUGH_MERGING_BLOCKS, MOST_TILES_PER_BLOCK};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Source;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, View};
use crate::views::generated::tabulate;
#[cfg(not(target_arch = "nvptx64"))]
use crate::views::merge::inputs::Pick;
use crate::views::merge::inputs::{Comparison, Inputs};
#[cfg(not(target_arch = "nvptx64"))]
use crate::views::merge::merging::Merging;

type Tiling<R> = tiled::Tiling<R, R>;

fn grid<T: Task>(task: &T, gpu: GpuSize) -> Grid {
    let grid = Tiling::<T::Record>::grid(task.len());
    let tiles =
        if T::IN_ROWS { (grid.blocks / gpu.scale(ENOUGH_MERGING_BLOCKS)).clamp(1, MOST_TILES_PER_BLOCK) } else { 1 };
    // An odd number shares no period with the edges of runs.
    Grid { blocks: grid.blocks.div_ceil(tiles) | usize::from(tiles > 1), ..grid }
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
/// The methods need what a kernel's bodies do.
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
        let row = unsafe { if T::IN_ROWS { arch::read(space.rows.add(tile + which)) } else { task.row_at(0, None).0 } };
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

/// The kernel that finds the split at the start of each of the merge's tiles, where that lies in a piece.
///
/// # Safety
/// It may be launched only for the round that the space describes.
#[inline(always)]
pub unsafe fn find_splits<T: Task>(task: T, space: MergeSpace) -> impl Kernel {
    let tile_len = Tiling::<T::Record>::LEN;
    FindSplits::new(
        space.splits,
        (task.len(), tile_len),
        // SAFETY: the caller's promise; and a share is within its piece.
        #[inline(always)]
        move |position| unsafe {
            let task = &task;
            let piece = match Piece::find(task, position..position + 1, 0, &space) {
                None if T::IN_ROWS => Piece::find(task, position..position + 1, 1, &space),
                piece => piece,
            }?;
            let inputs = piece.inputs(task, &space);
            Some(inputs.split_in_units::<false>(
                piece.share.start,
                inputs.whole().start,
                tile_len,
                &mut Faults::default(),
            ))
        },
    )
}

/// Merges one of the two pieces, as for `Piece::find`, of one of the merge's own tiles.
///
/// # Safety
/// As for a kernel's bodies, by a whole block, with its shared memory out of use.
#[inline(always)]
unsafe fn merge_piece<T: Task>(task: &T, tile: usize, which: usize, space: &MergeSpace, faults: &mut Faults) {
    let len = Tiling::<T::Record>::LEN;
    // SAFETY: the caller's promise. A share that ends within its piece does so at the end of a tile.
    unsafe {
        let Some(piece) = Piece::find(task, tile * len..(tile + 1) * len, which, space) else { return };
        let (inputs, Range { start, end }) = (piece.inputs(task, space), piece.share.clone());
        let from = if start == 0 { inputs.whole().start } else { space.splits.of(tile) };
        let to = if end == inputs.len() { inputs.whole().end } else { space.splits.of(tile + 1) };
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
/// As for a kernel's bodies, by a whole block.
#[inline(always)]
unsafe fn run<T: Task>(task: &T, block: usize, space: &MergeSpace) -> Faults {
    arch::launch_bounds::<Tiling<T::Record>>();
    let (mut faults, len) = (Faults::default(), Tiling::<T::Record>::LEN);
    // SAFETY: the caller's promise; and a barrier follows each piece that another can.
    unsafe {
        if !T::IN_ROWS {
            merge_piece(task, block, 0, space, &mut faults);
            return faults;
        }
        // Each lane looks for one piece. A block's tiles are spread out, since those with work to do come in clusters.
        let nth = |number: u32| (block + number as usize / 2 * arch::grid_dim_x() as usize, number as usize % 2);
        let (tile, which) = nth(warp::lane());
        let mut pieces =
            arch::warp_vote_ballot(Piece::find(task, tile * len..(tile + 1) * len, which, space).is_some());
        while pieces != 0 {
            let (tile, which) = nth(pieces.trailing_zeros());
            merge_piece(task, tile, which, space, &mut faults);
            arch::sync_threads();
            pieces &= pieces - 1;
        }
    }
    faults
}

/// # Safety
/// As for a kernel's bodies, with a tile that has items.
#[cfg(not(target_arch = "nvptx64"))]
unsafe fn run_on_cpu<T: Task>(task: &T, tile: usize, space: &MergeSpace) -> Faults {
    let (mut faults, len) = (Faults::default(), tile_len::<T::Record>());
    for which in 0..2 {
        // SAFETY: the caller's promise; and the share is within the tile.
        unsafe {
            let Some(piece) = Piece::find(task, tile * len..(tile + 1) * len, which, space) else { continue };
            let merging = Merging { inputs: piece.inputs(task, space), make: |pick: Pick<_>| pick.item };
            merging.walk(piece.share.clone(), |index, record| match piece.is_last_round {
                true => task.put(piece.start + index, record, &mut faults),
                false => Buffer::at(space.to).write(piece.start + index, record),
            });
        }
    }
    faults
}

/// Merges the runs of one round. On a GPU it follows [`find_splits`].
pub struct MergeRound<T>(pub T, pub MergeSpace);

impl<T: Task> Kernel for MergeRound<T> {
    #[inline(always)]
    fn grid(&self, gpu: GpuSize) -> Grid {
        grid(&self.0, gpu)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { launch.report(run(&self.0, arch::block_idx_x() as usize, &self.1)) }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let tiles = self.0.len().div_ceil(tile_len::<T::Record>());
        // SAFETY: the caller's promise; and each tile writes its own positions.
        cores.for_each(tiles, &|tile| unsafe { launch.report(run_on_cpu(&self.0, tile, &self.1)) });
    }
}
