//! Float functions whose results have the same bits on every back end.
//!
//! Methods such as `x.cos()` use a GPU's own instructions, and on the CPU the system's mathematics library, so their
//! last digits can differ. These come from `libm` on both sides. On a GPU they are slower: each is a call, and several
//! work in `f64` whatever their argument.
//!
//! ```
//! use upthrust::prelude::*;
//!
//! #[pipeline]
//! fn momenta(pt: Slice<f32>, eta: Slice<f32>) -> impl View<Item = f32> {
//!     pt.zip(eta).map(|(pt, eta)| pt * math::cosh(eta))
//! }
//! ```

use num_traits::Float;

use crate::arch;
use crate::base::Number;

/// Picks the function for the width of `F`, which is `f32` or `f64`.
macro_rules! at_own_width {
    ($narrow:expr, $wide:expr, $($argument:ident),*) => {
        match size_of::<F>() {
            4 => bytemuck::cast($narrow($(bytemuck::cast($argument)),*)),
            _ => bytemuck::cast($wide($(bytemuck::cast($argument)),*)),
        }
    };
}

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $narrow:expr, $wide:expr;)*) => {$(
        $(#[$doc])*
        // On a GPU, a copy of such long code for each of a thread's items would take the driver seconds to compile.
        #[cfg_attr(target_arch = "nvptx64", inline(never))]
        #[cfg_attr(not(target_arch = "nvptx64"), inline(always))]
        pub fn $name<F: Float + Number>($($argument: F),*) -> F {
            at_own_width!($narrow, $wide, $($argument),*)
        }
    )*};
}

/// The square root. It is correctly rounded, and so the same as `x.sqrt()`.
#[inline(always)]
pub fn sqrt<F: Float + Number>(x: F) -> F {
    at_own_width!(arch::sqrt_f32, arch::sqrt_f64, x)
}

/// The remainder. It is exact, and so the same as `x % y`.
#[inline(always)]
pub fn rem<F: Float + Number>(x: F, y: F) -> F {
    x % y
}

/// `libm`'s inverse hyperbolic cosine gives a number for some negative arguments, which have none.
#[inline(always)]
fn nan_below_one<F: Float>(x: F) -> F {
    if x < F::one() { F::nan() } else { x }
}

functions! {
    /// The cube root.
    cbrt(x) = libm::cbrtf, libm::cbrt;
    /// The square root of `x² + y²`, with no overflow on the way.
    hypot(x, y) = libm::hypotf, libm::hypot;
    /// `x` to the power of `y`.
    powf(x, y) = libm::powf, libm::pow;
    /// e to the power of `x`.
    exp(x) = libm::expf, libm::exp;
    /// 2 to the power of `x`.
    exp2(x) = libm::exp2f, libm::exp2;
    /// `exp(x) - 1`, accurate near zero.
    exp_m1(x) = libm::expm1f, libm::expm1;
    /// The natural logarithm.
    ln(x) = libm::logf, libm::log;
    /// `ln(1 + x)`, accurate near zero.
    ln_1p(x) = libm::log1pf, libm::log1p;
    /// The logarithm to base 2.
    log2(x) = libm::log2f, libm::log2;
    /// The logarithm to base 10.
    log10(x) = libm::log10f, libm::log10;
    /// The sine, of radians.
    sin(x) = libm::sinf, libm::sin;
    /// The cosine, of radians.
    cos(x) = libm::cosf, libm::cos;
    /// The tangent, of radians.
    tan(x) = libm::tanf, libm::tan;
    /// The inverse sine.
    asin(x) = libm::asinf, libm::asin;
    /// The inverse cosine.
    acos(x) = libm::acosf, libm::acos;
    /// The inverse tangent.
    atan(x) = libm::atanf, libm::atan;
    /// The angle of the point `(x, y)`, from -π to π.
    atan2(y, x) = libm::atan2f, libm::atan2;
    /// The hyperbolic sine.
    sinh(x) = libm::sinhf, libm::sinh;
    /// The hyperbolic cosine.
    cosh(x) = libm::coshf, libm::cosh;
    /// The hyperbolic tangent.
    tanh(x) = libm::tanhf, libm::tanh;
    /// The inverse hyperbolic sine.
    asinh(x) = libm::asinhf, libm::asinh;
    /// The inverse hyperbolic cosine.
    acosh(x) = |x| libm::acoshf(nan_below_one(x)), |x| libm::acosh(nan_below_one(x));
    /// The inverse hyperbolic tangent.
    atanh(x) = libm::atanhf, libm::atanh;
}
