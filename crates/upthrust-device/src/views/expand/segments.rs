//! Offsets and jagged arrays, as a pipeline's arguments.

use core::ops::Range;

use super::ragged::over_segments;
use crate::arch;
use crate::base::{Cause, Fault, Integer, Item, MAX_LEN, Sealed, Value};
use crate::protocol::{Arguments, Profile, Source, View, flat_positions, holds_items, inputs};
use crate::views::slice::Slice;

/// A pipeline's view of `Offsets`: for each row, the `(start, end)` of its items, with the first row starting at 0.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn row_of_each_item(segments: Segments) -> impl View<Item = usize> {
///     counting(0..segments.len()).expand_over(segments, |row, _rank| row)
/// }
///
/// let offsets = upthrust::Offsets::from_host(&upthrust::Device::cpu(), &[0, 2, 2, 3])?;
/// assert_eq!(row_of_each_item(&offsets).collect()?.to_vec()?, [0, 0, 2]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Segments<'a> {
    pub(crate) offsets: Slice<'a, usize>,
    pub(crate) first: usize,
    pub(crate) total: usize,
    /// The length of every row, or [`STORED`].
    width: usize,
}

/// Stands for rows whose offsets are in memory.
const STORED: usize = usize::MAX;

impl<'a> Segments<'a> {
    /// # Safety
    /// The offsets must rise, from `first` to `first + total`.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn from_raw_parts(offsets: Slice<'a, usize>, first: usize, total: usize) -> Self {
        Self { offsets, first, total, width: STORED }
    }

    /// That many rows of one length. They have no offsets in memory.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// let items = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[3u8, 1, 2, 9, 8, 7])?;
    /// let sorted = gpu!(|items: Slice<u8>| items.in_rows(Segments::even(2, 3)).sort_by_key(|&item| item));
    /// assert_eq!(sorted.collect()?.to_vec()?, [1, 2, 3, 7, 8, 9]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    pub fn even(rows: usize, len: usize) -> Self {
        // A shape that is too large stays so, and fails the check of whatever uses it.
        let (rows, width) = (rows.min(MAX_LEN + 1), len.min(MAX_LEN + 1));
        Self { offsets: Slice::hollow(rows + 1), first: 0, total: rows.saturating_mul(width), width }
    }

    /// No rows, in place of some that have not been found yet.
    #[inline(always)]
    pub(crate) fn hollow() -> Self {
        Self { offsets: Slice::hollow(1), first: 0, total: 0, width: STORED }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no rows.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The number of items in all rows.
    #[inline(always)]
    pub fn total(self) -> usize {
        self.total
    }

    /// The positions of a row's items, if there is such a row.
    #[inline(always)]
    pub fn get(self, row: usize) -> Option<Range<usize>> {
        if self.width != STORED {
            return (row < self.len()).then(|| row.saturating_mul(self.width)..(row + 1).saturating_mul(self.width));
        }
        Some(self.offsets.get(row)? - self.first..self.offsets.get(row + 1)? - self.first)
    }

    /// # Safety
    /// The row must be at most the number of rows, in this processor's memory.
    #[inline(always)]
    pub(crate) unsafe fn start(self, row: usize) -> usize {
        if self.width != STORED {
            return row.wrapping_mul(self.width);
        }
        // SAFETY: the end has an offset too.
        unsafe { arch::read(self.offsets.items.add(row)) - self.first }
    }

    /// # Safety
    /// The row must exist, in this processor's memory.
    #[inline(always)]
    pub(crate) unsafe fn bounds(self, row: usize) -> (usize, usize) {
        // SAFETY: a row has two offsets.
        unsafe { (self.start(row), self.start(row + 1)) }
    }
}

impl Sealed for Segments<'_> {}

impl View for Segments<'_> {}

