//! The search of `filtered_pairs`.

use core::ops::Add;

use upthrust::prelude::*;

/// The indices of each two rows whose sums are both above the thresholds, the lower first. Values are whole numbers of
/// their column's last decimal place, and the caller picks a type in which no sum overflows.
#[pipeline(T = [i64, i128])]
pub fn heavy_pairs<T>(rows: Slice<[T; 2]>, above: [T; 2]) -> impl Source<Item = [u32; 2]>
where
    T: bytemuck::Pod + Send + Sync + Add<Output = T> + PartialOrd,
{
    rows.enumerate()
        .pairs()
        .filter(move |&((_, a), (_, b))| a[0] + b[0] > above[0] && a[1] + b[1] > above[1])
        .map(|((i, _), (j, _))| [i as u32, j as u32])
}
