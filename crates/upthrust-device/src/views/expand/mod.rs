//! Expansion: rows of any lengths, laid end to end, as a view.
//!
//! Work is divided by output position, so a long row is shared among warps and an empty row costs nothing. A row is
//! opened once, into an entry, and each of its items is made from that entry and its position.

pub mod finder;
pub mod locate;
pub mod product;
pub mod ragged;
pub mod segments;

use core::ops::Range;

use super::tuning::{SHORT_ROW, WIDEST_ROW_ENTRY};
use crate::arch;
use crate::base::{Fault, Faults, Item, Sealed, TileLayout, Value, bisect, max};
use crate::coop::{Batch, Span};
use crate::protocol::{Context, Place, Profile, Schedule, Source, Stop, View, inputs};

/// Where a row lies.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// Its start, the start of its second piece (its end, if it has one piece), and its end.
    edges: [usize; 3],
    /// Where its pieces come from, if finding the edges also tells that.
    sources: [usize; 2],
}

/// The rows of an expansion.
///
/// # Safety
/// Once prepared and checked, the rows must tile the positions from 0 to `total`, in order, and always alike.
pub unsafe trait RowSet: Value {
    /// What the items of one piece of a row share.
    type Entry: Value;
    /// What finding one row remembers, so that a nearby one is found sooner.
    type Hint: Default;
    /// One, or two if each row is joined from two places.
    const PIECES: usize = 1;
    const PROFILE: Profile;

    fn count(&self) -> usize;
    fn total(&self) -> usize;

    fn check(&self) -> Result<(), Fault>;

    fn prepare<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop>;

    #[inline(always)]
    fn prefetch(&self, _row: usize) {}

    /// The number of groups of rows, where the rows themselves come from a loop within a loop.
    #[inline(always)]
    fn group_count(&self) -> usize {
        self.count()
    }

    /// # Safety
    /// As for `Source::row_start`.
    #[inline(always)]
    unsafe fn group_start(&self, group: usize) -> usize {
        group
    }

    /// # Safety
    /// The rows must be prepared and checked, and `row` below their count.
    unsafe fn bounds(&self, row: usize, hint: &mut Self::Hint) -> Bounds;

    /// # Safety
    /// As for `bounds`, whose result this must be given. The piece must not be empty.
    unsafe fn open(&self, row: usize, piece: usize, bounds: Bounds) -> Result<Self::Entry, Fault>;
}

/// Rows, and what makes an item from its position and its piece's entry.
#[derive(Clone, Copy)]
pub struct Expansion<R, F>(pub R, pub F);

impl<R: RowSet, F> Expansion<R, F> {
    const LISTS_ENTRIES: bool = size_of::<R::Entry>() <= WIDEST_ROW_ENTRY;
    const LISTED_BYTES: usize = if Self::LISTS_ENTRIES { max(size_of::<R::Entry>(), 1) } else { size_of::<usize>() };

    #[inline(always)]
    fn has_short_rows(&self) -> bool {
        self.0.total() / SHORT_ROW < self.0.count()
    }

    /// # Safety
    /// The row must exist.
    #[inline(always)]
    unsafe fn bounds(&self, row: usize) -> Bounds {
        // SAFETY: the caller's promise.
        unsafe { self.0.bounds(row, &mut R::Hint::default()) }
    }

    /// The row that holds `position`, among the `rows`.
    ///
    /// # Safety
    /// One of those rows must hold it.
    #[inline(always)]
    unsafe fn bisect(&self, position: usize, rows: Range<usize>) -> usize {
        // SAFETY: the search stays within the rows.
        bisect(
            rows.start + 1..rows.end,
            #[inline(always)]
            |row| unsafe { self.bounds(row) }.edges[0] <= position,
        ) - 1
    }

    /// Like `bisect`, from `row` on, in time that depends only on how far it goes.
    #[inline(always)]
    unsafe fn gallop(&self, position: usize, mut row: usize) -> usize {
        let mut stride = 1;
        // SAFETY: only rows below the count are read, and the last loop leaves the position between the two ends.
        unsafe {
            while row + stride < self.0.count() && self.bounds(row + stride).edges[0] <= position {
                row += stride;
                stride *= 2;
            }
            self.bisect(position, row..(row + stride).min(self.0.count()))
        }
    }

    #[inline(always)]
    unsafe fn open(&self, row: usize, piece: usize, bounds: Bounds) -> Result<R::Entry, Fault> {
        // SAFETY: the caller's promise.
        unsafe { self.0.open(row, piece, bounds) }.map_err(Fault::of_row)
    }
}

impl<R, F> Sealed for Expansion<R, F> {}

impl<R: RowSet, U: Value, F: Fn(usize, R::Entry) -> U + Value> View for Expansion<R, F> {}

