//! Thrust-style parallel primitives for Rust. Kernels and closures are plain Rust, compiled to PTX.
//!
//! A [`Device`] is a GPU or all CPU cores. It holds [`DeviceVec`]s and [`Jagged`] arrays, whose built-in algorithms
//! are methods of [`DeviceSlice`] and `Jagged`:
//!
//! ```
//! use upthrust::{Device, Jagged, Sum};
//!
//! let device = Device::best()?;
//! let a = Jagged::from_rows(&device, [vec![1, 2, 3], vec![4]])?;
//! let b = Jagged::from_rows(&device, [vec![5], vec![6, 7]])?;
//! let c = a.cartesian_concat(&b)?;
//! assert_eq!(c.to_rows()?, [vec![1, 2, 3, 5], vec![1, 2, 3, 6, 7], vec![4, 5], vec![4, 6, 7]]);
//! assert_eq!(c.values().reduce(Sum)?, Some(56));
//! # Ok::<(), upthrust::Error>(())
//! ```
//!
//! Logic of your own goes in [`gpu!`](prelude::gpu) or a named [`pipeline`](prelude::pipeline), with the [`prelude`].
//! What fits no pipeline can be a [`custom`] kernel.
//!
//! | Feature | Adds |
//! |---|---|
//! | `arrow` | `Jagged::from_arrow` and `to_arrow`, for the list arrays of arrow-rs 60. |
//! | `cuda` | NVIDIA GPUs from sm_75 on. Without it, [`Device::best`] is the CPU. |
//! | `cudarc` | `cuda`, and views of cudarc 0.19's slices as ours and of ours as its own, with no copy. |
//! | `emulator` | `Device::emulator`, which runs the GPU's kernels on the CPU, for tests. |
//! | `half` | The `f16` and `bf16` of half 2 as [`Number`]s, whose sums are taken in `f32`. |
//! | `ndarray` | Copies to and from `ndarray`'s arrays and views. |
#![cfg_attr(target_arch = "nvptx64", no_std)]

// Lets the built-in pipelines name this crate as a user's do.
extern crate self as upthrust;

#[doc(inline)]
pub use upthrust_device::{custom, prelude};

cfg_if::cfg_if! {
    if #[cfg(target_arch = "nvptx64")] {
        // A crate whose pipelines another crate builds on is compiled for the GPU as it is, and needs only this much.
        pub use upthrust_device::internal;
    } else {
        // The layers, from the bottom. Each imports only from those before it, which `.ci/check-layers` checks.
        mod error;
        mod backend;
        mod runtime;
        mod memory;
        mod job;
        mod kernels;
        mod pages;
        mod recording;
        mod algorithms;
        mod domains;
        mod open;

        pub use algorithms::{DeviceMatrix, DeviceView, DeviceViewMut, Product};
        pub use backend::ForeignStream;
        pub use domains::graph::{Bisimulation, Graph, LayerRule, Layers};
        pub use domains::interop::{ExportScope, ImportScope};
        pub use domains::tree::FlatTree;
        pub use error::{Error, Result};
        pub use job::{Job, KernelJob};
        pub use memory::table::{DeviceTable, JaggedTable, OnDevice, OnHost};
        pub use memory::{DeviceSlice, DeviceVec, Jagged, JaggedSlice, Offsets, SubSlice, SubSliceMut, Values};
        pub use memory::{PinnedBuffer, Selection, Transfer, TransferScope};
        pub use pages::{Cursor, Page, Pages};
        pub use recording::{Lend, Recording};
        pub use runtime::{Count, Counters, Device};
        #[doc(no_inline)]
        pub use upthrust_device::prelude::{Cause, Integer, Item, Max, Min, Number, Operator, Sum, WrappingSum};
        #[doc(no_inline)]
        pub use upthrust_device::prelude::{DenseMatrix, Layout, PackedTriangle};

        /// What generated code uses. It may change in any release.
        #[doc(hidden)]
        pub mod internal {
            pub use upthrust_device::internal::*;

            pub use crate::backend::Kernels;
            pub use crate::job::{Bindings, BuiltFor, new_job, new_kernel_job};
            #[allow(deprecated)]
            pub use crate::job::{NO_GPU_CODE, kernels_for, name_each_variable_between_the_bars};
        }
    }
}
