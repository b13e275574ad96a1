//! Pipelines on runs of equal keys, and on the rows of a jagged array.

use upthrust::internal::{
    Combine, Format, Heads, Planned, Plus, ScanningRuns, Scatter, ScatterIndices, TotallingRows, TotallingRuns, effect,
    recode,
};
use upthrust::prelude::*;

use super::{Adding, Arithmetic, Checking, Ranking};

// The arithmetics are listed anew for each pipeline. The builder does not expand macros, so it would take all that a macro
// declared for one cheap site, and could not share them out among its batches.

/// Unless the scan is exclusive, `initial` must be zero.
#[pipeline(
    A = [Adding<u8>, Adding<u16>, Adding<u32>, Adding<u64>, Adding<f32>, Adding<f64>],
    #[cfg(feature = "half")] A = [Adding<f16>, Adding<bf16>],
    A = [Checking<u8>, Checking<u16>, Checking<u32>, Checking<u64>],
    A = [Ranking<u8>, Ranking<u16>, Ranking<u32>, Ranking<u64>],
    H = [u8, u32],
)]
pub fn scan_runs<A: Arithmetic, H: Number>(
    heads: Slice<H>,
    format: Format,
    are_flags: bool,
    values: Slice<<A as Arithmetic>::Number>,
    combine: Combine,
    initial: u64,
    is_exclusive: bool,
) -> impl Scan<Item = A::Number> {
    // The values are loaded first, so that they are under way while the marks are compared.
    let items = values.zip(Heads::<_, 4>::new(heads, format, are_flags));
    let items = items.map(move |(value, is_head)| (is_head, A::enter(combine, value)));
    let initial = A::enter(combine, Number::from_bits(initial));
    let scan =
        ScanningRuns { exclusive_from: is_exclusive.then_some(initial), operator: A::operation(combine, initial) };
    recode(Planned::new(items, scan), move |total| A::leave(combine, total))
}

/// # Safety
/// The keys must be as many as the values, and their output as long as the totals'. Both must be aligned.
#[pipeline(
    A = [Adding<u8>, Adding<u16>, Adding<u32>, Adding<u64>, Adding<f32>, Adding<f64>],
    #[cfg(feature = "half")] A = [Adding<f16>, Adding<bf16>],
    A = [Checking<u8>, Checking<u16>, Checking<u32>, Checking<u64>],
    A = [Ranking<u8>, Ranking<u16>, Ranking<u32>, Ranking<u64>],
    H = [u8, u16, u32, u64],
)]
#[allow(clippy::too_many_arguments)]
pub unsafe fn reduce_runs<A: Arithmetic, H: Number>(
    heads: Slice<H>,
    format: Format,
    are_flags: bool,
    values: Slice<<A as Arithmetic>::Number>,
    combine: Combine,
    keys: Slice<u8>,
    key_format: Format,
    first_keys: SliceMut<u8>,
) -> impl Totals<Item = A::Number> {
    // With a lower cost, checked sums would spill.
    let items = Heads::<_, 5>::new(heads, format, are_flags).zip(values.map(move |value| A::enter(combine, value)));
    let operation = A::operation(combine, Number::from_bits(0));
    // SAFETY: the caller's promise.
    let totals = unsafe { TotallingRuns::new(operation, keys, key_format, first_keys) };
    recode(Planned::new(items, totals), move |total| A::leave(combine, total))
}

#[pipeline(
    A = [Adding<u8>, Adding<u16>, Adding<u32>, Adding<u64>, Adding<f32>, Adding<f64>],
    #[cfg(feature = "half")] A = [Adding<f16>, Adding<bf16>],
    A = [Checking<u8>, Checking<u16>, Checking<u32>, Checking<u64>],
    A = [Ranking<u8>, Ranking<u16>, Ranking<u32>, Ranking<u64>],
)]
pub fn reduce_rows<A: Arithmetic>(
    values: Slice<<A as Arithmetic>::Number>,
    segments: Segments,
    combine: Combine,
    initial: u64,
) -> impl Totals<Item = A::Number> {
    let rows = values.in_rows(segments).map(move |value| A::enter(combine, value));
    let initial = A::enter(combine, Number::from_bits(initial));
    let totals = TotallingRows { initial, operation: A::operation(combine, initial) };
    recode(Planned::new(rows.items(), totals), move |total| A::leave(combine, total))
}

/// # Safety
/// As for `reduce_runs`.
#[pipeline(H = [u8, u16, u32, u64])]
pub unsafe fn count_runs<H: Number>(
    heads: Slice<H>,
    format: Format,
    are_flags: bool,
    keys: Slice<u8>,
    key_format: Format,
    first_keys: SliceMut<u8>,
) -> impl Totals<Item = usize> {
    let ones = Heads::<_, 4>::new(heads, format, are_flags).map(|is_head| (is_head, 1));
    // SAFETY: the caller's promise.
    Planned::new(ones, unsafe { TotallingRuns::new(Plus, keys, key_format, first_keys) })
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn head_flags<T: Number>(keys: Slice<T>, format: Format) -> impl View<Item = bool> {
    keys.map_adjacent(move |previous, key| previous.is_none_or(|previous| !format.are_equal_at_size(previous, key)))
}

#[pipeline(T = [u8, u16, u32, u64])]
pub fn dedup<T: Number>(items: Slice<T>, format: Format) -> impl Source<Item = T> {
    items.dedup_by(move |&left, &right| format.are_equal_at_size(left, right))
}

#[pipeline]
pub fn flag_row_heads(segments: Segments, flags: SliceMut<bool>) -> impl Store {
    let heads = segments.filter_map(|(start, end)| (start < end).then_some((start, true)));
    // SAFETY: no two rows with items start at one position.
    effect(heads, unsafe { Scatter::knowing(ScatterIndices::Trusted, flags) })
}

#[pipeline]
pub fn flags_in_rows(flags: Slice<bool>, segments: Segments) -> impl Totals<Item = usize> {
    Planned::new(flags.in_rows(segments).map(usize::from).items(), TotallingRows { initial: 0, operation: Plus })
}

/// For each item, its rank in its row or else the number of that row.
#[pipeline]
pub fn places(segments: Segments, wants_rank: bool) -> impl View<Item = usize> {
    counting(0..segments.len()).expand_over(segments, move |row, rank| if wants_rank { rank } else { row })
}

/// Where each row of two arrays starts once they are joined row by row. The last is the end of them all.
#[pipeline]
pub fn joined_starts(left: Slice<usize>, right: Slice<usize>, firsts: [usize; 2]) -> impl View<Item = (usize, usize)> {
    left.zip(right).enumerate().map(move |(row, (left_start, right_start))| {
        let before = right_start.wrapping_sub(firsts[0]).wrapping_sub(firsts[1]);
        (before.wrapping_add(left_start), before.wrapping_add(left.get(row + 1).unwrap_or(left_start)))
    })
}
