//! Totals and scans down the columns of a matrix that is stored by rows.
//!
//! The rows are cut into bands, and a thread takes one column of one band, so neighbouring threads read neighbouring
//! items. The bands' totals are then combined in order. A scan by bands reads the matrix twice, so a wide one goes by
//! [`Strips`] instead.

use super::tuning::{
    COLUMN_ITEMS_AT_ONCE, COLUMN_THREADS, SCANNED_BANDS_PER_WARP, SHORTEST_BAND, SMALLEST_UNBANDED_SCAN,
};
use crate::arch;
use crate::base::{Faults, TileLayout, Value, join};
use crate::engines::bins::table::BinTable;
use crate::engines::each_index::EachIndex;
use crate::engines::strips::{self, Strips};
use crate::protocol::{
    Accepts, Algorithm, Checked, Division, Fusing, Kernel, Launches, Length, Nth, Room, Sink, Terms, View, Work,
};

/// A view as a matrix, and an operator.
struct Bands<'a, V, F> {
    work: Work<'a, V>,
    columns: usize,
    operator: F,
}

impl<V: View, F: Fn(V::Item, V::Item) -> V::Item + Value> Bands<'_, V, F> {
    /// A table with a row for each band.
    #[inline(always)]
    fn table(&self, on: &mut impl Launches, most_bands: usize) -> BinTable<V::Item> {
        let (columns, threads) = (self.columns.max(1), COLUMN_THREADS[usize::from(!on.runs_grids())]);
        let bands = (self.work.range.end / columns / SHORTEST_BAND).min(threads / columns).clamp(1, most_bands);
        BinTable::with_rows(on, bands, self.columns)
    }

    /// Folds one cell of the table from `total` on, and calls `visit` with each position and the total up to there.
    ///
    /// # Safety
    /// The view must be ready to read, and the launch valid.
    #[inline(always)]
    unsafe fn fold(
        &self,
        bands: usize,
        cell: usize,
        mut total: Option<V::Item>,
        visit: impl Fn(usize, V::Item),
    ) -> Option<V::Item> {
        let (Work { source, range, launch }, columns) = (&self.work, self.columns.max(1));
        let band_len = range.end.div_ceil(columns).div_ceil(bands.max(1)) * columns;
        let (mut position, end) =
            (cell / columns * band_len + cell % columns, range.end.min((cell / columns + 1) * band_len));
        let (at_once, mut faults) =
            (if size_of::<V::Item>() <= 16 { COLUMN_ITEMS_AT_ONCE } else { 1 }, Faults::default());
        while position < end {
            let mut items = [None; COLUMN_ITEMS_AT_ONCE];
            let is_whole = position >= range.start && position + (at_once - 1) * columns < end;
            let mut read = |step: usize| {
                // SAFETY: only steps within the range are read.
                faults.ok(unsafe { source.read(position + step * columns) }).flatten()
            };
            if is_whole {
                for step in 0..at_once {
                    items[step] = read(step);
                }
            } else if position >= range.start {
                items[0] = read(0);
            }
            for step in 0..at_once {
                if let Some(item) = items[step] {
                    let through = if let Some(total) = total { (self.operator)(total, item) } else { item };
                    visit(position + step * columns, through);
                    total = Some(through);
                }
            }
            position += if is_whole { at_once * columns } else { columns };
        }
        // SAFETY: the caller's promise.
        unsafe { launch.report(faults) };
        total
    }

    /// The kernel that fills the table.
    ///
    /// # Safety
    /// As for `fold`, wherever it runs.
    #[inline(always)]
    unsafe fn totalling(&self, table: BinTable<V::Item>) -> impl Kernel {
        // SAFETY: the caller's promise, and each cell has one thread.
        EachIndex(table.rows * table.bins, move |cell| unsafe {
            arch::write(table.at(0, cell), self.fold(table.rows, cell, None, |_, _| ()))
        })
    }
}

/// The total of an initial value and each column. The view's number of rows must be the matrix's number of columns.
#[derive(Clone, Copy)]
pub struct TotallingColumns<T, F> {
    pub initial: T,
    pub operator: F,
}

