//! Numbers, faults, searches and hashes: what knows nothing of threads or of sources.

mod checked_sum;
mod divisor;
mod fault;
mod hash;
mod number;
mod operation;
mod permutation;
#[cfg(not(target_arch = "nvptx64"))]
mod running;
mod search;
mod shape;
mod static_if;
mod summation;
mod value;

pub use checked_sum::*;
pub use divisor::*;
pub use fault::*;
pub use hash::*;
pub use number::*;
pub use operation::*;
pub use permutation::*;
#[cfg(not(target_arch = "nvptx64"))]
pub use running::*;
pub use search::*;
pub use shape::*;
pub(crate) use static_if::*;
pub use summation::*;
pub use value::*;
