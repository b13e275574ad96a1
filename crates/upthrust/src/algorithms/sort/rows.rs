//! Sorting within the rows of a jagged array.

use super::{Route, Sort};
use crate::{Jagged, Number, Result, Values};

/// Sorting each row by itself, in the order of [`DeviceSlice::sort`](crate::DeviceSlice::sort). The work is spread
/// evenly, whatever the rows' lengths. Beyond 4,095 items in all, a call waits to size the scratch for its long rows.
///
/// ```
/// use upthrust::{Device, Jagged};
///
/// let mut rows = Jagged::from_rows(&Device::best()?, [vec![3, 1, 2], vec![], vec![5, 5, 4]])?;
/// assert_eq!(rows.argsort_descending_within_rows()?.to_rows()?, [vec![0, 2, 1], vec![], vec![0, 1, 2]]);
/// rows.sort_within_rows()?;
/// assert_eq!(rows.to_rows()?, [vec![1, 2, 3], vec![], vec![4, 5, 5]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number, V: Values<T>> Jagged<T, V> {
    /// A copy in which each row is sorted, from the least.
    pub fn sorted_within_rows(&self) -> Result<Jagged<T>> {
        self.sorted_rows(Sort::ascending::<T>())
    }

    /// [`sorted_within_rows`](Self::sorted_within_rows), from the greatest.
    pub fn sorted_descending_within_rows(&self) -> Result<Jagged<T>> {
        self.sorted_rows(Sort::descending::<T>())
    }

    /// The indices at which to [`gather_within_rows`](Self::gather_within_rows) in order to sort each row, stably.
    pub fn argsort_within_rows(&self) -> Result<Jagged<usize>> {
        self.ranks_in_rows(Sort::ascending::<T>())
    }

    /// [`argsort_within_rows`](Self::argsort_within_rows), from the greatest.
    pub fn argsort_descending_within_rows(&self) -> Result<Jagged<usize>> {
        self.ranks_in_rows(Sort::descending::<T>())
    }

    pub(super) fn sorted_rows(&self, sort: Sort) -> Result<Jagged<T>> {
        Jagged::new(self.values().sorted_keys(sort.within(self.offsets()))?, self.offsets().clone())
    }

    pub(super) fn ranks_in_rows(&self, sort: Sort) -> Result<Jagged<usize>> {
        Jagged::new(sort.within(self.offsets()).ranks(self.values().erased())?, self.offsets().clone())
    }
}

impl<T: Number> Jagged<T> {
    /// [`sorted_within_rows`](Self::sorted_within_rows), in place.
    pub fn sort_within_rows(&mut self) -> Result<()> {
        self.sort_rows(Sort::ascending::<T>())
    }

    /// [`sort_within_rows`](Self::sort_within_rows), from the greatest.
    pub fn sort_descending_within_rows(&mut self) -> Result<()> {
        self.sort_rows(Sort::descending::<T>())
    }

    fn sort_rows(&mut self, sort: Sort) -> Result<()> {
        let keys = Route::in_place(self.values_mut());
        sort.within(self.offsets()).keys(keys)
    }
}
