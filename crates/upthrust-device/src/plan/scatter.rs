//! The plans that write each item to an index of its own choosing.

use super::{Engine, Length, Plan, Store, Work, kind};
use crate::arch;
use crate::fault::{Cause, Fault};
use crate::launch::Launch;
use crate::number::{Combine, Integer, Max};
use crate::output::{Output, SliceMut};
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::{Source, Value};

/// A sink that hands each `(index, value)` with an index below `len` to a closure, with its position.
struct Indexed<F> {
    len: usize,
    write: F,
}

impl<T: Copy, F: Fn(usize, usize, T) + Send + Sync> Sink<(usize, T)> for Indexed<F> {
    const IS_INTRICATE: bool = true;

    #[inline(always)]
    unsafe fn put(&self, position: usize, (index, value): (usize, T)) -> Result<(), Fault> {
        if index >= self.len {
            return Err(Fault::new(Cause::OutOfRange, position));
        }
        (self.write)(position, index, value);
        Ok(())
    }
}

/// For each index, one more than the last position that wants it.
///
/// The table has a word for each index of the output. Where that would dwarf the items, it is a hash table, at
/// most half full, of pairs of words: one more than the index, and its claim.
#[derive(Clone, Copy)]
struct Claims<'a> {
    launch: &'a Launch,
    len: usize,
}

impl Claims<'_> {
    #[inline(always)]
    fn words(items: usize, len: usize) -> usize {
        len.min(4 * items.next_power_of_two())
    }

    /// The word for `index`. Without `insert` there is none, unless an item has claimed it.
    #[inline(always)]
    unsafe fn find(self, index: usize, insert: bool) -> Option<*mut u64> {
        let Launch { claims, claim_words, .. } = *self.launch;
        if claim_words >= self.len {
            return Some(claims.wrapping_add(index));
        }
        let key = index as u64 + 1;
        let mut word = 2 * (key.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32) as usize / 2);
        loop {
            word &= claim_words - 1;
            let entry = claims.wrapping_add(word);
            // SAFETY: the word is within the table.
            match unsafe {
                if insert { arch::atomic_compare_and_swap(entry, 0, key) } else { arch::load_relaxed(entry) }
            } {
                0 if !insert => return None,
                found if found == 0 || found == key => return Some(entry.wrapping_add(1)),
                _ => word += 2,
            }
        }
    }
}

/// Writes each `(index, value)` of a source to an output.
pub struct Scatter<S, W> {
    source: S,
    output: W,
    is_unique: bool,
}

impl<S: Source<Item = (usize, W::Item)>, W: Output> Scatter<S, W> {
    /// # Safety
    /// If `is_unique`, no index may occur twice.
    #[inline(always)]
    pub unsafe fn new(source: S, output: W, is_unique: bool) -> Self {
        Self { source, output, is_unique }
    }
}

impl<S, W> Sealed for Scatter<S, W> {}

impl<S: Source<Item = (usize, W::Item)>, W: Output> Store for Scatter<S, W> {}

impl<S: Source<Item = (usize, W::Item)>, W: Output> Plan for Scatter<S, W> {
    type Item = ();
    type Kind = kind::Effect;
    type Input = S;
    const LENGTH: Length = Length::Scattered;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.source
    }

    #[inline(always)]
    fn check_outputs(&self, _: usize) -> Result<(), Fault> {
        self.output.check_room()
    }

    #[inline(always)]
    fn claim_words(&self, items: usize) -> Option<usize> {
        (!self.is_unique).then(|| Claims::words(items, self.output.room()))
    }

    #[inline(always)]
    unsafe fn claim(&self, engine: &mut impl Engine, work: Work<S>) {
        if self.is_unique {
            return;
        }
        let claims = Claims { launch: work.launch, len: self.output.room() };
        // SAFETY: the index is in range, the table has room for a claim by each item, and it is used atomically.
        let write = |position: usize, index, _| unsafe {
            if let Some(claim) = claims.find(index, true) {
                arch::atomic_combine(claim, position as u64 + 1, Combine::of::<Max, u64>());
            }
        };
        // SAFETY: the caller's promise.
        unsafe { engine.for_each(work, &Indexed { len: claims.len, write }) }
    }

    #[inline(always)]
    unsafe fn run<K: Sink<()>>(&self, engine: &mut impl Engine, work: Work<S>, _: [&K; 2]) {
        let claims = Claims { launch: work.launch, len: self.output.room() };
        // SAFETY: the index is in range. The claims no longer change, so even if a closure is impure, only one
        // position matches an index's claim.
        let write = |position: usize, index, value| unsafe {
            if self.is_unique || claims.find(index, false).is_some_and(|claim| arch::read(claim) == position as u64 + 1)
            {
                let _ = self.output.put(index, value);
            }
        };
        // SAFETY: the caller's promise.
        unsafe { engine.for_each(work, &Indexed { len: claims.len, write }) }
    }
}

/// Combines each `(index, value)` of a source into an output, atomically.
#[inline(always)]
pub fn scatter_combine<T: Integer>(
    source: impl Source<Item = (usize, T)>,
    output: SliceMut<T>,
    combine: Combine,
) -> impl Store {
    Combining { source, output, combine }
}

struct Combining<'a, S, T> {
    source: S,
    output: SliceMut<'a, T>,
    combine: Combine,
}

impl<S, T> Sealed for Combining<'_, S, T> {}

impl<S: Source<Item = (usize, T)>, T: Integer + Value> Store for Combining<'_, S, T> {}

impl<S: Source<Item = (usize, T)>, T: Integer + Value> Plan for Combining<'_, S, T> {
    type Item = ();
    type Kind = kind::Effect;
    type Input = S;
    const LENGTH: Length = Length::Scattered;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.source
    }

    #[inline(always)]
    unsafe fn run<K: Sink<()>>(&self, engine: &mut impl Engine, work: Work<S>, _: [&K; 2]) {
        let output = &self.output;
        // SAFETY: the index is in range, and the output is used only atomically.
        let write = |_, index, value| unsafe { arch::atomic_combine(output.items.add(index), value, self.combine) };
        // SAFETY: the caller's promise.
        unsafe { engine.for_each(work, &Indexed { len: output.len(), write }) }
    }
}
