//! The expansion whose offsets are scanned from a size for each row, by a stage of its own.

use crate::algorithms::offsets::scan_sizes;
use crate::base::{Fault, Value};
use crate::protocol::{After, Place, Profile, Schedule, Source, Stamp, Stop, View};
use crate::views::expand::ragged::{Ragged, ranked, with_start};
use crate::views::expand::segments::Segments;
use crate::views::expand::{Bounds, RowSet};
use crate::views::stage::Densified;

/// Rows whose segments are found when they are prepared.
#[derive(Clone, Copy)]
struct Measured<'a, S, F, Size> {
    rows: Ragged<'a, S, F, false>,
    size: Size,
    stamp: Stamp,
}

// SAFETY: the segments are a scan of the sizes, taken once.
unsafe impl<'a, S: Source, F: Value, Size: Fn(&S::Item) -> usize + Value> RowSet for Measured<'a, S, F, Size>
where
    Ragged<'a, S, F, false>: RowSet<Hint = ()>,
{
    type Entry = <Ragged<'a, S, F, false> as RowSet>::Entry;
    type Hint = ();
    const PROFILE: Profile = Profile {
        kernels: S::PROFILE.kernels + 1,
        spills: S::PROFILE.spills + 1,
        ..Ragged::<'a, S, F, false>::PROFILE
    };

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
    fn prepare<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop> {
        self.rows.prepare::<At>(on)?;
        let size = self.size;
        let sizes = Densified(self.rows.heads, move |head: Option<S::Item>| head.as_ref().map_or(0, size));
        self.rows.segments = scan_sizes::<After<At, S>, _>(on, &sizes, self.stamp)?;
        Ok(())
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

/// A row of `size(&head)` items for each head, which `make` gives from the head and their rank.
#[inline(always)]
pub fn by_size<S: Source, U: Value>(
    heads: S,
    size: impl Fn(&S::Item) -> usize + Value,
    make: impl Fn(S::Item, usize) -> U + Value,
) -> impl View<Item = U> {
    let rows = Ragged { heads, segments: Segments::hollow(), open: with_start::<S::Item> };
    ranked(Measured { rows, size, stamp: Stamp::fresh() }, make)
}
