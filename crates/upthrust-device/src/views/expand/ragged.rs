//! Expansions whose offsets are stored.

use super::segments::Segments;
use super::{Bounds, Expansion, Origin, RowSet, copied};
use crate::base::{Cause, Fault, Item, Value};
use crate::protocol::{Profile, RowTuning, Source, View, inputs};
use crate::views::slice::Slice;

/// One item of `heads` for each segment. `open` turns it and the segment's start and end into the entry.
/// Only rows that gather from memory can be refused by it.
#[derive(Clone, Copy)]
pub struct Ragged<'a, S, F, const GATHERS: bool> {
    pub heads: S,
    pub segments: Segments<'a>,
    pub open: F,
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
        is_counted: false,
        rows: if GATHERS { RowTuning::GATHERED } else { RowTuning::COMPUTED },
        ..S::PROFILE
    };

    inputs!([heads]: S; |this| Fault::unless_equal(this.heads.extent(), this.segments.len()));

    #[inline(always)]
    fn count(&self) -> usize {
        self.segments.len()
    }

    #[inline(always)]
    fn total(&self) -> usize {
        self.segments.total()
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

/// Gives `make` the head of each position's row, and its rank there.
#[inline(always)]
pub fn ranked<H: Value, U: Value>(
    rows: impl RowSet<Entry = (H, usize)>,
    make: impl Fn(H, usize) -> U + Value,
) -> impl View<Item = U> {
    Expansion(rows, by_rank(make))
}

/// The closure is written apart from `ranked` so that its type does not repeat that of the rows.
#[inline(always)]
fn by_rank<H, U>(make: impl Fn(H, usize) -> U + Value) -> impl Fn(usize, (H, usize)) -> U + Value {
    move |position, (head, start)| make(head, position - start)
}

#[inline(always)]
pub fn with_start<H>(head: H, start: usize, _end: usize) -> Result<(H, usize), Cause> {
    Ok((head, start))
}

#[inline(always)]
pub fn over_segments<V: Source, U: Value>(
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
