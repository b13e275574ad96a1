//! Reduce, scan, compaction and sort, for every size of item and of input. There are too many of these for a
//! sequential oracle, so the checksum that CUB's answer must match is taken on the device.

use anyhow::{Context, Result};
use upthrust::{Count, Device, DeviceSlice, DeviceVec, Number, WrappingSum};

use super::runs::row_sums;
use super::{N, Row, expand, gather, row};
use crate::measure::{Measurement, median_ms};
use crate::pipelines::flat::*;
use crate::pipelines::{Shape, keep_below};

/// Where an input and an output start in their buffers, and how many items they have.
#[derive(Clone, Copy)]
struct Extent {
    len: usize,
    skews: (usize, usize),
}

const fn aligned(len: usize) -> Extent {
    Extent { len, skews: (0, 0) }
}

const MISALIGNED: Extent = Extent { len: N, skews: (1, 3) };

const fn general(name: &'static str, run: fn(&Device) -> Result<Measurement>) -> Row {
    row(name, 0.95, None, run)
}

pub const GENERALITY: &[Row] = &[
    general("reduce-u8", |device| reduce::<u8>(device, aligned(4 * N))),
    general("reduce-u16", |device| reduce::<u16>(device, aligned(2 * N))),
    general("reduce-u64", |device| reduce::<u64>(device, aligned(N / 2))),
    general("reduce-u128", |device| time(device, aligned(N / 4), 1, |from, to| wide_sum(from).get_into(to).map(Some))),
    general("reduce-f32", |device| reduce::<f32>(device, aligned(N))),
    general("reduce-misaligned", |device| reduce::<u32>(device, MISALIGNED)),
    general("scan-u8", |device| scan::<u8>(device, aligned(4 * N))),
    general("scan-u16", |device| scan::<u16>(device, aligned(2 * N))),
    general("scan-u128", |device| rewrite(device, aligned(N / 4), |from, to| wide_sums(from).write_to(to))),
    general("scan-f32", |device| scan::<f32>(device, aligned(N))),
    general("scan-affine", |device| rewrite(device, aligned(N / 2), |from, to| compositions(from).write_to(to))),
    general("scan-misaligned", |device| scan::<u32>(device, MISALIGNED)),
    general("compact-u8", |device| rewrite(device, aligned(4 * N), |from, to| keep_under(from, 1u8 << 7).write_to(to))),
    general("compact-u16", |device| {
        rewrite(device, aligned(2 * N), |from, to| keep_under(from, 1u16 << 15).write_to(to))
    }),
    general("compact-u64", |device| {
        rewrite(device, aligned(N / 2), |from, to| keep_under(from, 1u64 << 63).write_to(to))
    }),
    general("compact-u128", |device| {
        rewrite(device, aligned(N / 4), |from, to| keep_under(from, 1u128 << 127).write_to(to))
    }),
    general("compact-misaligned", |device| compact(device, MISALIGNED)),
    general("zip-map-filter", zip_map_filter),
    general("expand-power-law", |device| expand(device, Shape::POWER_LAW)),
    general("expand-mostly-empty", |device| expand(device, Shape::MOSTLY_EMPTY)),
    general("gather-power-law", |device| gather(device, Shape::POWER_LAW)),
    general("gather-mostly-empty", |device| gather(device, Shape::MOSTLY_EMPTY)),
    general("row-sums-power-law", |device| row_sums(device, Shape::POWER_LAW)),
    general("row-sums-mostly-empty", |device| row_sums(device, Shape::MOSTLY_EMPTY)),
];

macro_rules! sweep {
    ($($suffix:expr => $len:expr),*) => {
        &[
            $(row(concat!("reduce", $suffix), 0.9, None, |device| reduce::<u32>(device, aligned($len))),)*
            $(row(concat!("scan", $suffix), 0.9, None, |device| scan::<u32>(device, aligned($len))),)*
            $(row(concat!("compact", $suffix), 0.9, None, |device| compact(device, aligned($len))),)*
            $(row(concat!("sort", $suffix), 0.9, None, |device| sort(device, aligned($len))),)*
        ]
    };
    (powers: $($power:literal)*) => { sweep!($(concat!("@", $power) => 1 << $power),*) };
    (lens: $($len:literal)*) => { sweep!($(concat!("-of-", $len) => $len),*) };
}

