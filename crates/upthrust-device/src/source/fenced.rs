//! The view from which a filter reads what it is about to overwrite.

use core::ops::Range;

use super::{Context, Source, View, same_shape_as};
use crate::arch;
use crate::fault::{Fault, Faults};
use crate::plan::Prepare;
use crate::profile::Profile;
use crate::sealed::Sealed;
use crate::tile::{Batch, Layout, Span};

/// A view whose loads are complete when `load` returns, and so before a later tile hears from this one.
#[derive(Clone, Copy)]
pub struct Fenced<V>(pub(crate) V);

impl<V> Sealed for Fenced<V> {}

impl<V: View> View for Fenced<V> {}

impl<V: View> Source for Fenced<V> {
    type Item = V::Item;
    type Cursor = V::Cursor;
    const PROFILE: Profile = Profile { is_overwritten: true, ..V::PROFILE };

    same_shape_as!(0);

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
        let batch = unsafe { self.0.load(span, cursor, context) };
        arch::thread_fence();
        batch
    }
}
