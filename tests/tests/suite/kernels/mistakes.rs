//! The emulator reports each mistake, and passes the same kernel without it. These kernels are never built for a GPU.

use upthrust::custom::*;
use upthrust::{Device, DeviceVec, Error, Result};

#[device]
#[derive(Clone, Copy, PartialEq, bytemuck::NoUninit)]
#[repr(u32)]
enum Mistake {
    None,
    NoBarrierAfterWrites,
    OnlyAWarpBarrier,
    NoBarrierAfterReads,
    NoBarrierForGlobal,
    EarlyReturn,
    ScansInTwoBranches,
    WarpSumsInTwoBranches,
    BlocksShareAnItem,
    BeyondTheTile,
    BeyondTheOutput,
}

/// # Safety
/// With a mistake, it may run only in the emulator.
#[kernel]
#[allow(clippy::if_same_then_else)]
unsafe fn rotate(block: Block<64>, mistake: Mistake, output: Global<usize>, tile: Shared<usize, 64>) {
    let (thread, next) = (block.thread(), (block.thread() + 1) % 64);
    let first = if mistake == Mistake::BlocksShareAnItem { 0 } else { 64 * block.index() };
    // SAFETY: the emulator stops a thread before its mistake takes effect.
    unsafe {
        tile.write(thread + usize::from(mistake == Mistake::BeyondTheTile), thread);
        match mistake {
            Mistake::NoBarrierAfterWrites => {}
            Mistake::OnlyAWarpBarrier => block.warp().sync(),
            Mistake::EarlyReturn if thread >= 40 => return,
            Mistake::ScansInTwoBranches if thread >= 32 => _ = block.inclusive_scan(1, u32::max),
            Mistake::ScansInTwoBranches => _ = block.inclusive_scan(1, u32::max),
            Mistake::WarpSumsInTwoBranches if thread % 2 == 0 => _ = block.warp().reduce(1, u32::max),
            Mistake::WarpSumsInTwoBranches => _ = block.warp().reduce(1, u32::max),
            _ => block.sync(),
        }
        let item = tile.read(next);
        if mistake != Mistake::NoBarrierAfterReads {
            block.sync();
        }
        tile.write(thread, 0);
        output.write(first + thread + usize::from(mistake == Mistake::BeyondTheOutput), item);
        if mistake != Mistake::NoBarrierForGlobal {
            block.sync();
        }
        tile.write(thread, output.read(first + next));
    }
}

fn run(mistake: Mistake, seed: u64) -> Result<Vec<usize>> {
    let mut output = DeviceVec::zeroed(&Device::emulator(seed), 128)?;
    // SAFETY: it is the emulator.
    unsafe { rotate(mistake, &mut output) }.launch(2)?;
    output.to_vec()
}

/// Checks that each seed finds one of the `kinds` of hazard, at a line of this file that holds one of the `calls`.
#[track_caller]
fn assert_reported(mistake: Mistake, kinds: &[&str], calls: &[&str]) {
    for seed in 0..4 {
        let Err(Error::Emulator { pipeline: "rotate", hazard, .. }) = run(mistake, seed) else { panic!("not found") };
        let line = hazard.split_once("mistakes.rs:").and_then(|(_, rest)| rest.split(':').next()?.parse().ok());
        let code = include_str!("mistakes.rs").lines().nth(line.map_or(0, |line: usize| line - 1)).unwrap();
        assert!(kinds.iter().any(|kind| hazard.contains(kind)), "{hazard}");
        assert!(calls.iter().any(|call| code.contains(call)), "{hazard}");
    }
}

#[test]
fn the_right_kernel_passes() {
    for seed in 0..4 {
        assert_eq!(run(Mistake::None, seed), Ok((1..=128).map(|position| position % 64).collect()));
    }
}

#[test]
fn a_missing_barrier_is_reported_with_its_line() {
    let unordered = ["a read of what nothing wrote", "a race with a write"];
    assert_reported(Mistake::NoBarrierAfterWrites, &unordered, &["tile.read(next)"]);
    assert_reported(Mistake::OnlyAWarpBarrier, &unordered, &["tile.read(next)"]);
    assert_reported(Mistake::NoBarrierAfterReads, &["a race with"], &["tile.read(next)", "tile.write(thread, 0)"]);
}

#[test]
fn a_race_on_an_output_is_reported_with_its_line() {
    for mistake in [Mistake::NoBarrierForGlobal, Mistake::BlocksShareAnItem] {
        assert_reported(mistake, &["in global memory"], &["output.write", "output.read"]);
    }
}

#[test]
fn a_meeting_that_some_threads_miss_is_reported_with_its_line() {
    assert_reported(Mistake::EarlyReturn, &["diverged"], &["_ => block.sync()"]);
    assert_reported(Mistake::ScansInTwoBranches, &["diverged"], &["block.inclusive_scan"]);
    assert_reported(Mistake::WarpSumsInTwoBranches, &["diverged"], &["warp().reduce"]);
}

#[test]
fn an_index_out_of_range_panics() {
    for mistake in [Mistake::BeyondTheTile, Mistake::BeyondTheOutput] {
        let message = run(mistake, 0).unwrap_err().to_string();
        assert!(
            message.contains("kernels/mistakes.rs:") && message.ends_with(": the index is out of range"),
            "{message}"
        );
    }
}
