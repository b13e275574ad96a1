//! Maps that are bound by float methods. Their input is that of `peers/mathematics.cuh`.

use upthrust::prelude::*;

use super::scramble;

/// A number above 0 and up to 8, which is the same at both widths.
pub fn operand(index: usize) -> f32 {
    ((scramble(index) >> 8) + 1) as f32 / (1 << 21) as f32
}

#[pipeline(F = [f32, f64])]
pub fn operands<F: Number + From<f32>>(len: usize) -> impl View<Item = F> {
    tabulate(len, |index| operand(index).into())
}

#[pipeline(F = [f32, f64])]
pub fn sin_exp_ln<F: Float + Number>(numbers: Slice<F>) -> impl View<Item = F> {
    numbers.map(|x| x.sin() + x.exp() + x.ln())
}

#[pipeline]
pub fn waves(numbers: Slice<f32>) -> impl View<Item = f32> {
    numbers.map(|x| (6.0 * x).sin() + (5.0 * x).cos())
}
