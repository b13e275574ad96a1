//! Sorting numbers by their digits, and what is built on that.

mod group;
mod passes;
mod route;
mod row_selection;
mod rows;
mod selection;
mod shuffle;

use passes::Sort;
use route::Route;

use crate::{DeviceSlice, DeviceVec, Error, Item, Number, Result};

/// Sorting numbers. Every sort is stable, in both directions, and none waits. The order is that of
/// [`sort_cmp`](Number::sort_cmp): -0 equals +0, and all NaNs are equal and above infinity. Each keeps its bits.
///
/// Up to 6,144 keys take one launch, or 4,096 of eight bytes. More take scratch: a second copy of the keys and values, or for `argsort` two of
/// the keys and one of the indices.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let device = Device::best()?;
/// let mut heights = DeviceVec::from_slice(&device, &[1.8, 1.6, 1.8, 1.7])?;
/// assert_eq!(heights.sorted_descending()?.to_vec()?, [1.8, 1.8, 1.7, 1.6]);
/// assert_eq!(heights.argsort()?.to_vec()?, [1, 3, 0, 2]);
///
/// let mut initials = DeviceVec::from_slice(&device, b"abcd")?;
/// heights.sort_with_values(&mut initials)?;
/// assert_eq!(initials.to_vec()?, b"bdac");
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// Sorts the numbers in place, from the least.
    pub fn sort(&mut self) -> Result<()> {
        Sort::ascending::<T>().keys(Route::in_place(self))
    }

    /// [`sort`](Self::sort), from the greatest.
    pub fn sort_descending(&mut self) -> Result<()> {
        Sort::descending::<T>().keys(Route::in_place(self))
    }

    /// A sorted copy.
    pub fn sorted(&self) -> Result<DeviceVec<T>> {
        self.sorted_keys(Sort::ascending::<T>())
    }

    /// [`sorted`](Self::sorted), from the greatest.
    pub fn sorted_descending(&self) -> Result<DeviceVec<T>> {
        self.sorted_keys(Sort::descending::<T>())
    }

    /// [`sorted`](Self::sorted), into an output of the same length.
    pub fn sort_into(&self, output: &mut Self) -> Result<()> {
        Sort::ascending::<T>().keys(Route::between(self, output)?)
    }

    /// [`sort_into`](Self::sort_into), from the greatest.
    pub fn sort_descending_into(&self, output: &mut Self) -> Result<()> {
        Sort::descending::<T>().keys(Route::between(self, output)?)
    }

    /// Sorts these keys in place, and moves a value with each. Values of 4 or 8 bytes move fastest.
    pub fn sort_with_values<V: Item>(&mut self, values: &mut DeviceSlice<V>) -> Result<()> {
        Sort::ascending::<T>().pairs(Route::in_place(self), Route::in_place(values))
    }

    /// [`sort_with_values`](Self::sort_with_values), from the greatest.
    pub fn sort_descending_with_values<V: Item>(&mut self, values: &mut DeviceSlice<V>) -> Result<()> {
        Sort::descending::<T>().pairs(Route::in_place(self), Route::in_place(values))
    }

    /// [`sort_with_values`](Self::sort_with_values), into new vectors.
    pub fn sorted_with_values<V: Item>(&self, values: &DeviceSlice<V>) -> Result<(DeviceVec<T>, DeviceVec<V>)> {
        self.sorted_pairs(Sort::ascending::<T>(), values)
    }

    /// [`sorted_with_values`](Self::sorted_with_values), from the greatest.
    pub fn sorted_descending_with_values<V: Item>(
        &self,
        values: &DeviceSlice<V>,
    ) -> Result<(DeviceVec<T>, DeviceVec<V>)> {
        self.sorted_pairs(Sort::descending::<T>(), values)
    }

    /// The indices at which to [`gather`](Self::gather) the numbers in order to sort them.
    pub fn argsort(&self) -> Result<DeviceVec<usize>> {
        Sort::ascending::<T>().ranks(self.erased())
    }

    /// [`argsort`](Self::argsort), from the greatest.
    pub fn argsort_descending(&self) -> Result<DeviceVec<usize>> {
        Sort::descending::<T>().ranks(self.erased())
    }

    fn sorted_keys(&self, sort: Sort) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len(), |sorted| sort.keys(Route::between(self, sorted)?))
    }

    fn sorted_pairs<V: Item>(&self, sort: Sort, values: &DeviceSlice<V>) -> Result<(DeviceVec<T>, DeviceVec<V>)> {
        Error::unless_equal(self.len(), values.len())?;
        let mut sorted = DeviceVec::unwritten(self.device(), self.len())?;
        let moved = DeviceVec::written_by(self.device(), self.len(), |moved| {
            sort.pairs(Route::between(self, &mut sorted)?, Route::between(values, moved)?)
        })?;
        Ok((sorted, moved))
    }
}
