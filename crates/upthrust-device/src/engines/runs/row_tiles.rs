//! Which rows end in each tile of a source, and the totals of those that cross from one tile to another. These are the
//! small kernels before and after [`TiledRows`](super::tiled_rows::TiledRows).

use core::marker::PhantomData;
use core::ops::Range;

use super::first_pass::LongRowFlag;
use crate::arch;
use crate::base::{Operation, Shape, TileLayout, Value, bisect, join};
use crate::engines::bins::table::BinTable;
use crate::engines::each_index::EachIndex;
use crate::engines::tuning::{FEWEST_FILLING_THREADS, ROWS_FILLED_BY_THREAD, longest_tiled_row, most_rows_of_tile};
use crate::protocol::{Buffer, Kernel, Launches, Sink, Source, Work};

/// The tiles of a source.
pub struct Tiling<S>(PhantomData<S>);

impl<S: Source> TileLayout for Tiling<S> {
    const SHAPE: Shape = Shape::tiled_rows(S::PROFILE, size_of::<S::Item>());
}

impl<S: Source> Tiling<S> {
    pub const LEN: usize = Self::SHAPE.tile();

    /// Even a source with no items has a tile, for its empty rows.
    #[inline(always)]
    pub fn count(items: usize) -> usize {
        items.div_ceil(Self::LEN).max(1)
    }
}

/// The columns of [`RowTiles::parts`]: a tile's total up to the end of its first row, and that after the end of its last.
pub const FRONT: usize = 0;
pub const BACK: usize = 1;

/// What the three kernels share. A row belongs to the tile that has its last item, or the last item before it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RowTiles<T> {
    pub long_row: LongRowFlag,
    /// The first row of each tile, and then the number of rows.
    first_rows: Buffer<usize>,
    /// It has a row for each tile.
    pub parts: BinTable<T>,
    /// The threads of the last kernel.
    threads: usize,
}

impl<T: Value> RowTiles<T> {
    /// Unless they are used, only the last kernel may be launched, and only with a flag that says not to try.
    #[inline(always)]
    pub fn new<S: Source<Item = T>>(
        on: &mut impl Launches,
        work: &Work<S>,
        long_row: LongRowFlag,
        are_used: bool,
    ) -> Self {
        let (tiles, rows) = (if are_used { Tiling::<S>::count(work.len()) } else { 0 }, work.source.row_count());
        let fillers = if on.runs_grids() { rows.div_ceil(ROWS_FILLED_BY_THREAD) } else { rows };
        Self {
            long_row,
            first_rows: Buffer::new(on, tiles + usize::from(are_used)),
            parts: BinTable::with_rows(on, tiles, 2),
            threads: if are_used { tiles.max(fillers.min(FEWEST_FILLING_THREADS)) } else { fillers },
        }
    }

    /// The rows of a tile.
    ///
    /// # Safety
    /// The first kernel must have run, and the tile must exist.
    #[inline(always)]
    pub unsafe fn rows_of(self, tile: usize) -> Range<usize> {
        // SAFETY: the caller's promise.
        unsafe { arch::read(self.first_rows.at(tile))..arch::read(self.first_rows.at(tile + 1)) }
    }

    /// The first kernel. It gives up if one block would have too many rows, or one thread of the last too many parts.
    ///
    /// # Safety
    /// Wherever it runs, the source must be ready to read. The tiles must have been made for it, and be in use.
    #[inline(always)]
    pub unsafe fn finding_rows<S: Source<Item = T>>(self, Work { source, range, .. }: Work<S>) -> impl Kernel {
        let (rows, items, tiles) = (source.row_count(), source.extent(), Tiling::<S>::count(range.len()));
        // SAFETY: the caller's promise. Only rows that exist are read, and each tile has one thread.
        EachIndex(tiles + 1, move |tile| unsafe {
            let (origin, ends_by) = (tile * Tiling::<S>::LEN, |row, position| source.row_start(row + 1) <= position);
            let first = if tile == 0 { 0 } else { bisect(0..rows, |row| ends_by(row, origin)) };
            arch::write(self.first_rows.at(tile), first);
            let excess = first + most_rows_of_tile(rows);
            let is_crowded = excess < rows && ends_by(excess, origin + Tiling::<S>::LEN);
            let is_long = first < rows && origin - source.row_start(first) > longest_tiled_row(items);
            if is_crowded || is_long || range != (0..items) {
                self.long_row.give_up();
            }
        })
    }

    /// The last kernel, which totals the first row of each tile but the first. If another has given up, it gives every row its
    /// initial value instead.
    ///
    /// # Safety
    /// Wherever it runs, the source must be ready to read, and the sink have room for each row. If the tiles are in use, the
    /// other two kernels must have run.
    #[inline(always)]
    pub unsafe fn joining_parts<S: Source<Item = T>>(
        self,
        Work { source, range, .. }: Work<S>,
        (initial, operation): (T, impl Operation<T>),
        sink: &impl Sink<T>,
    ) -> impl Kernel {
        // SAFETY: the caller's promise. The parts are those of tiles that the row has items in, and each row has one thread.
        EachIndex(self.threads, move |index| unsafe {
            if !self.long_row.all_are_short() {
                let mut row = index;
                while row < source.row_count() {
                    arch::keep_rolled();
                    _ = sink.put(row, initial);
                    row += self.threads;
                }
            } else if (1..Tiling::<S>::count(range.len())).contains(&index)
                && let rows = self.rows_of(index)
                && !rows.is_empty()
            {
                let (operator, front) =
                    (&|left, right| operation.apply(left, right), arch::read(self.parts.at(index, FRONT)));
                let backs = self.parts.fold(source.row_start(rows.start) / Tiling::<S>::LEN, index, 1, BACK, operator);
                _ = sink
                    .put(rows.start, join(backs, front, operator).map_or(initial, |total| operator(initial, total)));
            }
        })
    }
}
