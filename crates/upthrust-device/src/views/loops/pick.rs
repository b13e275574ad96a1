//! Turns the indices of nested loops into the items at them.

use crate::base::{Fault, Value};
use crate::protocol::{Profile, Ready, View};
use crate::views::lookup::{Both, Lookup, One, Query, Tables};

/// Views that `K` indices point into.
pub trait Picker<const K: usize>: Tables {
    type Item: Value;

    /// The profile of reading all `K` items.
    const PICKING: Profile;

    /// # Safety
    /// As for `Source::read`, of each view at its index.
    unsafe fn pick(&self, indices: [usize; K]) -> Result<Option<Self::Item>, Fault>;
}

/// One view serves all the indices.
impl<V: View, const K: usize> Picker<K> for One<V> {
    type Item = [V::Item; K];

    const PICKING: Profile = Profile { loaded: K * V::PROFILE.loaded, ..V::PROFILE };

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

impl<A: View, B: View> Picker<2> for Both<A, B> {
    type Item = (A::Item, B::Item);

    const PICKING: Profile = <Self as Tables>::PROFILE;

    #[inline(always)]
    unsafe fn pick(&self, [left, right]: [usize; 2]) -> Result<Option<Self::Item>, Fault> {
        // SAFETY: the caller's promise.
        unsafe { Ok(self.0.read(left)?.zip(self.1.read(right)?)) }
    }
}

/// The items that a picker has at each of a view of indices. The picker's lengths are known only once it is prepared,
/// so the indices are made again then.
///
/// # Safety
/// The indices must be within any picker that passes its check.
#[inline(always)]
pub unsafe fn picked<P: Picker<K>, I: View<Item = [usize; K]>, const K: usize>(
    picker: P,
    indices_for: impl Fn(&P) -> I + Value,
) -> impl View<Item = P::Item> {
    Lookup { tables: picker, questions: indices_for(&picker), query: Pick::<_, K>(indices_for) }
}

#[derive(Clone, Copy)]
struct Pick<F, const K: usize>(F);

impl<P: Picker<K>, I: View<Item = [usize; K]>, F: Fn(&P) -> I + Value, const K: usize> Query<P, I> for Pick<F, K> {
    type Answer = P::Item;

    const PROFILE: Profile = Profile {
        is_two_loops: I::PROFILE.is_two_loops,
        walks_rows: I::PROFILE.walks_rows,
        ..I::PROFILE.and(P::PICKING.scattered())
    }
    .yielding::<P::Item>();

    #[inline(always)]
    fn renew(&self, picker: &P, _: I) -> I {
        self.0(picker)
    }

    #[inline(always)]
    fn answer(&self, picker: Ready<P>, _: usize, indices: [usize; K]) -> Result<Option<P::Item>, Fault> {
        // SAFETY: the picker is ready, and by the promise of `picked` the indices are within it.
        unsafe { picker.inner().pick(indices) }
    }
}
