//! The examples' whole programs, beside `peers/applications.cuh`. A checksum is of those results that are exact.

use std::iter::zip;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use upthrust::{Device, DeviceVec, JaggedTable};
use upthrust_examples::applications::sequential::{self, are_near};
use upthrust_examples::applications::{kmeans, tpch, trijet};

use super::{Row, row};
use crate::measure::{Measurement, check_items, median_ms};

const LINE_ITEMS: usize = 60_000_000;

pub const ROWS: &[Row] = &[
    row("tpch-1", 2.0, None, pricing_summary),
    row("tpch-3", 1.5, None, shipping_priority),
    row("trijet", 1.0, None, best_trijets),
    row("k-means", 1.5, None, clusters),
];

fn pricing_summary(device: &Device) -> Result<Measurement> {
    let host = tpch::HostTables::generate(LINE_ITEMS);
    let tables = host.upload(device)?;
    let (ms, summary) = median_ms(device, || tpch::pricing_summary(&tables.items, tpch::LAST_SHIP_DATE))?;
    let expected = sequential::pricing_summary(&host.items, tpch::LAST_SHIP_DATE);
    ensure!(
        zip(&summary, &expected).all(|(a, b)| a.0 == b.0 && zip(a.1, b.1).all(|(a, b)| are_near(a, b, 1e-8))),
        "our sums are wrong"
    );
    let exact = |summary: Vec<(_, [f64; 6])>| {
        summary.into_iter().flat_map(|(_, sums)| [sums[0], sums[3] / sums[5], sums[5]].map(|sum| sum as u64))
    };
    Ok(Measurement::new(ms, check_items(exact(summary), exact(expected))?).moving(38 * LINE_ITEMS, 0))
}

fn shipping_priority(device: &Device) -> Result<Measurement> {
    let host = tpch::HostTables::generate(LINE_ITEMS);
    let tables = host.upload(device)?;
    let (ms, best) = median_ms(device, || tpch::shipping_priority(&tables, 1, tpch::PRIORITY_DATE))?;
    let exact = |best: Vec<(u32, f64)>| best.into_iter().flat_map(|(order, revenue)| [order.into(), revenue as u64]);
    Ok(Measurement::new(
        ms,
        check_items(exact(best), exact(sequential::shipping_priority(&host, 1, tpch::PRIORITY_DATE)))?,
    ))
}

fn best_trijets(device: &Device) -> Result<Measurement> {
    let host: Vec<_> = (0..16_000_000).into_par_iter().map(trijet::generate_event).collect();
    let events = JaggedTable::from_rows(device, &host)?;
    let (ms, (momenta, b_tags)) = median_ms(device, || trijet::best_trijets(&events))?;
    let expected: Vec<_> = host.par_iter().filter_map(|jets| sequential::best_trijet(jets)).collect();
    let bits = |(momentum, b_tag): (f32, f32)| [momentum, b_tag].map(|number| number.to_bits().into());
    let checksum =
        check_items(zip(momenta.to_vec()?, b_tags.to_vec()?).flat_map(bits), expected.into_iter().flat_map(bits))?;
    Ok(Measurement::new(ms, checksum))
}

/// The clouds are far apart, so one round finds them, and the oracle need take no more.
fn clusters(device: &Device) -> Result<Measurement> {
    let host: Vec<_> = (0..16_000_000).into_par_iter().map(|index| kmeans::generate_point(index, 64)).collect();
    let (points, first) = (DeviceVec::from_slice(device, &host)?, DeviceVec::from_slice(device, &host[..64])?);
    let (ms, (centres, sizes)) = median_ms(device, || kmeans::cluster(&points, first.try_clone()?, 10))?;
    let expected = sequential::move_centres(&host, &host[..64]);
    let mut parts = zip(centres.to_vec()?, &expected).flat_map(|(actual, &(expected, _))| zip(actual, expected));
    ensure!(parts.all(|(actual, expected)| are_near(actual.into(), expected.into(), 1e-4)), "our centres are wrong");
    let sizes = sizes.to_vec()?.into_iter().map(u64::from);
    Ok(Measurement::new(ms, check_items(sizes, expected.iter().map(|&(_, size)| size.into()))?))
}
