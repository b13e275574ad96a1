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

/// Leaves a comment with these constants, which `upthrust-build` puts at the top of the pipeline's module.
macro_rules! note_census {
    ($($number:expr),*) => {$(
        // SAFETY: it is a comment.
        unsafe { core::arch::asm!("// upthrust census {}", const $number, options(nomem, nostack)) };
    )*};
}
pub(crate) use note_census;
