//! Counts the muon pairs that could come from a Z boson. The cuts are in `src/pipelines/dimuon.rs`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use upthrust::Jagged;
use upthrust_examples::lines::excerpt;
use upthrust_examples::lists::{self, NumberTable};
use upthrust_examples::pipelines::dimuon::{Muon, masses_between, muon_pairs, opposite_charge};
use upthrust_examples::{CommonFlags, report};

const COLUMNS: [&str; 5] = ["Muon_pt", "Muon_eta", "Muon_phi", "Muon_mass", "Muon_charge"];
const LOW_GEV: f64 = 60.0;
const HIGH_GEV: f64 = 120.0;

/// Counts the pairs of muons within events, those of opposite charge, and those of them between 60 and 120 GeV.
#[derive(Parser)]
#[command(name = "dimuon")]
struct Args {
    /// JSON Lines (.jsonl) or Parquet (.parquet), with the list columns Muon_pt, Muon_eta, Muon_phi, Muon_mass and
    /// Muon_charge [default: a small sample]
    events: Option<PathBuf>,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> ExitCode {
    report::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result<()> {
    let mut output = args.common.open_output()?;
    let reading = Instant::now();
    let (muons, offsets) = args.events.as_deref().map_or_else(|| Ok(built_in_events()), read_events)?;
    let read_time = reading.elapsed();

    let device = args.common.open_device()?;
    let computing = Instant::now();
    let events = Jagged::from_host(&device, &muons, &offsets)?;
    let pairs = muon_pairs(&events).count()?;
    let opposite = opposite_charge(&events).count()?;
    let in_window = masses_between(&events, LOW_GEV, HIGH_GEV).count()?;
    let compute_time = computing.elapsed();

    writeln!(output, "pairs: {pairs}\nopposite charge: {opposite}\nin mass window: {in_window}")?;
    output.finish()?;
    report::note(format_args!("events: {}; read {read_time:.1?}, compute {compute_time:.1?}", events.len()));
    Ok(())
}

/// The muons of all events, and the offsets of each event's.
fn read_events(path: &Path) -> Result<(Vec<Muon>, Vec<usize>)> {
    let mut numbers = NumberTable::default();
    let mut columns = lists::read_aligned(path, &COLUMNS, &mut numbers)?;
    let number = |column: usize, index: usize| {
        let text = numbers.text(columns[column].items[index]);
        text.parse().ok().filter(|number: &f64| number.is_finite()).with_context(|| {
            let (file, row) = (path.display(), columns[column].offsets.partition_point(|&start| start <= index));
            format!(
                "{file}: row {row}, column {:?}: {} is too large for a 64-bit float",
                COLUMNS[column],
                excerpt(text)
            )
        })
    };
    let muon = |index| {
        let [pt, eta, phi, mass, charge] = std::array::from_fn(|column| number(column, index));
        Ok(Muon { pt: pt?, eta: eta?, phi: phi?, mass: mass?, charge: charge? })
    };
    let muons = (0..columns[0].items.len()).map(muon).collect::<Result<_>>()?;
    Ok((muons, columns.swap_remove(0).offsets))
}

/// Made-up events: a Z decay, an event without muons, and a light decay beside a stray muon.
fn built_in_events() -> (Vec<Muon>, Vec<usize>) {
    let muon = |pt, eta, phi, charge| Muon { pt, eta, phi, mass: 0.105_658, charge };
    let z_decay = [muon(44.0, 0.3, 0.4, 1.0), muon(43.0, -0.3, -2.7, -1.0)];
    let light_decay = [muon(9.0, 1.1, 1.0, 1.0), muon(7.0, 1.3, 1.3, -1.0), muon(4.0, -0.5, -2.0, -1.0)];
    ([&z_decay[..], &light_decay].concat(), vec![0, 2, 2, 5])
}
