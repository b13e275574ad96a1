//! `arch` on the GPU.

mod atomic;
mod bits;
mod float;
mod memory;
mod runtime;
mod thread;

pub use atomic::*;
pub use bits::*;
pub use float::*;
pub use memory::*;
pub use thread::*;