impl<V: View, F: Fn(V::Item, V::Item) -> V::Item + Value> Algorithm<V> for TotallingColumns<V::Item, F> {
    type Item = V::Item;
    const TERMS: Terms = Terms { kernels: 3, ..Terms::one_kernel(Length::PerRow, Division::Indivisible) };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<V::Item>>) {
        let (Self { initial, operator }, sink) = (*self, &output.sink_for(Length::PerRow));
        let bands = Bands { columns: input.work().source.row_count(), work: input.work(), operator };
        let table = bands.table(on, usize::MAX);
        // SAFETY: the view is checked, each launch follows the one that it needs, and the sink has room for each column.
        unsafe {
            on.launch_with(Nth::<0>, table, |table| bands.totalling(table));
            if on.when(table.needs_groups()) {
                on.launch_with(Nth::<1>, table, |table| {
                    EachIndex(table.groups(), move |group| table.fold_group(group, table.bins, &operator))
                });
            }
            on.begin_writing();
            on.launch_with(Nth::<2>, table, |table| {
                EachIndex(table.bins, move |column| {
                    _ = sink
                        .put(column, join(Some(initial), table.total(column, &operator), &operator).unwrap_or(initial))
                })
            });
        }
    }
}

impl<V: View, F: Fn(V::Item, V::Item) -> V::Item + Value> Fusing<V> for TotallingColumns<V::Item, F> {
    const ACCEPTS: Accepts = Accepts::Maps;
}

/// The running totals of each column.
#[derive(Clone, Copy)]
pub struct ScanningColumns<F> {
    pub columns: usize,
    pub operator: F,
}

impl<V: View, F: Fn(V::Item, V::Item) -> V::Item + Value> Algorithm<V> for ScanningColumns<F> {
    type Item = V::Item;
    const TERMS: Terms = Terms { kernels: 4, ..Terms::one_kernel(Length::PerPosition, Division::Indivisible) };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<V::Item>>) {
        let (Self { columns, operator }, sink) = (*self, &output.sink_for(Length::PerPosition));
        let bands = &Bands { work: input.work(), columns, operator };
        let (Work { source, range, launch }, warps) = (&bands.work, strips::Tiling::<V::Item>::SHAPE.warps as usize);
        let (rows, (fewest_rows, fewest_columns)) = (source.row_count(), SMALLEST_UNBANDED_SCAN);
        let is_whole = *range == (0..source.extent());
        let has_bands = !(on.runs_grids() && warps > 1 && is_whole && rows >= fewest_rows && columns >= fewest_columns);
        let table = bands.table(on, if has_bands { warps * SCANNED_BANDS_PER_WARP } else { 1 });
        // SAFETY: the view is checked, and each launch follows the one that it needs. A cell of the table has one thread, and
        // so has each position, for which the sink has room if it is within the range.
        unsafe {
            if on.when(!has_bands) {
                let read = |position| {
                    source.read(position).unwrap_or_else(|fault| {
                        launch.report(Faults(fault.pack()));
                        None
                    })
                };
                let write = |position, total: Option<V::Item>| {
                    if let Some(total) = total.filter(|_| position < range.end) {
                        _ = sink.put(position, total);
                    }
                };
                on.launch(Nth::<3>, Strips { rows, columns, read, write, operator });
            }
            if on.when(table.rows > 1) {
                on.launch_with(Nth::<0>, table, |table| bands.totalling(table));
                on.launch_with(Nth::<1>, table, |table| Strips {
                    rows: table.rows,
                    columns: table.bins,
                    read: move |cell| arch::read(table.at(0, cell)),
                    write: move |cell, total| arch::write(table.at(0, cell), total),
                    operator,
                });
                on.begin_writing();
            }
            if on.when(has_bands) {
                on.launch_with(Nth::<2>, table, |table| {
                    EachIndex(table.rows * table.bins, move |cell: usize| {
                        let before = cell.checked_sub(table.bins).and_then(|above| arch::read(table.at(0, above)));
                        bands.fold(table.rows, cell, before, |position, total| _ = sink.put(position, total));
                    })
                });
            }
        }
    }
}

impl<V: View, F: Fn(V::Item, V::Item) -> V::Item + Value> Fusing<V> for ScanningColumns<F> {
    const ACCEPTS: Accepts = Accepts::Maps;
}
