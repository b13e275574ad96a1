//! Radix sorts: of keys, of pairs, and within rows.

use std::{mem, thread};

use anyhow::Result;
use upthrust::{Device, DeviceVec};

use super::{N, Row, input, output_rows, poisoned, row, untargeted};
use crate::measure::{Measurement, check, median_ms};
use crate::pipelines::{random_length, scramble, scrambled};

pub const ROWS: &[Row] = &[
    row("sort", 1.0, None, sort),
    row("sort-pairs", 1.1, None, sort_pairs),
    untargeted("segmented-sort-4", |device| segmented_sort(device, 4)),
    untargeted("segmented-sort-64", |device| segmented_sort(device, 64)),
    untargeted("segmented-sort-4096", |device| segmented_sort(device, 4096)),
];

/// The threads among which an oracle shares the standard library's sort.
const ORACLE_THREADS: usize = 16;

/// Each key of the input above its position, sorted. Each thread takes a range of keys.
fn sorted_input() -> impl Iterator<Item = u64> {
    let sort_range = |range: usize| {
        let is_in_range = |&(key, _): &(u32, u32)| (key as usize * ORACLE_THREADS) >> u32::BITS == range;
        let pairs = input().zip(0..).filter(is_in_range);
        let mut words = Vec::from_iter(pairs.map(|(key, position)| u64::from(key) << u32::BITS | u64::from(position)));
        words.sort_unstable();
        words
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..ORACLE_THREADS).map(|range| scope.spawn(move || sort_range(range))));
        Vec::from_iter(threads.into_iter().map(|thread| thread.join().expect("an oracle does not panic")))
    })
    .into_iter()
    .flatten()
}

/// The floor is that of one pass for each byte of a key.
fn sort(device: &Device) -> Result<Measurement> {
    let (keys, mut sorted) = (scrambled(device, N).collect()?, poisoned(device, N)?);
    let (ms, ()) = median_ms(device, || keys.sort_into(&mut sorted))?;
    let checksum = check(&[&sorted], sorted_input().map(|word| (word >> u32::BITS) as u32))?;
    Ok(Measurement::new(ms, checksum).moving(5 * 4 * N, 4 * 4 * N))
}

fn sort_pairs(device: &Device) -> Result<Measurement> {
    let (keys, positions) = (scrambled(device, N).collect()?, DeviceVec::sequence(device, 0u32, 1, N)?);
    let (ms, (sorted, moved)) = median_ms(device, || keys.sorted_with_values(&positions))?;
    let expected = Vec::from_iter(sorted_input().map(|word| word as u32));
    check(&[&sorted], expected.iter().map(|&position| scramble(position as usize)))?;
    Ok(Measurement::new(ms, check(&[&moved], expected.into_iter())?).moving(9 * 4 * N, 8 * 4 * N))
}

fn segmented_sort(device: &Device, mean: u32) -> Result<Measurement> {
    let (_, offsets, _) = output_rows(device, mean)?;
    let keys = scrambled(device, offsets.total()).collect()?;
    let rows = offsets.over(&keys)?;
    let (ms, sorted) = median_ms(device, || rows.sorted_within_rows())?;

    let mut expected = Vec::from_iter((0..keys.len()).map(scramble));
    thread::scope(|scope| {
        let (mut rest, share) = (&mut expected[..], offsets.len().div_ceil(ORACLE_THREADS));
        for first in (0..offsets.len()).step_by(share) {
            let lengths = (first..offsets.len().min(first + share)).map(move |row| random_length(row, mean) as usize);
            let items;
            (items, rest) = mem::take(&mut rest).split_at_mut(lengths.clone().sum());
            scope.spawn(move || {
                lengths.fold(0, |start, length| {
                    items[start..start + length].sort_unstable();
                    start + length
                })
            });
        }
    });
    let checksum = check(&[sorted.values()], expected.into_iter())?;
    Ok(Measurement::new(ms, checksum).moving(8 * offsets.len() + 4 * keys.len(), 4 * keys.len()))
}
