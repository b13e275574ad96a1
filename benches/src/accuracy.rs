//! Measures the worst error of each float method on a device.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use upthrust::Device;

use crate::pipelines::accuracy::*;

const EVERY_F32: usize = 1 << 32;
const NARROW_PAIRS: usize = 1 << 30;
const WIDE_SAMPLES: usize = 1 << 22;
/// The most that docs/pipelines.md allows any method, in ULP.
const LIMIT: f64 = 4.0;

/// Prints a table, and fails if any method is beyond the limit.
pub fn report(device: &Device) -> Result<()> {
    println!("{}: the worst errors of float methods, in units of the last place", device.name());
    println!("f32: from libm's f64 function, over every f32, or over {NARROW_PAIRS} pairs");
    println!("f64: from pxfm's correctly rounded result, over {WIDE_SAMPLES} arguments or pairs\n");
    println!("| Method | f32 | at | f64 | at |\n|---|--:|---|--:|---|");
    let mut beyond = Vec::new();
    for (place, method) in (0..).zip(METHODS) {
        let (narrow, narrow_at) = worst_narrow(device, place, method)?;
        let (wide, wide_at) = worst_wide(device, place, method)?;
        println!("| `{}` | {narrow:.2} | {narrow_at} | {wide} | {wide_at} |", method.name);
        beyond.extend((narrow.max(wide) > LIMIT).then_some(method.name));
    }
    ensure!(beyond.is_empty(), "these are out by more than {LIMIT} ULP: {}", beyond.join(", "));
    Ok(())
}

fn worst_narrow(device: &Device, place: u32, method: &Method) -> Result<(f64, String)> {
    let len = if method.is_binary { NARROW_PAIRS } else { EVERY_F32 };
    let worst = worst_narrow_error(device, place, method.is_binary, len).get()?.context("nothing was tried")?;
    let (x, y) = narrow_arguments(worst as u32, method.is_binary);
    Ok((f32::from_bits((worst >> 32) as u32).into(), shown(method, x, y)))
}

fn worst_wide(device: &Device, place: u32, method: &Method) -> Result<(f64, String)> {
    let results = wide_results(device, place, WIDE_SAMPLES).collect()?.to_vec()?;
    let errors = results.into_par_iter().enumerate().map(|(index, actual)| {
        let (x, y) = wide_arguments(index);
        (distance(actual, (method.correctly_rounded)(x, y)), index)
    });
    let (error, index) = errors.max().context("nothing was tried")?;
    let (x, y) = wide_arguments(index);
    Ok((error as f64, shown(method, x, y)))
}

/// How many floats lie from one to the other. A NaN or a sign that only one has is beyond any limit.
fn distance(left: f64, right: f64) -> u64 {
    match (left.is_nan(), right.is_nan()) {
        (true, true) => 0,
        (false, false) => left.to_bits().abs_diff(right.to_bits()),
        _ => u64::MAX,
    }
}

fn shown<F: std::fmt::LowerExp>(method: &Method, x: F, y: F) -> String {
    if method.is_binary { format!("{x:e}, {y:e}") } else { format!("{x:e}") }
}
