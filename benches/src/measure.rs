//! Timing, and checking an answer against a sequential oracle.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use upthrust::{Device, DeviceSlice, Item};

const RUNS: usize = 15;

/// One workload's result.
pub struct Measurement {
    pub ms: f64,
    /// The oracle's checksum, which the peers' answers must have too.
    pub checksum: u64,
    /// The fewest bytes that the work must read, and write, if memory bounds it.
    pub traffic: Option<(usize, usize)>,
    /// What else was measured.
    pub note: Option<String>,
    /// The peers that are written in Rust, with their times in ms. The workload has checked their answers.
    pub peers: Vec<(&'static str, f64)>,
}

impl Measurement {
    pub fn new(ms: f64, checksum: u64) -> Self {
        Self { ms, checksum, traffic: None, note: None, peers: Vec::new() }
    }

    pub fn moving(self, read: usize, written: usize) -> Self {
        Self { traffic: Some((read, written)), ..self }
    }

    pub fn beside(mut self, peer: &'static str, ms: f64) -> Self {
        self.peers.push((peer, ms));
        self
    }
}

/// The median time after one warm-up, and the last run's result.
pub fn median_ms<T>(device: &Device, work: impl FnMut() -> upthrust::Result<T>) -> Result<(f64, T)> {
    median_ms_of(RUNS, device, work)
}

/// [`median_ms`], of work that must also succeed with no more memory for scratch than a hundredth of its data.
pub fn frugal_median_ms<T>(
    device: &Device,
    data_bytes: usize,
    mut work: impl FnMut() -> upthrust::Result<T>,
) -> Result<(f64, T)> {
    device.set_memory_cap(Some(device.counters().bytes_in_use + data_bytes / 100));
    let capped = work().map(drop);
    device.set_memory_cap(None);
    capped.context("its scratch is over 1% of its data")?;
    median_ms(device, work)
}

pub fn median_ms_of<T>(
    runs: usize,
    device: &Device,
    mut work: impl FnMut() -> upthrust::Result<T>,
) -> Result<(f64, T)> {
    let (mut result, mut times) = (work()?, Vec::new());
    for _ in 0..runs {
        // Dropping the last result first lets the pool supply the next, as the peers' outputs are supplied.
        drop(result);
        device.synchronize()?;
        let time;
        (result, time) = device.time(&mut work)?;
        times.push(time);
    }
    times.sort();
    Ok((times[runs / 2].as_secs_f64() * 1e3, result))
}

/// The median time by the host's clock, with no warm-up, and the last run's result.
pub fn median_wall_ms<T>(runs: usize, mut work: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let mut times = Vec::new();
    loop {
        let start = Instant::now();
        let result = work()?;
        times.push(start.elapsed());
        if times.len() >= runs {
            times.sort();
            return Ok((times[runs / 2].as_secs_f64() * 1e3, result));
        }
    }
}

fn checksum_term(position: u64, item: u64) -> u64 {
    item.wrapping_add(1).wrapping_mul(2 * position + 1)
}

/// The checksum of `peers/checksum.cuh`, of an answer that has been checked already.
#[cfg(feature = "sweep")]
pub fn checksum(items: impl Iterator<Item = u64>) -> u64 {
    (0..).zip(items).fold(0, |sum, (position, item)| checksum_term(position, item).wrapping_add(sum))
}

/// Compares an answer that comes in parts with the expected items, and takes the checksum of `peers/checksum.cuh`.
pub struct Checker<I> {
    expected: I,
    len: u64,
    checksum: u64,
}

impl<T: Copy + Into<u64>, I: Iterator<Item = T>> Checker<I> {
    pub fn new(expected: I) -> Self {
        Self { expected, len: 0, checksum: 0 }
    }

    pub fn compare(&mut self, actual: &[T]) -> Result<()> {
        for item in actual.iter().map(|&item| item.into()) {
            ensure!(self.expected.next().map(T::into) == Some(item), "our answer is wrong at position {}", self.len);
            self.checksum = self.checksum.wrapping_add(checksum_term(self.len, item));
            self.len += 1;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<u64> {
        ensure!(self.expected.next().is_none(), "our answer ends early, at position {}", self.len);
        Ok(self.checksum)
    }
}

/// Checks that the slices, one after another, hold just the expected items, and returns their checksum.
pub fn check<T: Item + Into<u64>>(slices: &[&DeviceSlice<T>], expected: impl Iterator<Item = T>) -> Result<u64> {
    let mut checker = Checker::new(expected);
    slices.iter().try_for_each(|slice| checker.compare(&slice.to_vec()?))?;
    checker.finish()
}

/// Checks that an answer on the host is just the expected items, and returns its checksum.
pub fn check_items(actual: impl IntoIterator<Item = u64>, expected: impl IntoIterator<Item = u64>) -> Result<u64> {
    let mut checker = Checker::new(expected.into_iter());
    checker.compare(&Vec::from_iter(actual))?;
    checker.finish()
}
