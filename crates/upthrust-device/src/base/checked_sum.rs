//! The sum of integers that sees where it wraps.

use super::{Format, Number, Operation, ceil_log2};

/// The checked sum of integers of some format, whose bits are in the unsigned `T` of their size. Whether they have a sign
/// is known only at run time, so that one kernel serves both kinds.
#[derive(Clone, Copy)]
pub struct CheckedSum<T> {
    format: Format,
    origin: T,
}

impl<T: Number> CheckedSum<T> {
    /// The sum whose totals will each be added to `origin`.
    #[inline(always)]
    pub fn new(format: Format, origin: T) -> Self {
        Self { format, origin }
    }

    #[inline(always)]
    fn after(&self, total: Option<T>) -> T {
        total.map_or(self.origin, |total| self.origin.wrapping_sum(total))
    }

    /// ORs into a bound a number that is at least an item's magnitude, and is zero for zero. For a signed item, its
    /// highest bit is the highest at which the item differs from its sign.
    #[inline(always)]
    fn widened(reach: T, item: T, is_signed: bool) -> T {
        T::from_bits(reach.to_bits() | item.to_bits() ^ item.to_bits().wrapping_mul(2 * u64::from(is_signed)))
    }

    /// How far a total is from the nearer end of its range, or less. Unsigned totals can only rise.
    #[inline(always)]
    fn room(&self, total: T) -> T {
        let sign = self.format.sign_bit::<T>();
        let below_top = if self.format.is_negative(total) { total.to_bits() } else { !total.to_bits() };
        T::from_bits(below_top & !sign)
    }
}

impl<T: Number + Default> Operation<T> for CheckedSum<T> {
    type Wraps = [u32; 2];
    type Reach = T;
    const IS_CHECKED: bool = true;
    const IS_EXACT: bool = true;

    #[inline(always)]
    fn apply(&self, left: T, right: T) -> T {
        left.wrapping_sum(right)
    }

    #[inline(always)]
    fn wrap(&self, before: Option<T>, item: T) -> i32 {
        self.format.wrap_of_sum(self.after(before), item)
    }

    #[inline(always)]
    fn wrap_between(&self, open: Option<T>, before: Option<T>, after: T) -> i32 {
        let before = before.unwrap_or_default();
        self.format.wrap_of_sum(self.after(open).wrapping_sum(before), after.wrapping_difference(before))
    }

    #[inline(always)]
    fn reach_of(&self, count: usize, item: impl Fn(usize) -> Option<T>) -> T {
        let mut reach = T::default();
        // With the test outside the loops, unsigned items cost half an instruction each.
        if self.format.is_signed() {
            for index in 0..count {
                reach = Self::widened(reach, item(index).unwrap_or_default(), true);
            }
        } else {
            for index in 0..count {
                reach = Self::widened(reach, item(index).unwrap_or_default(), false);
            }
        }
        reach
    }

    #[inline(always)]
    fn with_item(&self, reach: T, item: T) -> T {
        Self::widened(reach, item, self.format.is_signed())
    }

    #[inline(always)]
    fn safe_reach(&self, len: usize, open: Option<T>) -> T {
        let room = self.room(self.origin).to_bits().min(self.room(self.after(open)).to_bits());
        T::from_bits(room.unbounded_shr(ceil_log2(len)))
    }
}
