//! The search of `filtered_pairs`.

use upthrust::prelude::*;

/// A row's two values, or sums of them, as whole numbers of their columns' last decimal places.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Values {
    /// From the column `val1`.
    pub val1: i64,
    /// From the column `val2`.
    pub val2: i64,
}

/// Two rows and their sums.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Pair {
    /// The rows' indices, the lower first.
    pub rows: [u32; 2],
    /// Their values, added.
    pub sums: Values,
}

/// The pairs of rows whose sums are both above the thresholds. The caller makes sure that no sum overflows.
#[pipeline]
pub fn heavy_pairs(rows: Slice<Values>, above: Values) -> impl Source<Item = Pair> {
    rows.enumerate()
        .pairs()
        .map(|((i, a), (j, b))| Pair {
            rows: [i as u32, j as u32],
            sums: Values { val1: a.val1 + b.val1, val2: a.val2 + b.val2 },
        })
        .filter(move |pair| pair.sums.val1 > above.val1 && pair.sums.val2 > above.val2)
}
