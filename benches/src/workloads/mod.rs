//! What is timed: calls of the public API, on the inputs that the peers use.

mod aggregation;
mod applications;
mod chains;
mod checked;
mod cpu;
mod everyday;
mod flat;
mod graphs;
mod halves;
pub mod latency;
mod mathematics;
mod matrices;
mod merging;
mod pairs;
mod runs;
mod sorting;
#[cfg(feature = "sweep")]
mod sweep;
mod transfers;
mod trees;

use std::iter::repeat_n;

use anyhow::{Result, ensure};
use upthrust::{Device, DeviceVec, Jagged, Offsets, WrappingSum};

use crate::measure::{Measurement, check, frugal_median_ms, median_ms};
use crate::pipelines::*;

/// The items of each workload.
pub const N: usize = 3 << 26;

/// Those of the rows that stand for the code that a user writes first.
const EVERYDAY_LEN: usize = 150_000_000;

pub struct Row {
    pub name: &'static str,
    /// The best peer's time over ours that the project aims for, if it has a figure.
    pub target: Option<f64>,
    /// moderngpu's time on an H100, in ms, where it is the best peer. A device copy took `MODERNGPU_COPY_MS` there.
    pub moderngpu_ms: Option<f64>,
    /// Whether the peers' program has this row. Otherwise the row times its own peers.
    pub has_cuda_peers: bool,
    pub run: fn(&Device) -> Result<Measurement>,
}

pub const MODERNGPU_COPY_MS: f64 = 0.535;

const fn row(
    name: &'static str,
    target: f64,
    moderngpu_ms: Option<f64>,
    run: fn(&Device) -> Result<Measurement>,
) -> Row {
    Row { name, target: Some(target), moderngpu_ms, has_cuda_peers: true, run }
}

const fn untargeted(name: &'static str, run: fn(&Device) -> Result<Measurement>) -> Row {
    Row { name, target: None, moderngpu_ms: None, has_cuda_peers: true, run }
}

const fn beside_rust(name: &'static str, target: Option<f64>, run: fn(&Device) -> Result<Measurement>) -> Row {
    Row { name, target, moderngpu_ms: None, has_cuda_peers: false, run }
}

/// Every row, with the name of its group.
pub fn rows() -> impl Iterator<Item = (&'static str, &'static Row)> {
    GROUPS.iter().flat_map(|&(group, lists)| lists.iter().copied().flatten().map(move |row| (group, row)))
}

pub const GROUPS: &[(&str, &[&[Row]])] = &[
    ("algorithms", &[ROWS, runs::ROWS, sorting::ROWS, merging::ROWS]),
    ("generality", &[flat::GENERALITY]),
    ("sizes", &[flat::SIZES, flat::AWKWARD_SIZES]),
    ("everyday", &[everyday::ROWS, halves::ROWS]),
    ("aggregation", &[aggregation::ROWS, matrices::ROWS]),
    #[cfg(feature = "sweep")]
    ("sweep", sweep::ROWS),
    ("applications", &[applications::ROWS]),
    ("chains", &[chains::ROWS]),
    ("checked", &[checked::ROWS]),
    ("checked-sizes", &[checked::SIZES]),
    ("mathematics", &[mathematics::ROWS]),
    ("structures", &[graphs::ROWS, trees::ROWS]),
    ("transfers", &[transfers::ROWS]),
    ("latency", &[latency::ROWS]),
    ("cpu", &[cpu::ROWS]),
];

const ROWS: &[Row] = &[
    row("reduce", 0.98, None, reduce),
    row("scan", 1.1, None, scan),
    row("scan-u64", 1.0, None, scan_u64),
    row("compact-50", 1.15, None, |device| compact(device, 1 << 31)),
    row("compact-1", 1.2, None, |device| compact(device, 42_949_673)),
    row("partition", 1.1, None, partition),
    row("expand-4", 1.2, Some(0.655), |device| expand(device, 4.into())),
    row("expand-64", 1.2, Some(0.373), |device| expand(device, 64.into())),
    row("expand-4096", 1.15, Some(0.346), |device| expand(device, 4096.into())),
    row("gather-4", 1.0, Some(2.07), |device| gather(device, 4.into())),
    row("gather-64", 1.15, Some(0.872), |device| gather(device, 64.into())),
    row("gather-4096", 1.2, Some(0.766), |device| gather(device, 4096.into())),
    row("product-2", 1.5, None, |device| product(device, 2, |seed| random_length(seed, 2))),
    row("product-24", 1.8, None, |device| product(device, 24, |seed| random_length(seed, 24))),
    row("product-2048", 1.3, None, |device| product(device, 2048, |seed| random_length(seed, 2048))),
    row("product-skewed", 2.0, None, |device| {
        product(device, 24, |seed| if seed / 2 % 1024 == 5 { 22_528 } else { random_length(seed, 2) })
    }),
    row("pairs", 1.0, None, pairs::filtered),
    row("pairs-million", 1.5, None, pairs::million),
    row("pairs-paged", 0.8, None, pairs::paged),
];

fn input() -> impl Iterator<Item = u32> {
    (0..N).map(scramble)
}

fn poisoned(device: &Device, len: usize) -> Result<DeviceVec<u32>> {
    Ok(DeviceVec::filled(device, 0xABAB_ABAB, len)?)
}

/// Our own fill, which can be faster than `cudaMemset`, and then sets the floor.
pub fn fill_ms(device: &Device) -> Result<f64> {
    let mut output = poisoned(device, N)?;
    let (ms, ()) = median_ms(device, || output.fill(0x1234_5678))?;
    check(&[&output], repeat_n(0x1234_5678, N))?;
    Ok(ms)
}

