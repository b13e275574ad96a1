//! Layouts in pipelines.

use super::Layout;
use crate::base::{Divisor, Fault, Sealed, max};
use crate::protocol::{Profile, Sink, Source, View, flat_positions, inputs};
use crate::views::generated::Positions;
use crate::views::output::Output;
use crate::views::steps::Stages;
use crate::views::tuning::LAID_OUT_ITEM_BYTES;

/// The items of a view, or of an output, that a layout names.
#[derive(Clone, Copy)]
pub struct LaidOut<V>(pub(crate) V, pub(crate) Layout);

impl<V> Sealed for LaidOut<V> {}

impl<V: View> View for LaidOut<V> {}

impl<V: View> Source for LaidOut<V> {
    type Item = V::Item;
    type Cursor = ();
    const PROFILE: Profile = Profile { loaded: max(V::PROFILE.loaded, LAID_OUT_ITEM_BYTES), ..V::PROFILE.scattered() };

    inputs!([0]: V; |this| this.1.check(this.0.extent()));
    flat_positions!();

    #[inline(always)]
    fn prefetch(&self, _: usize) {}

    #[inline(always)]
    fn extent(&self) -> usize {
        self.1.len()
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<V::Item>, Fault> {
        // SAFETY: `check` found every index within the view.
        unsafe { self.0.read(self.1.index(position)) }
    }
}

impl<W: Output> Output for LaidOut<W> {
    type Item = W::Item;
    type Current = LaidOut<W::Current>;

    #[inline(always)]
    unsafe fn current(&self) -> Self::Current {
        // SAFETY: the caller's promise.
        LaidOut(unsafe { self.0.current() }, self.1)
    }
}

impl<W: Output> Sink<W::Item> for LaidOut<W> {
    #[inline(always)]
    unsafe fn put(&self, position: usize, item: W::Item) -> Result<(), Fault> {
        // SAFETY: `room` found every index within the inner output, and no two positions share one.
        unsafe { self.0.put(self.1.index(position), item) }
    }
}

/// The index of each unit of a layout's items, which have `parts` units each. With this, built-in kernels move items
/// of any size. Nothing is checked.
#[inline(always)]
pub fn unit_indices(layout: Layout, parts: Divisor) -> impl View<Item = usize> {
    Positions::<LAID_OUT_ITEM_BYTES>(layout.len() * parts.get()).map(move |unit| {
        let (position, part) = parts.divide(unit);
        layout.index(position) * parts.get() + part
    })
}
