//! Counts the words of each line with a kernel of its own, which is in `src/pipelines/custom_kernel.rs`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use upthrust::{Device, DeviceVec, Jagged};
use upthrust_examples::pipelines::custom_kernel::{TILE, count_words};
use upthrust_examples::{CommonFlags, report, text};

const BUILT_IN_TEXT: &str = "one thread for each byte\n\n  and   one\tscan\nper-block\n";

fn run(args: &Args) -> Result<()> {
    let (mut output, mut times) = (args.common.open_output(&args.text)?, report::Times::start());
    let text = args.text.as_deref().map_or_else(|| Ok(BUILT_IN_TEXT.into()), text::read)?;
    let mut device = args.common.open_device()?;
    if !device.runs_kernels() {
        report::note("the CPU cannot run a kernel, so it emulates a GPU: this checks the kernel, and is very slow");
        device = Device::emulator(0);
    }
    times.end("set up");

    let lines = Jagged::from_rows(&device, text::lines(&text))?;
    let (mut counts, mut total) = (DeviceVec::zeroed(&device, lines.len())?, DeviceVec::zeroed(&device, 1)?);
    count_words(&lines, &mut counts, &mut total).launch(lines.values().len().div_ceil(TILE))?;
    let (counts, total) = (counts.to_vec()?, total.get(0)?);
    times.end("compute");

    counts.iter().try_for_each(|count| writeln!(output, "{count}"))?;
    report::note(format_args!("lines: {}, words: {total}; {times}", counts.len()));
    output.finish()
}

/// Prints the number of words on each line.
#[derive(clap::Parser)]
struct Args {
    /// A UTF-8 file [default: a small sample]
    text: Option<PathBuf>,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
