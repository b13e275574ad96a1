//! Work along the axes of a square matrix of floats, beside `peers/matrices.cuh`.

use anyhow::Result;
use upthrust::prelude::*;
use upthrust::{Device, DeviceVec};

use super::{Row, row};
use crate::measure::{Measurement, check_items, median_ms};
use crate::pipelines::scramble;

const SIDE: usize = 8192;

pub const ROWS: &[Row] = &[
    row("matrix-row-sums", 0.95, None, row_sums),
    row("matrix-column-sums", 0.95, None, column_sums),
    row("summed-areas", 2.0, None, summed_areas),
    row("transpose", 0.95, None, transpose),
];

/// One entry in eight is 1, and the rest 0, so even the sum of them all is exact as a float.
#[device]
fn entry(position: usize) -> u32 {
    (scramble(position) >> 29 == 0).into()
}

fn timed(
    device: &Device,
    expected: Vec<u32>,
    work: impl Fn(&DeviceVec<f32>) -> upthrust::Result<DeviceVec<f32>>,
) -> Result<Measurement> {
    let matrix = gpu!(device, |len: usize = SIDE * SIDE| tabulate(len, |at| entry(at) as f32)).collect()?;
    let (ms, result) = median_ms(device, || work(&matrix))?;
    let checksum =
        check_items(result.to_vec()?.into_iter().map(|sum| sum as u64), expected.into_iter().map(u64::from))?;
    Ok(Measurement::new(ms, checksum).moving(4 * matrix.len(), 4 * result.len()))
}

fn row_sums(device: &Device) -> Result<Measurement> {
    let expected = (0..SIDE).map(|row| (row * SIDE..(row + 1) * SIDE).map(entry).sum()).collect();
    timed(device, expected, |matrix| {
        gpu!(|matrix: Slice<f32>, side: usize = SIDE| matrix.in_matrix(side, side).each_row().reduce(0.0, |a, b| a + b))
            .collect()
    })
}

fn column_sums(device: &Device) -> Result<Measurement> {
    let expected = (0..SIDE).map(|column| (column..SIDE * SIDE).step_by(SIDE).map(entry).sum()).collect();
    timed(device, expected, |matrix| {
        gpu!(|matrix: Slice<f32>, side: usize = SIDE| matrix.in_matrix(side, side).reduce_columns(0.0, |a, b| a + b))
            .collect()
    })
}

fn summed_areas(device: &Device) -> Result<Measurement> {
    let (mut expected, mut along_row) = (vec![0; SIDE * SIDE], 0);
    for at in 0..SIDE * SIDE {
        along_row = entry(at) + if at % SIDE == 0 { 0 } else { along_row };
        expected[at] = along_row + at.checked_sub(SIDE).map_or(0, |above| expected[above]);
    }
    timed(device, expected, |matrix| {
        gpu!(|matrix: Slice<f32>, side: usize = SIDE| {
            let along_rows = matrix.in_matrix(side, side).each_row().inclusive_scan(|a, b| a + b);
            along_rows.in_matrix(side, side).scan_columns(|a, b| a + b)
        })
        .collect()
    })
}

fn transpose(device: &Device) -> Result<Measurement> {
    let expected = (0..SIDE * SIDE).map(|at| entry(at % SIDE * SIDE + at / SIDE)).collect();
    timed(device, expected, |matrix| {
        gpu!(|matrix: Slice<f32>, side: usize = SIDE| matrix.in_matrix(side, side).transpose()).collect()
    })
}
