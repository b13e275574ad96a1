//! Each kind of operation over sizes of items, widths of keys, lengths of rows, shares kept and costs of closures, beside
//! `peers/sweep.cuh`. A cell is named `operation/setting`, and reads about [`BYTES`].

use std::iter::zip;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use rayon::prelude::*;
use upthrust::prelude::*;
use upthrust::{Device, DeviceSlice, DeviceVec, Offsets};

use super::{Row, row};
use crate::measure::{Measurement, checksum, median_ms};
use crate::pipelines::scramble;

const BYTES: usize = 1 << 28;
/// The length of a run of equal keys, and of a row where the cell does not set that.
const RUN: usize = 10;

/// The rows of one operation: a cell for each setting, with the work that times it.
macro_rules! cells {
    ($name:literal: $($setting:literal => $work:expr),*) => {
        &[$(row(concat!($name, "/", $setting), 0.8, None, $work)),*]
    };
}

/// The cells of work that is generic over the item, and that may take one more argument.
macro_rules! by_item_size {
    ($name:literal, $work:ident $(, $argument:expr)?) => {
        cells!($name:
            "1B" => |device| $work::<B1>(device $(, $argument)?),
            "2B" => |device| $work::<B2>(device $(, $argument)?),
            "3B" => |device| $work::<B3>(device $(, $argument)?),
            "4B" => |device| $work::<B4>(device $(, $argument)?),
            "8B" => |device| $work::<B8>(device $(, $argument)?),
            "12B" => |device| $work::<B12>(device $(, $argument)?),
            "16B" => |device| $work::<B16>(device $(, $argument)?),
            "28B" => |device| $work::<B28>(device $(, $argument)?),
            "64B" => |device| $work::<B64>(device $(, $argument)?),
            "128B" => |device| $work::<B128>(device $(, $argument)?)
        )
    };
}

/// The cells of work that takes a number.
macro_rules! by_number {
    ($name:literal, $work:expr, $($number:literal),*) => {
        cells!($name: $($number => |device| $work(device, $number)),*)
    };
}

pub const ROWS: &[&[Row]] = &[
    by_item_size!("map", map),
    by_item_size!("reduce", reduce),
    by_item_size!("scan", scan),
    by_item_size!("filter", filter, 128),
    by_item_size!("gather", gather),
    by_item_size!("sort-values", sort_values),
    by_item_size!("reduce-by-key", reduce_values),
    by_item_size!("row-totals", row_totals, RUN),
    cells!("sort-keys": "1B" => sort_keys::<u8>, "2B" => sort_keys::<u16>, "4B" => sort_keys::<u32>, "8B" => sort_keys::<u64>),
    cells!("run-keys": "1B" => reduce_keys::<u8>, "2B" => reduce_keys::<u16>, "4B" => reduce_keys::<u32>, "8B" => reduce_keys::<u64>),
    by_number!("row-length", row_totals::<B4>, 1, 4, 64, 1024, 1048576),
    by_number!("kept-of-256", filter::<B4>, 1, 26, 230, 255),
    by_number!("map-rounds", heavy_map, 1, 16, 256),
    by_number!("reduce-rounds", heavy_reduce, 1, 16, 256),
];

#[device]
mod items {
    use upthrust::prelude::*;

    pub type B1 = [u8; 1];
    pub type B2 = [u16; 1];
    pub type B3 = [u8; 3];
    pub type B4 = [u32; 1];
    pub type B8 = [u64; 1];
    pub type B12 = [u32; 3];
    pub type B16 = [u64; 2];
    pub type B28 = [u32; 7];
    pub type B64 = [u64; 8];
    pub type B128 = [u64; 16];

    /// An item of some integers, as a user's struct would be.
    pub trait Fields: Item + bytemuck::Pod {
        /// The wrapping sum of each field.
        fn plus(self, other: Self) -> Self;
        fn low_byte(&self) -> u32;
    }

    impl<W: Integer, const N: usize> Fields for [W; N] {
        fn plus(self, other: Self) -> Self {
            core::array::from_fn(|field| WrappingSum::apply(self[field], other[field]))
        }

        fn low_byte(&self) -> u32 {
            self[0].to_u64().map_or(0, |field| field as u32 & 0xFF)
        }
    }

    pub fn stirred(word: u32, rounds: u32) -> u32 {
        (0..rounds).fold(word, |word, _| (word ^ word >> 15).wrapping_mul(2_246_822_519))
    }
}

use items::*;

