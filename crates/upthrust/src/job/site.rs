//! What the host's code for a `gpu!` or a pipeline calls, apart from making its job.

use std::any::{TypeId, type_name};

use crate::backend::Kernels;

/// A site that no build script has compiled names this. A macro has no other way to give a warning.
#[cfg_attr(
    feature = "cuda",
    deprecated = "no build script has compiled this, so it cannot run on a GPU. Add `upthrust-build` to \
        [build-dependencies] in Cargo.toml, and put `fn main() { upthrust_build::compile(); }` in build.rs. That does \
        not see into a macro's definition or an `include!`"
)]
pub const NO_GPU_CODE: () = ();

/// Refuses a closure that captures a variable. The compiler's message shows this function's name and first line.
#[inline(always)]
pub fn name_each_variable_between_the_bars<A, P>(_as_in_name_colon_type: fn(A) -> P) {}

/// The kernels that were built for these type arguments.
///
/// # Panics
/// If there are none. It does so on the CPU too, so that a test there shows the mistake.
#[track_caller]
pub fn kernels_for<Types: 'static>(built: &[(TypeId, Kernels)]) -> Kernels {
    match built.iter().find(|(types, _)| *types == TypeId::of::<Types>()) {
        Some(&(_, kernels)) => kernels,
        None => panic!("this `gpu!` is not built for `{}`: add the types to its lists", type_name::<Types>()),
    }
}
