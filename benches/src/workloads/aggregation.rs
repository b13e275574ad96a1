//! Totals by bin and by key, and the greatest items, beside `peers/aggregation.cuh`.

use anyhow::Result;
use rayon::prelude::*;
use upthrust::prelude::*;
use upthrust::{Device, DeviceVec};

use super::{EVERYDAY_LEN as LEN, Row, row};
use crate::measure::{Measurement, check, check_items, median_ms};
use crate::pipelines::scramble;

pub const ROWS: &[Row] = &[
    row("bins-8", 0.95, None, |device| integer_bins(device, 8)),
    row("bins-4096", 0.95, None, |device| integer_bins(device, 4096)),
    row("float-bins-8", 1.5, None, |device| float_bins(device, 8)),
    row("float-bins-4096", 0.5, None, |device| float_bins(device, 4096)),
    row("float-bins-million", 0.6, None, |device| float_bins(device, 1 << 20)),
    row("groups-6", 1.0, None, |device| groups(device, 6)),
    row("groups-1000", 1.0, None, |device| groups(device, 1000)),
    row("groups-million", 0.9, None, |device| groups(device, 1_000_000)),
    row("groups-100-million", 0.9, None, |device| groups(device, 100_000_000)),
    row("top-10", 1.0, None, |device| top(device, 10)),
    row("top-100", 1.3, None, |device| top(device, 100)),
    row("top-10000", 1.0, None, |device| top(device, 10_000)),
    row("top-million", 1.0, None, |device| top(device, 1_000_000)),
    row("top-of-rows-64", 1.0, None, |device| top_of_rows(device, 64)),
    row("top-of-rows-100000", 1.0, None, |device| top_of_rows(device, 100_000)),
];

#[device]
fn bin_of(position: usize, bins: u32) -> u32 {
    ((u64::from(scramble(position)) * u64::from(bins)) >> 32) as u32
}

/// It is 1 for half of the items, and otherwise 0, so a total is exact as a float too.
#[device]
fn weight(position: usize) -> u32 {
    scramble(position + 3) >> 31
}

fn bins_and_weights(device: &Device, bins: u32) -> Result<(DeviceVec<u32>, DeviceVec<u32>)> {
    Ok(gpu!(device, |len: usize = LEN, bins: u32| tabulate(len, move |at| (bin_of(at, bins), weight(at)))).collect()?)
}

/// The total of each bin, if it has items.
fn expected_totals(bins: u32) -> Vec<Option<u32>> {
    let mut totals = vec![None; bins as usize];
    (0..LEN).for_each(|at| *totals[bin_of(at, bins) as usize].get_or_insert(0) += weight(at));
    totals
}

fn integer_bins(device: &Device, bins: u32) -> Result<Measurement> {
    let (indices, weights) = bins_and_weights(device, bins)?;
    let (ms, totals) = median_ms(device, || {
        let mut totals = DeviceVec::zeroed(device, bins as usize)?;
        totals.scatter_reduce(&indices, &weights, Sum).map(|()| totals)
    })?;
    Ok(Measurement::new(ms, check(&[&totals], expected_totals(bins).into_iter().map(Option::unwrap_or_default))?)
        .moving(8 * LEN, 0))
}

fn float_bins(device: &Device, bins: u32) -> Result<Measurement> {
    let (indices, weights) = bins_and_weights(device, bins)?;
    let weights = gpu!(|weights: Slice<u32>| weights.map(|weight| weight as f32)).collect()?;
    let (ms, totals) = median_ms(device, || {
        gpu!(|indices: Slice<u32>, weights: Slice<f32>, bins: u32| {
            indices.map(|bin| bin as usize).zip(weights).reduce_bins(bins as usize, 0.0, |a, b| a + b)
        })
        .collect()
    })?;
    let expected = expected_totals(bins).into_iter().map(|total| total.unwrap_or(0).into());
    Ok(Measurement::new(ms, check_items(totals.to_vec()?.into_iter().map(|total| total as u64), expected)?)
        .moving(8 * LEN, 0))
}

fn groups(device: &Device, groups: u32) -> Result<Measurement> {
    // Multiplying by an odd number spreads the keys over all their bits, and keeps them distinct.
    let spread = |bin: u32| bin.wrapping_mul(2_654_435_761);
    let (bins, weights) = bins_and_weights(device, groups)?;
    let keys = gpu!(|bins: Slice<u32>| bins.map(|bin| bin.wrapping_mul(2_654_435_761))).collect()?;
    let (ms, (distinct, totals)) = median_ms(device, || {
        gpu!(|keys: Slice<u32>, weights: Slice<u32>| keys.zip(weights).reduce_groups(|a, b| a + b)).collect()
    })?;
    let mut expected =
        Vec::from_iter((0..).zip(expected_totals(groups)).filter_map(|(bin, total)| Some((spread(bin), total?))));
    expected.par_sort_unstable();
    check(&[&distinct], expected.iter().map(|&(key, _)| key))?;
    Ok(Measurement::new(ms, check(&[&totals], expected.iter().map(|&(_, total)| total))?)
        .moving(8 * LEN, 8 * expected.len()))
}

#[device]
fn score(position: usize) -> f32 {
    scramble(position) as f32
}

fn top(device: &Device, k: usize) -> Result<Measurement> {
    let scores = gpu!(device, |len: usize = LEN| tabulate(len, score)).collect()?;
    let (ms, best) = median_ms(device, || gpu!(|scores: Slice<f32>, k: usize| scores.top_k(k)).collect())?;
    let (built_in_ms, built_in) = median_ms(device, || scores.top_k(k))?;
    let mut expected = Vec::from_iter((0..LEN).map(|at| !score(at).to_bits()));
    expected.select_nth_unstable(k).0.sort_unstable();
    let bits = |scores: Vec<f32>| scores.into_iter().map(|score| score.to_bits().into());
    let expected = expected[..k].iter().map(|&flipped| u64::from(!flipped));
    check_items(bits(built_in.to_vec()?), expected.clone())?;
    let note = Some(format!("the built-in top_k takes {built_in_ms:.3} ms"));
    Ok(Measurement {
        note,
        ..Measurement::new(ms, check_items(bits(best.to_vec()?), expected)?).moving(4 * LEN, 4 * k)
    })
}

fn top_of_rows(device: &Device, width: usize) -> Result<Measurement> {
    const K: usize = 10;
    let scores = gpu!(device, |len: usize = LEN| tabulate(len, score)).collect()?;
    let (ms, best) = median_ms(device, || {
        gpu!(|scores: Slice<f32>, width: usize, k: usize = K| scores.in_matrix(scores.len() / width, width).each_row().top_k(k))
            .collect()
    })?;
    let mut host = Vec::from_iter((0..LEN).map(score));
    host.par_chunks_mut(width).for_each(|row| row.sort_unstable_by(|left, right| right.total_cmp(left)));
    let bits = |score: &f32| u64::from(score.to_bits());
    let checksum =
        check_items(best.to_vec()?.iter().map(bits), host.chunks(width).flat_map(|row| &row[..K]).map(bits))?;
    Ok(Measurement::new(ms, checksum).moving(4 * LEN, 4 * best.len()))
}
