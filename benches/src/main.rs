//! Times upthrust beside its peers on one GPU, in one run, and checks every answer.

mod accuracy;
mod measure;
mod pipelines;
mod report;
mod workloads;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use report::{PeerTime, Report};
use upthrust::Device;

/// Times upthrust beside CUB and hand-written CUDA on the first GPU, and checks every answer.
#[derive(Parser)]
struct Arguments {
    /// The groups or rows to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(names()))]
    rows: Vec<String>,
    /// Measure the worst error of each float method, and time nothing
    #[arg(long, conflicts_with_all = ["rows", "json"])]
    accuracy: bool,
    /// Also write the results to this file, as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// A program that times peers; the quickest of all counts [default: `peers`, `peers-new-cub` and `pytorch.py`, beside this one]
    #[arg(long, value_name = "FILE")]
    peers: Vec<PathBuf>,
    /// Time this row's call as the process's first, and print nothing else
    #[arg(long, hide = true)]
    first_call: Option<String>,
}

fn names() -> impl Iterator<Item = &'static str> {
    workloads::GROUPS.iter().map(|(group, _)| *group).chain(workloads::rows().map(|(_, row)| row.name))
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let device = Device::cuda(0).context("the benchmarks need a GPU")?;
    if arguments.accuracy {
        return accuracy::report(&device);
    }
    if let Some(row) = arguments.first_call {
        println!("{}", workloads::latency::time_first_call(&device, &row)?);
        return Ok(());
    }
    let is_wanted = |name: &str| arguments.rows.is_empty() || arguments.rows.iter().any(|wanted| wanted == name);
    let rows: Vec<_> = workloads::rows().filter(|(group, row)| is_wanted(group) || is_wanted(row.name)).collect();
    let (this_program, mut programs) = (env::current_exe()?, arguments.peers);
    if programs.is_empty() {
        programs.extend(["peers", "peers-new-cub", "pytorch.py"].map(|name| this_program.with_file_name(name)));
    }

    // Just after the peers' process has ended, a fill can be over a tenth slower.
    let fill_ms = workloads::fill_ms(&device)?;
    device.release_idle_memory();
    let with_peers = || rows.iter().filter(|(_, row)| row.has_cuda_peers).map(|(_, row)| row.name);
    let peer_times =
        programs.iter().map(|program| time_peers(program, with_peers())).collect::<Result<Vec<_>>>()?.concat();
    let mut report = Report::new(device.name(), peer_times, fill_ms)?;
    for (group, row) in rows {
        (row.run)(&device).and_then(|measurement| report.add(group, row, measurement)).context(row.name)?;
        device.release_idle_memory();
    }
    print!("{report}");
    if let Some(file) = arguments.json {
        fs::write(&file, serde_json::to_string_pretty(&report)? + "\n").with_context(|| file.display().to_string())?;
    }
    Ok(())
}

fn time_peers<'a>(program: &Path, rows: impl Iterator<Item = &'a str>) -> Result<Vec<PeerTime>> {
    let output = Command::new(program).args(["copy", "fill"]).args(rows).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("could not run the peers at {}", program.display()))?;
    ensure!(output.status.success(), "the peers failed");
    Ok(serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>()?)
}
