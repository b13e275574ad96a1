//! Tables on a device: a vector for each field of a record, all of one length.

mod columns;
mod jagged;

use std::ops::Deref;

pub use columns::{OnDevice, OnHost};
pub use jagged::JaggedTable;

use self::columns::{Check, Download, Row, Upload};
use crate::prelude::Record;
use crate::{Device, Result};

/// Records that are stored as one [`DeviceVec`](crate::DeviceVec) for each field. A pipeline takes it as a
/// [`Table`](crate::prelude::Table), and a job whose items are records of two to twelve fields collects into one.
///
/// Each column can be read under its field's name.
///
/// ```
/// use upthrust::prelude::*;
/// use upthrust::{Device, DeviceTable};
///
/// #[derive(Clone, Copy, Record)]
/// struct Order { price: u32, count: u8 }
///
/// let rows = [(9, 1), (4, 0), (5, 2)].map(|(price, count)| Order { price, count });
/// let orders = DeviceTable::from_rows(&Device::cpu(), &rows)?;
/// let real = gpu!(|orders: Table<Order>| orders.filter(|order| order.count > 0)).collect()?;
/// let sorted = gpu!(|real: Table<Order>| real.sort_by_key(|order| order.price)).collect()?;
/// assert_eq!((sorted.price.to_vec()?, sorted.count.to_vec()?), (vec![5, 9], vec![2, 1]));
/// # Ok::<(), upthrust::Error>(())
/// ```
pub struct DeviceTable<R: Record> {
    columns: R::Columns<OnDevice>,
    device: Device,
    len: usize,
}

impl<R: Record> DeviceTable<R> {
    /// Joins vectors that are on one device, and of one length.
    ///
    /// ```
    /// use upthrust::prelude::*;
    /// use upthrust::{Device, DeviceTable, DeviceVec};
    ///
    /// #[derive(Clone, Copy, Debug, PartialEq, Record)]
    /// struct Order { price: u32, count: u8 }
    ///
    /// let device = Device::cpu();
    /// let (price, count) = (DeviceVec::from_slice(&device, &[9])?, DeviceVec::filled(&device, 1, 1)?);
    /// let orders = DeviceTable::<Order>::new(OrderColumns { price, count })?;
    /// assert_eq!(orders.to_rows()?, [Order { price: 9, count: 1 }]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn new(columns: R::Columns<OnDevice>) -> Result<Self> {
        let mut first = Check(None);
        R::convert(&columns, &mut first)?;
        let (device, len) = first.0.expect("a record has a field");
        Ok(Self { columns, device, len })
    }

    /// Uploads records, a column at a time.
    pub fn from_rows(device: &Device, rows: &[R]) -> Result<Self> {
        Self::new(R::convert(&R::NOTHING, &mut Upload(device, rows))?)
    }

    /// Waits for the columns, and downloads them as records.
    pub fn to_rows(&self) -> Result<Vec<R>> {
        let columns = R::convert(&self.columns, &mut Download(0..self.len))?;
        Ok((0..self.len).map(|index| Row(index).of(&columns)).collect())
    }

    /// Waits for one record.
    pub fn get(&self, index: usize) -> Result<R> {
        Ok(Row(0).of(&R::convert(&self.columns, &mut Download(index..index.saturating_add(1)))?))
    }

    /// The number of records.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The vectors, which can then be changed.
    pub fn into_columns(self) -> R::Columns<OnDevice> {
        self.columns
    }
}

impl<R: Record> Deref for DeviceTable<R> {
    type Target = R::Columns<OnDevice>;

    fn deref(&self) -> &Self::Target {
        &self.columns
    }
}

impl<R: Record> std::fmt::Debug for DeviceTable<R> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "DeviceTable<{}> of {} on {}", std::any::type_name::<R>(), self.len, self.device.name())
    }
}
