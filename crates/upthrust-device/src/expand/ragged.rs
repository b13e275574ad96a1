//! Expansions whose offsets are stored: given by the caller, or scanned from a size for each row.

use super::{Bounds, Expansion, Origin, RowSet, Segments, copied};
use crate::fault::{Cause, Fault};
use crate::launch::Table;
use crate::number::Item;
use crate::plan::Prepare;
use crate::profile::Profile;
use crate::source::{Densified, Slice, Source, Value, View};
use crate::tuning::RowTuning;

/// One item of `heads` for each segment. `open` turns it and the segment's start and end into the entry.
/// Only rows that gather from memory can be refused by it.
#[derive(Clone, Copy)]
struct Ragged<'a, S, F, const GATHERS: bool> {
    heads: S,
    segments: Segments<'a>,
    open: F,
}

// SAFETY: segments tile their total.
unsafe impl<S: Source, E: Value, F, const GATHERS: bool> RowSet for Ragged<'_, S, F, GATHERS>
where
    F: Fn(S::Item, usize, usize) -> Result<E, Cause> + Value,
{
    type Entry = E;
    type Hint = ();
    const PROFILE: Profile = Profile {
        fallible: GATHERS || S::PROFILE.fallible || S::PROFILE.filters,
        rows: if GATHERS { RowTuning::GATHERED } else { RowTuning::COMPUTED },
        ..S::PROFILE
    };

    #[inline(always)]
    fn count(&self) -> usize {
        self.segments.len()
    }

    #[inline(always)]
    fn total(&self) -> usize {
        self.segments.total()
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.heads.check()?;
        Fault::unless_equal(self.heads.extent(), self.segments.len())
    }

    #[inline(always)]
    fn prepare(&mut self, preparer: &mut impl Prepare) {
        self.heads.prepare(preparer);
    }

    #[inline(always)]
    fn prefetch(&self, row: usize) {
        self.segments.prefetch(row);
        self.heads.prefetch(row);
    }

    #[inline(always)]
    fn group_count(&self) -> usize {
        self.heads.row_count()
    }

    #[inline(always)]
    unsafe fn group_start(&self, group: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.heads.row_start(group) }
    }

    #[inline(always)]
    unsafe fn bounds(&self, row: usize, (): &mut ()) -> Bounds {
        // SAFETY: the row exists.
        let (start, end) = unsafe { self.segments.bounds(row) };
        Bounds { edges: [start, end, end], sources: [0; 2] }
    }

    #[inline(always)]
    unsafe fn open(&self, row: usize, _: usize, Bounds { edges: [start, _, end], .. }: Bounds) -> Result<E, Fault> {
        // SAFETY: `check` found a head for each row.
        let head = unsafe { self.heads.read(row) }?;
        // Only an impure filter can drop a head that it kept when the sizes were taken.
        head.map_or(Err(Cause::Invalid), |head| (self.open)(head, start, end)).map_err(|cause| Fault::new(cause, row))
    }
}

/// Rows whose segments come from a pass over their sizes.
#[derive(Clone, Copy)]
struct Measured<'a, S, F, Size> {
    rows: Ragged<'a, S, F, false>,
    size: Size,
}

// SAFETY: the table is a scan of the sizes, taken once.
unsafe impl<'a, S: Source, F: Value, Size: Fn(&S::Item) -> usize + Value> RowSet for Measured<'a, S, F, Size>
where
    Ragged<'a, S, F, false>: RowSet<Hint = ()>,
{
    type Entry = <Ragged<'a, S, F, false> as RowSet>::Entry;
    type Hint = ();
    const PROFILE: Profile = Profile { expansions: S::PROFILE.expansions + 1, ..Ragged::<'a, S, F, false>::PROFILE };

    #[inline(always)]
    fn count(&self) -> usize {
        self.rows.count()
    }

    #[inline(always)]
    fn total(&self) -> usize {
        self.rows.total()
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.rows.check()
    }

    #[inline(always)]
    fn prepare(&mut self, preparer: &mut impl Prepare) {
        self.rows.prepare(preparer);
        let size = self.size;
        let sizes = Densified(self.rows.heads, move |head: Option<S::Item>| head.as_ref().map_or(0, size));
        self.rows.segments = segments_of(preparer.table(&sizes));
    }

    #[inline(always)]
    fn prefetch(&self, row: usize) {
        self.rows.prefetch(row);
    }

    #[inline(always)]
    fn group_count(&self) -> usize {
        self.rows.group_count()
    }

    #[inline(always)]
    unsafe fn group_start(&self, group: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.rows.group_start(group) }
    }

    #[inline(always)]
    unsafe fn bounds(&self, row: usize, (): &mut ()) -> Bounds {
        // SAFETY: the caller's promise.
        unsafe { self.rows.bounds(row, &mut ()) }
    }

    #[inline(always)]
    unsafe fn open(&self, row: usize, piece: usize, bounds: Bounds) -> Result<Self::Entry, Fault> {
        // SAFETY: the caller's promise.
        unsafe { self.rows.open(row, piece, bounds) }
    }
}

#[inline(always)]
fn segments_of<'a>(table: Table) -> Segments<'a> {
    // SAFETY: a table is a scan that starts at zero, and it outlives the launches that read it.
    unsafe { Segments::from_raw_parts(Slice::from_raw_parts(table.offsets, table.rows + 1), 0, table.total) }
}

/// Gives `make` the head of each position's row, and its rank there.
#[inline(always)]
fn ranked<H: Value, U: Value>(
    rows: impl RowSet<Entry = (H, usize)>,
    make: impl Fn(H, usize) -> U + Value,
) -> impl View<Item = U> {
    Expansion(rows, move |position, (head, start): (H, usize)| make(head, position - start))
}

#[inline(always)]
fn with_start<H>(head: H, start: usize, _end: usize) -> Result<(H, usize), Cause> {
    Ok((head, start))
}

#[inline(always)]
pub fn by_size<S: Source, U: Value>(
    heads: S,
    size: impl Fn(&S::Item) -> usize + Value,
    make: impl Fn(S::Item, usize) -> U + Value,
) -> impl View<Item = U> {
    ranked(
        Measured { rows: Ragged { heads, segments: segments_of(Table::NONE), open: with_start::<S::Item> }, size },
        make,
    )
}

#[inline(always)]
pub fn over_segments<V: View, U: Value>(
    heads: V,
    segments: Segments,
    make: impl Fn(V::Item, usize) -> U + Value,
) -> impl View<Item = U> {
    ranked(Ragged::<_, _, false> { heads, segments, open: with_start::<V::Item> }, make)
}

/// Each head, once for each item of its segment. It is leaner than `expand_over`, since it keeps no rank.
#[inline(always)]
pub fn spread<V: View>(heads: V, segments: Segments) -> impl View<Item = V::Item> {
    Expansion(Ragged::<_, _, false> { heads, segments, open: |head: V::Item, _, _| Ok(head) }, |_, head| head)
}

/// For each segment, as many items of `values` as it holds, from its start on. The range is checked once for a row.
#[inline(always)]
pub fn gather_ranges<T: Item>(
    values: Slice<T>,
    starts: impl View<Item = usize>,
    segments: Segments,
) -> impl View<Item = T> {
    let open = move |index: usize, start: usize, end: usize| match index <= values.len()
        && end - start <= values.len() - index
    {
        true => Ok(Origin::new(values.items, index, start)),
        false => Err(Cause::OutOfRange),
    };
    // SAFETY: `open` refuses a range that is not within the values.
    unsafe { copied(Ragged::<_, _, true> { heads: starts, segments, open }) }
}
