//! Float instructions that `core` has no name for.

use core::arch::asm;

#[inline(always)]
pub fn rough_sqrt(value: f32) -> f32 {
    let root;
    // SAFETY: it only computes.
    unsafe { asm!("sqrt.approx.ftz.f32 {}, {};", out(reg32) root, in(reg32) value, options(pure, nomem, nostack)) };
    root
}

#[inline(always)]
pub fn sqrt_f32(value: f32) -> f32 {
    let root;
    // SAFETY: it only computes.
    unsafe { asm!("sqrt.rn.f32 {}, {};", out(reg32) root, in(reg32) value, options(pure, nomem, nostack)) };
    root
}

#[inline(always)]
pub fn sqrt_f64(value: f64) -> f64 {
    let root;
    // SAFETY: it only computes.
    unsafe { asm!("sqrt.rn.f64 {}, {};", out(reg64) root, in(reg64) value, options(pure, nomem, nostack)) };
    root
}
