//! Memory on a device and on the host: the pool, its blocks, and regions of them.

mod host_buffer;
pub(crate) mod host_vec;
mod pool;
mod region;
mod reserve;
#[cfg(feature = "emulator")]
mod shortage;
mod zeroed;

pub use host_buffer::HostBuffer;
pub(crate) use pool::{Address, Allocation, Pool};
pub use region::Region;
pub(crate) use reserve::Reserve;
pub(crate) use zeroed::{Purpose, Zeroed};
