//! Views that rearrange or combine other views.

use core::ops::Range;

use crate::base::{Cause, Fault, Faults, Sealed, TileLayout};
use crate::coop::{Batch, Span};
use crate::protocol::{Context, Profile, Source, View, flat_positions, inputs};

/// Two views, or two outputs, side by side.
#[derive(Clone, Copy)]
pub struct Zip<A, B>(pub(crate) A, pub(crate) B);

impl<A, B> Sealed for Zip<A, B> {}

impl<A: View, B: View> View for Zip<A, B> {}

impl<A: View, B: View> Source for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type Cursor = (A::Cursor, B::Cursor);
    const PROFILE: Profile = A::PROFILE.and(B::PROFILE).yielding::<Self::Item>();

    inputs!([0]: A, [1]: B; |this| Fault::unless_equal(this.0.extent(), this.1.extent()));

    #[inline(always)]
    fn spans_per_warp(&self) -> usize {
        if A::PROFILE.steps { self.0.spans_per_warp() } else { self.1.spans_per_warp() }
    }

    #[inline(always)]
    fn prefetch_row(&self, row: usize) {
        if A::PROFILE.has_rows { self.0.prefetch_row(row) } else { self.1.prefetch_row(row) }
    }

    #[inline(always)]
    fn extent(&self) -> usize {
        self.0.extent()
    }

    #[inline(always)]
    fn prefetch(&self, position: usize) {
        self.0.prefetch(position);
        self.1.prefetch(position);
    }

    #[inline(always)]
    fn approach(&self, origin: usize, len: u32, cursor: &mut Self::Cursor) -> bool {
        self.0.approach(origin, len, &mut cursor.0) && self.1.approach(origin, len, &mut cursor.1)
    }

    #[inline(always)]
    fn row_count(&self) -> usize {
        if A::PROFILE.has_rows { self.0.row_count() } else { self.1.row_count() }
    }

    #[inline(always)]
    unsafe fn row_start(&self, row: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { if A::PROFILE.has_rows { self.0.row_start(row) } else { self.1.row_start(row) } }
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<Self::Item>, Fault> {
        // SAFETY: `check` found the extents equal.
        match unsafe { (self.0.read(position), self.1.read(position)) } {
            (Err(left), Err(right)) => Err(left.max(right)),
            (left, right) => Ok(left?.zip(right?)),
        }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, Self::Item)) -> Faults {
        let mut faults = Faults::default();
        // Only one side can step, so let it be one that would otherwise search for every item.
        // SAFETY: as in `read`.
        let stepped = unsafe {
            if B::PROFILE.steps {
                self.1.walk(range, |position, right| {
                    if let Some(Some(left)) = faults.ok(self.0.read(position)) {
                        visit(position, (left, right));
                    }
                })
            } else {
                self.0.walk(range, |position, left| {
                    if let Some(Some(right)) = faults.ok(self.1.read(position)) {
                        visit(position, (left, right));
                    }
                })
            }
        };
        stepped.and(faults)
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut Self::Cursor,
        context: &mut Context,
    ) -> Batch<Self::Item, L> {
        // SAFETY: as in `read`.
        let (left, right) = unsafe {
            // A side that shuffles waits for its items. If they are wide, it pays to have the other's under way by then.
            if const { A::PROFILE.shuffles && A::PROFILE.loaded >= 8 && !B::PROFILE.shuffles } {
                let right = self.1.load(span, &mut cursor.1, context);
                (self.0.load(span, &mut cursor.0, context), right)
            } else {
                (self.0.load(span, &mut cursor.0, context), self.1.load(span, &mut cursor.1, context))
            }
        };
        Batch::from_fn(
            span,
            &mut context.faults,
            #[inline(always)]
            |item| Ok(left.get(span, item).zip(right.get(span, item))),
        )
    }
}

#[derive(Clone, Copy)]
pub struct Chain<A, B>(pub(crate) A, pub(crate) B);

impl<A, B> Sealed for Chain<A, B> {}

impl<A: View, B: View<Item = A::Item>> View for Chain<A, B> {}

impl<A: View, B: View<Item = A::Item>> Source for Chain<A, B> {
    type Item = A::Item;
    type Cursor = ();
    const PROFILE: Profile = A::PROFILE.and(B::PROFILE).scattered();

    inputs!([0]: A, [1]: B; |this| Fault::unless_countable(this.extent()));
    flat_positions!();

    #[inline(always)]
    fn prefetch(&self, _: usize) {}

    #[inline(always)]
    fn extent(&self) -> usize {
        self.0.extent().saturating_add(self.1.extent())
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<A::Item>, Fault> {
        // SAFETY: a position past the first view is within the second.
        unsafe {
            match position.checked_sub(self.0.extent()) {
                None => self.0.read(position),
                Some(position) => self.1.read(position),
            }
        }
    }
}

/// Every `step`th item of a view, counted from its front or its back.
#[derive(Clone, Copy)]
pub struct Stepped<V> {
    view: V,
    start: usize,
    step: usize,
    from_back: bool,
}

impl<V> Stepped<V> {
    #[inline(always)]
    pub(crate) fn forward(view: V, start: usize, step: usize) -> Self {
        Self { view, start, step, from_back: false }
    }

    #[inline(always)]
    pub(crate) fn reversed(view: V) -> Self {
        Self { view, start: 0, step: 1, from_back: true }
    }
}

impl<V> Sealed for Stepped<V> {}

impl<V: View> View for Stepped<V> {}

impl<V: View> Source for Stepped<V> {
    type Item = V::Item;
    type Cursor = ();
    const PROFILE: Profile = V::PROFILE.scattered();

    inputs!([view]: V; |this| if this.step > 0 { Ok(()) } else { Err(Fault::new(Cause::ZeroStep, 0)) });
    flat_positions!();

    #[inline(always)]
    fn prefetch(&self, _: usize) {}

    #[inline(always)]
    fn extent(&self) -> usize {
        self.view.extent().saturating_sub(self.start).div_ceil(self.step.max(1))
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<V::Item>, Fault> {
        let distance = self.start + position * self.step;
        // SAFETY: the extent counts only the distances that are within the view.
        unsafe { self.view.read(if self.from_back { self.view.extent() - 1 - distance } else { distance }) }
    }
}
