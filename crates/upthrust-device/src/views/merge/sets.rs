//! Set operations.
//!
//! Among equal items, the first of the left view is paired with the first of the right, and so on until one runs out.
//! An operation keeps the lone items of either side, or the left item of each pair. Its positions are those of a merge
//! in which equal items take turns, so any range of them can be worked on alone. A pair belongs to its first position.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use num_traits::PrimInt;

use super::inputs::{Comparison, Inputs, Pick, Split};
use crate::base::{Fault, Faults, Sealed, Value, gallop};
use crate::protocol::{Profile, Source, View, flat_positions, inputs, item_at};
use crate::views::tuning::SET_SEARCH_BYTES;

/// What an operation keeps, a bit for each kind.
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

    /// A bit for each step that it keeps, given those of the steps that take an item from each side.
    #[inline(always)]
    pub(crate) fn keeps(self, left: u32, right: u32) -> u32 {
        let when = |kind: u32, steps: u32| if self.0 & kind != 0 { steps } else { 0 };
        when(Self::DIFFERENCE.0, left & !right)
            | when(Self::INTERSECTION.0, left & right)
            | when(Self::LONE_RIGHT, right & !left)
    }
}

/// Moves the fronts of a stable merge to where they are if equal items take turns, and then past any pair that they
/// would cut. The sides are the ranges of indices; `is_equal` says whether an index of the left side, or else of the
/// right, has the same key as the merge's next item.
#[inline(always)]
pub fn balance<I: PrimInt>(
    (left, right): (I, I),
    (left_start, right_side): (I, Range<I>),
    mut is_equal: impl FnMut(bool, I) -> bool,
) -> (I, I) {
    let (zero, one) = (I::zero(), I::one());
    let of_left = gallop(zero..left - left_start, |back| is_equal(true, left - one - back));
    let of_right = gallop(zero..of_left.min(right - right_side.start), |back| is_equal(false, right - one - back));
    let surplus = of_left - of_right;
    let wanted = (surplus + one) >> 1;
    let partners = gallop(zero..wanted.min(right_side.end - right), |ahead| is_equal(false, right + ahead));
    (left - partners.min(surplus >> 1), right + partners)
}

/// What `make` gives for each item that a set operation keeps.
#[derive(Clone, Copy)]
pub struct Combining<A, B, F, M> {
    pub inputs: Inputs<A, B, F>,
    pub operation: SetOperation,
    pub make: M,
}

/// # Safety
/// The methods need what those of `Inputs` do.
impl<T: Value, U: Value, A, B, F, M> Combining<A, B, F, M>
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
{
    /// The split at a position, or at the next if a pair would be cut. For `unit`, see `Inputs::split_in_units`.
    #[inline(always)]
    pub unsafe fn split(&self, position: usize, unit: usize, faults: &mut Faults) -> Split {
        let inputs = &self.inputs;
        // SAFETY: `balance` reads only within the sides.
        unsafe {
            let split = inputs.split_in_units::<false>(position, inputs.whole().start, unit, faults);
            if position == inputs.len() {
                return split;
            }
            let Some((next, _)) = faults.ok(inputs.next(split)) else { return split };
            let (left, right) = balance(
                (split.left, split.right),
                (0, 0..inputs.right.extent()),
                #[inline(always)]
                |is_left, index| {
                    let item = if is_left { item_at(&inputs.left, index) } else { item_at(&inputs.right, index) };
                    faults.ok(item).is_some_and(|item| (inputs.compare)(&item, &next).is_eq())
                },
            );
            Split { left, right }
        }
    }

    /// Moves a split that is short of the end past an item or a pair, and gives what is kept of that.
    #[inline(always)]
    unsafe fn step(&self, split: &mut Split) -> Result<Option<U>, Fault> {
        // SAFETY: the caller's promise.
        let (pick, order) =
            unsafe { self.inputs.next(*split).map(|(item, order)| (self.inputs.pick_at(item, *split, order), order)) }?;
        *split =
            Split { left: split.left + usize::from(order.is_le()), right: split.right + usize::from(order.is_ge()) };
        Ok((self.operation.keeps(order.is_le().into(), order.is_ge().into()) != 0).then(|| (self.make)(pick)))
    }
}

impl<A, B, F, M> Sealed for Combining<A, B, F, M> {}

impl<T: Value, U: Value, A, B, F, M> Source for Combining<A, B, F, M>
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
{
    type Item = U;
    type Cursor = ();
    const PROFILE: Profile = A::PROFILE
        .and(B::PROFILE)
        .scattered()
        .and(Profile { filters: true, computes: true, loaded: SET_SEARCH_BYTES, ..Profile::GENERATED })
        .yielding::<U>();

    inputs!([inputs.left]: A, [inputs.right]: B; |this| Fault::unless_countable(this.extent()));
    flat_positions!();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.inputs.len()
    }

    #[inline(always)]
    fn prefetch(&self, _: usize) {}

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<U>, Fault> {
        let mut faults = Faults::default();
        // SAFETY: the position is within the merge.
        let item = unsafe {
            self.inputs.audit(position, &mut faults);
            let mut split = self.split(position, 1, &mut faults);
            if split.position() == position { faults.ok(self.step(&mut split)).flatten() } else { None }
        };
        faults.foremost().map_or(Ok(item), Err)
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, U)) -> Faults {
        let mut faults = Faults::default();
        // SAFETY: the range is within the merge.
        unsafe {
            range.clone().for_each(|position| self.inputs.audit(position, &mut faults));
            let mut split = self.split(range.start, 1, &mut faults);
            while split.position() < range.end {
                let position = split.position();
                match faults.ok(self.step(&mut split)) {
                    Some(Some(item)) => visit(position, item),
                    Some(None) => {}
                    None => break,
                }
            }
        }
        faults
    }
}
