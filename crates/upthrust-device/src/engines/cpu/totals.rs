//! The loops that reduce or scan one chunk, under the same terms as those of `loops`.
//!
//! Unless an operator is known to be exact, items are combined in short blocks, and the blocks as a tree. A float sum is
//! then as accurate as a GPU's. The grouping depends only on the positions, so the bits are the same on every run.

use std::ops::Range;

use super::loops::put_items;
use super::pieces::pieces;
use crate::base::{BLOCK_ITEMS, Cause, Fault, Faults, Operation, Running, Start, Value};
use crate::protocol::{Sink, Source, blocks};

/// Whether every position has an item, and a short range costs no more to read than its share of a long one.
const fn is_dense<S: Source>() -> bool {
    S::PROFILE.streams() && !S::PROFILE.filters && !S::PROFILE.fallible
}

/// Combines `initial` and the items of a range from the left. It visits each position with its item, and the totals
/// before and through it.
#[inline(always)]
unsafe fn fold<S: Source>(
    source: S,
    range: Range<usize>,
    initial: Option<S::Item>,
    operation: &impl Operation<S::Item>,
    mut visit: impl FnMut(usize, S::Item, Option<S::Item>, S::Item),
) -> (Option<S::Item>, Faults) {
    let mut step = |position, before: Option<S::Item>, item| {
        let through = before.map_or(item, |before| operation.apply(before, item));
        visit(position, item, before, through);
        through
    };
    // SAFETY: the caller's promise.
    unsafe {
        if const { is_dense::<S>() } {
            // With the first item apart, the loop has no test, and can be vectorised.
            let Ok(Some(first)) = source.read(range.start) else { return (initial, Faults::default()) };
            let mut total = step(range.start, initial, first);
            let faults = source.walk(range.start + 1..range.end, |at, item| total = step(at, Some(total), item));
            (Some(total), faults)
        } else {
            let mut total = initial;
            let faults = source.walk(range, |at, item| total = Some(step(at, total, item)));
            (total, faults)
        }
    }
}

/// As [`fold`], grouped for accuracy. It visits each position with its totals alone.
#[inline(always)]
unsafe fn run_totals<S: Source, O: Operation<S::Item>>(
    source: S,
    chunk: Range<usize>,
    initial: Option<S::Item>,
    operation: &O,
    mut visit: impl FnMut(usize, Option<S::Item>, S::Item),
) -> (Option<S::Item>, Faults) {
    // SAFETY: the caller's promise, and each block is part of the chunk.
    unsafe {
        if const { O::IS_EXACT } {
            return fold(source, chunk, initial, operation, |position, _, before, through| {
                visit(position, before, through)
            });
        }
        let (mut running, mut last, mut faults) = (Running::new(operation, initial), initial, Faults::default());
        if const { is_dense::<S>() } {
            for block in blocks(chunk, BLOCK_ITEMS) {
                let prefix = running.value();
                let (total, _) = fold(source, block, None, operation, |position, _, _, within| {
                    let through = prefix.map_or(within, |prefix| operation.apply(prefix, within));
                    visit(position, last.replace(through), through);
                });
                if let Some(total) = total {
                    running.push_block(total);
                }
            }
        } else {
            faults = source.walk(chunk, |position, item| {
                running.push(item);
                if let Some(through) = running.value() {
                    visit(position, last.replace(through), through);
                }
            });
        }
        (last, faults)
    }
}

/// The total of a chunk. It prefetches no further than `horizon`.
pub unsafe fn total_chunk<S: Source, O: Operation<S::Item>>(
    source: S,
    chunk: Range<usize>,
    horizon: usize,
    operation: &O,
) -> (Option<S::Item>, Faults) {
    let (mut running, mut faults) = (Running::new(operation, None), Faults::default());
    for piece in pieces(source, chunk, usize::MAX, horizon) {
        // SAFETY: the caller's promise, and each block is part of the chunk.
        unsafe {
            if const { is_dense::<S>() } {
                for block in blocks(piece, if O::IS_EXACT { usize::MAX } else { BLOCK_ITEMS }) {
                    let (total, _) = fold(source, block, None, operation, |_, _, _, _| {});
                    if let Some(total) = total {
                        running.push_block(total);
                    }
                }
            } else {
                faults = faults.and(source.walk(piece, |_, item| running.push(item)));
            }
        }
    }
    (running.value(), faults)
}

/// A scan of a source, as each of its chunks needs to know it.
pub struct ChunkScan<'a, S: Source, O> {
    pub source: S,
    pub start: Start<S::Item>,
    pub operation: &'a O,
    /// The end of the whole range.
    pub end: usize,
}

