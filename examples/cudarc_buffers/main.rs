//! Works in the middle of a cudarc program, such as a language model's, and copies nothing between the two. upthrust
//! selects from, sorts and scans cudarc's buffer of `bf16` where it lies, and cudarc reads the results straight from upthrust's.

use std::io::Write;

use anyhow::Result;
use upthrust::prelude::bf16;
use upthrust_examples::{CommonFlags, report};

/// The `k` greatest weights, from the greatest: the position of each, the weight, and the total so far.
#[cfg(feature = "cuda")]
fn heaviest(device: &upthrust::Device, weights: &[bf16], k: usize) -> Result<Vec<(usize, bf16, bf16)>> {
    use anyhow::Context;

    let gpu_number = device.gpu_number().context("this example uses cudarc, so it needs an NVIDIA GPU")?;
    let stream = cudarc::driver::CudaContext::new(gpu_number)?.new_stream()?;
    let mut theirs = stream.clone_htod(weights)?;

    // The work waits for cudarc's upload, though that is on another stream.
    let (positions, totals) = device.import_scope(|scope| {
        let mut weights = scope.cudarc_view_mut(theirs.as_view_mut())?;
        let positions = weights.positions_of_top_k(k)?;
        weights.sort_descending()?;
        Ok((positions, weights.inclusive_scan(upthrust::Sum)?))
    })?;

    let positions = positions.with_cudarc_view(&stream, |view| stream.clone_dtoh(&view))??;
    let totals = totals.with_cudarc_view(&stream, |view| stream.clone_dtoh(&view))??;
    let sorted = stream.clone_dtoh(&theirs)?;
    stream.synchronize()?;
    Ok(positions
        .into_iter()
        .zip(sorted)
        .zip(totals)
        .map(|((position, weight), total)| (position, weight, total))
        .collect())
}

#[cfg(not(feature = "cuda"))]
fn heaviest(_: &upthrust::Device, _: &[bf16], _: usize) -> Result<Vec<(usize, bf16, bf16)>> {
    anyhow::bail!("this example uses cudarc, so it needs an NVIDIA GPU, and a build with `--features cuda`")
}

fn run(args: &Args) -> Result<()> {
    let (mut output, device) = (args.common.open_output([])?, args.common.open_device()?);
    for (position, weight, total) in heaviest(&device, &args.weights, args.top)? {
        writeln!(output, "{position}\t{weight}\t{total}")?;
    }
    output.finish()
}

/// Prints the greatest weights, each between its position and the total so far, with tabs. It needs a GPU.
#[derive(clap::Parser)]
struct Args {
    /// The weights, which are rounded to bfloat16
    #[arg(default_values = ["0.125", "0.5", "0.0625", "0.25"], allow_negative_numbers = true)]
    weights: Vec<bf16>,

    /// How many to print
    #[arg(long, value_name = "K", default_value_t = 3)]
    top: usize,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
