//! The built-in algorithms of jagged arrays and their offsets.

mod joins;
mod offsets;
mod product;
mod within_rows;

pub use product::Product;

use super::Indices;
use crate::{DeviceSlice, DeviceVec, Integer, Item, Jagged, Offsets, Result, Values, kernels};

impl<T: Item, V: Values<T>> Jagged<T, V> {
    /// Cuts values into rows of these lengths. It waits for their total. For rows given as `(start, length)` pairs,
    /// see [`DeviceSlice::gather_ranges`].
    pub fn from_lengths<I: Integer>(values: V, lengths: &DeviceSlice<I>) -> Result<Self> {
        Self::new(values, Offsets::from_lengths(lengths)?)
    }

    /// The start and the length of each row.
    pub fn ranges(&self) -> Result<(DeviceVec<usize>, DeviceVec<usize>)> {
        let mut starts = self.offsets().to_device_vec()?;
        starts.truncate(self.len());
        Ok((starts, self.offsets().lengths()?))
    }

    /// The rows at `indices`. It waits for their total length.
    pub fn gather_rows<I: Integer>(&self, indices: &DeviceSlice<I>) -> Result<Jagged<T>> {
        let (starts, lengths) = picked_ranges(self.offsets(), indices.indices())?;
        self.values().gather_ranges(&starts, &lengths)
    }

    /// From each row, the items at the indices in the same row of `indices`. An index past the end of its own row is
    /// an error, at its position among the values of `indices`.
    pub fn gather_within_rows<I: Integer>(&self, indices: &Jagged<I, impl Values<I>>) -> Result<Jagged<T>> {
        let flat = flat_indices(self.offsets(), indices.offsets(), indices.values().indices())?;
        Jagged::new(self.values().gather(&flat)?, indices.offsets().clone())
    }

    /// Each row of this array joined with each row of the other, this one's varying slowest. [`Product`] also takes
    /// more arrays, and gives the result in pieces.
    pub fn cartesian_concat(&self, other: &Jagged<T, impl Values<T>>) -> Result<Jagged<T>> {
        Product::of(self).and(other)?.rows(..)
    }
}

fn picked_ranges(offsets: &Offsets, rows: Indices) -> Result<(DeviceVec<usize>, DeviceVec<usize>)> {
    kernels::picked_ranges(offsets, rows.bytes, rows.format).collect()
}

fn flat_indices(offsets: &Offsets, index_rows: &Offsets, indices: Indices) -> Result<DeviceVec<usize>> {
    kernels::flat_indices(offsets, index_rows, indices.bytes, indices.format).collect()
}