/// Every cell's items are the front of these bytes. They are held as the type with the widest alignment.
static WORDS: LazyLock<Vec<u64>> = LazyLock::new(|| {
    (0..BYTES / 8)
        .into_par_iter()
        .map(|at| u64::from(scramble(2 * at)) | u64::from(scramble(2 * at + 1)) << 32)
        .collect()
});

/// As many items as fill [`BYTES`] if each comes with `beside` bytes more, on the host and on the device.
fn inputs<T: Item + Pod>(device: &Device, beside: usize) -> Result<(&'static [T], DeviceVec<T>)> {
    let len = BYTES / (size_of::<T>() + beside);
    let host = bytemuck::cast_slice(&bytemuck::cast_slice::<u64, u8>(&WORDS)[..len * size_of::<T>()]);
    Ok((host, DeviceVec::from_slice(device, host)?))
}

/// Checks every byte of an answer. Its checksum is that of its whole 64-bit words, or else of its few bytes.
fn measured<T: Item + Pod>(ms: f64, actual: &DeviceSlice<T>, expected: impl Iterator<Item = T>) -> Result<Measurement> {
    let (actual, expected) = (actual.to_vec()?, Vec::from_iter(expected));
    let bytes: &[u8] = bytemuck::cast_slice(&actual);
    ensure!(bytes == bytemuck::cast_slice::<T, u8>(&expected), "our answer is wrong");
    let checksum = match bytes.len() {
        ..8 => checksum(bytes.iter().map(|&byte| byte.into())),
        _ => checksum(bytes.chunks_exact(8).map(bytemuck::pod_read_unaligned)),
    };
    Ok(Measurement::new(ms, checksum))
}

fn totals_of<T: Fields>(items: &[T], len: usize) -> impl Iterator<Item = T> {
    items.chunks(len).filter_map(|run| run.iter().copied().reduce(T::plus))
}

fn map<T: Fields>(device: &Device) -> Result<Measurement> {
    let (host, items) = inputs::<T>(device, 0)?;
    let (ms, doubled) = median_ms(device, || {
        gpu!(T = [B1, B2, B3, B4, B8, B12, B16, B28, B64, B128], |items: Slice<T>| items.map(|item| item.plus(item)))
            .collect()
    })?;
    measured(ms, &doubled, host.iter().map(|&item| item.plus(item)))
}

fn reduce<T: Fields>(device: &Device) -> Result<Measurement> {
    let ((host, items), mut total) = (inputs::<T>(device, 0)?, DeviceVec::zeroed(device, 1)?);
    let (ms, _) = median_ms(device, || {
        gpu!(T = [B1, B2, B3, B4, B8, B12, B16, B28, B64, B128], |items: Slice<T>| items.reduce(T::plus))
            .get_into(&mut total)
    })?;
    measured(ms, &total, totals_of(host, host.len()))
}

fn scan<T: Fields>(device: &Device) -> Result<Measurement> {
    let (host, items) = inputs::<T>(device, 0)?;
    let (ms, totals) = median_ms(device, || {
        gpu!(T = [B1, B2, B3, B4, B8, B12, B16, B28, B64, B128], |items: Slice<T>| items.inclusive_scan(T::plus))
            .collect()
    })?;
    let add = |total: &mut T, &item| {
        *total = total.plus(item);
        Some(*total)
    };
    measured(ms, &totals, host.iter().scan(T::zeroed(), add))
}

fn filter<T: Fields>(device: &Device, limit: u32) -> Result<Measurement> {
    let (host, items) = inputs::<T>(device, 0)?;
    let mut kept = DeviceVec::zeroed(device, host.len())?;
    let (ms, count) = median_ms(device, || {
        gpu!(T = [B1, B2, B3, B4, B8, B12, B16, B28, B64, B128], |items: Slice<T>, limit: u32| {
            items.filter(move |item| item.low_byte() < limit)
        })
        .write_to(&mut kept)
    })?;
    measured(ms, &*kept.slice(..count.get()?)?, host.iter().copied().filter(|item| item.low_byte() < limit))
}

fn gather<T: Fields>(device: &Device) -> Result<Measurement> {
    let (host, items) = inputs::<T>(device, 4)?;
    let indices = Vec::from_iter((0..host.len()).map(|at| scramble(at) % host.len() as u32));
    let on_device = DeviceVec::from_slice(device, &indices)?;
    let (ms, gathered) = median_ms(device, || items.gather(&on_device))?;
    measured(ms, &gathered, indices.iter().map(|&index| host[index as usize]))
}

