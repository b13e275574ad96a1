//! Tables as the arguments and the results of jobs.

use std::convert::Infallible;
use std::slice;

use upthrust_device::internal::Whole;
use upthrust_device::internal::table::{Convert, Fields, InPipeline, Nothing};

use crate::job::{Bindings, Collect};
use crate::memory::table::{DeviceTable, JaggedTable, OnDevice, OnHost};
use crate::prelude::{Record, Slice, Table, TableRows};
use crate::runtime::{HostBuffer, Region};
use crate::{DeviceVec, Item, Offsets, Result};

/// # Safety
/// As for the other methods, what these return may be used only as an argument of a job that has the bindings.
#[allow(missing_docs, clippy::missing_safety_doc)]
impl<'a> Bindings<'a> {
    pub unsafe fn table<R: Record>(&mut self, table: &'a DeviceTable<R>) -> Table<'a, R> {
        let Ok(columns) = R::convert(&**table, &mut Bind(self));
        // SAFETY: a `DeviceTable` has checked the lengths of its columns, and lets nothing change them.
        unsafe { Table::from_raw_parts(columns, table.len()) }
    }

    pub unsafe fn table_rows<R: Record>(&mut self, rows: &'a JaggedTable<R>) -> TableRows<'a, R> {
        // SAFETY: a `JaggedTable` has as many records as its offsets' total.
        unsafe { TableRows::from_raw_parts(self.segments(rows.offsets()), self.table(rows.values())) }
    }
}

/// Binds each column of a table that is borrowed for `'a`.
struct Bind<'a, 'b>(&'b mut Bindings<'a>);

impl<'a, R> Convert<R> for Bind<'a, '_> {
    type From = OnDevice;
    type To = InPipeline<'a>;
    type Error = Infallible;

    fn column<T: Item>(&mut self, column: &DeviceVec<T>, _: impl Fn(&R) -> T) -> Result<Slice<'a, T>, Infallible> {
        // SAFETY: only `Bindings::table` makes a `Bind`, and the column is a field of the table that it has for `'a`.
        Ok(unsafe { self.0.slice(&*std::ptr::from_ref(column)) })
    }
}

#[diagnostic::do_not_recommend]
impl<R: Record<Tuple: Collect<M>>, M> Collect<Fields<M>> for R {
    type Vecs = DeviceTable<R>;
    type Slices<'a> = &'a mut DeviceTable<R>;
    type Rows = JaggedTable<R>;
    type HostSlices<'a> = R::Columns<OnHost<'a>>;
    const SIZES: &[usize] = R::Tuple::SIZES;

    unsafe fn into_vecs(columns: &mut dyn Iterator<Item = Region>, len: usize) -> DeviceTable<R> {
        let Ok(columns) = R::convert(&R::NOTHING, &mut Adopt(columns, len));
        DeviceTable::new(columns).expect("a job's columns are alike")
    }

    fn into_columns(table: &mut DeviceTable<R>) -> Vec<Region> {
        let mut regions = Regions(Vec::new());
        let Ok(_) = R::convert(&**table, &mut regions);
        regions.0
    }

    fn first(table: &DeviceTable<R>) -> Result<R> {
        table.get(0)
    }

    fn into_rows(table: DeviceTable<R>, offsets: &Offsets) -> Result<JaggedTable<R>> {
        JaggedTable::new(table, offsets.clone())
    }

    unsafe fn host_slices(columns: &[HostBuffer], len: usize) -> Self::HostSlices<'_> {
        let Ok(slices) = R::convert(&R::NOTHING, &mut Borrow(columns.iter(), len));
        slices
    }
}

/// Makes a vector of this length from each of a job's regions.
struct Adopt<'a>(&'a mut dyn Iterator<Item = Region>, usize);

impl<R> Convert<R> for Adopt<'_> {
    type From = Nothing;
    type To = OnDevice;
    type Error = Infallible;

    fn column<T: Item>(&mut self, (): &(), _: impl Fn(&R) -> T) -> Result<DeviceVec<T>, Infallible> {
        // SAFETY: only `into_vecs` makes an `Adopt`, and its caller makes the same promise.
        Ok(unsafe { <T as Collect<Whole>>::into_vecs(self.0, self.1) })
    }
}

struct Regions(Vec<Region>);

impl<R> Convert<R> for Regions {
    type From = OnDevice;
    type To = Nothing;
    type Error = Infallible;

    fn column<T: Item>(&mut self, column: &DeviceVec<T>, _: impl Fn(&R) -> T) -> Result<(), Infallible> {
        self.0.push(column.region().clone());
        Ok(())
    }
}

/// Borrows this many items of each of a page's buffers.
struct Borrow<'a>(slice::Iter<'a, HostBuffer>, usize);

impl<'a, R> Convert<R> for Borrow<'a> {
    type From = Nothing;
    type To = OnHost<'a>;
    type Error = Infallible;

    fn column<T: Item>(&mut self, (): &(), _: impl Fn(&R) -> T) -> Result<&'a [T], Infallible> {
        // SAFETY: only `host_slices` makes a `Borrow`, and its caller promises what each buffer holds.
        Ok(unsafe { self.0.next().expect("there is a buffer for each size").items(self.1) })
    }
}
