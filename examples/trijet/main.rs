//! Finds each event's best three jets. The computation is in `src/applications/trijet.rs`.

use std::io::Write;

use anyhow::Result;
use upthrust::JaggedTable;
use upthrust_examples::applications::trijet::{best_trijets, generate_event};
use upthrust_examples::{CommonFlags, report};

fn run(args: &Args) -> Result<()> {
    let (mut output, mut times) = (args.common.open_output([])?, report::Times::start());
    let device = args.common.open_device()?;
    let events = JaggedTable::from_rows(&device, (0..args.events as usize).map(generate_event))?;
    times.end("set up");
    let (momenta, b_tags) = best_trijets(&events)?;
    let (by_momentum, by_tag) =
        (momenta.histogram(0.0..250.0, 10)?.to_vec()?, b_tags.histogram(0.0..1.0, 10)?.to_vec()?);
    times.end("compute");

    writeln!(output, "momentum from,events,b-tag from,events")?;
    for (bin, (of_momentum, of_tag)) in by_momentum.iter().zip(by_tag).enumerate() {
        writeln!(output, "{},{of_momentum},0.{bin},{of_tag}", 25 * bin)?;
    }
    report::note(times);
    output.finish()
}

/// Prints histograms of the momentum and the b-tag of generated events' best trijets.
#[derive(clap::Parser)]
struct Args {
    /// How many events to generate
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(..=100_000_000))]
    events: u32,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
