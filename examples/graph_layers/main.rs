//! Peels a graph from its leaves, and prints the size of each layer.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use upthrust::LayerRule;
use upthrust_examples::graphs::HostGraph;
use upthrust_examples::{CommonFlags, report};

/// A triangle above a leaf, and a cycle that can reach it.
const BUILT_IN: &str = "0 1\n1 2\n0 2\n3 4\n4 3\n4 0\n";

/// Prints the number of nodes in each layer of a graph, from its leaves up, and the number that join no layer.
#[derive(Parser)]
#[command(name = "graph_layers")]
struct Args {
    /// An edge list, or an Aldebaran file (.aut) [default: a small sample]
    graph: Option<PathBuf>,

    /// How many of a node's edges must lead to earlier layers before it joins one
    #[arg(long, value_enum, ignore_case = true, default_value = "all")]
    rule: Rule,

    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Rule {
    /// Its layer is its longest distance to a leaf, and it has none if it can reach a cycle
    All,
    /// Its layer is its shortest distance to a leaf
    Any,
}

fn main() -> ExitCode {
    report::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result<()> {
    let mut output = args.common.open_output()?;
    let reading = Instant::now();
    let input = args.graph.as_deref().map_or_else(|| HostGraph::parse(BUILT_IN), HostGraph::read)?;
    let read_time = reading.elapsed();

    let device = args.common.open_device()?;
    let computing = Instant::now();
    let rule = match args.rule {
        Rule::All => LayerRule::All,
        Rule::Any => LayerRule::Any,
    };
    let layers = input.upload(&device)?.layers(rule)?;
    let sizes = layers.layers().offsets().lengths()?.to_vec()?;
    let compute_time = computing.elapsed();

    sizes.iter().enumerate().try_for_each(|(layer, size)| writeln!(output, "layer {layer}: {size}"))?;
    writeln!(output, "unlayered: {}", layers.unlayered().len())?;
    output.finish()?;
    report::note(format_args!("{input}; read {read_time:.1?}, compute {compute_time:.1?}"));
    Ok(())
}
