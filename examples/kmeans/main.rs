//! Clusters points by k-means. The computation is in `src/applications/kmeans.rs`.

use std::io::Write;

use anyhow::Result;
use upthrust::DeviceVec;
use upthrust_examples::applications::kmeans::{cluster, generate_point};
use upthrust_examples::{CommonFlags, report};

fn run(args: &Args) -> Result<()> {
    let (mut output, mut times) = (args.common.open_output([])?, report::Times::start());
    let device = args.common.open_device()?;
    let clusters = args.clusters.min(args.points) as usize;
    let points = Vec::from_iter((0..args.points as usize).map(|index| generate_point(index, clusters)));
    let (first_centres, points) =
        (DeviceVec::from_slice(&device, &points[..clusters])?, DeviceVec::from_slice(&device, &points)?);
    times.end("set up");
    let (centres, sizes) = cluster(&points, first_centres, args.rounds as usize)?;
    let (centres, sizes) = (centres.to_vec()?, sizes.to_vec()?);
    times.end("compute");

    for (centre, size) in centres.iter().zip(sizes) {
        writeln!(output, "{size} points around {centre:.1?}")?;
    }
    report::note(times);
    output.finish()
}

/// Prints the size and the centre of each cluster of generated points.
#[derive(clap::Parser)]
struct Args {
    /// How many points to generate
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..=100_000_000))]
    points: u32,
    /// How many clusters to find, which is at most the number of points
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    clusters: u32,
    /// How many times to move their centres
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    rounds: u32,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
