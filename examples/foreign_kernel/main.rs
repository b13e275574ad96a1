//! Mixes upthrust with a PTX kernel, a stream and a buffer of cust's, and copies nothing between them. upthrust makes
//! the numbers, the foreign kernel counts their steps into cust's buffer, and upthrust finds the records.

use std::io::Write;

use anyhow::Result;
use upthrust_examples::{CommonFlags, report};

/// Each start up to `last` that takes more steps than all before it, with its steps.
#[cfg(feature = "cuda")]
fn records(device: &upthrust::Device, last: u32) -> Result<Vec<(u32, u32)>> {
    use anyhow::Context;
    use cust::stream::{Stream, StreamFlags};
    use cust::{launch, memory::DeviceBuffer, module::Module};
    use upthrust::{DeviceVec, Max};
    const THREADS: u32 = 256;

    // cust's objects are made, used and dropped while the device's context is current.
    let records = device.in_context(|| -> Result<_> {
        let module = Module::from_ptx(include_str!("collatz.ptx"), &[])?;
        let (kernel, stream) = (module.get_function("collatz_steps")?, Stream::new(StreamFlags::DEFAULT, None)?);
        let steps = DeviceBuffer::<u32>::zeroed(last as usize)?;

        let starts = DeviceVec::sequence(device, 1u32, 1, last as usize)?;
        device.export_scope(&stream, |scope| {
            let (from, to, blocks) = (scope.as_ptr(&starts)? as u64, steps.as_device_ptr(), last.div_ceil(THREADS));
            // SAFETY: these are the kernel's parameters, both buffers have `last` items, and no start is 0.
            Ok(unsafe { launch!(kernel<<<blocks, THREADS, 0, stream>>>(from, to, last)) })
        })??;

        let most_so_far = device.import_scope(|scope| scope.buffer(&steps)?.inclusive_scan(Max))?;
        let (record_steps, record_starts) = starts.unique_by_key(&most_so_far)?;
        Ok(std::iter::zip(record_starts.to_vec()?, record_steps.to_vec()?).collect())
    });
    records.context("this example launches a PTX kernel, so it needs an NVIDIA GPU")?
}

#[cfg(not(feature = "cuda"))]
fn records(_: &upthrust::Device, _: u32) -> Result<Vec<(u32, u32)>> {
    anyhow::bail!("this example launches a PTX kernel, so it needs an NVIDIA GPU, and a build with `--features cuda`")
}

fn run(args: &Args) -> Result<()> {
    let (mut output, device) = (args.common.open_output([])?, args.common.open_device()?);
    for (start, steps) in records(&device, args.last)? {
        writeln!(output, "{start}\t{steps}")?;
    }
    output.finish()
}

/// Prints each number that takes more Collatz steps to reach 1 than any before it, a tab, and its steps.
/// It needs a GPU.
#[derive(clap::Parser)]
struct Args {
    /// The last number to try
    #[arg(default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    last: u32,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
