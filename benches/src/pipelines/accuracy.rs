//! The errors of float methods. The method is an argument, so that the driver compiles only two kernels for them all.

use upthrust::prelude::*;

/// A float method.
#[derive(Clone, Copy)]
pub struct Method {
    pub name: &'static str,
    pub is_binary: bool,
    /// The correctly rounded function, from pxfm.
    #[cfg(not(target_arch = "nvptx64"))]
    pub correctly_rounded: fn(f64, f64) -> f64,
}

macro_rules! methods {
    ($($name:ident($($y:ident)?) = $correct:path;)*) => {
        pub const METHODS: &[Method] = &[$(Method {
            name: stringify!($name),
            is_binary: !stringify!($($y)?).is_empty(),
            #[cfg(not(target_arch = "nvptx64"))]
            correctly_rounded: |x, _y| $correct(x $(, methods!(@second $y _y))?),
        }),*];

        /// The methods' places in [`METHODS`].
        #[expect(non_camel_case_types, reason = "they are the methods' own names")]
        enum Place { $($name),* }

        #[inline(never)]
        fn call<F: Float>(method: u32, x: F, y: F) -> F {
            $(if method == Place::$name as u32 { return x.$name($(methods!(@second $y y))?); })*
            F::nan()
        }

        #[inline(never)]
        fn call_libm(method: u32, x: f64, y: f64) -> f64 {
            // `libm` gives a number for some negative arguments of this one.
            if method == Place::acosh as u32 && x < 1.0 {
                return f64::NAN;
            }
            $(if method == Place::$name as u32 { return math::$name(x $(, methods!(@second $y y))?); })*
            f64::NAN
        }
    };
    (@second $declared:ident $value:ident) => { $value };
}

methods! {
    sqrt() = f64::sqrt;
    cbrt() = pxfm::f_cbrt;
    hypot(y) = pxfm::f_hypot;
    exp() = pxfm::f_exp;
    exp2() = pxfm::f_exp2;
    exp_m1() = pxfm::f_expm1;
    ln() = pxfm::f_log;
    ln_1p() = pxfm::f_log1p;
    log2() = pxfm::f_log2;
    log10() = pxfm::f_log10;
    powf(y) = pxfm::f_pow;
    sin() = pxfm::f_sin;
    cos() = pxfm::f_cos;
    tan() = pxfm::f_tan;
    asin() = pxfm::f_asin;
    acos() = pxfm::f_acos;
    atan() = pxfm::f_atan;
    atan2(y) = pxfm::f_atan2;
    sinh() = pxfm::f_sinh;
    cosh() = pxfm::f_cosh;
    tanh() = pxfm::f_tanh;
    asinh() = pxfm::f_asinh;
    acosh() = pxfm::f_acosh;
    atanh() = pxfm::f_atanh;
}

/// As if at random: any bits, a number near 1, or one of a moderate size. It is never a signalling NaN.
fn sample(seed: u64, any_bits: fn(u64) -> f64) -> f64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = mix(mix(mix(seed + 1)));
    let (unit, choice) = (bits as i64 as f64 / i64::MAX as f64, (mix(bits) >> 40) as u32);
    match choice % 4 {
        0 => any_bits(bits) + 0.0,
        1 => 1.0 + unit / (1u64 << (choice / 4 % 24)) as f64,
        _ => unit * f64::from(1 << (choice / 4 % 14)) / 4.0,
    }
}

pub fn wide_arguments(index: usize) -> (f64, f64) {
    (sample(2 * index as u64, f64::from_bits), sample(2 * index as u64 + 1, f64::from_bits))
}

/// For a method of one argument, the index is its bits.
pub fn narrow_arguments(index: u32, is_binary: bool) -> (f32, f32) {
    let narrow = |seed| sample(seed, |bits| f32::from_bits((bits >> 32) as u32).into()) as f32;
    if is_binary {
        (narrow(2 * u64::from(index)), narrow(2 * u64::from(index) + 1))
    } else {
        (f32::from_bits(index), 0.0)
    }
}

/// In units of the last place of an `f32` of the size of `exact`. A wrong sign, or a wrong NaN, is an infinite error.
fn narrow_error(actual: f32, exact: f64) -> f32 {
    if actual.is_nan() || exact.is_nan() {
        return if actual.is_nan() == exact.is_nan() { 0.0 } else { f32::INFINITY };
    } else if actual.is_sign_negative() != exact.is_sign_negative() {
        return f32::INFINITY;
    }
    // Infinity counts as the number after the greatest, as it does for rounding.
    let held = |x: f64| x.abs().min(2.0 * (1u128 << 127) as f64);
    let size = exact.abs().clamp(f32::MIN_POSITIVE.into(), f32::MAX.into());
    let last_place = f64::from_bits(size.to_bits() >> 52 << 52) * f64::from(f32::EPSILON);
    ((held(actual.into()) - held(exact)).abs() / last_place) as f32
}

/// The bits of the worst error, above those of its index. Such words are in the order of their errors.
#[inline(never)]
fn error_and_index(method: u32, index: u32, is_binary: bool) -> u64 {
    let (x, y) = narrow_arguments(index, is_binary);
    let error = narrow_error(call(method, x, y), call_libm(method, x.into(), y.into()));
    u64::from(error.to_bits()) << 32 | u64::from(index)
}

#[pipeline]
pub fn worst_narrow_error(method: u32, is_binary: bool, len: usize) -> impl Reduce<Item = u64> {
    tabulate(len, move |index| error_and_index(method, index as u32, is_binary)).reduce(u64::max)
}

#[pipeline]
pub fn wide_results(method: u32, len: usize) -> impl View<Item = f64> {
    tabulate(len, move |index| {
        let (x, y) = wide_arguments(index);
        call(method, x, y)
    })
}
