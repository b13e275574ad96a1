//! Filtered pairs of rows.

use anyhow::{Result, ensure};
use upthrust::{Device, DeviceVec};

use crate::measure::{Checker, Measurement, median_ms, median_ms_of};
use crate::pipelines::*;

const PAGE_ITEMS: usize = 1 << 22;

fn table(len: usize) -> Vec<TableRow> {
    (0..len).map(|row| TableRow([scramble(2 * row), scramble(2 * row + 1)])).collect()
}

/// The words of the pairs whose sums are at least `least`. It leaves out the rows that no partner could lift so far.
fn expected(rows: &[TableRow], least: u32) -> impl Iterator<Item = u32> {
    let can_reach = |(_, row): &(usize, TableRow)| row.0.iter().all(|word| (word >> 16) + 0xFFFF >= least);
    let rows: std::rc::Rc<[_]> = rows.iter().copied().enumerate().filter(can_reach).collect();
    let pairs = (0..rows.len()).flat_map(move |i| {
        let rows = rows.clone();
        (i + 1..rows.len()).map(move |j| PairSums::of(rows[i], rows[j]))
    });
    pairs.filter(move |pair| pair.0[2] >= least && pair.0[3] >= least).flat_map(|pair| pair.0)
}

fn check_pairs(actual: &[PairSums], rows: &[TableRow], least: u32) -> Result<u64> {
    let mut checker = Checker::new(expected(rows, least));
    checker.compare(bytemuck::cast_slice(actual))?;
    checker.finish()
}

pub fn filtered(device: &Device) -> Result<Measurement> {
    let (rows, least) = (table(65_536), 115_001);
    let (input, mut output) = (DeviceVec::from_slice(device, &rows)?, DeviceVec::zeroed(device, 1 << 22)?);
    let (ms, count) = median_ms(device, || heavy_pairs(&input, least).write_to(&mut output))?;
    Ok(Measurement::new(ms, check_pairs(&output.slice(..count.get()?)?.to_vec()?, &rows, least)?))
}

/// It has a device handle of its own, whose peak is then this job's.
pub fn million(_: &Device) -> Result<Measurement> {
    let (device, rows, least) = (Device::cuda(0)?, table(1_000_000), 128_140);
    let input = DeviceVec::from_slice(&device, &rows)?;
    let (ms, kept) = median_ms_of(3, &device, || heavy_pairs(&input, least).collect())?;
    let note = format!("{} kept, in {:.1} MiB", kept.len(), device.counters().peak_bytes as f64 / f64::from(1 << 20));
    Ok(Measurement { note: Some(note), ..Measurement::new(ms, check_pairs(&kept.to_vec()?, &rows, least)?) })
}

pub fn paged(device: &Device) -> Result<Measurement> {
    let rows = table(16_384);
    let input = DeviceVec::from_slice(device, &rows)?;
    let pages = || heavy_pairs(&input, 0).pages(PAGE_ITEMS);
    let (ms, len) = median_ms(device, || pages().map(|page| Ok(page?.len())).sum::<upthrust::Result<usize>>())?;
    ensure!(len == rows.len() * (rows.len() - 1) / 2, "the timed pages held {len} pairs");
    let mut checker = Checker::new(expected(&rows, 0));
    for page in pages() {
        checker.compare(bytemuck::cast_slice::<_, u32>(&page?))?;
    }
    let note = format!("{:.1} GB/s", (len * size_of::<PairSums>()) as f64 / ms / 1e6);
    Ok(Measurement { note: Some(note), ..Measurement::new(ms, checker.finish()?) })
}
