//! What it costs to check integer sums. Each row times `Sum` beside `WrappingSum`, on items whose totals fit, and the two
//! answers must be equal. The row that it is named after holds the wrapping answer to an oracle or to CUB's.

use anyhow::{Result, ensure};
use upthrust::{Device, DeviceSlice, DeviceVec, Jagged, Number, Sum, WrappingSum};

use super::{N, Row, beside_rust, cpu, output_rows};
use crate::measure::{Measurement, median_ms};
use crate::pipelines::flat::{Modest, modest};
use crate::pipelines::{Shape, run_keys};

const fn twin(name: &'static str, run: fn(&Device) -> Result<Measurement>) -> Row {
    beside_rust(name, Some(1.0 / 1.05), run)
}

pub const ROWS: &[Row] = &[
    twin("checked-reduce", |device| reduce::<u32>(device, N, 0)),
    twin("checked-reduce-u8", |device| reduce::<u8>(device, 4 * N, 0)),
    twin("checked-reduce-u16", |device| reduce::<u16>(device, 2 * N, 0)),
    twin("checked-reduce-u64", |device| reduce::<u64>(device, N / 2, 0)),
    twin("checked-reduce-misaligned", |device| reduce::<u32>(device, N, 1)),
    twin("checked-scan", |device| scan::<u32>(device, N, (0, 0))),
    twin("checked-scan-u8", |device| scan::<u8>(device, 4 * N, (0, 0))),
    twin("checked-scan-u16", |device| scan::<u16>(device, 2 * N, (0, 0))),
    twin("checked-scan-u64", |device| scan::<u64>(device, N / 2, (0, 0))),
    twin("checked-scan-misaligned", |device| scan::<u32>(device, N, (1, 3))),
    twin("checked-scan-by-key", scan_by_key),
    twin("checked-reduce-by-key", reduce_by_key),
    twin("checked-row-sums-4", |device| row_sums(device, 4.into())),
    twin("checked-row-sums-64", |device| row_sums(device, 64.into())),
    twin("checked-row-sums-4096", |device| row_sums(device, 4096.into())),
    twin("checked-row-sums-power-law", |device| row_sums(device, Shape::POWER_LAW)),
    twin("checked-row-sums-mostly-empty", |device| row_sums(device, Shape::MOSTLY_EMPTY)),
    twin("checked-row-scan-64", row_scan),
    twin("checked-cpu-reduce", |_| reduce_on_cpu(cpu::LARGE)),
    twin("checked-cpu-scan", |_| scan_on_cpu(cpu::LARGE)),
    // A loop in the cache is bound by its instructions, so these have no target.
    beside_rust("checked-cpu-small-reduce", None, |_| reduce_on_cpu(cpu::SMALL)),
    beside_rust("checked-cpu-small-scan", None, |_| scan_on_cpu(cpu::SMALL)),
];

macro_rules! sweep {
    ($($power:literal)*) => {
        &[
            $(twin(concat!("checked-reduce@", $power), |device| reduce::<u32>(device, 1 << $power, 0)),)*
            $(twin(concat!("checked-scan@", $power), |device| scan::<u32>(device, 1 << $power, (0, 0))),)*
        ]
    };
}

pub const SIZES: &[Row] = sweep!(10 12 14 16 18 20 22 24 26 28 30 32);

/// The item types for which `modest` is built.
trait Summand: Number {
    /// `len` items, of which any `together` in a row add up to about half of the greatest number.
    fn items(device: &Device, len: usize, together: usize) -> upthrust::Result<DeviceVec<Self>>;
}

macro_rules! summands {
    ($($item:ty),*) => {$(
        impl Summand for $item {
            fn items(device: &Device, len: usize, together: usize) -> upthrust::Result<DeviceVec<Self>> {
                modest::<Self>(device, len, Modest::new(Self::MAX as u64 / 2, together)).collect()
            }
        }
    )*};
}

summands!(u8, u16, u32, u64);

/// Runs and rows have items of up to 16 bits, unless they are too long for that.
const TOGETHER: usize = 1 << 16;

fn compared<T: Number>(times: [f64; 2], [checked, wrapping]: [&DeviceSlice<T>; 2]) -> Result<Measurement> {
    ensure!(checked.equals(wrapping)?, "the checked answer differs from the wrapping one");
    ensure!(checked.count(T::zeroed())? < checked.len(), "the answer is all zeros");
    Ok(Measurement::new(times[0], 0).beside("our wrapping sum", times[1]))
}

