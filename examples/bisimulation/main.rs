//! Counts the classes of a graph's maximum strong bisimulation, and can write the quotient.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use upthrust::DeviceSlice;
use upthrust_examples::graphs::{EdgeListFlags, HostGraph, write_aut};
use upthrust_examples::{CommonFlags, report};

/// A vending machine with two states that nobody could tell apart.
const BUILT_IN: &str = "des (0,5,4)\n(0,coin,1)\n(0,coin,2)\n(1,tea,3)\n(2,tea,3)\n(3,take,0)\n";

fn run(args: &Args) -> Result<()> {
    let (mut output, quotient_file) = args.common.open_outputs(args.graph.as_deref(), args.quotient.as_deref())?;
    let mut times = report::Times::start();
    let input = HostGraph::read_or(args.graph.as_deref(), BUILT_IN, args.edge_list)?;
    let device = args.common.open_device()?;
    times.end("set up");

    let classes = input.upload(&device)?.bisimulation()?;
    times.end("compute");

    if let Some(mut file) = quotient_file {
        let (graph, label_names) = (classes.quotient(), input.label_names.clone());
        let initial = if input.node_count == 0 { 0 } else { classes.class_of().get(input.initial as usize)? };
        let (sources, targets) = (graph.edge_sources()?.to_vec()?, graph.successors().values().to_vec()?);
        let (labels, node_count) = (graph.edge_labels().map(DeviceSlice::to_vec).transpose()?, graph.node_count());
        write_aut(&HostGraph { node_count, initial, sources, targets, labels, label_names, notes: vec![] }, &mut file)?;
        file.finish()?;
    }
    writeln!(output, "classes: {}", classes.class_count())?;
    report::note(format_args!("{input}; {times}"));
    output.finish()
}

/// Prints the number of classes of a graph's nodes under strong bisimulation.
#[derive(clap::Parser)]
struct Args {
    /// An edge list, or an Aldebaran file (.aut) [default: a small sample]
    graph: Option<PathBuf>,

    /// Also write the graph of the classes, as an Aldebaran file, which is replaced only if the run succeeds
    #[arg(long, value_name = "OUT.aut")]
    quotient: Option<PathBuf>,

    #[command(flatten)]
    edge_list: EdgeListFlags,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
