//! The indices of nested loops within rows, which one thread can step through.

use super::nest::Nest;
use crate::base::{Faults, Sealed, Value};
use crate::protocol::{Profile, Source, View, inputs, reads_as};

/// A view of indices, and the loops that each of its rows stands for.
#[derive(Clone, Copy)]
pub struct Within<I, F, const K: usize> {
    indices: I,
    loops_of: F,
}

impl<I, F, const K: usize> Within<I, F, K> {
    /// `loops_of` gives a row's nest, and what to add to its indices.
    ///
    /// # Safety
    /// Those must be just the view's items in that row.
    #[inline(always)]
    pub unsafe fn new(indices: I, loops_of: F) -> Self {
        Self { indices, loops_of }
    }
}

/// Adds a start to each index.
#[inline(always)]
pub fn shifted<const K: usize>(mut indices: [usize; K], starts: [usize; K]) -> [usize; K] {
    for level in 0..K {
        indices[level] += starts[level];
    }
    indices
}

impl<I, F, const K: usize> Sealed for Within<I, F, K> {}
impl<I: View, F, const K: usize> View for Within<I, F, K> where Self: Source {}

impl<I, F, N, const K: usize> Source for Within<I, F, K>
where
    I: View<Item = [usize; K]>,
    F: Fn(usize) -> Option<(N, [usize; K])> + Value,
    N: Nest<K>,
{
    const PROFILE: Profile = Profile { walks_rows: true, ..I::PROFILE };

    inputs!([indices]: I);
    reads_as!(indices: I);

    #[inline(always)]
    unsafe fn walk_row(&self, row: usize, mut visit: impl FnMut(usize, [usize; K])) -> Faults {
        // SAFETY: the caller's promise.
        let positions = unsafe { self.row_start(row)..self.row_start(row + 1) };
        if let Some((nest, starts)) = (self.loops_of)(row).filter(|_| positions.start < positions.end) {
            nest.walk(
                N::FIRST,
                positions,
                #[inline(always)]
                |position, indices| visit(position, shifted(indices, starts)),
            );
        }
        Faults::default()
    }
}
