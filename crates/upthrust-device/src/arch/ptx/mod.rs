//! `arch` on the GPU.

mod atomic;
mod float;
mod memory;
mod runtime;
mod thread;

pub use atomic::*;
pub use float::*;
pub use memory::*;
pub use thread::*;
