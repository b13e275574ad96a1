//! A source for a scan of numbers, by an operator that has an identity and is exact on integers.

use core::ops::Range;

use super::stage::same_shape_as;
use super::{Context, Source, View};
use crate::fault::{Fault, Faults};
use crate::number::Number;
use crate::plan::Prepare;
use crate::profile::Profile;
use crate::sealed::Sealed;
use crate::tile::{Batch, Layout, Span};

/// Fills a short span with the identity. A scan then needs no second copy of its arithmetic, which would double the
/// time that the driver takes to compile it.
#[derive(Clone, Copy)]
pub struct Padded<V: View>(pub V, pub V::Item);

impl<V: View> Sealed for Padded<V> {}

impl<V: View<Item: Number>> View for Padded<V> {}

impl<V: View<Item: Number>> Source for Padded<V> {
    type Item = V::Item;
    type Cursor = V::Cursor;
    const PROFILE: Profile = V::PROFILE;
    const IS_PADDED: bool = true;

    same_shape_as!(0);

    #[inline(always)]
    fn exact_identity(&self) -> Option<V::Item> {
        (!V::Item::FORMAT.is_float()).then_some(self.1)
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<V::Item>, Fault> {
        // SAFETY: the view has the same extent.
        unsafe { self.0.read(position) }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, visit: impl FnMut(usize, V::Item)) -> Faults {
        // SAFETY: as in `read`.
        unsafe { self.0.walk(range, visit) }
    }

    #[inline(always)]
    unsafe fn load<L: Layout>(
        &self,
        span: Span<L>,
        cursor: &mut V::Cursor,
        context: &mut Context,
    ) -> Batch<V::Item, L> {
        // SAFETY: as in `read`.
        let (mut batch, span) = (unsafe { self.0.load(span, cursor, context) }, span.refreshed());
        for item in 0..L::ITEMS {
            if !span.covers(item) {
                batch.set(item, self.1);
            }
        }
        batch
    }
}
