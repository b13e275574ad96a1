//! The ways in which the host holds a table's columns, and what it does to each.

use std::convert::Infallible;
use std::marker::PhantomData;
use std::ops::Range;

use upthrust_device::internal::table::{Convert, Nothing, OneRow, Storage};

use crate::prelude::Record;
use crate::{Device, DeviceVec, Error, Item, Result};

/// Says that each of a record's columns is a [`DeviceVec`], as in `OrderColumns<OnDevice>`.
pub enum OnDevice {}

impl Storage for OnDevice {
    type Column<T: Item> = DeviceVec<T>;
}

/// Says that each of a record's columns is a slice on the host, as those of a [`Page`](crate::Page) are.
pub struct OnHost<'a>(PhantomData<&'a ()>);

impl<'a> Storage for OnHost<'a> {
    type Column<T: Item> = &'a [T];
}

pub enum Downloaded {}

impl Storage for Downloaded {
    type Column<T: Item> = Vec<T>;
}

/// Compares each column's device and length with the first's.
pub struct Check(pub Option<(Device, usize)>);

impl<R> Convert<R> for Check {
    type From = OnDevice;
    type To = Nothing;
    type Error = Error;

    fn column<T: Item>(&mut self, column: &DeviceVec<T>, _: impl Fn(&R) -> T) -> Result<()> {
        let (device, len) = self.0.get_or_insert_with(|| (column.device().clone(), column.len()));
        device.expect_same(column.device())?;
        Error::unless_equal(*len, column.len())
    }
}

pub struct Upload<'a, R>(pub &'a Device, pub &'a [R]);

impl<R> Convert<R> for Upload<'_, R> {
    type From = Nothing;
    type To = OnDevice;
    type Error = Error;

    fn column<T: Item>(&mut self, (): &(), field: impl Fn(&R) -> T) -> Result<DeviceVec<T>> {
        DeviceVec::from_slice(self.0, &Vec::from_iter(self.1.iter().map(field)))
    }
}

pub struct Download(pub Range<usize>);

impl<R> Convert<R> for Download {
    type From = OnDevice;
    type To = Downloaded;
    type Error = Error;

    fn column<T: Item>(&mut self, column: &DeviceVec<T>, _: impl Fn(&R) -> T) -> Result<Vec<T>> {
        column.slice(self.0.clone())?.to_vec()
    }
}

/// Picks the record at this index out of downloaded columns.
pub struct Row(pub usize);

impl Row {
    pub fn of<R: Record>(mut self, columns: &R::Columns<Downloaded>) -> R {
        let Ok(fields) = R::convert(columns, &mut self);
        R::from_fields(fields)
    }
}

impl<R> Convert<R> for Row {
    type From = Downloaded;
    type To = OneRow;
    type Error = Infallible;

    fn column<T: Item>(&mut self, column: &Vec<T>, _: impl Fn(&R) -> T) -> Result<T, Infallible> {
        Ok(column[self.0])
    }
}
