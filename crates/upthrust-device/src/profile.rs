//! What the types of a source say about how it should be run.

use crate::tuning::RowTuning;

/// A summary of a source, worked out at compile time from those of its parts.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// Whether an item can fail.
    pub fallible: bool,
    /// Whether a stage can drop an item.
    pub filters: bool,
    /// How many expansions need a pass for their sizes.
    pub expansions: usize,
    /// Whether it seeks once and then steps, so that a warp should take several spans in a row.
    pub steps: bool,
    /// Whether a row of it can have other than one position.
    pub(crate) has_rows: bool,
    /// Whether later tiles of the same launch write over what it reads.
    pub(crate) is_overwritten: bool,
    /// Whether it has a stage.
    pub(crate) computes: bool,
    pub(crate) rows: RowTuning,
    /// The size of the widest entry that a search for rows lists, or zero if there is no search.
    pub entry: usize,
    /// The size of the widest item that is read contiguously, or zero.
    pub stream: usize,
    /// The bytes of registers that loading one item takes.
    pub(crate) loaded: usize,
    /// The size of the widest item between stages.
    pub widest: usize,
}

pub(crate) const fn max(left: usize, right: usize) -> usize {
    if left > right { left } else { right }
}

pub(crate) const fn min(left: usize, right: usize) -> usize {
    if left < right { left } else { right }
}

impl Profile {
    /// A source that reads nothing.
    pub(crate) const GENERATED: Self = Self {
        fallible: false,
        filters: false,
        expansions: 0,
        steps: false,
        has_rows: false,
        is_overwritten: false,
        computes: false,
        rows: RowTuning::NO_ROWS,
        entry: 0,
        stream: 0,
        loaded: 0,
        widest: 0,
    };

    pub(crate) const fn contiguous(bytes: usize) -> Self {
        // Narrow items arrive packed, but mostly end up in a register each.
        Self { stream: bytes, loaded: max(bytes, 3), widest: bytes, ..Self::GENERATED }
    }

    /// Whether it reads contiguous items, and costs no more when they are read one by one.
    pub const fn streams(self) -> bool {
        self.stream > 0 && !self.steps
    }

    pub(crate) const fn searches(self) -> bool {
        self.entry > 0
    }

    /// This source, followed by a stage that yields a `T`.
    pub(crate) const fn yielding<T>(self) -> Self {
        Self { widest: max(self.widest, size_of::<T>()), ..self }
    }

    /// This source, read an item at a time.
    pub(crate) const fn scattered(self) -> Self {
        Self { steps: false, has_rows: false, rows: RowTuning::NO_ROWS, entry: 0, stream: 0, ..self }
    }

    pub(crate) const fn and(self, other: Self) -> Self {
        Self {
            fallible: self.fallible || other.fallible,
            filters: self.filters || other.filters,
            expansions: self.expansions + other.expansions,
            steps: self.steps || other.steps,
            has_rows: self.has_rows || other.has_rows,
            is_overwritten: self.is_overwritten || other.is_overwritten,
            computes: self.computes || other.computes,
            rows: if self.steps { self.rows } else { other.rows },
            entry: max(self.entry, other.entry),
            stream: max(self.stream, other.stream),
            loaded: self.loaded + other.loaded,
            widest: max(self.widest, other.widest),
        }
    }
}
