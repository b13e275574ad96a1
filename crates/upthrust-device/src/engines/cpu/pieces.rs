//! How a CPU thread reads a chunk at the speed of memory.

use core::ops::Range;

use crate::engines::tuning::{CPU_LINE_BYTES, CPU_PIECE_BYTES, CPU_PREFETCH_DISTANCE_BYTES};
use crate::protocol::Source;

/// Cuts a chunk into pieces of at most `longest` positions. As each is taken, it asks for the lines of a later one, no
/// further than `horizon`, since the processor's own prefetching stops at the end of each page.
#[inline(always)]
pub fn pieces<S: Source>(
    source: S,
    mut chunk: Range<usize>,
    longest: usize,
    horizon: usize,
) -> impl Iterator<Item = Range<usize>> {
    let items_in = |bytes: usize| bytes.div_ceil(S::PROFILE.stream.max(1));
    core::iter::from_fn(move || {
        let (mut len, ahead) = (longest, chunk.start + items_in(CPU_PREFETCH_DISTANCE_BYTES));
        if S::PROFILE.streams() && !chunk.is_empty() && ahead + items_in(CPU_PIECE_BYTES) <= horizon {
            len = len.min(items_in(CPU_PIECE_BYTES));
            for step in (0..len).step_by(items_in(CPU_LINE_BYTES)) {
                source.prefetch(ahead + step);
            }
        }
        let piece = chunk.start..chunk.start + len.min(chunk.len());
        chunk.start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}
