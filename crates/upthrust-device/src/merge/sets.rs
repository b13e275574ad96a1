//! Set operations, as filters on a merge.
//!
//! Among equal items, the first of the left view is matched with the first of the right, and so on until one runs out.
//! Each operation keeps an item or not by its side and by whether it is matched.

use bytemuck::{Pod, Zeroable};

use super::bisect::gallop;
use super::inputs::{Comparison, Inputs, Split, item_at};
use super::view::{Merging, Pick};
use crate::fault::Faults;
use crate::source::{Source, Value, View};

/// The kinds of item that an operation keeps, a bit for each.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SetOperation(u32);

#[allow(missing_docs)]
impl SetOperation {
    const LONE_RIGHT: u32 = 0b100;
    pub const DIFFERENCE: Self = Self(0b001);
    pub const INTERSECTION: Self = Self(0b010);
    pub const SYMMETRIC_DIFFERENCE: Self = Self(Self::DIFFERENCE.0 | Self::LONE_RIGHT);
    pub const UNION: Self = Self(Self::SYMMETRIC_DIFFERENCE.0 | Self::INTERSECTION.0);

    #[inline(always)]
    fn keeps<T>(self, pick: &Pick<T>) -> bool {
        self.0 >> (2 * u32::from(pick.is_right) + u32::from(pick.is_matched)) & 1 == 1
    }
}

/// What `make` gives for each item that the operation keeps.
#[inline(always)]
pub fn combine_sets<T: Value, U: Value>(
    left: impl View<Item = T>,
    right: impl View<Item = T>,
    compare: impl Comparison<T>,
    operation: SetOperation,
    make: impl Fn(Pick<T>) -> U + Value,
) -> impl Source<Item = U> {
    let flag = move |pick: Pick<T>| (make(pick), operation.keeps(&pick));
    Merging::<_, _, _, _, true> { inputs: Inputs { left, right, compare }, make: flag }
        .filter_map(|(item, keep)| keep.then_some(item))
}

/// Follows a merge, and tells which of its items are matched.
pub struct Matcher<T> {
    key: T,
    /// How many more items equal to the key have come from the left than from the right, if any.
    surplus: usize,
}

impl<T: Value> Matcher<T> {
    /// A matcher for the merge from `split` on, where `next` comes first.
    ///
    /// # Safety
    /// As for the methods of `Inputs`.
    #[inline(always)]
    pub unsafe fn new<A: View<Item = T>, B: View<Item = T>, F: Comparison<T>>(
        Inputs { left, right, compare }: &Inputs<A, B, F>,
        split: Split,
        next: T,
        faults: &mut Faults,
    ) -> Self {
        let mut is_equal = |item| faults.sift(item).is_some_and(|item| compare(&item, &next).is_eq());
        // SAFETY: only items before the split are read.
        unsafe {
            let of_left = gallop(0..split.left, |back| is_equal(item_at(left, split.left - 1 - back)));
            let of_right = gallop(0..split.right.min(of_left), |back| is_equal(item_at(right, split.right - 1 - back)));
            Self { key: next, surplus: of_left - of_right }
        }
    }

    /// Whether the next item is matched. `ahead` gives the right view's item so many places after its next.
    #[inline(always)]
    pub fn matches(
        &mut self,
        (item, is_right): (T, bool),
        compare: &impl Comparison<T>,
        ahead: impl FnOnce(usize) -> Option<T>,
    ) -> bool {
        let surplus = if compare(&self.key, &item).is_eq() { self.surplus } else { 0 };
        *self = Self { key: item, surplus: if is_right { surplus.saturating_sub(1) } else { surplus + 1 } };
        if is_right { surplus > 0 } else { ahead(surplus).is_some_and(|other| compare(&item, &other).is_eq()) }
    }
}
