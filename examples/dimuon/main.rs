//! Counts the muon pairs that could come from a Z boson. The cuts are in `src/pipelines/dimuon.rs`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use arrow_array::types::Float64Type;
use arrow_schema::DataType;
use upthrust::Jagged;
use upthrust_examples::pipelines::dimuon::{masses_between, muon_pairs, muons, opposite_charge};
use upthrust_examples::{CommonFlags, lists, report};

fn run(args: &Args) -> Result<()> {
    let (mut output, mut times) = (args.common.open_output(&args.events)?, report::Times::start());
    let wanted = ["Muon_pt", "Muon_eta", "Muon_phi", "Muon_mass", "Muon_charge"].map(Some);
    let columns = match &args.events {
        Some(path) => lists::read(path, &wanted, &DataType::Float64)?,
        None => lists::parse(include_str!("sample.jsonl"), true, &wanted, &DataType::Float64)?,
    };
    let device = args.common.open_device()?;
    times.end("set up");

    let [pt, eta, phi, mass, charge] =
        [0, 1, 2, 3, 4].map(|at| Jagged::from_arrow::<Float64Type>(&device, &columns[at]));
    let (pt, offsets) = pt?.into_parts();
    let muons = muons(&pt, eta?.values(), phi?.values(), mass?.values(), charge?.values()).collect()?;
    let events = Jagged::new(muons, offsets)?;
    let (pairs, opposite) = (muon_pairs(&events).count()?, opposite_charge(&events).count()?);
    let in_window = masses_between(&events, 60.0, 120.0).count()?;
    times.end("compute");

    writeln!(output, "pairs: {pairs}\nopposite charge: {opposite}\nin mass window: {in_window}")?;
    report::note(format_args!("events: {}; {times}", events.len()));
    output.finish()
}

/// Counts the pairs of muons within events, those of opposite charge, and those of them between 60 and 120 GeV.
#[derive(clap::Parser)]
struct Args {
    /// JSON Lines (.jsonl) or Parquet (.parquet), with the list columns Muon_pt, Muon_eta, Muon_phi, Muon_mass and
    /// Muon_charge [default: three made-up events]
    events: Option<PathBuf>,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
