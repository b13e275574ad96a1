//! The half of upthrust that is compiled for both the host and the GPU: what a pipeline is written with, and the
//! kernels that run it. Depend on `upthrust`, which re-exports all that is meant for users.
//!
//! The layers, from the bottom: `arch`, `warp`, `block` and `grid` cooperate among threads; `source`, `expand` and
//! `loops` produce items; `plan` ties a source to a sink; `kernel` runs a plan on a GPU.
#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, link_llvm_intrinsics), allow(internal_features))]
// An index loop unrolls into registers, where an iterator over an array can leave it in local memory.
#![allow(clippy::needless_range_loop)]

mod arch;
mod argument;
mod block;
mod census;
mod columns;
pub mod custom;
mod divisor;
mod expand;
mod fault;
mod frontier;
mod grid;
mod histogram;
mod joining;
mod kernel;
mod launch;
mod layout;
mod loops;
pub mod math;
mod merge;
mod number;
mod output;
mod plan;
mod post;
mod profile;
mod radix;
mod runs;
mod sink;
mod source;
mod status_merge;
mod summaries;
mod sums;
mod tile;
mod tree;
mod tuning;
#[cfg(target_arch = "nvptx64")]
mod unnamed;
mod warp;

const _: () = assert!(usize::BITS == 64, "upthrust needs a 64-bit target");

/// All that a pipeline module needs: `use upthrust::prelude::*;`.
pub mod prelude {
    #[doc(no_inline)]
    pub use num_traits::Float;
    pub use upthrust_macros::{device, gpu, pipeline};

    pub use crate::expand::{Rows, Segments};
    pub use crate::fault::Cause;
    pub use crate::layout::{DenseMatrix, Layout, PackedTriangle};
    pub use crate::loops::EachRow;
    pub use crate::math;
    pub use crate::merge::prelude::*;
    pub use crate::number::{Integer, Item, Max, Min, Number, Operator, Sum, WrappingSum};
    pub use crate::output::{Output, SliceMut};
    pub use crate::plan::{ByRow, Partition, Reduce, Scan, Store};
    pub use crate::runs::{ByKey, Runs, Totals};
    pub use crate::source::{Slice, Source, View, constant, counting, tabulate};
    pub use crate::summaries::Summaries;
    pub use crate::tree::{Tree, TreeNode};
}

/// What upthrust's own crates and generated code share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(not(target_arch = "nvptx64"))]
    pub use crate::arch::{Collective, Machine, set_machine};

    pub use crate::arch::access_width;
    #[cfg(not(target_arch = "nvptx64"))]
    pub use crate::arch::for_emulator_tests as arch;
    pub use crate::argument::{Arguments, Pack};
    #[cfg(target_arch = "nvptx64")]
    pub use crate::census::InPtx;
    pub use crate::census::{Census, place_of_definition, take_census};
    pub use crate::columns::{Columns, Tuple, Whole};
    pub use crate::divisor::Divisor;
    pub use crate::expand::{ProductRows, ProductWindow, gather_ranges, spread};
    pub use crate::fault::{Fault, Faults};
    /// Loops that run in one launch.
    pub mod frontier {
        pub use crate::frontier::{Cells, Frontiers, List, Record, Row, Step, Steps, Visit, Wide, Word};
    }
    pub use crate::histogram::histogram;
    pub use crate::kernel::{Gpu, Grid, Measure, measure_table};
    pub use crate::launch::{
        Launch, MAX_COLUMNS, MAX_EXPANSIONS, MAX_LEN, POSITIONS_COLUMN, Pass, SortNeeds, Status, Table,
    };
    pub use crate::layout::{Steps, unit_indices};
    pub use crate::merge::internal as merge;
    pub use crate::number::{Combine, Format, Order};
    pub use crate::plan::{
        ANY_PASS, Cores, Engine, Kernel, Length, Plan, Prepare, Scanning, Scatter, ScatterIndices, Start, Work,
        finish_scan, finish_totals, kind, reduce_by, run_pass, scatter_combine, scatter_sum, standalone,
    };
    pub use crate::post::{POSTED, POSTED_WORDS, PanicPlace, Post, PostPanic};
    pub use crate::profile::Profile;
    pub use crate::radix::internal as radix;
    pub use crate::runs::{Heads, ScanningRuns, total_rows, total_runs};
    pub use crate::sink::Sink;
    pub use crate::source::{Integers, Padded, Value, in_parts};
    #[cfg(not(target_arch = "nvptx64"))]
    pub use crate::source::{ReadOutsideClosure, pieces};
    pub use crate::status_merge::{StatusMerge, WriteStatus};
    #[cfg(not(target_arch = "nvptx64"))]
    pub use crate::sums::{BLOCK_ITEMS, Running};
    pub use crate::sums::{CheckedSum, Least, Operation, Plus, exact_dot};
    pub use crate::tree::Link;
    #[cfg(target_arch = "nvptx64")]
    pub use crate::unnamed::{Unnamed, gpu_closure, unnamed};
    pub use crate::warp::join;
}

mod sealed {
    /// Keeps a public trait from being implemented elsewhere.
    pub trait Sealed {}
}
