//! The last tile of a launch, where it is not whole. Warps loop over short spans of it, and most kernels
//! first share it evenly among them.
//!
//! Unrolled, its bounds tests would be half of a kernel. The driver would have to compile them at the first call, and a
//! short launch would spend most of its time on fetching them.

use core::marker::PhantomData;
use core::ops::Range;

use super::tuning::PARTIAL_TILE_ITEMS;
use crate::base::{Shape, TileLayout};
use crate::coop::{Span, block};
use crate::protocol::Source;

/// The layout of the short spans.
pub struct Short<L>(PhantomData<L>);

impl<L: TileLayout> TileLayout for Short<L> {
    const SHAPE: Shape = L::SHAPE.of_partial_tile();
    const KEEPS_TESTS: bool = true;
}

/// Whether the loop makes for less code, and leaves shared memory to the kernel.
pub const fn suits<S: Source, L: TileLayout>() -> bool {
    !S::PROFILE.steps && L::ITEMS > PARTIAL_TILE_ITEMS
}

/// This warp's positions, if the tile with the span of that number is not whole. They are at most a span's.
#[inline(always)]
pub fn share<L: TileLayout>(range: &Range<usize>, span: usize) -> Option<Range<usize>> {
    let warp = block::warp_index();
    let origin = range.start + (span - warp as usize) * L::SHAPE.span();
    if range.end - origin >= L::SHAPE.tile() {
        return None;
    }
    let len = (range.end - origin) as u32;
    let each = len.div_ceil(L::SHAPE.warps).next_multiple_of(Span::<Short<L>>::CAPACITY).min(Span::<L>::CAPACITY);
    let bound = |warp: u32| origin + (warp * each).min(len) as usize;
    Some(bound(warp)..bound(warp + 1))
}

/// Calls `visit` with each short span of a share, in order.
#[inline(always)]
pub fn for_each_span<L: TileLayout>(mut share: Range<usize>, mut visit: impl FnMut(Span<Short<L>>)) {
    while share.start < share.end {
        visit(Span::nth(&share, 0));
        share.start += Short::<L>::SHAPE.span();
    }
}
