//! What the types of a source say about how it should be run.

use super::{Length, OwnPlan};
use crate::base::max;

/// A summary of a source, worked out at compile time from those of its parts.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// Whether an item can fail.
    pub fallible: bool,
    /// Whether a stage can drop an item.
    pub filters: bool,
    /// How many kernels preparing it takes.
    pub kernels: u32,
    /// How many stages preparing it takes, each of which leaves a spill.
    pub spills: usize,
    /// Whether its extent is what an earlier stage counted, as the result of a filter is.
    pub is_counted: bool,
    /// Whether a bound on its inputs' lengths is no use as a bound on its own, as it is not for nested loops.
    pub nests: bool,
    /// A hash of the sizes and alignments of its items at every stage, on which the host and the GPU must agree.
    pub layouts: u32,
    /// Whether it seeks once and then steps, so that a warp should take several spans in a row.
    pub steps: bool,
    /// Whether a row of it can have other than one position.
    pub(crate) has_rows: bool,
    /// Whether later tiles of the same launch write over what it reads.
    pub(crate) is_overwritten: bool,
    /// Whether loading it passes items between lanes, which must therefore hold neighbouring runs.
    pub(crate) shuffles: bool,
    /// Whether it is two nested loops, followed only by stages that have no use for positions. It can then be loaded with
    /// a layout that [holds rows](crate::base::TileLayout::HOLDS_ROWS).
    pub(crate) is_two_loops: bool,
    /// Whether its rows are nested loops that `walk_row` steps through, so that one thread is quick at a whole row.
    pub(crate) walks_rows: bool,
    /// Whether it reads the rows of a table in order, so that a field which goes unused costs nothing.
    pub(crate) has_columns: bool,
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

impl Profile {
    /// A source that reads nothing.
    pub(crate) const GENERATED: Self = Self {
        fallible: false,
        filters: false,
        kernels: 0,
        spills: 0,
        is_counted: false,
        nests: false,
        layouts: 0,
        steps: false,
        has_rows: false,
        is_overwritten: false,
        shuffles: false,
        is_two_loops: false,
        walks_rows: false,
        has_columns: false,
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
        Self { widest: max(self.widest, size_of::<T>()), ..self }.storing::<T>()
    }

    /// This source, for which some kernel also keeps values of type `T` in memory.
    pub(crate) const fn storing<T>(self) -> Self {
        let layout = (size_of::<T>() << 8 | align_of::<T>().ilog2() as usize) as u32;
        Self { layouts: self.layouts.wrapping_mul(0x0100_0193) ^ layout, ..self }
    }

    /// The spill of `T`s that a plan writes from this source.
    pub(crate) const fn spilled<T>(self, plan: OwnPlan) -> Self {
        Self {
            kernels: plan.kernels,
            spills: plan.spills + 1,
            is_counted: self.is_counted || matches!(plan.length, Length::Counted),
            has_rows: self.has_rows && matches!(plan.length, Length::PerPosition),
            layouts: self.layouts,
            ..Self::contiguous(size_of::<T>())
        }
        .storing::<T>()
    }

    /// This source, read an item at a time.
    pub(crate) const fn scattered(self) -> Self {
        Self {
            steps: false,
            shuffles: false,
            is_two_loops: false,
            walks_rows: false,
            has_columns: false,
            has_rows: false,
            rows: RowTuning::NO_ROWS,
            entry: 0,
            stream: 0,
            ..self
        }
    }

    pub(crate) const fn and(self, other: Self) -> Self {
        Self {
            fallible: self.fallible || other.fallible,
            filters: self.filters || other.filters,
            kernels: self.kernels + other.kernels,
            spills: self.spills + other.spills,
            is_counted: self.is_counted || other.is_counted,
            nests: self.nests || other.nests,
            layouts: self.layouts.wrapping_mul(31).wrapping_add(other.layouts),
            steps: self.steps || other.steps,
            has_rows: self.has_rows || other.has_rows,
            is_overwritten: self.is_overwritten || other.is_overwritten,
            shuffles: self.shuffles || other.shuffles,
            is_two_loops: false,
            walks_rows: false,
            has_columns: self.has_columns || other.has_columns,
            computes: self.computes || other.computes,
            rows: if self.steps { self.rows } else { other.rows },
            entry: max(self.entry, other.entry),
            stream: max(self.stream, other.stream),
            loaded: self.loaded + other.loaded,
            widest: max(self.widest, other.widest),
        }
    }
}

/// How a kind of source that steps is best run.
#[derive(Clone, Copy, Debug)]
pub struct RowTuning {
    /// The most spans over which a warp spreads the cost of its first search. Fewer keep memory traffic in order.
    pub spans_per_warp: usize,
    /// The same, for short rows.
    pub spans_of_short_rows: usize,
    /// The most spans that a warp filters before its tile looks back.
    pub spans_to_sift: usize,
    /// Rows that are read from memory coalesce better with one item to a lane.
    pub allows_runs: bool,
}

impl RowTuning {
    pub(crate) const NO_ROWS: Self =
        Self { spans_per_warp: 1, spans_of_short_rows: 1, spans_to_sift: 1, allows_runs: true };
}
