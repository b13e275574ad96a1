//! The loops over one chunk. They take their sink as a parameter, which tells the compiler that writing items does not
//! change it.
//!
//! A chunk must not be empty. The source must be ready to read there, and the positions must be the caller's to put.

use std::mem::MaybeUninit;
use std::ops::Range;

use upthrust_device::internal::{Faults, Sink, Start, Value};
use upthrust_device::prelude::Source;

/// The widest item that is cheaper to copy in vain than to branch on.
const WIDEST_UNBRANCHED: usize = 16;
/// A reduction reads this much at a time, having asked for the lines that lie this far ahead. The processor's own
/// prefetching stops at the end of each page.
const PIECE_BYTES: usize = 2048;
const PREFETCH_DISTANCE_BYTES: usize = 8192;
const LINE_BYTES: usize = 64;

pub unsafe fn put_chunk<S: Source>(source: S, chunk: Range<usize>, sink: &impl Sink<S::Item>) -> Faults {
    let mut refused = Faults::default();
    // SAFETY: the caller's promise.
    unsafe { source.walk(chunk, |position, item| _ = refused.sift(sink.put(position, item))) }.and(refused)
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
        refused.sift(unsafe { sink.put(positions.start + rank, finish(item)) });
    }
    refused
}

/// Totals `initial` and a chunk's items. It visits each position with the totals before and through its item.
#[inline(always)]
unsafe fn run_totals<S: Source>(
    source: S,
    chunk: Range<usize>,
    initial: Option<S::Item>,
    operator: &impl Fn(S::Item, S::Item) -> S::Item,
    mut visit: impl FnMut(usize, Option<S::Item>, S::Item),
) -> (Option<S::Item>, Faults) {
    let mut step = |position, before: Option<S::Item>, item| {
        let through = before.map_or(item, |before| operator(before, item));
        visit(position, before, through);
        through
    };
    // SAFETY: the caller's promise.
    unsafe {
        if const { S::PROFILE.streams() && !S::PROFILE.filters && !S::PROFILE.fallible } {
            // With the first item apart, the loop has no test, and can be vectorised.
            let Ok(Some(first)) = source.read(chunk.start) else { return (initial, Faults::default()) };
            let mut total = step(chunk.start, initial, first);
            let faults = source.walk(chunk.start + 1..chunk.end, |at, item| total = step(at, Some(total), item));
            (Some(total), faults)
        } else {
            let mut total = initial;
            let faults = source.walk(chunk, |at, item| total = Some(step(at, total, item)));
            (total, faults)
        }
    }
}

/// The total of a chunk. It prefetches no further than `horizon`.
pub unsafe fn total_chunk<S: Source>(
    source: S,
    mut chunk: Range<usize>,
    horizon: usize,
    operator: &impl Fn(S::Item, S::Item) -> S::Item,
) -> (Option<S::Item>, Faults) {
    let items_in = |bytes: usize| bytes.div_ceil(S::PROFILE.stream.max(1));
    let (mut total, mut faults) = (None, Faults::default());
    while !chunk.is_empty() {
        let (mut end, ahead) = (chunk.end, chunk.start + items_in(PREFETCH_DISTANCE_BYTES));
        if S::PROFILE.streams() && ahead + items_in(PIECE_BYTES) <= horizon {
            (0..items_in(PIECE_BYTES)).step_by(items_in(LINE_BYTES)).for_each(|step| source.prefetch(ahead + step));
            end = end.min(chunk.start + items_in(PIECE_BYTES));
        }
        // SAFETY: the caller's promise.
        let (through, found) = unsafe { run_totals(source, chunk.start..end, total, operator, |_, _, _| {}) };
        (total, faults, chunk.start) = (through, faults.and(found), end);
    }
    (total, faults)
}

/// Scans a chunk straight into the sink, and returns its total.
pub unsafe fn put_running_totals<S: Source>(
    source: S,
    chunk: Range<usize>,
    start: Start<S::Item>,
    operator: &impl Fn(S::Item, S::Item) -> S::Item,
    sink: &impl Sink<S::Item>,
) -> (Option<S::Item>, Faults) {
    let (is_exclusive, mut refused) = (matches!(start, Start::Exclusive(_)), Faults::default());
    // SAFETY: the caller's promise.
    let (total, faults) = unsafe {
        run_totals(source, chunk, start.initial(), operator, |position, before, through| {
            refused.sift(sink.put(position, before.filter(|_| is_exclusive).unwrap_or(through)));
        })
    };
    (total, faults.and(refused))
}

/// The running totals within a chunk, and the total before it.
pub struct Scanned<T> {
    pub totals: Vec<T>,
    pub prefix: Option<T>,
}

impl<T> Default for Scanned<T> {
    fn default() -> Self {
        Self { totals: Vec::new(), prefix: None }
    }
}

impl<T: Value> Scanned<T> {
    /// After a fault it has no totals, since nobody will see the output.
    pub unsafe fn fill(
        &mut self,
        source: impl Source<Item = T>,
        chunk: Range<usize>,
        operator: &impl Fn(T, T) -> T,
    ) -> Faults {
        let (len, mut written) = (chunk.len(), 0);
        self.totals.clear();
        self.totals.reserve(len);
        let slots = self.totals.as_mut_ptr();
        // SAFETY: the caller's promise; and there is a slot for each position, of which none is visited twice.
        unsafe {
            let (_, faults) = run_totals(source, chunk, None, operator, |_, _, total| {
                slots.add(written).write(total);
                written += 1;
            });
            self.totals.set_len(if written == len { len } else { 0 });
            faults
        }
    }

    pub unsafe fn drain(
        &self,
        chunk: Range<usize>,
        start: Start<T>,
        operator: &impl Fn(T, T) -> T,
        sink: &impl Sink<T>,
    ) -> Faults {
        // SAFETY: the caller's promise.
        unsafe {
            let Some(prefix) = self.prefix else { return put_items(chunk, &self.totals, |total| total, sink) };
            let shifted = chunk.start + usize::from(matches!(start, Start::Exclusive(_)));
            let mut refused = put_items(shifted..chunk.end, &self.totals, |total| operator(prefix, total), sink);
            if shifted > chunk.start {
                refused.sift(sink.put(chunk.start, prefix));
            }
            refused
        }
    }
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
                let found = faults.sift(source.read(position)).flatten();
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