fn reduce(device: &Device) -> Result<Measurement> {
    let (items, mut sum) = (scrambled(device, N).collect()?, poisoned(device, 1)?);
    let (ms, ()) = median_ms(device, || items.wrapping_sum_into(&mut sum))?;
    Ok(Measurement::new(ms, check(&[&sum], input().reduce(u32::wrapping_add).into_iter())?).moving(4 * N, 0))
}

fn running<T: Copy + Default>(items: impl Iterator<Item = T>, add: impl Fn(T, T) -> T) -> impl Iterator<Item = T> {
    items.scan(T::default(), move |sum, item| {
        *sum = add(*sum, item);
        Some(*sum)
    })
}

fn scan(device: &Device) -> Result<Measurement> {
    let (items, mut sums) = (scrambled(device, N).collect()?, poisoned(device, N)?);
    let (ms, ()) = frugal_median_ms(device, 4 * N, || items.inclusive_scan_into(WrappingSum, &mut sums))?;
    Ok(Measurement::new(ms, check(&[&sums], running(input(), u32::wrapping_add))?).moving(4 * N, 4 * N))
}

fn scan_u64(device: &Device) -> Result<Measurement> {
    let (items, mut sums) = (scrambled_pairs(device, N / 2).collect()?, DeviceVec::filled(device, u64::MAX, N / 2)?);
    let (ms, ()) = frugal_median_ms(device, 4 * N, || items.inclusive_scan_into(WrappingSum, &mut sums))?;
    let expected = running((0..N / 2).map(scrambled_pair), u64::wrapping_add);
    Ok(Measurement::new(ms, check(&[&sums], expected)?).moving(4 * N, 4 * N))
}

fn compact(device: &Device, limit: u32) -> Result<Measurement> {
    let (items, mut kept) = (scrambled(device, N).collect()?, poisoned(device, N)?);
    let (ms, count) = frugal_median_ms(device, 4 * N, || keep_below(&items, limit).write_to(&mut kept))?;
    kept.truncate(count.get()?);
    Ok(Measurement::new(ms, check(&[&kept], input().filter(|&item| item < limit))?).moving(4 * N, 4 * kept.len()))
}

fn partition(device: &Device) -> Result<Measurement> {
    const LIMIT: u32 = 1 << 31;
    let (items, mut low, mut high) = (scrambled(device, N).collect()?, poisoned(device, N)?, poisoned(device, N)?);
    let (ms, counts) = median_ms(device, || split_at_limit(&items, LIMIT).split_to(&mut low, &mut high))?;
    low.truncate(counts.0.get()?);
    high.truncate(counts.1.get()?);
    let expected = input().filter(|&item| item < LIMIT).chain(input().filter(|&item| item >= LIMIT));
    Ok(Measurement::new(ms, check(&[&low, &high], expected)?).moving(4 * N, 4 * N))
}

/// The starts and the offsets of rows of this shape, and an output for them.
fn output_rows(device: &Device, shape: impl Into<Shape>) -> Result<(DeviceVec<u32>, Offsets, DeviceVec<u32>)> {
    let shape = shape.into();
    let (starts, lengths) = random_ranges(device, N / shape.mean as usize, N, shape).collect()?;
    let offsets = Offsets::from_lengths(&lengths)?;
    let output = poisoned(device, offsets.total())?;
    Ok((starts, offsets, output))
}

fn expand(device: &Device, shape: Shape) -> Result<Measurement> {
    let (_, offsets, mut output) = output_rows(device, shape)?;
    let items = scrambled(device, offsets.len()).collect()?;
    let (ms, ()) = frugal_median_ms(device, 4 * N, || items.expand_into(&offsets, &mut output))?;
    let expected = (0..offsets.len()).flat_map(|row| repeat_n(scramble(row), shape.length(row) as usize));
    Ok(Measurement::new(ms, check(&[&output], expected)?).moving(12 * offsets.len(), 4 * output.len()))
}

fn gather(device: &Device, shape: Shape) -> Result<Measurement> {
    let ((starts, offsets, mut output), items) = (output_rows(device, shape)?, scrambled(device, N).collect()?);
    let (ms, ()) = median_ms(device, || items.gather_ranges_into(&starts, &offsets, &mut output))?;
    let range = |row| (shape.start(row, N) as usize..).take(shape.length(row) as usize);
    let checksum = check(&[&output], (0..offsets.len()).flat_map(range).map(scramble))?;
    Ok(Measurement::new(ms, checksum).moving(12 * offsets.len() + 4 * output.len(), 4 * output.len()))
}

fn product(device: &Device, mean: usize, length: fn(usize) -> u32) -> Result<Measurement> {
    let (side, mut items) = ((N / (2 * mean)).isqrt(), input());
    let [a, b] = [0, 1].map(|factor| {
        let row = |row| items.by_ref().take(length(2 * row + factor) as usize).collect();
        (0..side).map(row).collect::<Vec<Vec<u32>>>()
    });
    let (left, right) = (Jagged::from_rows(device, &a)?, Jagged::from_rows(device, &b)?);
    let (ms, product) = median_ms(device, || left.cartesian_concat(&right))?;
    let rows = || a.iter().flat_map(|left| b.iter().map(move |right| left.iter().chain(right)));
    let ends = running([0].into_iter().chain(rows().map(Iterator::count)), usize::wrapping_add);
    ensure!(ends.eq(product.offsets().to_vec()?), "our offsets are wrong");
    let checksum = check(&[product.values()], rows().flatten().copied())?;
    Ok(Measurement::new(ms, checksum).moving(0, 8 * product.len() + 4 * product.values().len()))
}
