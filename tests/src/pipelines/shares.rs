//! Pipelines that write to their arguments, and panic part-way if a count is zero.

use upthrust::prelude::*;

#[pipeline]
pub fn shares_of_a_thousand(counts: SliceMut<u32>) -> impl Store {
    counts.update(|count| 1000 / count)
}

#[pipeline]
pub fn scatter_shares(indices: Slice<usize>, counts: Slice<u32>, output: SliceMut<u32>) -> impl Store {
    indices.zip(counts.map(|count| 1000 / count)).scatter(output)
}