/// Times two calls that each write an output of `len` items, which starts `skew` items into its buffer.
fn time_both<T: Number>(
    device: &Device,
    (skew, len): (usize, usize),
    checked: impl Fn(&mut DeviceSlice<T>) -> upthrust::Result<()>,
    wrapping: impl Fn(&mut DeviceSlice<T>) -> upthrust::Result<()>,
) -> Result<Measurement> {
    let (mut first, mut second) = (DeviceVec::zeroed(device, skew + len)?, DeviceVec::zeroed(device, skew + len)?);
    let (mut first, mut second) = (first.slice_mut(skew..)?, second.slice_mut(skew..)?);
    let times = [median_ms(device, || checked(&mut first))?.0, median_ms(device, || wrapping(&mut second))?.0];
    compared(times, [&first, &second])
}

fn reduce<T: Summand>(device: &Device, len: usize, skew: usize) -> Result<Measurement> {
    let buffer = T::items(device, skew + len, len)?;
    let items = buffer.slice(skew..)?;
    let both = time_both(device, (0, 1), |sum| items.sum_into(sum), |sum| items.wrapping_sum_into(sum))?;
    Ok(both.moving(size_of::<T>() * len, 0))
}

fn scan<T: Summand>(device: &Device, len: usize, skews: (usize, usize)) -> Result<Measurement> {
    let buffer = T::items(device, skews.0 + len, len)?;
    let items = buffer.slice(skews.0..)?;
    let both = time_both(
        device,
        (skews.1, len),
        |sums| items.inclusive_scan_into(Sum, sums),
        |sums| items.inclusive_scan_into(WrappingSum, sums),
    )?;
    Ok(both.moving(size_of::<T>() * len, size_of::<T>() * len))
}

fn scan_by_key(device: &Device) -> Result<Measurement> {
    let (keys, values) = (run_keys(device, N).collect()?, u32::items(device, N, TOGETHER)?);
    time_both(
        device,
        (0, N),
        |sums| values.inclusive_scan_by_key_into(&keys, Sum, sums),
        |sums| values.inclusive_scan_by_key_into(&keys, WrappingSum, sums),
    )
}

fn reduce_by_key(device: &Device) -> Result<Measurement> {
    let (keys, values) = (run_keys(device, N).collect()?, u32::items(device, N, TOGETHER)?);
    let zeros = || DeviceVec::<u32>::zeroed(device, N);
    let (mut firsts, mut checked, mut wrapping) = (zeros()?, zeros()?, zeros()?);
    let times = [
        median_ms(device, || values.reduce_by_key_into(&keys, Sum, &mut firsts, &mut checked))?.0,
        median_ms(device, || values.reduce_by_key_into(&keys, WrappingSum, &mut firsts, &mut wrapping))?.0,
    ];
    compared(times, [&checked, &wrapping])
}

fn modest_rows(device: &Device, shape: Shape) -> Result<Jagged<u32>> {
    let (_, offsets, _) = output_rows(device, shape)?;
    Ok(Jagged::new(u32::items(device, offsets.total(), TOGETHER.max(shape.longest as usize))?, offsets)?)
}

fn row_sums(device: &Device, shape: Shape) -> Result<Measurement> {
    let rows = modest_rows(device, shape)?;
    time_both(
        device,
        (0, rows.len()),
        |sums| rows.reduce_rows_into(0, Sum, sums),
        |sums| rows.reduce_rows_into(0, WrappingSum, sums),
    )
}

fn row_scan(device: &Device) -> Result<Measurement> {
    let rows = modest_rows(device, 64.into())?;
    let (ms, checked) = median_ms(device, || rows.inclusive_scan_within_rows(Sum))?;
    let (wrapping_ms, wrapping) = median_ms(device, || rows.inclusive_scan_within_rows(WrappingSum))?;
    compared([ms, wrapping_ms], [checked.values(), wrapping.values()])
}

fn reduce_on_cpu(len: usize) -> Result<Measurement> {
    let items = u32::items(&Device::cpu(), len, len)?;
    let (ms, wrapping_ms, sum) = cpu::in_turns(len, || items.reduce(Sum), || items.reduce(WrappingSum))?;
    Ok(Measurement::new(ms, sum.unwrap_or(0).into()).beside("our wrapping sum", wrapping_ms))
}

fn scan_on_cpu(len: usize) -> Result<Measurement> {
    let items = u32::items(&Device::cpu(), len, len)?;
    let (mut checked, mut wrapping) = (items.clone(), items.clone());
    let (ms, wrapping_ms, ()) = cpu::in_turns(
        len,
        || items.inclusive_scan_into(Sum, &mut checked),
        || items.inclusive_scan_into(WrappingSum, &mut wrapping),
    )?;
    compared([ms, wrapping_ms], [&checked, &wrapping])
}
