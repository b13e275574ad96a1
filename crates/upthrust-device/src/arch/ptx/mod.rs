//! `arch` on the GPU.

mod atomic;
mod memory;
mod runtime;
mod thread;

pub use atomic::*;
pub use memory::*;
pub use thread::*;
