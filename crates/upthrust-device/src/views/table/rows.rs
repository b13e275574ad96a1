//! A table that is cut into rows of records, as a pipeline's argument.

use super::{Record, Table};
use crate::base::{Fault, Sealed};
use crate::protocol::{Arguments, Census, Profile, Source, View, flat_positions, inputs};
use crate::views::expand::segments::Segments;

/// A pipeline's view of jagged columns that share their offsets. The caller passes a `&JaggedTable<R>`. It is to a
/// [`Table`] as `Rows` is to a `Slice`: each of its items is the table of one row's records.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[derive(Clone, Copy, Record)]
/// struct Muon { energy: f32, charge: i8 }
///
/// let rows = [vec![Muon { energy: 3.0, charge: 1 }, Muon { energy: 4.0, charge: -1 }], vec![]];
/// let events = upthrust::JaggedTable::from_rows(&upthrust::Device::cpu(), rows)?;
/// let pairs = gpu!(|events: TableRows<Muon>| events.each_row().pairs().map(|(a, b)| a.energy + b.energy));
/// assert_eq!(pairs.collect()?.to_vec()?, [7.0]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TableRows<'a, R: Record> {
    segments: Segments<'a>,
    values: Table<'a, R>,
}

impl<'a, R: Record> TableRows<'a, R> {
    /// # Safety
    /// The total of the segments must be the length of the table.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn from_raw_parts(segments: Segments<'a>, values: Table<'a, R>) -> Self {
        Self { segments, values }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.segments.len()
    }

    /// Whether there are no rows.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.segments.is_empty()
    }

    /// Where each row starts and ends.
    #[inline(always)]
    pub fn segments(self) -> Segments<'a> {
        self.segments
    }

    /// The records of all rows, end to end.
    #[inline(always)]
    pub fn values(self) -> Table<'a, R> {
        self.values
    }

    /// The records of one row, if there is such a row.
    #[inline(always)]
    pub fn get(self, row: usize) -> Option<Table<'a, R>> {
        Some(self.values.slice_within(self.segments.get(row)?))
    }
}

impl<R: Record> Sealed for TableRows<'_, R> {}

impl<R: Record> View for TableRows<'_, R> {}

impl<'a, R: Record> Source for TableRows<'a, R> {
    type Item = Table<'a, R>;
    type Cursor = ();
    const PROFILE: Profile = Segments::PROFILE.yielding::<Self::Item>();

    inputs!();
    flat_positions!();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn prefetch(&self, row: usize) {
        self.segments.prefetch(row);
    }

    #[inline(always)]
    unsafe fn read(&self, row: usize) -> Result<Option<Table<'a, R>>, Fault> {
        // SAFETY: the extent is that of the segments.
        Ok(unsafe { self.segments.read(row) }?.map(|(start, end)| self.values.slice_within(start..end)))
    }
}

// SAFETY: it is `repr(C)`, of segments and a table.
unsafe impl<R: Record> Arguments for TableRows<'_, R> {
    fn concealed(self) -> Self {
        Self { segments: self.segments.concealed(), values: self.values.concealed() }
    }

    #[inline(always)]
    fn received(self) -> Self {
        Self { segments: self.segments.received(), ..self }
    }

    #[inline(always)]
    fn note_types(census: &mut impl Census) {
        Table::<R>::note_types(census);
    }
}
