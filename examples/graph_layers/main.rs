//! Peels a graph from its leaves, and prints the size of each layer.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use upthrust::LayerRule;
use upthrust_examples::graphs::{EdgeListFlags, HostGraph};
use upthrust_examples::{CommonFlags, report};

/// A triangle above a leaf, and a cycle that can reach it.
const BUILT_IN: &str = "0 1\n1 2\n0 2\n3 4\n4 3\n4 0\n";

fn run(args: &Args) -> Result<()> {
    let (mut output, mut times) = (args.common.open_output(&args.graph)?, report::Times::start());
    let input = HostGraph::read_or(args.graph.as_deref(), BUILT_IN, args.edge_list)?;
    let device = args.common.open_device()?;
    times.end("set up");

    let rule = match args.rule {
        Rule::All => LayerRule::All,
        Rule::Any => LayerRule::Any,
    };
    let layers = input.upload(&device)?.layers(rule)?;
    let sizes = layers.layers().offsets().lengths()?.to_vec()?;
    times.end("compute");

    sizes.iter().enumerate().try_for_each(|(layer, size)| writeln!(output, "layer {layer}: {size}"))?;
    writeln!(output, "unlayered: {}", layers.unlayered().len())?;
    report::note(format_args!("{input}; {times}"));
    output.finish()
}

/// Prints the number of nodes in each layer of a graph, from its leaves up, and the number that join no layer.
#[derive(clap::Parser)]
struct Args {
    /// An edge list, or an Aldebaran file (.aut) [default: a small sample]
    graph: Option<PathBuf>,

    /// How many of a node's edges must lead to earlier layers before it joins one
    #[arg(long, value_enum, ignore_case = true, default_value = "all")]
    rule: Rule,

    #[command(flatten)]
    edge_list: EdgeListFlags,

    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Rule {
    /// Its layer is its longest distance to a leaf, and it has none if it can reach a cycle
    All,
    /// Its layer is its shortest distance to a leaf
    Any,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
