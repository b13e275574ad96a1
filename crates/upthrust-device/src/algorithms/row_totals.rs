//! The total of each row of a source, in two passes. The first gives every row a value, which is nearly always its
//! total. Otherwise the second visits the rows that have items.

use crate::base::{Operation, Value, join, static_if};
use crate::engines::runs::first_pass::{LongRowFlag, fill_rows};
use crate::engines::runs::row_tiles::RowTiles;
use crate::engines::runs::rows::RowTotals;
use crate::engines::runs::short_rows::ShortRows;
use crate::engines::runs::staged_rows::StagedRows;
use crate::engines::runs::tiled_rows::TiledRows;
use crate::engines::runs::walked_rows::WalkedRows;
use crate::engines::runs::{short_rows, staged_rows, tiled_rows, walked_rows};
use crate::engines::tuning::{
    FEWEST_TILED_ROW_ITEMS, LONGEST_SHORT_MEAN, LONGEST_WALKED_MEAN, MOST_ROWS_PER_TILED_ITEM, longest_tiled_row,
    most_staged_row_items,
};
use crate::protocol::{
    Accepts, Algorithm, Checked, Division, Fusing, Launches, Length, Nth, Room, Sink, Source, StepSink, Terms,
};
use crate::views::stage::Densifying;
use crate::views::steps::Mapping;

/// The total of `initial` and each row's items. The origin of a checked operation must be `initial`.
#[derive(Clone, Copy)]
pub struct TotallingRows<T, O> {
    /// What comes before the first item of each row.
    pub initial: T,
    /// It must be associative.
    pub operation: O,
}

/// Whether the mean length of a source's rows is at most this.
#[inline(always)]
fn is_mean_within<S: Source>(input: &Checked<S>, longest: usize) -> bool {
    input.most_items() <= input.work().source.row_count().saturating_mul(longest)
}

impl<T: Value, O: Operation<T> + Value> TotallingRows<T, O> {
    /// Launches the first pass over a source that drops no item.
    ///
    /// # Safety
    /// The sink must have room for each row.
    #[inline(always)]
    unsafe fn first_pass<S: Source<Item = T>>(
        self,
        on: &mut impl Launches,
        input: Checked<S>,
        sink: &impl Sink<T>,
    ) -> LongRowFlag {
        let (Self { initial, operation }, items, rows) = (self, input.most_items(), input.work().source.row_count());
        // SAFETY: the source is checked, the sink has room, and each launch follows those that it needs.
        unsafe {
            static_if!(if const { tiled_rows::suits::<S>() } {
                let is_short =
                    short_rows::suits::<S>() && on.runs_grids() && is_mean_within(&input, LONGEST_SHORT_MEAN);
                let is_tiled = !is_short
                    && on.runs_grids()
                    && items >= FEWEST_TILED_ROW_ITEMS.max(rows / MOST_ROWS_PER_TILED_ITEM)
                    && is_mean_within(&input, longest_tiled_row(items));
                let long_row = LongRowFlag::new(on, is_short || is_tiled);
                if const { short_rows::suits::<S>() } && on.when(is_short) {
                    let work = input.work();
                    on.launch_with(Nth::<4>, long_row, |long_row| ShortRows {
                        work,
                        initial,
                        operation,
                        sink,
                        long_row,
                    });
                }
                let tiles = RowTiles::new(on, &input.work(), long_row, is_tiled);
                if on.when(is_tiled) {
                    on.launch_with(Nth::<2>, tiles, |tiles| tiles.finding_rows(input.work()));
                    let work = input.work();
                    on.launch_with(Nth::<3>, tiles, |tiles| TiledRows { work, initial, operation, sink, tiles });
                }
                if on.when(!is_short) {
                    on.launch_with(Nth::<0>, tiles, |tiles| {
                        tiles.joining_parts(input.work(), (initial, operation), sink)
                    });
                }
                long_row
            } else if const { staged_rows::suits::<S>() && !O::IS_CHECKED } {
                let (is_staged, work) = (is_mean_within(&input, most_staged_row_items(items)), input.work());
                let flag = LongRowFlag::new(on, is_staged);
                if on.when(is_staged) {
                    on.launch_with(Nth::<2>, flag, |long_row| StagedRows { work, initial, operation, sink, long_row });
                }
                if on.when(!is_staged) {
                    on.launch(Nth::<0>, fill_rows(&input.work(), initial, sink));
                }
                flag
            } else {
                on.launch(Nth::<0>, fill_rows(&input.work(), initial, sink));
                LongRowFlag::new(on, false)
            })
        }
    }
}

impl<S: Source, O: Operation<S::Item> + Value> Algorithm<S> for TotallingRows<S::Item, O> {
    type Item = S::Item;
    const TERMS: Terms = Terms {
        kernels: if S::PROFILE.steps { 2 } else { 5 },
        length: Length::PerRow,
        division: Division::Indivisible,
        can_fail: O::IS_CHECKED,
    };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<S::Item>>) {
        const { assert!(!(S::PROFILE.filters && O::IS_CHECKED), "the rows of a filter are not checked") };
        let (&Self { initial, operation }, sink) = (self, &output.sink_for(Length::PerRow));
        let operator = move |left, right| operation.apply(left, right);
        // SAFETY: the source is checked, and the sink has room for each row. Only a walk is given a source that drops items.
        unsafe {
            let flag = static_if!(if const { walked_rows::suits::<S>() && !O::IS_CHECKED } {
                let (flag, work) = (LongRowFlag::new(on, is_mean_within(&input, LONGEST_WALKED_MEAN)), input.work());
                on.launch_with(Nth::<0>, flag, |long_row| WalkedRows { work, initial, operator, sink, long_row });
                flag
            } else if const { S::PROFILE.filters } {
                let of_kept = TotallingRows {
                    initial: Some(initial),
                    operation: move |left, right| join(left, right, &operator),
                };
                let unwrapping = StepSink(Mapping(move |total: Option<S::Item>| total.unwrap_or(initial)), sink);
                of_kept.first_pass(on, input.through(Densifying(|item| item)), &unwrapping)
            } else {
                self.first_pass(on, input.again(), sink)
            });
            static_if!(if const { S::PROFILE.filters } {
                let finish = move |total: Option<S::Item>| total.map_or(initial, |total| operator(initial, total));
                on.launch_with(Nth::<1>, flag, |long_row| RowTotals {
                    work: input.through(Densifying(|item| item)).work(),
                    operation: |left, right| join(left, right, &operator),
                    sink: StepSink(Mapping(finish), sink),
                    long_row,
                });
            } else {
                on.launch_with(Nth::<1>, flag, |long_row| RowTotals {
                    work: input.work(),
                    operation,
                    sink: StepSink(Mapping(move |total| operator(initial, total)), sink),
                    long_row,
                });
            })
        }
    }
}

impl<S: Source, O: Operation<S::Item> + Value> Fusing<S> for TotallingRows<S::Item, O> {
    const ACCEPTS: Accepts = Accepts::Sinks;
}
