//! The total of each row of a source, in two passes. The first gives every row a value, which is nearly always its
//! total. Otherwise the second visits the rows that have items.

use core::ptr;

use crate::base::{Operation, Value, join};
use crate::engines::runs::first_pass::{LongRowFlag, fill_rows};
use crate::engines::runs::rows::RowTotals;
use crate::engines::runs::short_rows::ShortRows;
use crate::engines::runs::staged_rows::StagedRows;
use crate::engines::runs::walked_rows::WalkedRows;
use crate::engines::runs::{short_rows, staged_rows, walked_rows};
use crate::engines::tuning::{
    LONGEST_SHORT_MEAN, LONGEST_WALKED_MEAN, SHORTEST_LONG_MEAN, WIDEST_NARROW_ROW_ITEM, most_staged_row_items,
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

/// How the first pass tries to total the rows.
#[derive(Clone, Copy, PartialEq)]
enum FirstPass {
    /// It does not.
    Fill,
    /// A thread takes each row.
    ByThread,
    Staged,
}

impl FirstPass {
    /// The quickest for that many items and rows.
    #[inline(always)]
    fn of<S: Source, O: Operation<S::Item>>(items: usize, rows: usize) -> Self {
        let is_mean_within = |longest: usize| items <= rows.saturating_mul(longest);
        let is_middling = !is_mean_within(LONGEST_SHORT_MEAN) && is_mean_within(SHORTEST_LONG_MEAN - 1);
        if short_rows::suits::<S>() && is_mean_within(LONGEST_SHORT_MEAN)
            || walked_rows::suits::<S>() && !O::IS_CHECKED && is_mean_within(LONGEST_WALKED_MEAN)
        {
            Self::ByThread
        } else if staged_rows::suits::<S>()
            && is_mean_within(most_staged_row_items(items))
            && (!is_middling || size_of::<S::Item>() > WIDEST_NARROW_ROW_ITEM)
        {
            Self::Staged
        } else {
            Self::Fill
        }
    }
}

impl<S: Source, O: Operation<S::Item> + Value> Algorithm<S> for TotallingRows<S::Item, O> {
    type Item = S::Item;
    const TERMS: Terms = Terms {
        kernels: if staged_rows::suits::<S>() { 3 } else { 2 },
        length: Length::PerRow,
        division: Division::Indivisible,
        can_fail: O::IS_CHECKED,
    };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<S::Item>>) {
        const { assert!(!(S::PROFILE.filters && O::IS_CHECKED), "the rows of a filter are not checked") };
        let (&Self { initial, operation }, sink) = (self, &output.sink_for(Length::PerRow));
        let operator = move |left, right| operation.apply(left, right);
        let (pass, work) = (FirstPass::of::<S, O>(input.most_items(), input.work().source.row_count()), input.work());
        let flag = LongRowFlag(if pass == FirstPass::Fill { ptr::null_mut() } else { on.zeroed(1) });
        // SAFETY: the source is checked, and the sink has room for each row. The main pass's source drops no item.
        unsafe {
            if const { staged_rows::suits::<S>() } && on.when(pass == FirstPass::Staged) {
                if const { S::PROFILE.filters } {
                    on.launch_with(Nth::<2>, flag, |long_row| StagedRows {
                        work: input.through(Densifying(|item| item)).work(),
                        initial: Some(initial),
                        operation: |left, right| join(left, right, &operator),
                        sink: StepSink(Mapping(move |total: Option<S::Item>| total.unwrap_or(initial)), sink),
                        long_row,
                    });
                } else {
                    let work = input.work();
                    on.launch_with(Nth::<2>, flag, |long_row| StagedRows { work, initial, operation, sink, long_row });
                }
            }
            if on.when(pass != FirstPass::Staged) {
                if const { short_rows::suits::<S>() } {
                    on.launch_with(Nth::<0>, flag, |long_row| ShortRows { work, initial, operation, sink, long_row });
                } else if const { walked_rows::suits::<S>() && !O::IS_CHECKED } {
                    on.launch_with(Nth::<0>, flag, |long_row| WalkedRows { work, initial, operator, sink, long_row });
                } else {
                    on.launch(Nth::<0>, fill_rows(&work, initial, sink));
                }
            }
            if const { S::PROFILE.filters } {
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
            }
        }
    }
}

impl<S: Source, O: Operation<S::Item> + Value> Fusing<S> for TotallingRows<S::Item, O> {
    const ACCEPTS: Accepts = Accepts::Sinks;
}
