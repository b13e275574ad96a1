//! One thread's part in merging two neighbouring runs in shared memory.

use super::inputs::{Comparison, Inputs, Split};
use crate::base::{Faults, TileLayout, Value, bisect};
use crate::coop::Batch;
use crate::coop::block::Shared;
use crate::protocol::{View, item_at};

/// The slots `start..middle` and `middle..end`. The slots around them, up to `last`, keep their places.
///
/// # Safety
/// The unsafe methods need the slots from their position, or `start`, to `last` written before a barrier.
#[derive(Clone, Copy)]
pub struct StagedRuns<T> {
    pub slots: Shared<T>,
    pub start: u32,
    pub middle: u32,
    pub end: u32,
    pub last: u32,
}

/// The next slot of each run, and its item. Past a run's end that is some other real item, which is never taken.
#[derive(Clone, Copy)]
pub struct Fronts<T> {
    pub left: u32,
    pub right: u32,
    items: (T, T),
}

impl<T: Value> StagedRuns<T> {
    /// The runs for the items between two splits.
    #[inline(always)]
    pub fn between(slots: Shared<T>, from: Split, to: Split) -> Self {
        let (middle, end) = ((to.left - from.left) as u32, (to.position() - from.position()) as u32);
        Self { slots, start: 0, middle, end, last: end.wrapping_sub(1) }
    }

    /// Copies this thread's share of the items after a split to the slots, and says whether it could read them all.
    /// The threads take rows of slots, of which the first `full_rows` lie within the runs.
    ///
    /// # Safety
    /// The runs must have been made from that split and a later one, and all rows of slots must be out of use.
    #[inline(always)]
    pub unsafe fn fill<L: TileLayout>(
        &self,
        inputs: &Inputs<impl View<Item = T>, impl View<Item = T>, impl Comparison<T>>,
        from: Split,
        (thread, threads): (u32, u32),
        full_rows: usize,
        faults: &mut Faults,
    ) -> bool {
        let (mut items, mut is_filled) = (Batch::<T, L>::blank(), true);
        let right = from.right.wrapping_sub(self.middle as usize);
        // SAFETY: the slots stand for items between the splits, and each is one thread's.
        unsafe {
            // All loads are under way before the first is waited for. To avoid branches, spare ones repeat the last.
            for row in 0..L::ITEMS {
                let distance = row as u32 * threads;
                let (base, distance) =
                    if row < full_rows { (thread, distance) } else { ((thread + distance).min(self.last), 0) };
                let item = match (distance as i32) < self.middle as i32 - base as i32 {
                    true => item_at(&inputs.left, from.left + base as usize + distance as usize),
                    false => item_at(&inputs.right, right.wrapping_add(base as usize).wrapping_add(distance as usize)),
                };
                match faults.ok(item) {
                    Some(item) => items.set(row, item),
                    None => is_filled = false,
                }
            }
            if is_filled {
                for row in 0..L::ITEMS {
                    self.slots.write(thread + row as u32 * threads, items.slot(row).assume_init());
                }
            }
        }
        is_filled
    }

    /// The item in a slot, or in the last if it is beyond that.
    #[inline(always)]
    pub unsafe fn read(&self, slot: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.slots.read(slot.min(self.last)) }
    }

    /// The fronts once the merge has filled the slots before `position`.
    #[inline(always)]
    pub unsafe fn seek(&self, position: u32, compare: &impl Comparison<T>) -> Fronts<T> {
        let within = position.max(self.start).min(self.end);
        // The two fronts always add up to this.
        let sum = self.middle + within;
        let candidates = self.start.max(sum.saturating_sub(self.end))..self.middle.min(within);
        // SAFETY: the probes are within the runs.
        unsafe {
            let low = bisect(
                candidates,
                #[inline(always)]
                |probe| compare(&self.slots.read(probe), &self.slots.read(sum - 1 - probe)).is_le(),
            );
            let left = low.min(position);
            let right = self.middle + position - left;
            Fronts { left, right, items: (self.read(left), self.read(right)) }
        }
    }

    /// Takes the next item, and tells its slot. Only with `HAS_EARLIER` may the fronts be from before `start`.
    #[inline(always)]
    pub unsafe fn take<const HAS_EARLIER: bool>(
        &self,
        fronts: &mut Fronts<T>,
        compare: &impl Comparison<T>,
    ) -> (T, u32) {
        let Fronts { left, right, items: (left_item, right_item) } = *fronts;
        let may_overtake = (right < self.end) & (!HAS_EARLIER | (left >= self.start));
        let is_right = (left >= self.middle) | (may_overtake & compare(&left_item, &right_item).is_gt());
        let slot = select(is_right, right, left);
        // SAFETY: the caller's promise.
        let next = unsafe { self.read(slot + 1) };
        *fronts = Fronts {
            left: select(is_right, left, slot + 1),
            right: select(is_right, slot + 1, right),
            items: (select(is_right, left_item, next), select(is_right, next, right_item)),
        };
        (select(is_right, right_item, left_item), slot)
    }
}

/// Chooses between two values that are both at hand, so that neither is worth a branch.
#[inline(always)]
fn select<T>(condition: bool, if_true: T, if_false: T) -> T {
    if condition { if_true } else { if_false }
}
