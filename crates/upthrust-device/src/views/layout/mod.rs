//! Layouts: which items of a buffer make up a line or a block, on the host or on a device.

pub mod curve;
pub mod dense;
pub mod packed;
pub mod view;

use core::ops::Range;

use bytemuck::NoUninit;

use self::curve::{Curve, Steps};

use crate::base::{Cause, Fault, Faults, MAX_LEN, bisect};

/// A sequence of distinct indices of a buffer: a stride, or a part of a [`DenseMatrix`](dense::DenseMatrix) or a
/// [`PackedTriangle`](packed::PackedTriangle).
///
/// It is a plain value that holds no memory. The same one serves a copy to or from the host, a view of a device slice,
/// and `at` in a pipeline. Making one cannot fail. One that is wrong, such as row 10 of 10, is empty, and its error
/// comes from the call that uses it, before anything is written.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn negate(items: SliceMut<i32>, layout: Layout) -> impl Store {
///     items.at(layout).update(|item| -item)
/// }
///
/// let backwards = Layout::strided(5, -2, 3);
/// assert!(backwards.indices().eq([5, 3, 1]));
///
/// let mut items = upthrust::DeviceVec::sequence(&upthrust::Device::cpu(), 0, 1, 6)?;
/// negate(&mut items, backwards).run()?;
/// assert_eq!(items.to_vec()?, [0, -1, 2, -3, 4, -5]);
/// # Ok::<(), upthrust::Error>(())
/// ```
// Unchecked reads and parallel writes rely on this: the indices strictly rise or strictly fall, and are below `end`.
// So it must never be `Pod`, which would let safe code forge one.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Layout {
    /// The indices of the first line, before and from the rank `turn`.
    curves: [Curve; 2],
    turn: usize,
    /// The items of a line, and how far each line lies from the one before.
    width: usize,
    pitch: usize,
    /// The items that `slice` has dropped from the front.
    skipped: usize,
    len: usize,
    end: usize,
    /// A packed `Fault`, or zero.
    fault: u64,
}

impl Layout {
    /// `len` items, from index `start`, each `step` after the one before. A step of zero is an error.
    #[inline(always)]
    pub fn strided(start: usize, step: isize, len: usize) -> Self {
        let reach = step.unsigned_abs().saturating_mul(len.saturating_sub(1));
        if step == 0 {
            Self::refused(Cause::ZeroStep, 0)
        } else if step < 0 && reach > start {
            Self::refused(Cause::OutOfRange, start / step.unsigned_abs() + 1)
        } else if start.saturating_add(if step > 0 { reach } else { 0 }) >= MAX_LEN {
            Self::refused(Cause::Overflow, MAX_LEN)
        } else {
            Self::along(Curve::straight(start, step as usize), len)
        }
    }

    #[inline(always)]
    fn along(curve: Curve, len: usize) -> Self {
        Self::turning([curve; 2], 0, len)
    }

    #[inline(always)]
    fn turning(curves: [Curve; 2], turn: usize, len: usize) -> Self {
        Self { curves, turn, width: usize::MAX, pitch: 0, skipped: 0, len, end: 0, fault: 0 }.measured()
    }

    /// `lines` runs of `width` neighbours. The pitch must be at least the width.
    #[inline(always)]
    fn in_lines(start: usize, width: usize, pitch: usize, lines: usize) -> Self {
        Self { width: width.max(1), pitch, len: lines * width, ..Self::along(Curve::straight(start, 1), 0) }.measured()
    }

    #[inline(always)]
    fn refused(cause: Cause, position: usize) -> Self {
        Self { fault: Fault::new(cause, position).pack(), ..Self::along(Curve::straight(0, 1), 0) }
    }

    /// The error for a range that is not within `len`, placed as a device slice places it.
    #[inline(always)]
    fn out_of_range(range: Range<usize>, len: usize) -> Self {
        Self::refused(Cause::OutOfRange, if range.start > range.end { range.start } else { range.start.max(len) })
    }

    #[inline(always)]
    fn measured(self) -> Self {
        let end = if self.len == 0 { 0 } else { self.index(0).max(self.index(self.len - 1)) + 1 };
        Self { end, ..self }
    }

    /// The number of items.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no items.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The index of the item at `position`, if there is one.
    #[inline(always)]
    pub fn get(self, position: usize) -> Option<usize> {
        if position < self.len { Some(self.index(position)) } else { None }
    }

    /// The indices, in order.
    #[inline(always)]
    pub fn indices(self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator {
        (0..self.len).map(move |position| self.index(position))
    }

    /// The items at a range of positions, such as part of a row.
    #[must_use]
    #[inline(always)]
    pub fn slice(self, positions: Range<usize>) -> Self {
        if self.fault != 0 {
            self
        } else if is_within(&positions, self.len) {
            Self { skipped: self.skipped + positions.start, len: positions.end - positions.start, ..self }.measured()
        } else {
            Self::out_of_range(positions, self.len)
        }
    }

    /// The line of a position, and its rank there.
    #[inline(always)]
    fn place(&self, position: usize) -> (usize, usize) {
        let position = self.skipped + position;
        // Only a block pays for the division. `max` spares the GPU a panic that cannot happen.
        let line = if position < self.width { 0 } else { position / self.width.max(1) };
        (line, position - line * self.width)
    }

    #[inline(always)]
    fn curve(&self, rank: usize) -> Curve {
        Curve::either(rank < self.turn, self.curves[0], self.curves[1])
    }

    /// The index at a position, which means nothing unless that is below the length.
    #[doc(hidden)]
    #[inline(always)]
    pub fn index(&self, position: usize) -> usize {
        let (line, rank) = self.place(position);
        self.curve(rank).at(rank).wrapping_add(line.wrapping_mul(self.pitch))
    }

    /// Succeeds if the layout is sound, and all its indices are below `room`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn check(&self, room: usize) -> Result<(), Fault> {
        if let Some(fault) = Faults(self.fault).foremost() {
            return Err(fault);
        }
        if self.end <= room {
            return Ok(());
        }
        // Falling indices are wrong from the first, and rising ones from some point to the last.
        let low = if self.index(0) < room { bisect(1..self.len, |position| self.index(position) < room) } else { 0 };
        Err(Fault::new(Cause::OutOfRange, low))
    }

    /// How many indices it gives among those of several layouts: one more than its length if it is wrong.
    #[inline(always)]
    pub(crate) fn listed_len(&self) -> usize {
        self.len + usize::from(self.fault != 0)
    }

    /// The least range that holds all the indices.
    #[doc(hidden)]
    pub fn span(&self) -> Range<usize> {
        if self.len == 0 { 0..0 } else { self.index(0).min(self.index(self.len - 1))..self.end }
    }

    /// The indices at some of its positions, in runs that a processor can step through with two additions.
    #[doc(hidden)]
    pub fn runs(&self, mut positions: Range<usize>, mut visit: impl FnMut(Steps)) {
        while !positions.is_empty() {
            let (line, rank) = self.place(positions.start);
            let len = (if rank < self.turn { self.turn } else { self.width } - rank).min(positions.len());
            visit(self.curve(rank).steps(rank, line * self.pitch, len));
            positions.start += len;
        }
    }
}

#[inline(always)]
pub fn is_within(range: &Range<usize>, len: usize) -> bool {
    range.start <= range.end && range.end <= len
}
