//! The CPU back end, beside rayon and plain loops. These rows use no GPU.

use std::hint::black_box;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use upthrust::{Device, DeviceVec, Jagged, WrappingSum};

use super::{Row, beside_rust};
use crate::measure::{Measurement, check, median_wall_ms};
use crate::pipelines::*;

pub const LARGE: usize = 1 << 26;
pub const SMALL: usize = 4096;
const TURNS: usize = 21;
const LIMIT: u32 = 1 << 31;

pub const ROWS: &[Row] = &[
    beside_rust("cpu-reduce", Some(1.0), |_| {
        reduce(LARGE, "rayon", |items| items.par_iter().copied().reduce(|| 0, u32::wrapping_add))
    }),
    beside_rust("cpu-compact", Some(1.0), |_| {
        compact(LARGE, "rayon", |items| items.par_iter().copied().filter(|&item| item < LIMIT).collect())
    }),
    beside_rust("cpu-sort", Some(1.0), |_| sort(LARGE, "rayon", <[u32]>::par_sort_unstable)),
    beside_rust("cpu-scan", Some(3.0), |_| scan(LARGE)),
    beside_rust("cpu-product", Some(5.0), |_| product(LARGE)),
    beside_rust("cpu-small-reduce", Some(0.5), |_| {
        reduce(SMALL, "a loop", |items| items.iter().copied().fold(0, u32::wrapping_add))
    }),
    beside_rust("cpu-small-compact", Some(0.5), |_| {
        compact(SMALL, "a loop", |items| items.iter().copied().filter(|&item| item < LIMIT).collect())
    }),
    beside_rust("cpu-small-sort", Some(0.5), |_| sort(SMALL, "std", <[u32]>::sort_unstable)),
    beside_rust("cpu-small-scan", Some(0.5), |_| scan(SMALL)),
    beside_rust("cpu-small-product", Some(0.5), |_| product(SMALL)),
];

/// The median time of a call on that many items. Calls on few are timed in batches.
fn time<T>(len: usize, mut call: impl FnMut() -> upthrust::Result<T>) -> Result<(f64, T)> {
    let batch = ((1 << 20) / len).max(1);
    call()?;
    let (ms, result) = median_wall_ms(5, || {
        (1..batch).try_for_each(|_| call().map(black_box).map(drop))?;
        Ok(call()?)
    })?;
    Ok((ms / batch as f64, result))
}

fn inputs(len: usize) -> Result<(Vec<u32>, DeviceVec<u32>)> {
    let items = scrambled(&Device::cpu(), len).collect()?;
    Ok((items.to_vec()?, items))
}

/// The times of two calls, and the answer that they must agree on. They are bound by memory, whose speed drifts by more
/// than they differ, so they take turns, and the turn with the median ratio counts.
pub fn in_turns<T: Copy + PartialEq>(
    len: usize,
    mut ours: impl FnMut() -> upthrust::Result<T>,
    mut peers: impl FnMut() -> upthrust::Result<T>,
) -> Result<(f64, f64, T)> {
    let mut turns = Vec::new();
    for _ in 0..TURNS {
        let ((ms, answer), (peer_ms, expected)) = (time(len, &mut ours)?, time(len, &mut peers)?);
        ensure!(answer == expected, "the answers differ");
        turns.push((ms, peer_ms, answer));
    }
    turns.sort_by(|a, b| (a.1 / a.0).total_cmp(&(b.1 / b.0)));
    Ok(turns[TURNS / 2])
}

fn reduce(len: usize, peer: &'static str, peers_sum: fn(&[u32]) -> u32) -> Result<Measurement> {
    let (host, items) = inputs(len)?;
    let (ms, peer_ms, sum) = in_turns(len, || items.reduce(WrappingSum), || Ok(Some(peers_sum(black_box(&host)))))?;
    Ok(Measurement::new(ms, sum.unwrap_or(0).into()).beside(peer, peer_ms))
}

fn compact(len: usize, peer: &'static str, peers_filter: fn(&[u32]) -> Vec<u32>) -> Result<Measurement> {
    let (host, items) = inputs(len)?;
    let (ms, kept) = time(len, || keep_below(&items, LIMIT).collect())?;
    let (peer_ms, expected) = time(len, || Ok(peers_filter(black_box(&host))))?;
    Ok(Measurement::new(ms, check(&[&kept], expected.into_iter())?).beside(peer, peer_ms))
}

fn sort(len: usize, peer: &'static str, peers_sort: fn(&mut [u32])) -> Result<Measurement> {
    let (host, items) = inputs(len)?;
    let (mut sorted, mut expected) = (items.clone(), host.clone());
    let (ms, ()) = time(len, || items.sort_into(&mut sorted))?;
    let (peer_ms, ()) = time(len, || {
        expected.copy_from_slice(&host);
        peers_sort(&mut expected);
        Ok(())
    })?;
    Ok(Measurement::new(ms, check(&[&sorted], expected.into_iter())?).beside(peer, peer_ms))
}

fn scan(len: usize) -> Result<Measurement> {
    let (host, items) = inputs(len)?;
    let (mut sums, mut expected) = (items.clone(), host.clone());
    let (ms, ()) = time(len, || items.inclusive_scan_into(WrappingSum, &mut sums))?;
    let (peer_ms, ()) = time(len, || {
        let mut sum = 0u32;
        for (slot, &item) in black_box(&mut expected).iter_mut().zip(&host) {
            sum = sum.wrapping_add(item);
            *slot = sum;
        }
        Ok(())
    })?;
    Ok(Measurement::new(ms, check(&[&sums], expected.into_iter())?).beside("a loop", peer_ms))
}

/// The result has about `len` items.
fn product(len: usize) -> Result<Measurement> {
    const MEAN: u32 = 24;
    let row = |row| (0..random_length(row, MEAN) as usize).map(|rank| scramble(row + rank)).collect();
    let (device, rows) = (Device::cpu(), Vec::<Vec<u32>>::from_iter((0..(len / 2 / MEAN as usize).isqrt()).map(row)));
    let factor = Jagged::from_rows(&device, &rows)?;
    let (ms, product) = time(len, || factor.cartesian_concat(&factor))?;
    let (peer_ms, expected) = time(len, || {
        Ok(Vec::from_iter(rows.iter().flat_map(|left| rows.iter().map(move |right| [&left[..], right].concat()))))
    })?;
    Ok(Measurement::new(ms, check(&[product.values()], expected.into_iter().flatten())?)
        .beside("naive: nested Vecs", peer_ms))
}
