//! The view with which built-in kernels move wide items.

use core::ops::Range;

use crate::base::{Divisor, Fault, Faults, Sealed, TileLayout, Value};
use crate::coop::{Batch, Span};
use crate::protocol::{Context, Profile, Source, View, flat_positions, inputs};

/// `make(item, part)` for each of `parts` parts of each item. This lets one kernel move items of any size, as a
/// number of equal units, at no cost to items of one unit.
#[inline(always)]
pub fn in_parts<V: View, U: Value>(
    view: V,
    parts: Divisor,
    make: impl Fn(V::Item, usize) -> U + Value,
) -> impl View<Item = U> {
    InParts { view, parts, make }
}

#[derive(Clone, Copy)]
struct InParts<V, F> {
    view: V,
    parts: Divisor,
    make: F,
}

impl<V, F> Sealed for InParts<V, F> {}

impl<V: View, U: Value, F: Fn(V::Item, usize) -> U + Value> View for InParts<V, F> {}

impl<V: View, U: Value, F: Fn(V::Item, usize) -> U + Value> Source for InParts<V, F> {
    type Item = U;
    type Cursor = V::Cursor;
    const PROFILE: Profile = Profile { is_two_loops: false, walks_rows: false, ..V::PROFILE }.yielding::<U>();

    inputs!([view]: V; |this| Fault::unless_countable(this.extent()));
    flat_positions!();

    #[inline(always)]
    fn prefetch(&self, _: usize) {}

    #[inline(always)]
    fn extent(&self) -> usize {
        self.view.extent().saturating_mul(self.parts.get())
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<U>, Fault> {
        let (whole, part) = self.parts.divide(position);
        // SAFETY: each item of the view has `parts` positions.
        Ok(unsafe { self.view.read(whole) }?.map(|item| (self.make)(item, part)))
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, U)) -> Faults {
        let parts = self.parts.get();
        // SAFETY: as in `read`.
        unsafe {
            if parts == 1 {
                return self.view.walk(range, |position, item| visit(position, (self.make)(item, 0)));
            }
            self.view.walk(range.start / parts..range.end.div_ceil(parts), |whole, item| {
                for position in range.start.max(whole * parts)..range.end.min((whole + 1) * parts) {
                    visit(position, (self.make)(item, position - whole * parts));
                }
            })
        }
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(&self, span: Span<L>, cursor: &mut V::Cursor, context: &mut Context) -> Batch<U, L> {
        // A view that reads item by item anyway is not worth a second copy of its code.
        let loads_better = V::PROFILE.stream > 0 || V::PROFILE.steps;
        // SAFETY: as in `read`.
        unsafe {
            if loads_better && self.parts.get() == 1 {
                let batch = self.view.load(span, cursor, context);
                batch.then(span, &mut context.faults, |_, item| Ok(Some((self.make)(item, 0))))
            } else {
                Batch::from_fn(
                    span,
                    &mut context.faults,
                    #[inline(always)]
                    |item| self.read(span.position(item)),
                )
            }
        }
    }
}
