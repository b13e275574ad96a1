//! Layouts in pipelines.

use super::Layout;
use crate::divisor::Divisor;
use crate::fault::Fault;
use crate::output::Output;
use crate::plan::Prepare;
use crate::profile::{Profile, max};
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::{Slice, Source, View, counting};
use crate::tuning::LAID_OUT_ITEM_BYTES;

/// The items of a view, or of an output, that a layout names.
#[derive(Clone, Copy)]
pub struct LaidOut<V>(pub(crate) V, pub(crate) Layout);

impl<V> Sealed for LaidOut<V> {}

impl<V: View> View for LaidOut<V> {}

impl<V: View> Source for LaidOut<V> {
    type Item = V::Item;
    type Cursor = ();
    const PROFILE: Profile = Profile { loaded: max(V::PROFILE.loaded, LAID_OUT_ITEM_BYTES), ..V::PROFILE.scattered() };

    #[inline(always)]
    fn extent(&self) -> usize {
        self.1.len()
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.0.check()?;
        self.1.check(self.0.extent())
    }

    #[inline(always)]
    fn prepare(&mut self, preparer: &mut impl Prepare) {
        self.0.prepare(preparer);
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
        // SAFETY: `check_room` found every index within the inner output, and no two positions share one.
        unsafe { self.0.put(self.1.index(position), item) }
    }
}

impl Slice<'_, Layout> {
    /// The indices of all the layouts, one after another, for [`permute`](View::permute) or
    /// [`scatter`](Source::scatter). A layout that is wrong gives one index, which is out of any range.
    ///
    /// ```
    /// use upthrust::prelude::*;
    /// use upthrust::{Device, DeviceVec};
    ///
    /// #[pipeline]
    /// fn sum_of_lines(items: Slice<u32>, lines: Slice<Layout>) -> impl Reduce<Item = u32> {
    ///     items.permute(lines.indices()).sum()
    /// }
    ///
    /// let (device, matrix) = (Device::cpu(), DenseMatrix::row_major(2, 2));
    /// let lines = DeviceVec::from_slice(&device, &[matrix.row(0), matrix.column(1)])?;
    /// assert_eq!(sum_of_lines(&DeviceVec::from_slice(&device, &[1, 2, 3, 4])?, &lines).get()?, Some(9));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    pub fn indices(self) -> impl View<Item = usize> {
        counting(0..self.len()).expand(
            move |&number| self.peek(number).map_or(0, |layout| layout.len + usize::from(layout.fault != 0)),
            #[inline(always)]
            move |number, rank| match self.peek(number) {
                Some(layout) if rank < layout.len => layout.index(rank),
                _ => usize::MAX,
            },
        )
    }
}

/// The index of each unit of a layout's items, which have `parts` units each. With this, built-in kernels move items
/// of any size. Nothing is checked.
#[inline(always)]
pub fn unit_indices(layout: Layout, parts: Divisor) -> impl View<Item = usize> {
    UnitIndices { layout, parts }
}

#[derive(Clone, Copy)]
struct UnitIndices {
    layout: Layout,
    parts: Divisor,
}

impl Sealed for UnitIndices {}

impl View for UnitIndices {}

impl Source for UnitIndices {
    type Item = usize;
    type Cursor = ();
    const PROFILE: Profile = Profile { loaded: LAID_OUT_ITEM_BYTES, ..Profile::GENERATED }.yielding::<usize>();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.layout.len() * self.parts.get()
    }

    #[inline(always)]
    unsafe fn read(&self, unit: usize) -> Result<Option<usize>, Fault> {
        let (position, part) = self.parts.divide(unit);
        Ok(Some(self.layout.index(position) * self.parts.get() + part))
    }
}
