//! Jagged arrays: rows of any lengths, stored end to end.

#[cfg(feature = "arrow")]
mod arrow;
mod host_forms;
mod joins;
mod offsets;
mod product;
mod within_rows;

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, RangeBounds};

pub use offsets::Offsets;
pub use product::Product;

use crate::algorithms::Indices;
use crate::{Device, DeviceSlice, DeviceVec, Error, Integer, Item, Result, SubSlice, kernels};

mod sealed {
    pub trait Sealed {}
}

/// What can hold the values of a [`Jagged`]: a [`DeviceVec`] or a [`SubSlice`].
pub trait Values<T>: Deref<Target = DeviceSlice<T>> + sealed::Sealed {}

impl<T> sealed::Sealed for DeviceVec<T> {}
impl<T> sealed::Sealed for SubSlice<'_, T> {}
impl<T: Item> Values<T> for DeviceVec<T> {}
impl<T: Item> Values<T> for SubSlice<'_, T> {}

/// Rows of any lengths: values that lie end to end, with no padding, and their [`Offsets`].
///
/// ```
/// use upthrust::{Device, DeviceVec, Jagged};
///
/// let device = Device::best()?;
/// let rows = Jagged::from_rows(&device, [vec![1, 2, 3], vec![], vec![4]])?;
/// assert_eq!(rows.slice(1..)?.to_length_prefixed()?, [0, 1, 4]);
/// assert_eq!(rows.gather_rows(&DeviceVec::from_slice(&device, &[2, 2])?)?.to_rows()?, [[4], [4]]);
///
/// let picks = Jagged::from_rows(&device, [vec![2, 0], vec![], vec![]])?;
/// assert_eq!(rows.gather_within_rows(&picks)?.to_rows()?, [vec![3, 1], vec![], vec![]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone)]
pub struct Jagged<T, V = DeviceVec<T>> {
    values: V,
    offsets: Offsets,
    items: PhantomData<T>,
}

/// A [`Jagged`] array that borrows its values.
pub type JaggedSlice<'a, T> = Jagged<T, SubSlice<'a, T>>;

impl<T: Item, V: Values<T>> Jagged<T, V> {
    /// Joins values with offsets whose total is their number.
    pub fn new(values: V, offsets: Offsets) -> Result<Self> {
        values.device().expect_same(offsets.device())?;
        Error::unless_equal(values.len(), offsets.total())?;
        Ok(Self { values, offsets, items: PhantomData })
    }

    /// Cuts values into rows of these lengths. It waits for their total. For rows given as `(start, length)` pairs,
    /// see [`DeviceSlice::gather_ranges`].
    pub fn from_lengths<I: Integer>(values: V, lengths: &DeviceSlice<I>) -> Result<Self> {
        Self::new(values, Offsets::from_lengths(lengths)?)
    }

    /// The values and the offsets.
    pub fn into_parts(self) -> (V, Offsets) {
        (self.values, self.offsets)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    /// The device that holds the array.
    pub fn device(&self) -> &Device {
        self.offsets.device()
    }

    /// The items of all rows, end to end.
    pub fn values(&self) -> &DeviceSlice<T> {
        &self.values
    }

    /// Where the rows lie among the values.
    pub fn offsets(&self) -> &Offsets {
        &self.offsets
    }

    /// The start and the length of each row.
    pub fn ranges(&self) -> Result<(DeviceVec<usize>, DeviceVec<usize>)> {
        let mut starts = self.offsets.to_device_vec()?;
        starts.truncate(self.len());
        Ok((starts, self.offsets.lengths()?))
    }

    /// A view of one row. It waits for the row's offsets.
    pub fn row(&self, row: usize) -> Result<SubSlice<'_, T>> {
        self.values.slice(self.offsets.get(row)?)
    }

    /// A view of some of the rows; see [`Offsets::slice`].
    pub fn slice(&self, rows: impl RangeBounds<usize>) -> Result<JaggedSlice<'_, T>> {
        let (offsets, items) = self.offsets.slice(rows)?;
        Jagged::new(self.values.slice(items)?, offsets)
    }

    /// A copy of the values, with the same offsets.
    pub fn to_jagged(&self) -> Result<Jagged<T>> {
        Jagged::new(self.values.to_device_vec()?, self.offsets.clone())
    }

    /// The rows at `indices`. It waits for their total length.
    pub fn gather_rows<I: Integer>(&self, indices: &DeviceSlice<I>) -> Result<Jagged<T>> {
        let (starts, lengths) = picked_ranges(&self.offsets, indices.indices())?;
        self.values.gather_ranges(&starts, &lengths)
    }

    /// From each row, the items at the indices in the same row of `indices`. An index past the end of its own row is
    /// an error, at its position among the values of `indices`.
    pub fn gather_within_rows<I: Integer>(&self, indices: &Jagged<I, impl Values<I>>) -> Result<Jagged<T>> {
        let flat = flat_indices(&self.offsets, &indices.offsets, indices.values.indices())?;
        Jagged::new(self.values.gather(&flat)?, indices.offsets.clone())
    }

    /// Each row of this array joined with each row of the other, this one's varying slowest. [`Product`] also takes
    /// more arrays, and gives the result in pieces.
    pub fn cartesian_concat(&self, other: &Jagged<T, impl Values<T>>) -> Result<Jagged<T>> {
        Product::of(self).and(other)?.rows(..)
    }
}

impl<T: Item> Jagged<T> {
    /// The items of all rows, for writing.
    pub fn values_mut(&mut self) -> &mut DeviceSlice<T> {
        &mut self.values
    }
}

fn picked_ranges(offsets: &Offsets, rows: Indices) -> Result<(DeviceVec<usize>, DeviceVec<usize>)> {
    kernels::picked_ranges(offsets, rows.bytes, rows.format).collect()
}

fn flat_indices(offsets: &Offsets, index_rows: &Offsets, indices: Indices) -> Result<DeviceVec<usize>> {
    kernels::flat_indices(offsets, index_rows, indices.bytes, indices.format).collect()
}

/// Waits for the first rows, and shows them.
impl<T: Item + fmt::Debug, V: Values<T>> fmt::Debug for Jagged<T, V> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        let mut list = formatter.debug_list();
        for row in 0..self.len().min(SHOWN) {
            match self.row(row) {
                Ok(row) => list.entry(&row),
                Err(error) => list.entry(&format_args!("{error}")),
            };
        }
        if self.len() > SHOWN {
            list.entry(&format_args!("and {} more", self.len() - SHOWN));
        }
        list.finish()
    }
}
