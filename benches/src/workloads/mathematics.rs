//! Maps that are bound by float methods. Last digits differ between libraries, so answers are checked to a tolerance,
//! and the checksum is the number of the items that a peer must find to be within it.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use upthrust::internal::BuiltFor;
use upthrust::prelude::Float;
use upthrust::{Device, DeviceVec, Number};

use super::{Row, row};
use crate::measure::{Measurement, median_ms};
use crate::pipelines::mathematics::*;

/// The peers check one item in this many.
const PEERS_STRIDE: usize = 997;

pub const ROWS: &[Row] = &[
    row("sin-exp-ln", 0.9, None, |device| three_functions::<f32>(device, 150_000_000)),
    row("sin-exp-ln-f64", 0.9, None, |device| three_functions::<f64>(device, 1 << 26)),
];

fn three_functions<F: Float + Number + From<f32> + Into<f64>>(device: &Device, len: usize) -> Result<Measurement>
where
    operands: BuiltFor<(F,)>,
    sin_exp_ln: BuiltFor<(F,)>,
{
    let (numbers, mut results) = (operands::<F>(device, len).collect()?, DeviceVec::filled(device, F::nan(), len)?);
    let (ms, _) = median_ms(device, || sin_exp_ln(&numbers).write_to(&mut results))?;
    let is_wrong = |(index, result): (usize, F)| {
        let x = f64::from(operand(index));
        let (error, size) = (result.into() - (x.sin() + x.exp() + x.ln()), x.sin().abs() + x.exp() + x.ln().abs());
        error.is_nan() || error.abs() > 6.0 * F::epsilon().into() * size
    };
    let wrong = results.to_vec()?.into_par_iter().enumerate().position_first(is_wrong);
    ensure!(wrong.is_none(), "our answer is wrong at position {}", wrong.unwrap_or_default());
    Ok(Measurement::new(ms, len.div_ceil(PEERS_STRIDE) as u64).moving(size_of::<F>() * len, size_of::<F>() * len))
}

/// How many results of `sin(6x) + cos(5x)` are right, of `len`. This is timed as a first call.
pub fn right_waves(device: &Device, len: usize) -> Result<u32> {
    let numbers = Vec::from_iter((0..len).map(operand));
    let results = waves(&DeviceVec::from_slice(device, &numbers)?).collect()?.to_vec()?;
    let is_right = |&(x, result): &(f32, f32)| (result - (6.0 * x).sin() - (5.0 * x).cos()).abs() < 1e-6;
    Ok(numbers.into_iter().zip(results).filter(is_right).count().try_into()?)
}
