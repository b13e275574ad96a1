//! The pipelines that the suite runs, built as any user's crate would build them.

pub mod pipelines;

/// A pipeline that no build script compiles, with the same text as one that is compiled.
#[allow(deprecated)]
pub mod unbuilt {
    use upthrust::prelude::*;

    const FACTOR: u32 = 3;
    crate::define_scaled!();
}

// These two pages run closures on the best device, and no build script compiles a documentation test for a GPU.
#[cfg(all(doctest, not(feature = "cuda")))]
#[doc = include_str!("../../README.md")]
mod readme {}

#[cfg(all(doctest, not(feature = "cuda")))]
#[doc = include_str!("../../docs/guide.md")]
mod guide_page {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/pipelines.md")]
mod pipelines_page {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/kernels.md")]
mod kernels_page {}

#[cfg(doctest)]
#[doc = include_str!("kernel_limits.md")]
mod kernel_limits {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/pages.md")]
mod pages_page {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/recordings.md")]
mod recordings_page {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/trees.md")]
mod trees_page {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/graphs.md")]
mod graphs_page {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/transfers.md")]
mod transfers_page {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/interop.md")]
mod interop_page {}
