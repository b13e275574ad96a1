//! The total of each row of a source, in two passes. The first gives every row a value, which is nearly always its
//! total. Otherwise the second visits the rows that have items.

use crate::base::{Operation, Value, join};
use crate::engines::runs::first_pass::{LongRowFlag, fill_rows};
use crate::engines::runs::rows::RowTotals;
use crate::engines::runs::staged_rows::StagedRows;
use crate::engines::runs::walked_rows::WalkedRows;
use crate::engines::runs::{staged_rows, walked_rows};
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

impl<S: Source, O: Operation<S::Item> + Value> Algorithm<S> for TotallingRows<S::Item, O> {
    type Item = S::Item;
    const TERMS: Terms =
        Terms { kernels: 2, length: Length::PerRow, division: Division::Indivisible, can_fail: O::IS_CHECKED };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<S::Item>>) {
        const { assert!(!(S::PROFILE.filters && O::IS_CHECKED), "the rows of a filter are not checked") };
        let (&Self { initial, operation }, sink) = (self, &output.sink_for(Length::PerRow));
        let operator = move |left, right| operation.apply(left, right);
        let has_flag = const { staged_rows::suits::<S>() || walked_rows::suits::<S>() && !O::IS_CHECKED };
        let flag = LongRowFlag(on.zeroed(has_flag.into()));
        // SAFETY: the source is checked, and the sink has room for each row. The second kernel's source drops no item.
        unsafe {
            if const { staged_rows::suits::<S>() && S::PROFILE.filters } {
                on.launch_with(Nth::<0>, flag, |long_row| StagedRows {
                    work: input.through(Densifying(|item| item)).work(),
                    initial: Some(initial),
                    operation: |left, right| join(left, right, &operator),
                    sink: StepSink(Mapping(move |total: Option<S::Item>| total.unwrap_or(initial)), sink),
                    long_row,
                });
            } else if const { staged_rows::suits::<S>() } {
                let work = input.work();
                on.launch_with(Nth::<0>, flag, |long_row| StagedRows { work, initial, operation, sink, long_row });
            } else if const { walked_rows::suits::<S>() && !O::IS_CHECKED } {
                let work = input.work();
                on.launch_with(Nth::<0>, flag, |long_row| WalkedRows { work, initial, operator, sink, long_row });
            } else {
                on.launch(Nth::<0>, fill_rows(&input.work(), initial, sink));
            }
            if const { S::PROFILE.filters } {
                let finish = move |total: Option<S::Item>| total.map_or(initial, |total| operator(initial, total));
                on.launch_with(Nth::<1>, flag, |flag| RowTotals {
                    work: input.through(Densifying(|item| item)).work(),
                    operation: |left, right| join(left, right, &operator),
                    sink: StepSink(Mapping(finish), sink),
                    long_row: has_flag.then_some(flag),
                });
            } else {
                on.launch_with(Nth::<1>, flag, |flag| RowTotals {
                    work: input.work(),
                    operation,
                    sink: StepSink(Mapping(move |total| operator(initial, total)), sink),
                    long_row: has_flag.then_some(flag),
                });
            }
        }
    }
}

impl<S: Source, O: Operation<S::Item> + Value> Fusing<S> for TotallingRows<S::Item, O> {
    const ACCEPTS: Accepts = Accepts::Sinks;
}
