//! A table, as a pipeline's argument.

use core::convert::Infallible;
use core::marker::PhantomData;
use core::ops::{Deref, Range};

use super::{Convert, InPipeline, Nothing, OneRow, Record};
use crate::base::{Cause, Fault, Integer, Item, Sealed};
use crate::protocol::{Arguments, Census, Profile, Source, View, flat_positions, inputs};
use crate::views::slice::Slice;

/// A pipeline's view of a table, whose items are its rows. The caller passes a `&DeviceTable<R>`.
///
/// Only the columns whose fields are used are read. Each column is also a [`Slice`], under its field's name.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[derive(Clone, Copy, Record)]
/// struct Order { price: u32, count: u32, shop: u8 }
///
/// let rows = [Order { price: 5, count: 2, shop: 1 }, Order { price: 7, count: 3, shop: 0 }];
/// let orders = upthrust::DeviceTable::from_rows(&upthrust::Device::cpu(), &rows)?;
/// assert_eq!(gpu!(|orders: Table<Order>| orders.map(|order| order.price * order.count).sum()).get()?, Some(31));
/// assert_eq!(gpu!(|orders: Table<Order>| orders.count.sum()).get()?, Some(5));
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Table<'a, R: Record> {
    slices: R::Slices<'a>,
    len: usize,
}

impl<'a, R: Record> Table<'a, R> {
    /// # Safety
    /// Each column must have `len` items.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn from_raw_parts(columns: R::Columns<InPipeline<'a>>, len: usize) -> Self {
        Self { slices: R::into_slices(columns), len }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The row at `index`, if there is one.
    #[inline(always)]
    pub fn get(self, index: usize) -> Option<R> {
        // SAFETY: the index is in range.
        if index < self.len { Some(unsafe { self.get_unchecked(index) }) } else { None }
    }

    /// The row at an index of any integer type, or the cause for [`try_map`](crate::prelude::Stages::try_map) to fail with.
    #[inline(always)]
    pub fn lookup<I: Integer>(self, index: I) -> Result<R, Cause> {
        self.get(I::FORMAT.extend(index) as usize).ok_or(Cause::OutOfRange)
    }

    /// The rows in `range`, if it lies within the table.
    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Option<Self> {
        (range.start <= range.end && range.end <= self.len).then(|| self.slice_within(range))
    }

    /// The rows in order, for a sequential loop within one closure call.
    #[inline(always)]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = R> + ExactSizeIterator + use<'a, R> {
        // SAFETY: the index is in range.
        (0..self.len).map(move |index| unsafe { self.get_unchecked(index) })
    }

    /// A load has no side effects, so the compiler drops those of the fields that nothing uses.
    ///
    /// # Safety
    /// The index must be in range.
    #[inline(always)]
    unsafe fn get_unchecked(self, index: usize) -> R {
        let Ok(fields) = R::convert(&*self, &mut Read(index, PhantomData));
        R::from_fields(fields)
    }

    #[inline(always)]
    pub(super) fn slice_within(self, range: Range<usize>) -> Self {
        let Ok(columns) = R::convert(&*self, &mut Cut(range.clone(), PhantomData));
        Self { slices: R::into_slices(columns), len: range.end - range.start }
    }
}

impl<'a, R: Record> Deref for Table<'a, R> {
    type Target = R::Columns<InPipeline<'a>>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        R::as_columns(&self.slices)
    }
}

impl<R: Record> Sealed for Table<'_, R> {}

impl<R: Record> View for Table<'_, R> {}

impl<R: Record> Source for Table<'_, R> {
    type Item = R;
    type Cursor = ();
    const PROFILE: Profile = Profile { has_columns: true, ..Profile::contiguous(size_of::<R>()).scattered() };

    inputs!();
    flat_positions!();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.len
    }

    /// A prefetch would fetch the columns that are not used too.
    #[inline(always)]
    fn prefetch(&self, _: usize) {}

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<R>, Fault> {
        // SAFETY: the position is within the table.
        Ok(Some(unsafe { self.get_unchecked(position) }))
    }
}

// SAFETY: it is `repr(C)`, of a length and a `repr(C)` struct of slices.
unsafe impl<R: Record> Arguments for Table<'_, R> {
    fn concealed(self) -> Self {
        let Ok(columns) = R::convert(&*self, &mut Conceal(PhantomData));
        Self { slices: R::into_slices(columns), len: self.len }
    }

    #[inline(always)]
    fn note_types(census: &mut impl Census) {
        census.note::<R>();
        census.note::<Self>();
        let Ok(_) = R::convert(&R::NOTHING, &mut Note(census));
    }
}

/// Reads each column at an index, which must be in range.
struct Read<'a>(usize, PhantomData<&'a ()>);

impl<'a, R> Convert<R> for Read<'a> {
    type From = InPipeline<'a>;
    type To = OneRow;
    type Error = Infallible;

    #[inline(always)]
    fn column<T: Item>(&mut self, column: &Slice<'a, T>, _: impl Fn(&R) -> T) -> Result<T, Infallible> {
        // SAFETY: only `get_unchecked` makes a `Read`, and each column is as long as its table.
        Ok(unsafe { column.get_unchecked(self.0) })
    }
}

/// Cuts each column to a range.
struct Cut<'a>(Range<usize>, PhantomData<&'a ()>);

impl<'a, R> Convert<R> for Cut<'a> {
    type From = InPipeline<'a>;
    type To = InPipeline<'a>;
    type Error = Infallible;

    #[inline(always)]
    fn column<T: Item>(&mut self, column: &Slice<'a, T>, _: impl Fn(&R) -> T) -> Result<Slice<'a, T>, Infallible> {
        Ok(column.slice_within(self.0.clone()))
    }
}

struct Conceal<'a>(PhantomData<&'a ()>);

impl<'a, R> Convert<R> for Conceal<'a> {
    type From = InPipeline<'a>;
    type To = InPipeline<'a>;
    type Error = Infallible;

    fn column<T: Item>(&mut self, column: &Slice<'a, T>, _: impl Fn(&R) -> T) -> Result<Slice<'a, T>, Infallible> {
        Ok(column.concealed())
    }
}

/// Notes the type of each field.
struct Note<'a, C>(&'a mut C);

impl<R, C: Census> Convert<R> for Note<'_, C> {
    type From = Nothing;
    type To = Nothing;
    type Error = Infallible;

    #[inline(always)]
    fn column<T: Item>(&mut self, (): &(), _: impl Fn(&R) -> T) -> Result<(), Infallible> {
        self.0.note::<T>();
        Ok(())
    }
}
