//! The built-in algorithms of tables, which work a column at a time.

use upthrust_device::internal::table::Convert;

use crate::prelude::Record;
use crate::{DeviceSlice, DeviceTable, DeviceVec, Error, Integer, Item, OnDevice, Result};

impl<R: Record> DeviceTable<R> {
    /// The records at these indices, as [`DeviceSlice::gather`] gives them. With the indices that a pipeline has kept or
    /// sorted, this filters or sorts a table of any number of fields.
    pub fn gather<I: Integer>(&self, indices: &DeviceSlice<I>) -> Result<Self> {
        Self::new(R::convert(&**self, &mut Gather(indices))?)
    }
}

struct Gather<'a, I>(&'a DeviceSlice<I>);

impl<R, I: Integer> Convert<R> for Gather<'_, I> {
    type From = OnDevice;
    type To = OnDevice;
    type Error = Error;

    fn column<T: Item>(&mut self, column: &DeviceVec<T>, _: impl Fn(&R) -> T) -> Result<DeviceVec<T>> {
        column.gather(self.0)
    }
}
