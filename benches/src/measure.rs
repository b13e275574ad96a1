//! Timing, and checking an answer against a sequential oracle.

use anyhow::{Result, ensure};
use upthrust::{Device, DeviceSlice, Item};

const RUNS: usize = 15;

/// One workload's result.
pub struct Measurement {
    pub ms: f64,
    /// The oracle's checksum, which the peers' answers must have too.
    pub checksum: u64,
    /// The fewest bytes that the work must read, and write.
    pub traffic: (usize, usize),
}

/// The median time after one warm-up, and the last run's result.
pub fn median_ms<T>(device: &Device, mut work: impl FnMut() -> upthrust::Result<T>) -> Result<(f64, T)> {
    let (mut result, mut times) = (work()?, Vec::new());
    for _ in 0..RUNS {
        // Dropping the last result first lets the pool supply the next, as the peers' outputs are supplied.
        drop(result);
        device.synchronize()?;
        let time;
        (result, time) = device.time(&mut work)?;
        times.push(time);
    }
    times.sort();
    Ok((times[RUNS / 2].as_secs_f64() * 1e3, result))
}

/// Checks that the slices, one after another, hold just the expected items. Returns the checksum of
/// `peers/checksum.cuh`.
pub fn check<T: Item + Into<u64>>(slices: &[&DeviceSlice<T>], expected: impl Iterator<Item = T>) -> Result<u64> {
    let mut actual = Vec::new();
    for slice in slices {
        if actual.is_empty() { actual = slice.to_vec()? } else { actual.extend(slice.to_vec()?) }
    }
    let (mut len, mut checksum, mut first_wrong) = (0, 0u64, None);
    expected.for_each(|item| {
        let item: u64 = item.into();
        if first_wrong.is_none() && actual.get(len).map(|&actual| actual.into()) != Some(item) {
            first_wrong = Some(len);
        }
        checksum = checksum.wrapping_add(item.wrapping_add(1).wrapping_mul(2 * len as u64 + 1));
        len += 1;
    });
    ensure!(first_wrong.is_none(), "our answer is wrong at position {}", first_wrong.unwrap_or_default());
    ensure!(len == actual.len(), "our answer has {} items, not {len}", actual.len());
    Ok(checksum)
}
