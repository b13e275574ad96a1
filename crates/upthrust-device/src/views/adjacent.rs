//! The view in which each item sees the one before it.

use core::ops::Range;

use crate::arch;
use crate::base::{Fault, Faults, Sealed, TileLayout, Value, max};
use crate::coop::{Batch, Span, warp};
use crate::protocol::{Context, Profile, Source, View, inputs, same_positions_as};

#[derive(Clone, Copy)]
pub struct Adjacent<V, F>(pub(crate) V, pub(crate) F);

impl<V: View, F> Adjacent<V, F> {
    /// # Safety
    /// As for `read`.
    #[inline(always)]
    unsafe fn before(&self, position: usize) -> Result<Option<V::Item>, Fault> {
        // SAFETY: the caller's promise.
        if position > 0 { unsafe { self.0.read(position - 1) } } else { Ok(None) }
    }
}

impl<V, F> Sealed for Adjacent<V, F> {}

impl<V: View, U: Value, F: Fn(Option<V::Item>, V::Item) -> U + Value> View for Adjacent<V, F> {}

impl<V: View, U: Value, F: Fn(Option<V::Item>, V::Item) -> U + Value> Source for Adjacent<V, F> {
    type Item = U;
    type Cursor = V::Cursor;
    const PROFILE: Profile = Profile {
        computes: true,
        shuffles: true,
        is_two_loops: false,
        walks_rows: false,
        loaded: max(V::PROFILE.loaded, 4) * 3 / 2,
        ..V::PROFILE
    }
    .yielding::<U>();

    inputs!([0]: V);
    same_positions_as!(0);

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<U>, Fault> {
        // SAFETY: the view has the same extent.
        let (previous, item) = unsafe { (self.before(position)?, self.0.read(position)?) };
        Ok(item.map(|item| self.1(previous, item)))
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, U)) -> Faults {
        let mut faults = Faults::default();
        // SAFETY: as in `read`.
        unsafe {
            let before = if range.is_empty() { None } else { faults.ok(self.before(range.start)) };
            let Some(mut previous) = before else { return faults };
            self.0.walk(range, |position, item| visit(position, self.1(previous.replace(item), item)))
        }
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(&self, span: Span<L>, cursor: &mut V::Cursor, context: &mut Context) -> Batch<U, L> {
        // SAFETY: as in `read`. If no item failed, each covered one but the span's first gets another's value.
        unsafe {
            let before = if span.len == 0 { Some(None) } else { context.faults.ok(self.before(span.origin)) };
            let items = self.0.load(span, cursor, context);
            let has_failed = V::PROFILE.fallible && arch::warp_vote_ballot(items.dropped != 0 || before.is_none()) != 0;
            let mut previous = Batch::<V::Item, L>::unset();
            for item in 0..L::ITEMS {
                previous.set_slot(item, items.slot(item));
            }
            warp::shift_span(&mut previous);
            Batch::from_fn(
                span,
                &mut context.faults,
                #[inline(always)]
                |item| {
                    if has_failed {
                        return Ok(None);
                    }
                    let is_first = item == 0 && warp::lane() == 0;
                    let previous = if is_first { before.flatten() } else { Some(previous.slot(item).assume_init()) };
                    Ok(Some(self.1(previous, items.slot(item).assume_init())))
                },
            )
        }
    }
}

#[inline(always)]
pub fn is_head<T>(previous: Option<T>, item: T, same: &impl Fn(&T, &T) -> bool) -> bool {
    previous.is_none_or(|previous| !same(&previous, &item))
}

#[inline(always)]
pub fn heads<K: View>(
    keys: K,
    same: impl Fn(&K::Item, &K::Item) -> bool + Value,
) -> impl View<Item = bool, Cursor = K::Cursor> {
    Adjacent(keys, move |previous, key| is_head(previous, key, &same))
}
