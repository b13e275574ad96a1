//! The kernels that work on the statuses of other launches.

pub mod merge;
pub mod post;
