//! Bad data, as found and passed around on the device.

use core::fmt;

/// Why an item was refused. A closure given to [`try_map`](crate::prelude::Stages::try_map) returns one to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
// In a `Result` it overlaps the item, which a one-byte type would cut into bytes on the GPU.
#[repr(u32)]
pub enum Cause {
    /// An index or a range lies outside what it indexes.
    OutOfRange = 1,
    /// A count or a length is below zero.
    NegativeSize,
    /// An offset is less than the one before it.
    DecreasingOffset,
    /// Two sequences that must be equally long are not. The position is the length of the shorter.
    UnequalLengths,
    /// There are more items than the output holds. The position is the output's length.
    OutputTooSmall,
    /// A size or a value is too large.
    Overflow,
    /// A stride has a step of zero.
    ZeroStep,
    /// A closure refused the item, for a reason of its own.
    Invalid,
    /// A matrix's leading dimension, which is the position, is less than the length of its stored lines.
    OverlappingLines,
    /// A row of an Arrow array is null.
    NullRow,
    /// An item of an Arrow array is null.
    NullItem,
}

impl Cause {
    const DESCRIPTIONS: [(Self, &str); 11] = [
        (Self::OutOfRange, "an index is out of range"),
        (Self::NegativeSize, "a size is negative"),
        (Self::DecreasingOffset, "the offsets decrease"),
        (Self::UnequalLengths, "the lengths differ: the shorter sequence ends"),
        (Self::OutputTooSmall, "the output is too small: it ends"),
        (Self::Overflow, "a size or a value overflows"),
        (Self::ZeroStep, "a stride has a step of zero"),
        (Self::Invalid, "an item is invalid"),
        (Self::OverlappingLines, "the leading dimension is too short: the lines overlap"),
        (Self::NullRow, "a row is null"),
        (Self::NullItem, "an item is null"),
    ];
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(Self::DESCRIPTIONS[*self as usize - 1].1)
    }
}

/// A cause and its position, packed so that the greatest word is the one to report: that of the earliest stage, and
/// then of the lowest position.
///
/// It is kept as halves, the high one first. In a `Result` a whole word can straddle an item's fields, which then end
/// up in local memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault(u32, u32);

impl Fault {
    const CAUSE_BITS: u32 = 5;
    const STAGE: u64 = (MAX_LEN as u64 + 1) << Self::CAUSE_BITS;
    /// The words from this one on stand for a panic on the GPU, and have the address of its `Location` in their lower
    /// bits. They outrank all others, so a thread that waits for one that has panicked is sure to find out.
    /// `upthrust-build` has this number too.
    pub(crate) const FIRST_PANIC: u64 = 7 * Self::STAGE;

    /// A fault of the item at `position`.
    #[inline(always)]
    pub fn new(cause: Cause, position: usize) -> Self {
        Self::of_word((MAX_LEN.saturating_sub(position) as u64) << Self::CAUSE_BITS | cause as u64)
    }

    #[inline(always)]
    fn of_word(word: u64) -> Self {
        Self((word >> 32) as u32, word as u32)
    }

    /// Succeeds if two lengths are equal.
    #[inline(always)]
    pub fn unless_equal(left: usize, right: usize) -> Result<(), Self> {
        if left == right { Ok(()) } else { Err(Self::new(Cause::UnequalLengths, left.min(right))) }
    }

    /// Succeeds if that many items fit in an output with this much room.
    #[inline(always)]
    pub fn unless_fitting(len: usize, room: usize) -> Result<(), Self> {
        if len <= room { Ok(()) } else { Err(Self::new(Cause::OutputTooSmall, room)) }
    }

    /// Succeeds if a length is at most [`MAX_LEN`].
    #[inline(always)]
    pub fn unless_countable(len: usize) -> Result<(), Self> {
        if len <= MAX_LEN { Ok(()) } else { Err(Self::new(Cause::Overflow, MAX_LEN)) }
    }

    /// Marks the fault of a row, which outranks those of the items that rows expand into.
    #[inline(always)]
    pub(crate) fn of_row(self) -> Self {
        if self.pack() < Self::FIRST_PANIC - Self::STAGE { Self::of_word(self.pack() + Self::STAGE) } else { self }
    }

    /// Unpacks the fault word of a [`Status`](crate::launch::Status) into a cause and a position.
    pub fn unpack(word: u64) -> Option<(Cause, usize)> {
        let code = word as usize % (1 << Self::CAUSE_BITS);
        let (cause, _) = *Cause::DESCRIPTIONS.get(code.checked_sub(1)?)?;
        Some((cause, !(word >> Self::CAUSE_BITS) as usize & MAX_LEN))
    }

    /// The address of a panic's `Location` on the GPU, if that is what a fault word holds.
    pub fn unpack_panic(word: u64) -> Option<usize> {
        word.checked_sub(Self::FIRST_PANIC).map(|address| address as usize)
    }

    /// The word that stands for this fault.
    #[inline(always)]
    pub fn pack(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.1)
    }
}

/// The foremost fault that one thread has seen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults(pub(crate) u64);

impl Faults {
    /// The foremost of both.
    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    #[inline(always)]
    pub(crate) fn foremost(self) -> Option<Fault> {
        (self.0 != 0).then(|| Fault::of_word(self.0))
    }

    /// Passes on a value, or notes why there is none.
    #[inline(always)]
    pub fn ok<T>(&mut self, result: Result<T, Fault>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(fault) => {
                self.0 = self.0.max(fault.pack());
                None
            }
        }
    }
}

/// The longest sequence. Positions up to this fit in a fault's word.
pub const MAX_LEN: usize = (1 << 56) - 1;