pub const SIZES: &[Row] = sweep!(powers: 10 12 14 16 18 20 22 24 26 28 30 32);
/// The most keys that CUB sorts in one launch, the fewest that we do not, and lengths whose last tile is nearly full.
pub const AWKWARD_SIZES: &[Row] = sweep!(lens: 4864 6145 13000 100000);

/// The pipelines that are built for an item type.
trait Built: Sample {
    fn samples(device: &Device, len: usize) -> upthrust::Result<DeviceVec<Self>>;
    fn checksum(items: &DeviceSlice<Self>) -> upthrust::Result<Option<u64>>;
}

macro_rules! built {
    ($($item:ty),*) => {$(
        impl Built for $item {
            fn samples(device: &Device, len: usize) -> upthrust::Result<DeviceVec<Self>> {
                samples::<Self>(device, len).collect()
            }

            fn checksum(items: &DeviceSlice<Self>) -> upthrust::Result<Option<u64>> {
                checksum(items).get()
            }
        }
    )*};
}

built!(u8, u16, u32, u64, u128, f32, Affine);

/// Times work that fills an output, or as much of it as it counts.
fn time<T: Built>(
    device: &Device,
    Extent { len, skews }: Extent,
    output_len: usize,
    work: impl Fn(&DeviceSlice<T>, &mut DeviceSlice<T>) -> upthrust::Result<Option<Count>>,
) -> Result<Measurement> {
    let (input, mut output) = (T::samples(device, skews.0 + len)?, DeviceVec::zeroed(device, skews.1 + output_len)?);
    let (input, mut output) = (input.slice(skews.0..)?, output.slice_mut(skews.1..)?);
    let (ms, count) = median_ms(device, || work(&input, &mut output))?;
    let written = output.slice(..count.map_or(Ok(output_len), |count| count.get())?)?;
    let checksum = T::checksum(&written)?.context("nothing was written")?;
    Ok(Measurement::new(ms, checksum).moving(size_of::<T>() * len, size_of::<T>() * written.len()))
}

fn rewrite<T: Built>(
    device: &Device,
    extent: Extent,
    work: impl Fn(&DeviceSlice<T>, &mut DeviceSlice<T>) -> upthrust::Result<Count>,
) -> Result<Measurement> {
    time(device, extent, extent.len, |from, to| work(from, to).map(Some))
}

fn reduce<T: Built + Number>(device: &Device, extent: Extent) -> Result<Measurement> {
    time::<T>(device, extent, 1, |from, to| from.wrapping_sum_into(to).map(|()| None))
}

fn scan<T: Built + Number>(device: &Device, extent: Extent) -> Result<Measurement> {
    time::<T>(device, extent, extent.len, |from, to| from.inclusive_scan_into(WrappingSum, to).map(|()| None))
}

fn compact(device: &Device, extent: Extent) -> Result<Measurement> {
    rewrite(device, extent, |from, to| keep_below(from, 1 << 31).write_to(to))
}

fn sort(device: &Device, extent: Extent) -> Result<Measurement> {
    let measurement = time::<u32>(device, extent, extent.len, |from, to| from.sort_into(to).map(|()| None))?;
    Ok(measurement.moving(5 * 4 * extent.len, 4 * 4 * extent.len))
}

fn zip_map_filter(device: &Device) -> Result<Measurement> {
    let (items, mut kept) = (u32::samples(device, 2 * N)?, DeviceVec::zeroed(device, N)?);
    let (left, right) = items.split_at(N)?;
    let (ms, count) = median_ms(device, || small_blends(&left, &right).write_to(&mut kept))?;
    kept.truncate(count.get()?);
    Ok(Measurement::new(ms, u32::checksum(&kept)?.context("nothing was kept")?).moving(8 * N, 4 * kept.len()))
}
