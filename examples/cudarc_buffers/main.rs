//! Works in the middle of a cudarc program, and copies nothing between the two. upthrust sorts cudarc's buffer where
//! it lies, and cudarc reads the running totals straight from upthrust's.

use std::io::Write;

use anyhow::Result;
use upthrust_examples::{CommonFlags, report};

/// The numbers in ascending order, and their running totals.
#[cfg(feature = "cuda")]
fn sorted_with_totals(device: &upthrust::Device, numbers: &[i64]) -> Result<(Vec<i64>, Vec<i64>)> {
    use anyhow::Context;

    let gpu_number = device.gpu_number().context("this example uses cudarc, so it needs an NVIDIA GPU")?;
    let stream = cudarc::driver::CudaContext::new(gpu_number)?.new_stream()?;
    let mut theirs = stream.clone_htod(numbers)?;

    // The sort waits for cudarc's upload, though that is on another stream.
    let totals = device.import_scope(|scope| {
        let mut numbers = scope.cudarc_view_mut(theirs.as_view_mut())?;
        numbers.sort()?;
        numbers.inclusive_scan(upthrust::Sum)
    })?;

    let totals = totals.with_cudarc_view(&stream, |view| stream.clone_dtoh(&view))??;
    let sorted = stream.clone_dtoh(&theirs)?;
    stream.synchronize()?;
    Ok((sorted, totals))
}

#[cfg(not(feature = "cuda"))]
fn sorted_with_totals(_: &upthrust::Device, _: &[i64]) -> Result<(Vec<i64>, Vec<i64>)> {
    anyhow::bail!("this example uses cudarc, so it needs an NVIDIA GPU, and a build with `--features cuda`")
}

fn run(args: &Args) -> Result<()> {
    let (mut output, device) = (args.common.open_output([])?, args.common.open_device()?);
    let (sorted, totals) = sorted_with_totals(&device, &args.numbers)?;
    for (number, total) in std::iter::zip(sorted, totals) {
        writeln!(output, "{number}\t{total}")?;
    }
    output.finish()
}

/// Prints whole numbers in ascending order, each with a tab and the total so far. It needs a GPU.
#[derive(clap::Parser)]
struct Args {
    /// The numbers to sort
    #[arg(default_values_t = [30, 10, 40, 20], allow_negative_numbers = true)]
    numbers: Vec<i64>,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
