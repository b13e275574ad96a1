//! What a warp that totals rows knows of their wraps.
//!
//! That kernel is bound by its instructions. So while every item is too small for all of a warp's items together to wrap,
//! the warp keeps no count at all.

use crate::engines::sums::steps::Wraps;

#[derive(Default)]
pub struct RowWraps<Reach> {
    /// The bound on items that are so small.
    pub safe_reach: Reach,
    /// A bit for each lane that has met one beyond it.
    pub large_lanes: u32,
    /// The net wraps of the first row that ended, which may have begun before the warp's first position.
    pub first: i32,
    /// Those of the open row.
    pub open: i32,
}

impl<Reach> RowWraps<Reach> {
    /// Whether the warp has begun to count wraps.
    #[inline(always)]
    pub fn is_counting(&self) -> bool {
        self.large_lanes != 0
    }

    /// Takes a span that has items of that many rows, given whether a row has ended before it, and whether its last row
    /// ends with it. It returns the rank of the first of those rows that is now known not to fit.
    #[inline(always)]
    pub fn take_span(&mut self, span: Wraps, rows: u32, has_closed: bool, ends_with_span: bool) -> Option<u32> {
        let mut overflow = span.first_overflow;
        if rows > 1 {
            self.open += span.first;
            overflow = self.close(has_closed).then_some(0).or(overflow);
        }
        self.open += span.last;
        if ends_with_span {
            overflow = overflow.or(self.close(has_closed || rows > 1).then_some(rows - 1));
        }
        overflow
    }

    /// Ends the open row, and says whether it overflows. That of the first row is known only after the look-back.
    #[inline(always)]
    fn close(&mut self, has_closed: bool) -> bool {
        let wraps = core::mem::take(&mut self.open);
        if !has_closed {
            self.first = wraps;
        }
        has_closed && wraps != 0
    }
}
