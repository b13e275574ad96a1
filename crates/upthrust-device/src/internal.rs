//! What upthrust's own crates and generated code share. It may change in any release.

pub use crate::algorithms::aggregate::{FewBins, FewGroups};
pub use crate::algorithms::histogram::Counting;
pub use crate::algorithms::least_of_rows::{LeastOfRows, suits_picking};
pub use crate::algorithms::many_bins::{ManyBins, narrowing};
pub use crate::algorithms::reverse::Reversal;
pub use crate::algorithms::row_totals::TotallingRows;
pub use crate::algorithms::run_totals::TotallingRuns;
pub use crate::algorithms::scan::Scanning;
pub use crate::algorithms::scatter::{Scatter, ScatterIndices};
pub use crate::algorithms::scatter_reduce::ScatterReduce;
pub use crate::algorithms::sum::Accumulating;
pub use crate::arch::access_width;
#[cfg(not(target_arch = "nvptx64"))]
pub use crate::arch::{Collective, Machine, for_emulator_tests as arch, set_machine};
pub use crate::base::{
    CheckedSum, Combine, Divisor, Fault, Faults, Format, GOLDEN_RATIO, Least, MAX_LEN, OfProducts, Operation, Order,
    Plus, Start, Value, bisect, hash_32, hash_64, mix_64,
};
pub use crate::domains::tree::Link;
pub use crate::engines::reduce::Reduction;
pub use crate::engines::runs::scan::ScanningRuns;
pub use crate::engines::status::merge::{StatusMerge, WriteStatus};
pub use crate::engines::status::post::{POSTED, POSTED_WORDS, PanicPlace, Post, PostPanic};
pub use crate::engines::sums::exact::ExactSum;
pub use crate::engines::tuning::prefetch_distance;
pub use crate::plans::endings::{Totalling, effect, effect_alone, standalone};
pub use crate::plans::entry::{ANY_KERNEL, EntryTable, GpuThread, Processor, run_kernel, run_stages};
pub use crate::plans::planned::Planned;
pub use crate::plans::selection::{Sample, is_within_cut};
#[cfg(target_arch = "nvptx64")]
pub use crate::plans::unnamed::{Unnamed, gpu_closure, unnamed};
#[cfg(target_arch = "nvptx64")]
pub use crate::protocol::InPtx;
pub use crate::protocol::{
    Algorithm, Arguments, Census, Checked, Cores, Division, GpuSize, Grid, Kernel, Launch, Launches, Length,
    MAX_COLUMNS, MAX_KERNELS, MAX_SPILLS, Nth, Origins, POSITIONS_COLUMN, Pack, Place, Plan, Profile, Role,
    SECOND_OUTPUT_COLUMN, Schedule, Sink, Spill, Stamp, State, Status, Stop, Target, Terms, Work, kind,
    place_of_definition, take_census,
};
pub use crate::views::columns::{Columns, Whole};
pub use crate::views::decorated::{lane_by_lane, padded};
pub use crate::views::expand::product::{ProductRows, ProductWindow};
pub use crate::views::expand::ragged::{gather_ranges, spread};
pub use crate::views::heads::Heads;
pub use crate::views::integers::Integers;
pub use crate::views::layout::curve::Steps;
pub use crate::views::layout::view::unit_indices;
pub use crate::views::parts::in_parts;
#[cfg(not(target_arch = "nvptx64"))]
pub use crate::views::slice::ReadOutsideClosure;
pub use crate::views::steps::recode;

/// Loops that run in one launch.
pub mod frontier {
    pub use crate::domains::frontier::{Cells, Frontiers, List, Record, Row, Step, Steps, Visit, Wide, Word};
}

/// Work on sorted items.
pub mod merge {
    pub use crate::plans::merges::{combine_sets, merge};
    pub use crate::views::merge::sets::SetOperation;
    pub use crate::views::search::each_needle;
}

/// Sorting by digits.
pub mod radix {
    pub use crate::algorithms::radix_sort::{Digits, RadixSort};
    pub use crate::base::Permutation;
    pub use crate::engines::radix::ends::Ends;
    pub use crate::engines::radix::key::Key;
    pub use crate::engines::radix::lone::{SortLoneRow, longest_lone_row};
    pub use crate::engines::radix::pieces::Piece;
    pub use crate::engines::radix::short::{SortShortRows, is_short, long_rows};
    pub use crate::engines::radix::sweep::{Carried, piece_len};
}

/// What `#[derive(Record)]` expands to.
pub mod table {
    pub use crate::views::table::{Convert, Fields, InPipeline, Nothing, OneRow, Storage};
}
