//! The half of upthrust that is compiled for both the host and the GPU: what a pipeline is written with, and the
//! kernels that run it. Depend on `upthrust`, which re-exports all that is meant for users.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, link_llvm_intrinsics), allow(internal_features))]
#![cfg_attr(all(target_arch = "nvptx64", feature = "half"), feature(f16))]
// An index loop unrolls into registers, where an iterator over an array can leave it in local memory.
#![allow(clippy::needless_range_loop)]

// The layers, from the bottom. Each imports only from those before it, which `.ci/check-layers` checks.
mod base;

mod arch;

mod coop;

mod protocol;

mod views;

mod engines;

mod algorithms;

mod plans;

mod api;

mod domains;

pub mod prelude;

#[doc(hidden)]
pub mod internal;

pub use api::custom;

const _: () = assert!(usize::BITS == 64, "upthrust needs a 64-bit target");