impl<S: Source, O: Operation<S::Item>> ChunkScan<'_, S, O> {
    fn is_exclusive(&self) -> bool {
        matches!(self.start, Start::Exclusive(_))
    }

    /// A bound on a chunk's items. A loop of its own can be vectorised, and leaves them in the cache for the scan's.
    unsafe fn reach(&self, chunk: &Range<usize>) -> O::Reach {
        if const { !O::IS_CHECKED } {
            return O::Reach::default();
        }
        // SAFETY: the caller's promise.
        self.operation.reach_of(chunk.len(), |index| unsafe { self.source.read(chunk.start + index) }.ok().flatten())
    }

    /// The first total of a chunk that does not fit, given a bound on its items. It may read them again, so it must come
    /// before they are overwritten.
    unsafe fn overflow(&self, chunk: Range<usize>, reach: O::Reach, prefix: Option<S::Item>) -> Faults {
        let (mut first, mut faults) = (None, Faults::default());
        if reach > self.operation.safe_reach(chunk.len(), prefix) {
            // SAFETY: the caller's promise.
            unsafe {
                fold(self.source, chunk, prefix, self.operation, |position, item, before, _| {
                    if self.operation.wrap(before, item) != 0 {
                        first.get_or_insert(position);
                    }
                });
            }
        }
        // An exclusive scan shows each total one position later, and so does not show the last.
        if let Some(shown) = first.map(|first| first + usize::from(self.is_exclusive())).filter(|&at| at < self.end) {
            faults.ok::<()>(Err(Fault::new(Cause::Overflow, shown)));
        }
        faults
    }

    /// Scans the only chunk straight into the sink, and returns its total.
    pub unsafe fn put_all(&self, chunk: Range<usize>, sink: &impl Sink<S::Item>) -> (Option<S::Item>, Faults) {
        let (&Self { source, start, operation, .. }, is_exclusive) = (self, self.is_exclusive());
        // SAFETY: the caller's promise.
        unsafe {
            let mut refused = self.overflow(chunk.clone(), self.reach(&chunk), start.initial());
            let (total, faults) = run_totals(source, chunk, start.initial(), operation, |position, before, through| {
                refused.ok(sink.put(position, before.filter(|_| is_exclusive).unwrap_or(through)));
            });
            (total, faults.and(refused))
        }
    }

    /// Scans a chunk by itself. After a fault it has no totals, since nobody will see the output.
    pub unsafe fn fill(&self, scanned: &mut Scanned<S::Item, O::Reach>, chunk: Range<usize>) -> Faults {
        let (&Self { source, operation, .. }, totals) = (self, &mut scanned.totals);
        let (len, mut written) = (chunk.len(), 0);
        totals.clear();
        totals.reserve(len);
        let slots = totals.as_mut_ptr();
        // SAFETY: the caller's promise; and there is a slot for each position, of which none is visited twice.
        unsafe {
            scanned.reach = self.reach(&chunk);
            let (_, faults) = run_totals(source, chunk, None, operation, |_, _, total| {
                slots.add(written).write(total);
                written += 1;
            });
            totals.set_len(if written == len { len } else { 0 });
            faults
        }
    }

    /// Puts a chunk's totals, once its prefix is known.
    pub unsafe fn drain(
        &self,
        Scanned { totals, reach, prefix }: &Scanned<S::Item, O::Reach>,
        chunk: Range<usize>,
        sink: &impl Sink<S::Item>,
    ) -> Faults {
        // SAFETY: the caller's promise.
        unsafe {
            let overflow = self.overflow(chunk.clone(), *reach, *prefix);
            let Some(prefix) = *prefix else { return put_items(chunk, totals, |total| total, sink).and(overflow) };
            let (shifted, operation) = (chunk.start + usize::from(self.is_exclusive()), self.operation);
            let mut refused = put_items(shifted..chunk.end, totals, |total| operation.apply(prefix, total), sink);
            if shifted > chunk.start {
                refused.ok(sink.put(chunk.start, prefix));
            }
            refused.and(overflow)
        }
    }
}

/// The running totals within a chunk, a bound on its items, and the total before it.
pub struct Scanned<T, Reach> {
    pub totals: Vec<T>,
    reach: Reach,
    pub prefix: Option<T>,
}

impl<T: Value, Reach: Default> Default for Scanned<T, Reach> {
    fn default() -> Self {
        Self { totals: Vec::new(), reach: Reach::default(), prefix: None }
    }
}
