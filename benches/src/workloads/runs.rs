//! Work by key and by row, and the histogram.

use anyhow::Result;
use upthrust::{Device, DeviceVec, Jagged, WrappingSum};

use super::{N, Row, input, output_rows, poisoned, row, running, untargeted};
use crate::measure::{Checker, Measurement, check, median_ms};
use crate::pipelines::*;

const RUN: usize = 16;

pub const ROWS: &[Row] = &[
    row("scan-by-key", 1.0, None, scan_by_key),
    row("reduce-by-key", 1.0, None, reduce_by_key),
    row("unique", 1.0, None, unique),
    row("row-sums-4", 1.3, Some(0.879), |device| row_sums(device, 4.into())),
    row("row-sums-64", 1.3, Some(0.517), |device| row_sums(device, 64.into())),
    row("row-sums-4096", 0.95, Some(0.456), |device| row_sums(device, 4096.into())),
    untargeted("row-scan-64", |device| row_scan(device, 64.into())),
    untargeted("histogram", histogram),
    row("sparse-product", 0.95, None, sparse),
];

fn run_items(run: usize) -> impl Iterator<Item = u32> {
    (run * RUN..(run + 1) * RUN).map(scramble)
}

/// The positions of each row of this shape.
fn row_ranges(rows: usize, shape: Shape) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..rows).scan(0, move |end, row| {
        let start = std::mem::replace(end, *end + shape.length(row) as usize);
        Some(start..*end)
    })
}

fn scan_by_key(device: &Device) -> Result<Measurement> {
    let (keys, values, mut sums) =
        (run_keys(device, N).collect()?, scrambled(device, N).collect()?, poisoned(device, N)?);
    let (ms, ()) = median_ms(device, || values.inclusive_scan_by_key_into(&keys, WrappingSum, &mut sums))?;
    let expected = (0..N / RUN).flat_map(|run| running(run_items(run), u32::wrapping_add));
    Ok(Measurement::new(ms, check(&[&sums], expected)?).moving(8 * N, 4 * N))
}

fn reduce_by_key(device: &Device) -> Result<Measurement> {
    let (keys, values) = (run_keys(device, N).collect()?, scrambled(device, N).collect()?);
    let (mut firsts, mut sums) = (poisoned(device, N)?, poisoned(device, N)?);
    let (ms, count) = median_ms(device, || values.reduce_by_key_into(&keys, WrappingSum, &mut firsts, &mut sums))?;
    let runs = count.get()?;
    let expected = (0..(N / RUN) as u32).chain((0..N / RUN).map(|run| run_items(run).fold(0, u32::wrapping_add)));
    Ok(Measurement::new(ms, check(&[&firsts.slice(..runs)?, &sums.slice(..runs)?], expected)?).moving(8 * N, 8 * runs))
}

fn unique(device: &Device) -> Result<Measurement> {
    let (keys, mut firsts) = (run_keys(device, N).collect()?, poisoned(device, N)?);
    let (ms, count) = median_ms(device, || keys.unique_into(&mut firsts))?;
    firsts.truncate(count.get()?);
    Ok(Measurement::new(ms, check(&[&firsts], 0..(N / RUN) as u32)?).moving(4 * N, 4 * firsts.len()))
}

fn scrambled_rows(device: &Device, shape: Shape) -> Result<Jagged<u32>> {
    let (_, offsets, _) = output_rows(device, shape)?;
    Ok(Jagged::new(scrambled(device, offsets.total()).collect()?, offsets)?)
}

pub fn row_sums(device: &Device, shape: Shape) -> Result<Measurement> {
    let rows = scrambled_rows(device, shape)?;
    let mut sums = poisoned(device, rows.len())?;
    let (ms, ()) = median_ms(device, || rows.reduce_rows_into(0, WrappingSum, &mut sums))?;
    let expected = row_ranges(rows.len(), shape).map(|row| row.map(scramble).fold(0, u32::wrapping_add));
    Ok(Measurement::new(ms, check(&[&sums], expected)?)
        .moving(4 * rows.values().len() + 8 * rows.len(), 4 * rows.len()))
}

fn row_scan(device: &Device, shape: Shape) -> Result<Measurement> {
    let rows = scrambled_rows(device, shape)?;
    let (ms, sums) = median_ms(device, || rows.inclusive_scan_within_rows(WrappingSum))?;
    let expected = row_ranges(rows.len(), shape).flat_map(|row| running(row.map(scramble), u32::wrapping_add));
    let bytes = 4 * rows.values().len();
    Ok(Measurement::new(ms, check(&[sums.values()], expected)?).moving(bytes + 8 * rows.len(), bytes))
}

fn histogram(device: &Device) -> Result<Measurement> {
    let (items, mut expected) = (scrambled(device, N).collect()?, [0u64; 256]);
    let (ms, counts) = median_ms(device, || items.histogram(.., expected.len()))?;
    input().for_each(|item| expected[item as usize >> 24] += 1);
    let mut checker = Checker::new(expected.into_iter());
    checker.compare(bytemuck::cast_slice(&counts.to_vec()?))?;
    Ok(Measurement::new(ms, checker.finish()?).moving(4 * N, 0))
}

fn sparse(device: &Device) -> Result<Measurement> {
    const MEAN: u32 = 32;
    let (_, offsets, _) = output_rows(device, MEAN)?;
    let (side, entries) = (offsets.len(), offsets.total());
    let (columns, x) = (banded_columns(&offsets).collect()?, small_floats(device, side).collect()?);
    let (matrix, mut y) =
        (Jagged::new(small_floats(device, entries).collect()?, offsets)?, DeviceVec::filled(device, -1.0, side)?);
    let (ms, _) = median_ms(device, || sparse_product(&matrix, &columns, &x).write_to(&mut y))?;
    let term = |row, entry| small_float(entry) * small_float(column_of(row, entry, side) as usize);
    let sums = row_ranges(side, MEAN.into())
        .enumerate()
        .map(|(row, entries)| entries.fold(0.0, |sum, entry| sum + term(row, entry)));
    let mut checker = Checker::new(sums.map(f32::to_bits));
    checker.compare(bytemuck::cast_slice(&y.to_vec()?))?;
    Ok(Measurement::new(ms, checker.finish()?).moving(8 * entries + 12 * side, 4 * side))
}