fn sort_values<T: Fields>(device: &Device) -> Result<Measurement> {
    let (host, values) = inputs::<T>(device, 4)?;
    let keys = DeviceVec::from_slice(device, &Vec::from_iter((0..host.len()).map(scramble)))?;
    let (ms, (_, moved)) = median_ms(device, || keys.sorted_with_values(&values))?;
    let mut expected = Vec::from_iter(zip((0..).map(scramble), host.iter().copied()));
    expected.par_sort_by_key(|&(key, _)| key);
    measured(ms, &moved, expected.into_iter().map(|(_, value)| value))
}

fn sort_keys<K: Integer + Ord>(device: &Device) -> Result<Measurement> {
    let (host, keys) = inputs::<K>(device, 0)?;
    let ((ms, sorted), mut expected) = (median_ms(device, || keys.sorted())?, host.to_vec());
    expected.par_sort_unstable();
    measured(ms, &sorted, expected.into_iter())
}

/// Keys in runs of [`RUN`], which go round their type.
fn keys_in_runs<K: Integer>(device: &Device, len: usize) -> Result<DeviceVec<K>> {
    let key = |at: usize| bytemuck::pod_read_unaligned::<K>(&(at / RUN).to_le_bytes()[..size_of::<K>()]);
    Ok(DeviceVec::from_slice(device, &Vec::from_iter((0..len).map(key)))?)
}

fn reduce_values<T: Fields>(device: &Device) -> Result<Measurement> {
    let (host, values) = inputs::<T>(device, 4)?;
    let (keys, runs) = (keys_in_runs::<u32>(device, host.len())?, host.len().div_ceil(RUN));
    let (mut firsts, mut totals) = (DeviceVec::zeroed(device, runs)?, DeviceVec::zeroed(device, runs)?);
    let (ms, _) = median_ms(device, || {
        gpu!(T = [B1, B2, B3, B4, B8, B12, B16, B28, B64, B128], |keys: Slice<u32>, values: Slice<T>| {
            values.by_key(keys).reduce(T::plus)
        })
        .write_to((&mut firsts, &mut totals))
    })?;
    measured(ms, &totals, totals_of(host, RUN))
}

fn reduce_keys<K: Integer>(device: &Device) -> Result<Measurement> {
    let (host, values) = inputs::<u32>(device, size_of::<K>())?;
    let (keys, runs) = (keys_in_runs::<K>(device, host.len())?, host.len().div_ceil(RUN));
    let (mut firsts, mut totals) = (DeviceVec::zeroed(device, runs)?, DeviceVec::zeroed(device, runs)?);
    let (ms, _) = median_ms(device, || values.reduce_by_key_into(&keys, WrappingSum, &mut firsts, &mut totals))?;
    measured(ms, &totals, totals_of::<B4>(bytemuck::cast_slice(host), RUN).map(|[total]| total))
}

fn row_totals<T: Fields>(device: &Device, len: usize) -> Result<Measurement> {
    let (host, items) = inputs::<T>(device, 0)?;
    let rows = Offsets::from_host(device, &Vec::from_iter((0..host.len()).step_by(len).chain([host.len()])))?;
    let (ms, totals) = median_ms(device, || {
        gpu!(T = [B1, B2, B3, B4, B8, B12, B16, B28, B64, B128], |items: Slice<T>, rows: Segments| {
            items.in_rows(rows).reduce(bytemuck::Zeroable::zeroed(), T::plus)
        })
        .collect()
    })?;
    measured(ms, &totals, totals_of(host, len))
}

/// The heavier the closure, the fewer the items, so that the longest cell takes about as long as the shortest.
fn heavy_inputs(device: &Device, rounds: u32) -> Result<(&'static [u32], DeviceVec<u32>)> {
    inputs(device, rounds as usize / 4)
}

fn heavy_map(device: &Device, rounds: u32) -> Result<Measurement> {
    let (host, words) = heavy_inputs(device, rounds)?;
    let (ms, stirred_words) = median_ms(device, || {
        gpu!(|words: Slice<u32>, rounds: u32| words.map(move |word| stirred(word, rounds))).collect()
    })?;
    measured(ms, &stirred_words, host.iter().map(|&word| stirred(word, rounds)))
}

fn heavy_reduce(device: &Device, rounds: u32) -> Result<Measurement> {
    let ((host, words), mut total) = (heavy_inputs(device, rounds)?, DeviceVec::zeroed(device, 1)?);
    let (ms, _) = median_ms(device, || {
        gpu!(|words: Slice<u32>, rounds: u32| words.map(move |word| stirred(word, rounds)).reduce(u32::wrapping_add))
            .get_into(&mut total)
    })?;
    measured(ms, &total, host.iter().map(|&word| stirred(word, rounds)).reduce(u32::wrapping_add).into_iter())
}
