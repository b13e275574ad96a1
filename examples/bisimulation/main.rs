//! Counts the classes of a graph's maximum strong bisimulation, and can write the quotient.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use upthrust::{DeviceSlice, Graph};
use upthrust_examples::graphs::{HostGraph, write_aut};
use upthrust_examples::{CommonFlags, Output, report};

/// A vending machine with two states that nobody could tell apart.
const BUILT_IN: &str = "des (0,5,4)\n(0,coin,1)\n(0,coin,2)\n(1,tea,3)\n(2,tea,3)\n(3,take,0)\n";

/// Prints the number of classes of a graph's nodes under strong bisimulation.
#[derive(Parser)]
#[command(name = "bisimulation")]
struct Args {
    /// An edge list, or an Aldebaran file (.aut) [default: a small sample]
    graph: Option<PathBuf>,

    /// Also write the graph of the classes, as an Aldebaran file, which is replaced only if the run succeeds
    #[arg(long, value_name = "OUT.aut")]
    quotient: Option<PathBuf>,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> ExitCode {
    report::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result<()> {
    let mut output = args.common.open_output()?;
    let mut quotient_file = args.quotient.as_deref().map(|path| output.open_another(path)).transpose()?;
    let reading = Instant::now();
    let input = args.graph.as_deref().map_or_else(|| HostGraph::parse(BUILT_IN), HostGraph::read)?;
    let read_time = reading.elapsed();

    let device = args.common.open_device()?;
    let computing = Instant::now();
    let classes = input.upload(&device)?.bisimulation()?;
    let compute_time = computing.elapsed();

    if let Some(file) = &mut quotient_file {
        let initial = if input.node_count == 0 { 0 } else { classes.class_of().get(input.initial as usize)? };
        write_aut(&download(classes.quotient(), initial, &input.label_names)?, file)?;
    }
    quotient_file.map(Output::finish).transpose()?;
    writeln!(output, "classes: {}", classes.class_count())?;
    output.finish()?;
    report::note(format_args!("{input}; read {read_time:.1?}, compute {compute_time:.1?}"));
    Ok(())
}

fn download(graph: &Graph, initial: u32, label_names: &[String]) -> Result<HostGraph> {
    Ok(HostGraph {
        node_count: graph.node_count(),
        initial,
        sources: graph.edge_sources()?.to_vec()?,
        targets: graph.successors().values().to_vec()?,
        labels: graph.edge_labels().map(DeviceSlice::to_vec).transpose()?,
        label_names: label_names.to_vec(),
        notes: Vec::new(),
    })
}
