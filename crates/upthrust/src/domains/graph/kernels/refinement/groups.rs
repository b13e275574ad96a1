//! A hash table in which the items of a step that have equal keys agree on a leader.

use upthrust::internal::frontier::{Cells, Wide};
use upthrust::internal::mix_64;

use super::join;

/// Each slot has a leader, below the round that wrote it plus one. So the table never needs clearing.
pub struct Groups<'a>(Cells<'a, Wide>);

/// The slots of one step: two for each of its items. Few items thus stay within the cache.
#[derive(Clone, Copy)]
pub struct Part {
    pub first_slot: usize,
    pub items: u32,
    pub round: u32,
}

impl<'a> Groups<'a> {
    #[inline(always)]
    pub fn new(slots: Cells<'a, Wide>) -> Self {
        Self(slots)
    }

    /// The first item to come with this one's key. Keys must not change during the step.
    #[inline(always)]
    pub fn leader(&self, part: Part, item: u32, key_of: impl Fn(u32) -> (u32, u64)) -> u32 {
        let (key, claim) = (key_of(item), join(part.round + 1, item));
        let hash = mix_64(mix_64(key.0.into()) ^ key.1);
        let mut slot = 2 * (((hash >> 32) * u64::from(part.items)) >> 32) as usize;
        loop {
            let cell = &self.0[part.first_slot + slot];
            let mut held = cell.get();
            if held >> 32 != claim >> 32 {
                let stale = held;
                held = cell.compare_and_swap(stale, claim);
                if held == stale {
                    return item;
                }
            }
            if key_of(held as u32) == key {
                return held as u32;
            }
            slot = if slot + 1 == 2 * part.items as usize { 0 } else { slot + 1 };
        }
    }
}
