//! Chains of stages that cannot be fused. Each row times one pipeline beside its parts, with a `collect` between them, and
//! the two answers must be equal. The suite holds such chains to sequential oracles.

use anyhow::{Result, ensure};
use upthrust::prelude::*;
use upthrust::{Device, DeviceVec};

use super::{N, Row, beside_rust};
use crate::measure::{Measurement, median_ms};
use crate::pipelines::{keep_below, scrambled};

pub const ROWS: &[Row] = &[
    beside_rust("scan-then-filter", Some(1.0), scan_then_filter),
    beside_rust("filter-then-sort", Some(1.0), |device| filter_then_sort(device, 1 << 31)),
    beside_rust("filter-few-then-sort", Some(1.0), |device| filter_then_sort(device, 1 << 20)),
    beside_rust("filter-then-enumerate", Some(1.0), filter_then_enumerate),
    beside_rust("union-then-filter", Some(1.0), union_then_filter),
];

type Work<'a> = &'a dyn Fn() -> upthrust::Result<DeviceVec<u32>>;

fn beside_its_parts(device: &Device, chain: Work, parts: Work) -> Result<Measurement> {
    let ((ms, answer), (parts_ms, expected)) = (median_ms(device, chain)?, median_ms(device, parts)?);
    ensure!(!answer.is_empty() && answer.to_vec()? == expected.to_vec()?, "the chain and its parts differ");
    Ok(Measurement::new(ms, 0).beside("its parts", parts_ms))
}

fn scan_then_filter(device: &Device) -> Result<Measurement> {
    let items = scrambled(device, N).collect()?;
    beside_its_parts(
        device,
        &|| gpu!(|items: Slice<u32>| items.inclusive_scan(u32::wrapping_add).filter(|&sum| sum < 1 << 31)).collect(),
        &|| {
            let sums = gpu!(|items: Slice<u32>| items.inclusive_scan(u32::wrapping_add)).collect()?;
            keep_below(&sums, 1 << 31).collect()
        },
    )
}

fn filter_then_sort(device: &Device, limit: u32) -> Result<Measurement> {
    let items = scrambled(device, N).collect()?;
    beside_its_parts(
        device,
        &|| {
            gpu!(|items: Slice<u32>, limit: u32| items.filter(move |&item| item < limit).sort_by_key(|&item| item))
                .collect()
        },
        &|| {
            let kept = keep_below(&items, limit).collect()?;
            gpu!(|kept: Slice<u32>| kept.sort_by_key(|&item| item)).collect()
        },
    )
}

fn filter_then_enumerate(device: &Device) -> Result<Measurement> {
    let items = scrambled(device, N).collect()?;
    beside_its_parts(
        device,
        &|| {
            gpu!(|items: Slice<u32>| items
                .filter(|&item| item < 1 << 31)
                .enumerate()
                .map(|(at, item)| at as u32 ^ item))
            .collect()
        },
        &|| {
            let kept = keep_below(&items, 1 << 31).collect()?;
            gpu!(|kept: Slice<u32>| kept.enumerate().map(|(at, item)| at as u32 ^ item)).collect()
        },
    )
}

fn union_then_filter(device: &Device) -> Result<Measurement> {
    let (left, right) = (DeviceVec::sequence(device, 0u32, 2, N / 2)?, DeviceVec::sequence(device, 0u32, 3, N / 2)?);
    beside_its_parts(
        device,
        &|| {
            gpu!(|left: Slice<u32>, right: Slice<u32>| left.union_by(right, u32::cmp).filter(|&item| item < 1 << 27))
                .collect()
        },
        &|| {
            let union = gpu!(|left: Slice<u32>, right: Slice<u32>| left.union_by(right, u32::cmp)).collect()?;
            keep_below(&union, 1 << 27).collect()
        },
    )
}
