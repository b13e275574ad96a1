//! Turns the indices of nested loops into the items at them.

use core::ops::Range;

use crate::fault::{Fault, Faults};
use crate::plan::Prepare;
use crate::profile::Profile;
use crate::sealed::Sealed;
use crate::source::{Context, Source, Value, View, same_positions_as};
use crate::tile::{Batch, Layout, Span};

/// The views that `K` indices point into.
pub trait Picker<const K: usize>: Value {
    type Item: Value;
    const PROFILE: Profile;

    fn check(&self) -> Result<(), Fault>;
    fn prepare(&mut self, preparer: &mut impl Prepare);

    /// # Safety
    /// As for `Source::read`, of each view at its index.
    unsafe fn pick(&self, indices: [usize; K]) -> Result<Option<Self::Item>, Fault>;
}

/// One view for all the indices.
#[derive(Clone, Copy)]
pub struct Repeated<V>(pub V);

impl<V: View, const K: usize> Picker<K> for Repeated<V> {
    type Item = [V::Item; K];
    const PROFILE: Profile = Profile { loaded: K * V::PROFILE.loaded, ..V::PROFILE };

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.0.check()
    }

    #[inline(always)]
    fn prepare(&mut self, preparer: &mut impl Prepare) {
        self.0.prepare(preparer);
    }

    #[inline(always)]
    unsafe fn pick(&self, indices: [usize; K]) -> Result<Option<Self::Item>, Fault> {
        // SAFETY: the caller's promise.
        unsafe {
            let Some(first) = self.0.read(indices[0])? else { return Ok(None) };
            let mut items = [first; K];
            for level in 1..K {
                let Some(item) = self.0.read(indices[level])? else { return Ok(None) };
                items[level] = item;
            }
            Ok(Some(items))
        }
    }
}

/// A view for each of two indices.
#[derive(Clone, Copy)]
pub struct Crossed<A, B>(pub A, pub B);

impl<A: View, B: View> Picker<2> for Crossed<A, B> {
    type Item = (A::Item, B::Item);
    const PROFILE: Profile = A::PROFILE.and(B::PROFILE);

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.0.check().and(self.1.check())
    }

    #[inline(always)]
    fn prepare(&mut self, preparer: &mut impl Prepare) {
        self.0.prepare(preparer);
        self.1.prepare(preparer);
    }

    #[inline(always)]
    unsafe fn pick(&self, [left, right]: [usize; 2]) -> Result<Option<Self::Item>, Fault> {
        // SAFETY: the caller's promise.
        unsafe { Ok(self.0.read(left)?.zip(self.1.read(right)?)) }
    }
}

/// The items that a picker has at each of a view of indices.
#[derive(Clone, Copy)]
pub struct Picked<P, I, F, const K: usize> {
    picker: P,
    indices: I,
    /// The picker's lengths are known only once it is prepared, so the indices are made again then.
    indices_for: F,
}

impl<P: Picker<K>, I: View<Item = [usize; K]>, F: Fn(&P) -> I + Value, const K: usize> Picked<P, I, F, K> {
    /// # Safety
    /// The indices must be within any picker that passes its check.
    #[inline(always)]
    pub unsafe fn new(picker: P, indices_for: F) -> Self {
        Self { picker, indices: indices_for(&picker), indices_for }
    }
}

impl<P, I, F, const K: usize> Sealed for Picked<P, I, F, K> {}

impl<P: Picker<K>, I: View<Item = [usize; K]>, F: Fn(&P) -> I + Value, const K: usize> View for Picked<P, I, F, K> {}

impl<P: Picker<K>, I: View<Item = [usize; K]>, F: Fn(&P) -> I + Value, const K: usize> Source for Picked<P, I, F, K> {
    type Item = P::Item;
    type Cursor = I::Cursor;
    const PROFILE: Profile = I::PROFILE.and(P::PROFILE.scattered()).yielding::<P::Item>();

    same_positions_as!(indices);

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.picker.check().and(self.indices.check())
    }

    #[inline(always)]
    fn prepare(&mut self, preparer: &mut impl Prepare) {
        self.picker.prepare(preparer);
        self.indices = (self.indices_for)(&self.picker);
        self.indices.prepare(preparer);
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<P::Item>, Fault> {
        // SAFETY: the indices have the same extent, and are within the picker.
        unsafe { self.indices.read(position)?.map_or(Ok(None), |indices| self.picker.pick(indices)) }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, P::Item)) -> Faults {
        let mut faults = Faults::default();
        // SAFETY: as in `read`.
        let of_indices = unsafe {
            self.indices.walk(range, |position, indices| {
                if let Some(Some(item)) = faults.sift(self.picker.pick(indices)) {
                    visit(position, item);
                }
            })
        };
        of_indices.and(faults)
    }

    #[inline(always)]
    unsafe fn load<L: Layout>(
        &self,
        span: Span<L>,
        cursor: &mut I::Cursor,
        context: &mut Context,
    ) -> Batch<P::Item, L> {
        // SAFETY: as in `read`.
        unsafe {
            self.indices.load(span, cursor, context).then(
                span,
                &mut context.faults,
                #[inline(always)]
                |_, indices| self.picker.pick(indices),
            )
        }
    }
}
