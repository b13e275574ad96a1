//! The loops over one chunk. They take their sink as a parameter, which tells the compiler that writing items does not
//! change it.
//!
//! A chunk must not be empty. The source must be ready to read there, and the positions must be the caller's to put.

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::base::{Faults, Value};
use crate::protocol::{Sink, Source};

/// The widest item that is cheaper to copy in vain than to branch on.
const WIDEST_UNBRANCHED: usize = 16;

pub unsafe fn put_chunk<S: Source>(source: S, chunk: Range<usize>, sink: &impl Sink<S::Item>) -> Faults {
    let mut refused = Faults::default();
    // SAFETY: the caller's promise.
    unsafe { source.walk(chunk, |position, item| _ = refused.ok(sink.put(position, item))) }.and(refused)
}

/// Puts as many items as there are positions for.
pub unsafe fn put_items<T: Copy>(
    positions: Range<usize>,
    items: &[T],
    finish: impl Fn(T) -> T,
    sink: &impl Sink<T>,
) -> Faults {
    let mut refused = Faults::default();
    for (rank, &item) in items[..items.len().min(positions.len())].iter().enumerate() {
        // SAFETY: the caller's promise.
        refused.ok(unsafe { sink.put(positions.start + rank, finish(item)) });
    }
    refused
}

/// A chunk's items for each output, and where they start there.
pub struct Sorted<T> {
    pub sides: [Vec<T>; 2],
    pub starts: [usize; 2],
}

impl<T> Default for Sorted<T> {
    fn default() -> Self {
        Self { sides: Default::default(), starts: [0; 2] }
    }
}

impl<T: Value> Sorted<T> {
    /// Takes a chunk's items, in place of those before.
    pub unsafe fn fill<S: Source<Item = (T, bool)>, const SIDES: usize>(
        &mut self,
        source: S,
        chunk: Range<usize>,
    ) -> Faults {
        self.sides.iter_mut().for_each(Vec::clear);
        if const { !S::PROFILE.streams() || size_of::<T>() > WIDEST_UNBRANCHED } {
            // SAFETY: the caller's promise.
            return unsafe { source.walk(chunk, |_, (item, is_first)| self.sides[usize::from(!is_first)].push(item)) };
        }
        // Each item is written, and then kept or written over, which costs less than a mispredicted branch.
        self.sides[..SIDES].iter_mut().for_each(|side| side.reserve(chunk.len()));
        let slots = self.sides.each_mut().map(|side| side.spare_capacity_mut().as_mut_ptr());
        let (mut lens, mut faults) = ([0; 2], Faults::default());
        // SAFETY: the caller's promise; each side has room for the whole chunk, and counts only real items.
        unsafe {
            for position in chunk {
                let found = faults.ok(source.read(position)).flatten();
                for side in 0..SIDES {
                    slots[side]
                        .add(lens[side])
                        .write(found.map_or(MaybeUninit::uninit(), |(item, _)| MaybeUninit::new(item)));
                    lens[side] += usize::from(found.is_some_and(|(_, is_first)| is_first == (side == 0)));
                }
            }
            (0..SIDES).for_each(|side| self.sides[side].set_len(lens[side]));
        }
        faults
    }
}