impl<R: RowSet, U: Value, F: Fn(usize, R::Entry) -> U + Value> Source for Expansion<R, F> {
    type Item = U;
    type Cursor = locate::Cursor<R::Hint>;
    const PROFILE: Profile = Profile {
        entry: Self::LISTED_BYTES,
        stream: 0,
        loaded: max(Self::LISTED_BYTES, size_of::<R::Entry>()) + size_of::<U>(),
        filters: false,
        steps: true,
        has_rows: true,
        ..R::PROFILE
    }
    .yielding::<R::Entry>()
    .yielding::<U>();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.0.total()
    }

    inputs!([0]: R);

    #[inline(always)]
    fn approach(&self, _: usize, _: u32, _: &mut Self::Cursor) -> bool {
        true
    }

    // An expansion prefetches its own rows, as its search for them goes on.
    #[inline(always)]
    fn prefetch(&self, _: usize) {}

    #[inline(always)]
    fn prefetch_row(&self, _: usize) {}

    #[inline(always)]
    fn row_count(&self) -> usize {
        self.0.group_count()
    }

    #[inline(always)]
    unsafe fn row_start(&self, group: usize) -> usize {
        // SAFETY: the caller's promise; and only a row that exists is read.
        unsafe {
            let row = self.0.group_start(group);
            if row < self.0.count() { self.bounds(row).edges[0] } else { self.0.total() }
        }
    }

    fn spans_per_warp(&self) -> usize {
        if self.has_short_rows() { R::PROFILE.rows.spans_of_short_rows } else { R::PROFILE.rows.spans_per_warp }
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<U>, Fault> {
        // SAFETY: the rows tile the extent, so one of them holds the position.
        unsafe {
            let row = self.bisect(position, 0..self.0.count());
            let bounds = self.bounds(row);
            self.open(row, usize::from(position >= bounds.edges[1]), bounds).map(|entry| Some(self.1(position, entry)))
        }
    }

    #[inline(always)]
    unsafe fn walk(&self, Range { mut start, end }: Range<usize>, mut visit: impl FnMut(usize, U)) -> Faults {
        let (mut faults, mut hint, mut row) = (Faults::default(), R::Hint::default(), 0);
        while start < end {
            // SAFETY: `start` is within the extent, so `row` or a later one holds it.
            unsafe {
                let mut bounds = self.0.bounds(row, &mut hint);
                if bounds.edges[2] <= start {
                    row = self.gallop(start, row + 1);
                    bounds = self.0.bounds(row, &mut hint);
                }
                for piece in 0..R::PIECES {
                    let positions = start.max(bounds.edges[piece])..end.min(bounds.edges[piece + 1]);
                    if !positions.is_empty()
                        && let Some(entry) = faults.ok(self.open(row, piece, bounds))
                    {
                        positions.for_each(|position| visit(position, self.1(position, entry)));
                    }
                }
                (start, row) = (bounds.edges[2], row + 1);
            }
        }
        faults
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut Self::Cursor,
        context: &mut Context,
    ) -> Batch<U, L> {
        // SAFETY: `locate` asks only for pieces that have items.
        unsafe {
            if Self::LISTS_ENTRIES {
                self.locate(
                    span,
                    cursor,
                    context,
                    #[inline(always)]
                    |row, piece, bounds| self.open(row, piece, bounds),
                    #[inline(always)]
                    |position, entry| Ok(self.1(position, entry)),
                )
            } else {
                self.locate(
                    span,
                    cursor,
                    context,
                    |row, piece, _| Ok(2 * row + piece),
                    #[inline(always)]
                    |position, number| {
                        Ok(self.1(position, self.open(number / 2, number % 2, self.bounds(number / 2))?))
                    },
                )
            }
        }
    }
}

/// The entry of a piece that is copied from memory: the address that position 0 would be read from.
#[derive(Clone, Copy)]
pub struct Origin<T>(*const T);

// SAFETY: it stands for a shared borrow of items.
unsafe impl<T: Sync> Send for Origin<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Origin<T> {}

impl<T> Origin<T> {
    /// The origin of a piece that starts at `position` and is read from `items[index]` on.
    #[inline(always)]
    fn new(items: *const T, index: usize, position: usize) -> Self {
        Self(items.wrapping_add(index.wrapping_sub(position)))
    }
}

/// The items of rows that are copied from memory.
///
/// # Safety
/// Each origin must be valid for the positions of its piece.
#[inline(always)]
pub unsafe fn copied<T: Item>(rows: impl RowSet<Entry = Origin<T>>) -> impl View<Item = T> {
    // SAFETY: the caller's promise.
    let read = |position, origin: Origin<T>| unsafe { arch::read(origin.0.wrapping_add(position)) };
    Expansion(rows, read)
}
