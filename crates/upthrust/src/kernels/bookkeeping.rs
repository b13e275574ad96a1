//! Pipelines that the library runs for its own sake: to merge statuses, and to know a job's items again.

use upthrust::internal::{GOLDEN_RATIO, Post, PostPanic, StatusMerge, mix_64, standalone};
use upthrust::prelude::*;

/// # Safety
/// The addresses must be valid, and the launch must have a status.
#[pipeline]
pub unsafe fn merge_statuses(merge: StatusMerge) -> impl Store {
    // SAFETY: the caller's promise.
    unsafe { standalone(merge) }
}

/// A hash of bytes, which is the same for every unit in which they can be read. Stored cursors hold it, so it must
/// never change.
///
/// The bytes are taken as little-endian words of eight, the last filled up with zeros, less `origin` each. Every word
/// is mixed with its index, and the results are added, so the order of the additions does not matter.
#[pipeline(U = [u8, u32, u64])]
pub fn hash_words<U: Item + Into<u64>>(units: Slice<U>, origin: u64) -> impl Reduce<Item = u64> {
    let mixed_word = move |index: usize| {
        let (parts, mut word) = (size_of::<u64>() / size_of::<U>(), 0u64);
        for part in 0..parts {
            let unit = units.get(index.wrapping_mul(parts).wrapping_add(part)).map_or(0, Into::into);
            word |= u64::wrapping_shl(unit, (part as u32).wrapping_mul(8 * size_of::<U>() as u32));
        }
        mix_64(word.wrapping_sub(origin) ^ (index as u64).wrapping_add(1).wrapping_mul(GOLDEN_RATIO))
    };
    tabulate(units.len().div_ceil(size_of::<u64>() / size_of::<U>()), mixed_word).reduce(u64::wrapping_add)
}

/// # Safety
/// The addresses must be valid.
#[pipeline]
pub unsafe fn post_status(post: Post) -> impl Store {
    // SAFETY: the caller's promise.
    unsafe { standalone(post) }
}

/// # Safety
/// The addresses must be valid.
#[pipeline]
pub unsafe fn post_panic(post: PostPanic) -> impl Store {
    // SAFETY: the caller's promise.
    unsafe { standalone(post) }
}
