//! Jagged arrays: rows of any lengths, stored end to end.

#[cfg(feature = "arrow")]
mod arrow;
mod host_forms;
mod offsets;

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, RangeBounds};

pub use offsets::Offsets;

use crate::{Device, DeviceSlice, DeviceVec, Error, Item, Result, SubSlice};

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
}

impl<T: Item> Jagged<T> {
    /// The items of all rows, for writing.
    pub fn values_mut(&mut self) -> &mut DeviceSlice<T> {
        &mut self.values
    }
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
