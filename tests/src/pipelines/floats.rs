//! Float mathematics.

use upthrust::prelude::*;

/// The functions of `math`, of `x` and `y`.
#[inline(always)]
pub fn portable_functions<F: Float + Number>(x: F, y: F) -> [F; 25] {
    use math::*;
    [
        sqrt(x),
        cbrt(x),
        hypot(x, y),
        rem(x, y),
        powf(x, y),
        exp(x),
        exp2(x),
        exp_m1(x),
        ln(x),
        ln_1p(x),
        log2(x),
        log10(x),
        sin(x),
        cos(x),
        tan(x),
        asin(x),
        acos(x),
        atan(x),
        atan2(x, y),
        sinh(x),
        cosh(x),
        tanh(x),
        asinh(x),
        acosh(x),
        atanh(x),
    ]
}

#[pipeline(F = [f32, f64])]
pub fn portable<F: Float + Number>(numbers: Slice<F>) -> impl View<Item = [F; 25]> {
    numbers.zip(numbers.rev()).map(|(x, y)| portable_functions(x, y))
}

#[pipeline]
pub fn quotients(dividends: Slice<f32>, divisors: Slice<f32>) -> impl View<Item = f32> {
    dividends.zip(divisors).map(|(dividend, divisor)| dividend / divisor)
}

#[pipeline]
pub fn greatest_so_far(items: Slice<f32>) -> impl Scan<Item = f32> {
    items.inclusive_scan(Max::apply)
}
