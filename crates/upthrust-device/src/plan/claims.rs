//! What the passes of a scatter share. The first looks at every index, and notes in a table what the items want of each.
//! Only the second writes the output, so a bad index leaves that as it was.

use super::{Engine, Work};
use crate::arch;
use crate::fault::{Cause, Fault};
use crate::launch::Launch;
use crate::sink::Sink;
use crate::source::Source;

/// Hands each `(index, value)` with an index below `len` to a closure, with its position. Any other is a fault. Both
/// passes go through this, so they need the same grid.
///
/// # Safety
/// As for [`Engine::for_each`].
#[inline(always)]
pub unsafe fn for_each_index<T: Copy, S: Source<Item = (usize, T)>>(
    engine: &mut impl Engine,
    work: Work<S>,
    len: usize,
    visit: impl Fn(usize, usize, T) -> Result<(), Fault> + Send + Sync,
) {
    // SAFETY: the caller's promise.
    unsafe { engine.for_each(work, &Indexed { len, visit }) }
}

struct Indexed<F> {
    len: usize,
    visit: F,
}

impl<T: Copy, F: Fn(usize, usize, T) -> Result<(), Fault> + Send + Sync> Sink<(usize, T)> for Indexed<F> {
    const IS_INTRICATE: bool = true;

    #[inline(always)]
    unsafe fn put(&self, position: usize, (index, value): (usize, T)) -> Result<(), Fault> {
        if index >= self.len {
            return Err(Fault::new(Cause::OutOfRange, position));
        }
        (self.visit)(position, index, value)
    }
}

/// An entry of `WORDS` words, at first zero, for each index of an output of `len` items.
///
/// Where that would dwarf the items, it is a hash table, at most half full, in which each entry follows its key: one more
/// than the index.
#[derive(Clone, Copy)]
pub struct Claims<'a, const WORDS: usize> {
    pub launch: &'a Launch,
    pub len: usize,
}

impl<const WORDS: usize> Claims<'_, WORDS> {
    #[inline(always)]
    pub fn words(items: usize, len: usize) -> usize {
        len.saturating_mul(WORDS).min(2 * (WORDS + 1) * items.next_power_of_two())
    }

    /// The entry for `index`. Without `insert` there may be none, unless an item has claimed it.
    ///
    /// # Safety
    /// The index must be below `len`, and the launch's claims must have [`Self::words`] for all the insertions.
    #[inline(always)]
    pub unsafe fn find(self, index: usize, insert: bool) -> Option<*mut u64> {
        let Launch { claims, claim_words, .. } = *self.launch;
        if claim_words / WORDS >= self.len {
            return Some(claims.wrapping_add(index * WORDS));
        }
        let key = index as u64 + 1;
        let mut slot = key.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32) as usize / 2;
        loop {
            slot &= claim_words / (WORDS + 1) - 1;
            let entry = claims.wrapping_add(slot * (WORDS + 1));
            // SAFETY: the slot is within the table.
            match unsafe {
                if insert { arch::atomic_compare_and_swap(entry, 0, key) } else { arch::load_relaxed(entry) }
            } {
                0 if !insert => return None,
                found if found == 0 || found == key => return Some(entry.wrapping_add(1)),
                _ => slot += 1,
            }
        }
    }
}