impl Source for Segments<'_> {
    type Item = (usize, usize);
    type Cursor = ();
    const PROFILE: Profile = Profile::contiguous(size_of::<Self::Item>()).scattered();

    inputs!(; |this| if this.width == STORED { Ok(()) } else { Fault::unless_countable(this.len().max(this.total)) });
    flat_positions!();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn prefetch(&self, row: usize) {
        if self.width == STORED {
            self.offsets.prefetch(row);
        }
    }

    #[inline(always)]
    unsafe fn read(&self, row: usize) -> Result<Option<(usize, usize)>, Fault> {
        // SAFETY: the extent is the number of rows.
        Ok(Some(unsafe { self.bounds(row) }))
    }
}

/// A pipeline's view of a `Jagged` array: a view whose items are its rows.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn above_first(rows: Rows<i32>) -> impl View<Item = i32> {
///     rows.map_items(|row, rank| row[rank] - row[0])
/// }
///
/// let rows = upthrust::Jagged::from_rows(&upthrust::Device::cpu(), [vec![5, 7], vec![], vec![1, 4]])?;
/// assert_eq!(above_first(&rows).collect()?.to_vec()?, [0, 2, 0, 3]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rows<'a, T> {
    pub(crate) segments: Segments<'a>,
    pub(crate) values: Slice<'a, T>,
}

impl<'a, T: Item> Rows<'a, T> {
    /// # Safety
    /// There must be as many values as the segments' total.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn from_raw_parts(segments: Segments<'a>, values: Slice<'a, T>) -> Self {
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

    /// Where the rows lie among the values.
    #[inline(always)]
    pub fn segments(self) -> Segments<'a> {
        self.segments
    }

    /// The items of all rows, end to end.
    #[inline(always)]
    pub fn values(self) -> Slice<'a, T> {
        self.values
    }

    /// A row, if there is one of that number.
    #[inline(always)]
    pub fn get(self, row: usize) -> Option<Slice<'a, T>> {
        Some(self.values.slice_within(self.segments.get(row)?))
    }

    /// The row at an index of any integer type, or the cause for [`try_map`](crate::prelude::Stages::try_map) to fail with.
    #[inline(always)]
    pub fn lookup<I: Integer>(self, row: I) -> Result<Slice<'a, T>, Cause> {
        self.get(I::FORMAT.extend(row) as usize).ok_or(Cause::OutOfRange)
    }

    /// `make(row, rank)` for each item of each row, with the work spread evenly.
    #[inline(always)]
    pub fn map_items<U: Value>(self, make: impl Fn(Slice<'a, T>, usize) -> U + Value) -> impl View<Item = U> {
        over_segments(self, self.segments, make)
    }
}

impl<T> Sealed for Rows<'_, T> {}

impl<T: Item> View for Rows<'_, T> {}

impl<'a, T: Item> Source for Rows<'a, T> {
    type Item = Slice<'a, T>;
    type Cursor = ();
    const PROFILE: Profile = Segments::PROFILE;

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
    unsafe fn read(&self, row: usize) -> Result<Option<Slice<'a, T>>, Fault> {
        // SAFETY: the extent is the number of rows.
        let (start, end) = unsafe { self.segments.bounds(row) };
        Ok(Some(self.values.slice_within(start..end)))
    }
}

// SAFETY: it is `repr(C)`, of a slice and integers.
unsafe impl Arguments for Segments<'_> {
    holds_items!();

    fn concealed(self) -> Self {
        Self { offsets: self.offsets.concealed(), ..self }
    }

    #[inline(always)]
    fn received(self) -> Self {
        Self { width: STORED, ..self }
    }
}

// SAFETY: it is `repr(C)`, of segments and a slice.
unsafe impl<T: Item> Arguments for Rows<'_, T> {
    holds_items!(T);

    fn concealed(self) -> Self {
        Self { segments: self.segments.concealed(), values: self.values.concealed() }
    }

    #[inline(always)]
    fn received(self) -> Self {
        Self { segments: self.segments.received(), ..self }
    }
}
