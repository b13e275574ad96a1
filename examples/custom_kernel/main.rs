//! Counts the words of each line with a kernel of its own, which is in `src/pipelines/custom_kernel.rs`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use upthrust::{Device, DeviceVec, Jagged};
use upthrust_examples::pipelines::custom_kernel::{TILE, count_words};
use upthrust_examples::{CommonFlags, lines, report};

const BUILT_IN_TEXT: &str = "one thread for each byte\n\n  and   one\tscan\nper-block\n";

/// Prints the number of words on each line.
#[derive(Parser)]
#[command(name = "custom_kernel")]
struct Args {
    /// A UTF-8 file [default: a small sample]
    text: Option<PathBuf>,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> ExitCode {
    report::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result<()> {
    let mut output = args.common.open_output()?;
    let text = args.text.as_deref().map_or_else(|| Ok(BUILT_IN_TEXT.into()), lines::read)?;
    let mut device = args.common.open_device()?;
    if !device.runs_kernels() {
        report::note("the CPU cannot run a kernel, so it emulates a GPU: this checks the kernel, and is very slow");
        device = Device::emulator(0);
    }

    let computing = Instant::now();
    let lines = Jagged::from_rows(&device, lines::all(&text))?;
    let (mut counts, mut total) = (DeviceVec::zeroed(&device, lines.len())?, DeviceVec::zeroed(&device, 1)?);
    count_words(&lines, &mut counts, &mut total).launch(lines.values().len().div_ceil(TILE))?;
    let (counts, total) = (counts.to_vec()?, total.get(0)?);
    let compute_time = computing.elapsed();

    counts.iter().try_for_each(|count| writeln!(output, "{count}"))?;
    output.finish()?;
    report::note(format_args!("lines: {}, words: {total}; compute {compute_time:.1?}", counts.len()));
    Ok(())
}
