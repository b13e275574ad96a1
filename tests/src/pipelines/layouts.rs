//! Layouts as sources and as outputs.

use upthrust::prelude::*;

#[pipeline]
pub fn add_at(from: Slice<u32>, source: Layout, to: SliceMut<u32>, target: Layout) -> impl Store {
    to.at(target).update_with(from.at(source), u32::wrapping_add)
}

/// The layout is made on the device.
#[pipeline]
pub fn sum_of_symmetric_line(items: Slice<u32>, triangle: PackedTriangle, line: usize) -> impl Reduce<Item = u32> {
    items.at(triangle.symmetric_line(line)).reduce_from(0, WrappingSum::apply)
}

#[pipeline]
pub fn items_of_lines(items: Slice<u32>, lines: Slice<Layout>) -> impl View<Item = u32> {
    items.permute(lines.indices())
}
