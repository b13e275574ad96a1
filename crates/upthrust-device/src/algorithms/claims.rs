//! What the passes of a scatter share. The first looks at every index, and notes in a table what the items want of each.
//! Only the second writes the output, so a bad index leaves that as it was.

use crate::arch;
use crate::base::{Cause, Fault, GOLDEN_RATIO};
use crate::engines::map::ForEach;
use crate::protocol::{Buffer, Kernel, Launches, Sink, Source, Work};

/// The kernel that hands each `(index, value)` with an index below `len` to a closure, with its position. Any other
/// index is a fault.
#[inline(always)]
pub fn for_each_index<'a, T: Copy, S: Source<Item = (usize, T)>>(
    work: Work<'a, S>,
    len: usize,
    visit: impl Fn(usize, usize, T) -> Result<(), Fault> + Send + Sync,
) -> impl Kernel {
    ForEach { work, sink: Indexed { len, visit } }
}

struct Indexed<F> {
    len: usize,
    visit: F,
}

impl<T: Copy, F: Fn(usize, usize, T) -> Result<(), Fault> + Send + Sync> Sink<(usize, T)> for Indexed<F> {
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
#[repr(C)]
pub struct Claims<const WORDS: usize> {
    table: Buffer<u64>,
    words: usize,
}

impl<const WORDS: usize> Claims<WORDS> {
    /// A table for the claims of that many items on an output of `len`. With no items, it takes no memory.
    #[inline(always)]
    pub fn new(on: &mut impl Launches, items: usize, len: usize) -> Self {
        let words = len.saturating_mul(WORDS).min(2 * (WORDS + 1) * items.next_power_of_two());
        Self { table: Buffer::zeroed(on, if items > 0 { words } else { 0 }), words }
    }

    /// Whether it has an entry for each index of an output of `len`, and so is no hash table.
    #[inline(always)]
    pub fn is_direct(self, len: usize) -> bool {
        self.words / WORDS >= len
    }

    /// The entry for `index`. Without `insert` there may be none, unless an item has claimed it.
    ///
    /// # Safety
    /// The index must be below `len`, and the table must have been made for that length and for all the insertions.
    #[inline(always)]
    pub unsafe fn find(self, index: usize, len: usize, insert: bool) -> Option<*mut u64> {
        let Self { table: claims, words: claim_words } = self;
        if self.is_direct(len) {
            return Some(claims.at(index * WORDS));
        }
        let key = index as u64 + 1;
        let mut slot = key.wrapping_mul(GOLDEN_RATIO).rotate_left(32) as usize / 2;
        loop {
            slot &= claim_words / (WORDS + 1) - 1;
            let entry = claims.at(slot * (WORDS + 1));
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
