//! What is bound by the host: small calls, replays and first calls.

use std::env;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use upthrust::{Device, DeviceSlice, DeviceVec, Graph, Jagged, LayerRule, Max, Sum, WrappingSum};

use super::{Row, beside_rust, poisoned, row, running};
use crate::measure::{Measurement, check, median_ms};
use crate::pipelines::*;

const SMALL: usize = 4096;
const FIRST_CALL_LIMIT_MS: f64 = 300.0;

macro_rules! with_first_calls {
    ($($row:expr),*; $($name:literal)*) => {
        &[$($row,)* $(beside_rust($name, Some(1.0), |_| first_call($name)),)*]
    };
}

pub const ROWS: &[Row] = with_first_calls![
    row("compact-small", 2.0, None, small_compact),
    beside_rust("replay", Some(2.0), replay);
    "first-reduce" "first-scan" "first-compact" "first-expand" "first-row-sums" "first-by-key" "first-sort"
    "first-merge" "first-product" "first-scan-by-key" "first-sort-pairs" "first-scatter" "first-scatter-where"
    "first-running-max" "first-max-by-key-u64" "first-shuffle" "first-layers" "first-bisimulation"
    "first-waves"
];

fn small_input() -> impl Iterator<Item = u32> {
    (0..SMALL).map(scramble)
}

fn small_compact(device: &Device) -> Result<Measurement> {
    let (items, mut kept) = (scrambled(device, SMALL).collect()?, poisoned(device, SMALL)?);
    let (ms, len) = median_ms(device, || keep_below(&items, 1 << 31).write_to(&mut kept)?.get())?;
    kept.truncate(len);
    Ok(Measurement::new(ms, check(&[&kept], small_input().filter(|&item| item < 1 << 31))?))
}

/// Ten calls, each of which reads what the last wrote. They give the greatest so far of the running sums.
fn ten_calls(input: &DeviceSlice<u32>, output: &mut DeviceSlice<u32>) -> upthrust::Result<()> {
    let mut items = input.inclusive_scan(WrappingSum)?;
    for _ in 0..4 {
        items = items.wrapping_adjacent_difference()?.inclusive_scan(WrappingSum)?;
    }
    items.inclusive_scan_into(Max, output)
}

fn replay(device: &Device) -> Result<Measurement> {
    let (input, mut output) = (scrambled(device, SMALL).collect()?, poisoned(device, SMALL)?);
    let (mut recording, ()) = device.record(|| ten_calls(&input, &mut output))?;
    let expected = || running(running(small_input(), u32::wrapping_add), u32::max);
    output.fill(0)?;
    let (direct_ms, ()) = median_ms(device, || ten_calls(&input, &mut output))?;
    check(&[&output], expected())?;
    output.fill(0)?;
    let (ms, ()) = median_ms(device, || recording.replay((&input, &mut output)))?;
    Ok(Measurement::new(ms, check(&[&output], expected())?).beside("the calls", direct_ms))
}

/// The median of three processes.
fn first_call(row: &str) -> Result<Measurement> {
    let mut process = Command::new(env::current_exe()?);
    process.args(["--first-call", row]).env("CUDA_CACHE_DISABLE", "1").stderr(Stdio::inherit());
    let mut times = [0.0; 3];
    for time in &mut times {
        let output = process.output()?;
        ensure!(output.status.success(), "its process failed");
        *time = str::from_utf8(&output.stdout)?.trim().parse()?;
    }
    times.sort_by(f64::total_cmp);
    Ok(Measurement::new(times[1], 0).beside("the limit", FIRST_CALL_LIMIT_MS))
}

/// The milliseconds until the answer is on the host. The device must have launched nothing yet.
pub fn time_first_call(device: &Device, row: &str) -> Result<f64> {
    const LEN: usize = 1 << 16;
    let (ones, all) = (DeviceVec::from_slice(device, &[1u32; LEN])?, DeviceVec::from_slice(device, &[true; LEN])?);
    let rows = Jagged::from_rows(device, [[1u32; 4]; 128])?;
    let (mut zeros, wide) = (DeviceVec::from_slice(device, &[0u32; 2])?, DeviceVec::from_slice(device, &[1u64; LEN])?);
    ensure!(device.counters().launches == 0, "the inputs took a launch");
    let start = Instant::now();
    let (found, expected) = match row {
        "first-reduce" => (ones.sum()?, LEN as u32),
        "first-scan" => (last(&ones.inclusive_scan(Sum)?)?, LEN as u32),
        "first-compact" => (last(&ones.compact(&all)?)?, 1),
        "first-expand" => (last(&ones.expand(&ones)?)?, 1),
        "first-row-sums" => (last(&rows.sum_rows()?)?, 4),
        "first-by-key" => (last(&ones.reduce_by_key(&ones, Sum)?.1)?, LEN as u32),
        "first-sort" => (last(&ones.sorted()?)?, 1),
        "first-merge" => (last(&ones.merge(&ones)?)?, 1),
        "first-product" => (last(rows.cartesian_concat(&rows)?.values())?, 1),
        "first-scan-by-key" => (last(&ones.inclusive_scan_by_key(&ones, Sum)?)?, LEN as u32),
        "first-sort-pairs" => (last(&ones.sorted_with_values(&ones)?.1)?, 1),
        "first-scatter" => (zeros.scatter(&ones, &ones).and_then(|()| zeros.get(1))?, 1),
        "first-scatter-where" => (zeros.scatter_where(&ones, &all, &ones).and_then(|()| zeros.get(1))?, 1),
        "first-running-max" => (last(&ones.inclusive_scan(Max)?)?, 1),
        "first-max-by-key-u64" => (wide.inclusive_scan_by_key(&ones, Max)?.get(LEN - 1)?.try_into()?, 1),
        "first-shuffle" => (last(&ones.shuffled(0)?)?, 1),
        "first-layers" => (last(Graph::from_successors(rows)?.layers(LayerRule::All)?.unlayered())?, 127),
        "first-bisimulation" => (last(Graph::from_successors(rows)?.bisimulation()?.class_of())?, 0),
        "first-waves" => (super::mathematics::right_waves(device, LEN)?, LEN as u32),
        _ => bail!("{row} is no first call"),
    };
    ensure!(found == expected, "the answer ends with {found}");
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

fn last(items: &DeviceSlice<u32>) -> Result<u32> {
    Ok(items.get(items.len().checked_sub(1).context("the answer is empty")?)?)
}
