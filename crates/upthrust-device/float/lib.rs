//! The methods that `std` adds to `f32` and `f64`, made of the GPU's own instructions.
//!
//! This is a crate of its own, because it must be compiled before num-traits. `upthrust-build` gives it to num-traits
//! as `std`, so that `Float` forwards to these methods, and every crate that uses num-traits sees them too.
//!
//! Each function is written once for both widths, and works at the width of its argument. On the host the crate is only
//! a test, in which `arch` imitates the approximate instructions at their worst.
#![cfg_attr(target_arch = "nvptx64", no_std, allow(internal_features))]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, core_float_math, rustc_attrs))]

#[cfg_attr(target_arch = "nvptx64", path = "arch/ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "arch/host.rs")]
mod arch;
mod arithmetic;
mod exponential;
mod hyperbolic;
mod inverse_trigonometric;
mod logarithm;
#[cfg(target_arch = "nvptx64")]
mod methods;
mod polynomials;
mod power;
mod quarter_turns;
mod real;
mod roots;
#[cfg(test)]
mod tests;
mod trigonometric;
