//! Pipelines that move the items of a layout, whatever their type. The host has checked that the layouts fit.

use upthrust::internal::{Divisor, Scatter, ScatterIndices, effect, unit_indices};
use upthrust::prelude::*;

#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn read_layout<U: Item + Default>(items: Slice<U>, parts: Divisor, layout: Layout) -> impl View<Item = U> {
    unit_indices(layout, parts).map(move |index| items.get(index).unwrap_or_default())
}

/// If `values` is one item, it goes to every index.
#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn write_layout<U: Item + Default>(
    items: SliceMut<U>,
    parts: Divisor,
    layout: Layout,
    values: Slice<U>,
) -> impl Store {
    let value_of = move |unit| values.get(if unit < values.len() { unit } else { parts.divide(unit).1 });
    let pairs =
        unit_indices(layout, parts).enumerate().map(move |(unit, index)| (index, value_of(unit).unwrap_or_default()));
    // SAFETY: a layout's indices are distinct, and since it fits, so are those of its units.
    effect(pairs, unsafe { Scatter::knowing(ScatterIndices::Trusted, items) })
}

#[pipeline]
pub fn indices_of(layouts: Slice<Layout>) -> impl View<Item = usize> {
    layouts.indices()
}
