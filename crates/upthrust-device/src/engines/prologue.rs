//! Aligning a kernel's stores. Loads of single items cost little, but such stores halve its speed. So where an output
//! is misaligned, the first warp takes just the items before a boundary, and the other warps' spans start there.

use core::ops::Range;

use crate::arch;
use crate::base::TileLayout;
use crate::coop::Span;
use crate::protocol::Sink;

/// The items that the first warp takes, or zero if it takes a whole span.
#[derive(Clone, Copy)]
pub struct Head(usize);

impl Head {
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub fn of<T: Copy, L: TileLayout>(sink: &impl Sink<T>, range: &Range<usize>) -> Self {
        let is_worthwhile = L::RUN > 1 && range.end - range.start > L::SHAPE.tile();
        Self(if is_worthwhile { sink.items_to_boundary(range.start) } else { 0 })
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0
    }

    /// The same, unless the launch lacks the block that it would take.
    #[inline(always)]
    pub fn within_grid<L: TileLayout>(self, range: &Range<usize>) -> Self {
        if self.padded_len::<L>(range) <= arch::grid_dim_x() as usize * L::SHAPE.tile() { self } else { Self::NONE }
    }

    /// The length of the range if the head counted as a whole span.
    #[inline(always)]
    pub fn padded_len<L: TileLayout>(self, range: &Range<usize>) -> usize {
        range.end - range.start + if self.0 == 0 { 0 } else { L::SHAPE.span() - self.0 }
    }

    #[inline(always)]
    pub fn span<L: TileLayout>(self, range: &Range<usize>, number: usize) -> Span<L> {
        let boundary = range.start + self.0;
        let is_head = self.0 > 0 && number == 0;
        let part = if is_head { range.start..boundary } else { boundary..range.end };
        Span::nth(&part, number - usize::from(self.0 > 0 && !is_head))
    }
}
