//! A round of a sort, which merges runs of tiles in pairs.
//!
//! A row that takes part leaves its tile, so it is the first row of that tile or of the next. The main pass noted those.

use core::marker::PhantomData;
use core::ops::Range;

use super::sorter::{Buffer, Row, Task, tile_len};
use crate::fault::Faults;
use crate::kernel::{Grid, context};
use crate::launch::SortSpace;
use crate::merge::tuning::{SPANS_PER_SEARCH, sort_round};
use crate::merge::view::merge;
use crate::source::{Source, View, tabulate};
use crate::tile::{Layout, Span};
use crate::tuning::Shape;
use crate::{arch, block, expand};

struct Tiling<R>(PhantomData<R>);

impl<R> Layout for Tiling<R> {
    const SHAPE: Shape = sort_round(size_of::<R>());
}

impl<R> Tiling<R> {
    const WARP_BYTES: u32 = expand::workspace_bytes(Self::SHAPE, size_of::<R>() + size_of::<u32>());
}

pub fn grid<T: Task>(task: &T) -> Grid {
    let shape = Tiling::<T::Record>::SHAPE;
    Grid::new(shape, task.len(), SPANS_PER_SEARCH, shape.warps * Tiling::<T::Record>::WARP_BYTES)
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
    /// The piece that lies at some `positions` of a tile, in its first row (0) or in a later last one (1).
    #[inline(always)]
    unsafe fn find<T: Task>(
        task: &T,
        tile: usize,
        which: usize,
        positions: Range<usize>,
        space: &SortSpace,
    ) -> Option<Self> {
        let tile_len = tile_len::<T::Record>();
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
    unsafe fn merged<T: Task>(&self, task: &T, space: &SortSpace) -> impl View<Item = T::Record> {
        let buffer = Buffer::<T::Record>::at(space.from);
        // SAFETY: the pass before wrote all of a row that takes part in this one.
        let run = |start: usize, end: usize| tabulate(end - start, move |index| unsafe { buffer.read(start + index) });
        merge(run(self.start, self.middle), run(self.middle, self.end), task.comparison(), |pick| pick.item)
    }
}

/// # Safety
/// As for `Sorter::run`, by the whole block of a tile that has items.
#[inline(always)]
pub unsafe fn run<T: Task>(task: &T, tile: usize, space: &SortSpace) -> Faults {
    arch::launch_bounds::<Tiling<T::Record>>();
    let (mut context, shape) = (context(0, Tiling::<T::Record>::WARP_BYTES), Tiling::<T::Record>::SHAPE);
    let first = tile * tile_len::<T::Record>() + block::warp_index() as usize * SPANS_PER_SEARCH * shape.span();
    for which in 0..if T::IN_ROWS { arch::opaque(2) as usize } else { 1 } {
        // SAFETY: the caller's promise; and each position of the share is one lane's.
        unsafe {
            let positions = first..first + SPANS_PER_SEARCH * shape.span();
            let Some(piece) = Piece::find(task, tile, which, positions, space) else { continue };
            let (merged, mut cursor, mut rest) = (piece.merged(task, space), Default::default(), piece.share.clone());
            while !rest.is_empty() {
                Span::<Tiling<T::Record>>::nth(&rest, 0).specialise(
                    #[inline(always)]
                    |span| {
                        let batch = merged.load(span, &mut cursor, &mut context);
                        let (span, position) = (span.refreshed(), piece.start + span.position(0));
                        let distance = Span::<Tiling<T::Record>>::distance;
                        if piece.is_last_round {
                            for item in 0..Tiling::<T::Record>::ITEMS {
                                if let Some(record) = batch.get(span, item) {
                                    task.put(position + distance(item), record, &mut context.faults);
                                }
                            }
                        } else {
                            for item in 0..Tiling::<T::Record>::ITEMS {
                                if let Some(record) = batch.get(span, item) {
                                    Buffer::at(space.to).write(position + distance(item), record);
                                }
                            }
                        }
                    },
                );
                rest.start += shape.span();
            }
        }
    }
    context.faults
}

/// # Safety
/// As for `Sorter::run`, with a tile that has items.
#[cfg(not(target_arch = "nvptx64"))]
pub unsafe fn run_on_cpu<T: Task>(task: &T, tile: usize, space: &SortSpace) -> Faults {
    let (mut faults, first) = (Faults::default(), tile * tile_len::<T::Record>());
    for which in 0..2 {
        // SAFETY: the caller's promise; and the share is within the tile.
        unsafe {
            let positions = first..first + tile_len::<T::Record>();
            let Some(piece) = Piece::find(task, tile, which, positions, space) else { continue };
            piece.merged(task, space).walk(piece.share.clone(), |index, record| match piece.is_last_round {
                true => task.put(piece.start + index, record, &mut faults),
                false => Buffer::at(space.to).write(piece.start + index, record),
            });
        }
    }
    faults
}
