//! Jagged columns that share their offsets.

use super::DeviceTable;
use crate::prelude::Record;
use crate::{Device, Error, Offsets, Result};

/// A [`DeviceTable`] that is cut into rows. A pipeline takes it as [`TableRows`](crate::prelude::TableRows), which has
/// an example, and `collect_rows` of records gives one.
pub struct JaggedTable<R: Record> {
    values: DeviceTable<R>,
    offsets: Offsets,
}

impl<R: Record> JaggedTable<R> {
    /// Joins records with offsets whose total is their number.
    pub fn new(values: DeviceTable<R>, offsets: Offsets) -> Result<Self> {
        values.device().expect_same(offsets.device())?;
        Error::unless_equal(values.len(), offsets.total())?;
        Ok(Self { values, offsets })
    }

    /// Uploads rows of records.
    pub fn from_rows(device: &Device, rows: impl IntoIterator<Item: AsRef<[R]>>) -> Result<Self> {
        let (mut records, mut offsets) = (Vec::new(), vec![0]);
        for row in rows {
            records.extend_from_slice(row.as_ref());
            offsets.push(records.len());
        }
        Self::new(DeviceTable::from_rows(device, &records)?, Offsets::from_host(device, &offsets)?)
    }

    /// Waits for the rows, and downloads them.
    pub fn to_rows(&self) -> Result<Vec<Vec<R>>> {
        let (records, offsets) = (self.values.to_rows()?, self.offsets.to_vec()?);
        Ok(offsets.windows(2).map(|ends| records[ends[0]..ends[1]].to_vec()).collect())
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    /// The records of all rows, end to end.
    pub fn values(&self) -> &DeviceTable<R> {
        &self.values
    }

    /// Where the rows start. [`Offsets::over`] makes a jagged array of one column with them.
    pub fn offsets(&self) -> &Offsets {
        &self.offsets
    }

    /// The records and the offsets.
    pub fn into_parts(self) -> (DeviceTable<R>, Offsets) {
        (self.values, self.offsets)
    }
}

impl<R: Record> std::fmt::Debug for JaggedTable<R> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} rows of {:?}", self.len(), self.values)
    }
}
