//! A scan and a sort of `f16`, beside `peers/halves.cuh`.

use anyhow::Result;
use rayon::prelude::*;
use upthrust::prelude::*;
use upthrust::{Device, DeviceVec};

use super::{EVERYDAY_LEN as LEN, Row, row, running};
use crate::measure::{Measurement, check_items, median_ms};
use crate::pipelines::scramble;

pub const ROWS: &[Row] = &[row("scan-f16", 1.0, None, scan), row("sort-f16", 1.0, None, sort)];

fn bits(halves: impl IntoIterator<Item = f16>) -> impl Iterator<Item = u64> {
    halves.into_iter().map(|half| half.to_bits().into())
}

/// The steps are -1, 0 and 1, so every sum is exact in an `f32`, in any order.
fn scan(device: &Device) -> Result<Measurement> {
    let steps = || (0..LEN).map(|at| (scramble(at) >> 31) as f32 - (scramble(at) >> 30 & 1) as f32);
    let items = DeviceVec::from_slice(device, &Vec::from_iter(steps().map(f16::from_f32)))?;
    let (ms, sums) = median_ms(device, || items.inclusive_scan(Sum))?;
    let expected = running(steps(), |sum, step| sum + step).map(f16::from_f32);
    Ok(Measurement::new(ms, check_items(bits(sums.to_vec()?), bits(expected))?).moving(2 * LEN, 2 * LEN))
}

/// The keys are finite, and none is zero.
fn sort(device: &Device) -> Result<Measurement> {
    let mut host = Vec::from_iter((0..LEN).map(|at| f16::from_bits((scramble(at) >> 16) as u16 & 0xFBFF | 1)));
    let keys = DeviceVec::from_slice(device, &host)?;
    let (ms, sorted) = median_ms(device, || keys.sorted())?;
    host.par_sort_unstable_by(f16::total_cmp);
    Ok(Measurement::new(ms, check_items(bits(sorted.to_vec()?), bits(host))?))
}
