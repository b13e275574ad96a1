//! Mixes upthrust with a PTX kernel, a stream and a buffer of cust's, and copies nothing between them.

#[cfg(feature = "cuda")]
mod collatz;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
#[cfg(feature = "cuda")]
use collatz::records;
use upthrust_examples::{CommonFlags, report};

/// Prints each number that takes more Collatz steps to reach 1 than any before it, a tab, and its steps. It needs a GPU.
#[derive(Parser)]
#[command(name = "foreign_kernel")]
struct Args {
    /// The last number to try
    #[arg(default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    last: u32,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> ExitCode {
    report::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result<()> {
    let (mut output, device) = (args.common.open_output()?, args.common.open_device()?);
    for (start, steps) in records(&device, args.last)? {
        writeln!(output, "{start}\t{steps}")?;
    }
    output.finish()
}

#[cfg(not(feature = "cuda"))]
fn records(_: &upthrust::Device, _: u32) -> Result<Vec<(u32, u32)>> {
    anyhow::bail!("this example launches a PTX kernel, so it needs an NVIDIA GPU, and a build with `--features cuda`")
}
