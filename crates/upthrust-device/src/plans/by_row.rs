//! Keeping a source's rows, in two stages: the first writes its items, and the second finds where each row starts
//! among those. A filter stores the position of each kept item for that, so the memory follows what is kept.

use core::marker::PhantomData;

use super::kinds::ByRow;
use super::writing::{apply, plan_of, spill_target};
use crate::algorithms::in_order::{InOrder, KeepingPositions};
use crate::base::{Fault, Sealed, static_if};
use crate::protocol::{
    Census, First, Length, OwnPlan, Place, Plan, Profile, Role, Schedule, Sink, Source, Spill, Stamp, Stop, Target,
    Unchanged, kind,
};
use crate::views::expand::segments::Segments;
use crate::views::generated::counting;
use crate::views::lookup::Tables;
use crate::views::output::SliceMut;
use crate::views::search::search;
use crate::views::slice::Slice;

/// The plan of the first stage. A plan of the source's own would not store positions.
const fn plan_of_items<S: Source>() -> (OwnPlan, bool) {
    match S::PLAN {
        Some(own @ OwnPlan { length: Length::PerPosition, .. }) => (own, true),
        _ => (plan_of::<S, InOrder>(), false),
    }
}

/// The place after the first stage.
struct AfterItems<At, S>(PhantomData<(At, S)>);

impl<At: Place, S: Source> Place for AfterItems<At, S> {
    const KERNEL: u32 = At::KERNEL + plan_of_items::<S>().0.kernels;
}

/// Runs both stages, and returns the spills of the items and of the offsets.
///
/// # Safety
/// If the source filters, the items' stage must have a column for positions.
#[inline(always)]
unsafe fn write_rows<At: Place, S: Source>(
    on: &mut impl Schedule,
    source: &mut S,
    items: Target<impl Sink<S::Item>>,
    offsets: Target<impl Sink<usize>>,
) -> Result<[Spill; 2], Stop> {
    // SAFETY: the caller's promise. The host leaves the positions in the spill of a stage that stores them, and the
    // first position in that of any other.
    unsafe {
        let written = static_if!(if const { plan_of_items::<S>().1 } {
            source.write::<At, _>(on, Unchanged, items)
        } else {
            apply::<At, _, _>(on, source, &KeepingPositions::new(), items)
        })?;
        let (len, rows) = (written.len, source.row_count());
        let (positions, first) = match S::PROFILE.filters {
            true => (Slice::from_raw_parts(written.origins.positions, len), 0),
            false => (Slice::hollow(0), written.origins.start),
        };
        let starts =
            search(*source, counting(0..rows.saturating_add(1)), move |source, row| match source.row_start(row) {
                // Offsets are trusted, so the last is the length even if the body has given this launch other rows.
                _ if row == rows => len,
                start if S::PROFILE.filters => positions.partition_point(|&position| position < start),
                start => start.saturating_sub(first).min(len),
            });
        Ok([written, on.stage::<AfterItems<At, S>, _, _>(&starts, &InOrder, offsets)?])
    }
}

/// The plan of a jagged result.
pub struct KeepingRows<S>(pub S);

impl<S> Sealed for KeepingRows<S> {}
impl<S: Source> ByRow for KeepingRows<S> {}

impl<S: Source> Plan for KeepingRows<S> {
    type Item = S::Item;
    type Kind = kind::Rows;
    const KERNELS: u32 = plan_of_items::<S>().0.kernels + 1;
    const SPILLS: usize = plan_of_items::<S>().0.spills + 1;

    fn note_types(census: &mut impl Census) {
        census.note_stages::<S>();
    }

    #[inline(always)]
    fn run<K: Sink<S::Item>>(mut self, on: &mut impl Schedule, [items, _]: [Target<K>; 2]) -> Result<Spill, Stop> {
        // SAFETY: a job of this kind gives its first result a column for positions, and its second one of offsets.
        unsafe {
            let offsets =
                Target::new(SliceMut::<usize>::from_raw_parts(on.launch().columns[0].cast(), 0), Role::Result);
            write_rows::<First, _>(on, &mut self.0, items, offsets).map(|[_, offsets]| offsets)
        }
    }
}

/// A source's items and rows, in spills, for a stage that works within each row.
#[derive(Clone, Copy)]
pub struct Regrouping<S: Source> {
    source: S,
    pub items: Slice<'static, S::Item>,
    pub segments: Segments<'static>,
    stamps: [Stamp; 2],
}

impl<S: Source> Regrouping<S> {
    #[inline(always)]
    pub fn new(source: S) -> Self {
        Self { source, items: Slice::hollow(0), segments: Segments::hollow(), stamps: [Stamp::fresh(), Stamp::fresh()] }
    }
}

impl<S: Source> Tables for Regrouping<S> {
    const PROFILE: Profile = {
        let items = S::PROFILE.spilled::<S::Item>(plan_of_items::<S>().0);
        Profile { kernels: items.kernels + 1, spills: items.spills + 1, ..items }
    };

    #[inline(always)]
    fn prepare<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop> {
        let items = spill_target::<S::Item>(on, self.stamps[0], S::PROFILE.filters);
        let offsets = spill_target(on, self.stamps[1], false);
        // SAFETY: the items of a filter are placed. The offsets rise from zero to the number of items.
        unsafe {
            let [items, offsets] = write_rows::<At, _>(on, &mut self.source, items, offsets)?;
            self.items = Slice::of_spill(items);
            self.segments = Segments::from_raw_parts(Slice::of_spill(offsets), 0, items.len);
        }
        Ok(())
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        Ok(())
    }
}
