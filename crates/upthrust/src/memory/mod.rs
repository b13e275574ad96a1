//! Device memory: the pool, untyped regions of it, and the vectors and slices that users hold.

mod host_buffer;
pub(crate) mod host_vec;
mod outcome;
mod pool;
mod region;
mod reserve;
#[cfg(feature = "emulator")]
mod shortage;
mod slice;
mod spoilage;
mod vec;
mod zeroed;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use host_buffer::HostBuffer;
pub(crate) use outcome::Outcome;
pub(crate) use pool::{Address, Allocation, Pool};
pub use region::Region;
pub(crate) use reserve::Reserve;
pub(crate) use slice::resolve;
pub use slice::{DeviceSlice, SubSlice, SubSliceMut};
pub(crate) use spoilage::Loss;
pub use vec::DeviceVec;
pub(crate) use zeroed::{Purpose, Zeroed};

/// No code that holds one of this crate's locks leaves its data half changed, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
