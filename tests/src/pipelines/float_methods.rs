//! Every method that `std` adds to a float, called on a concrete type and through `Float`.

use upthrust::prelude::*;

/// The results of the methods that may differ between back ends, and of those that may not.
pub type Results<F> = ([F; 26], [F; 10]);

#[rustfmt::skip]
macro_rules! results {
    ($x:ident, $y:ident) => {{
        let (x, y) = ($x, $y);
        let approximate = [
            x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(), x.log2(), x.log10(), x.log(y), x.powf(y), x.cbrt(),
            x.hypot(y), x.sin(), x.cos(), x.sin_cos().0, x.sin_cos().1, x.tan(), x.asin(), x.acos(), x.atan(),
            x.atan2(y), x.sinh(), x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh(),
        ];
        let exact = [
            x.sqrt(), x.mul_add(y, -x), x.floor(), x.ceil(), x.round(), x.trunc(), x.fract(), x.powi(0), x.powi(7),
            x.powi(-2),
        ];
        (approximate, exact)
    }};
}

pub fn generic_results<F: Float>(x: F, y: F) -> Results<F> {
    results!(x, y)
}

pub fn f32_results(x: f32, y: f32) -> Results<f32> {
    results!(x, y)
}

pub fn f64_results(x: f64, y: f64) -> Results<f64> {
    results!(x, y)
}

#[pipeline(F = [f32, f64])]
pub fn generic_methods<F: Float + Number>(pairs: Slice<[F; 2]>) -> impl View<Item = Results<F>> {
    pairs.map(|[x, y]| generic_results(x, y))
}

#[pipeline]
pub fn f32_methods(pairs: Slice<[f32; 2]>) -> impl View<Item = Results<f32>> {
    pairs.map(|[x, y]| f32_results(x, y))
}

#[pipeline]
pub fn f64_methods(pairs: Slice<[f64; 2]>) -> impl View<Item = Results<f64>> {
    pairs.map(|[x, y]| f64_results(x, y))
}

/// The results of the methods that `Float` lacks, at both widths.
pub fn results_beyond_float([x, y]: [f64; 2]) -> [f64; 6] {
    let (narrow_x, narrow_y) = (x as f32, y as f32);
    let narrow = [narrow_x.round_ties_even(), narrow_x.div_euclid(narrow_y), narrow_x.rem_euclid(narrow_y)];
    [x.round_ties_even(), x.div_euclid(y), x.rem_euclid(y), narrow[0].into(), narrow[1].into(), narrow[2].into()]
}

#[pipeline]
pub fn methods_beyond_float(pairs: Slice<[f64; 2]>) -> impl View<Item = [f64; 6]> {
    pairs.map(results_beyond_float)
}
