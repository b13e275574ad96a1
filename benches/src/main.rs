//! Times upthrust beside its peers on one GPU, in one run, and checks every answer.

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
    /// The rows to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(workloads::rows().map(|row| row.name)))]
    rows: Vec<String>,
    /// Also write the results to this file, as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// The peers' program [default: `peers`, beside this one]
    #[arg(long, value_name = "FILE")]
    peers: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let device = Device::cuda(0).context("the benchmarks need a GPU")?;
    let is_wanted = |name: &str| arguments.rows.is_empty() || arguments.rows.iter().any(|wanted| wanted == name);
    let rows: Vec<_> = workloads::rows().filter(|row| is_wanted(row.name)).collect();
    let peers = arguments.peers.unwrap_or(env::current_exe()?.with_file_name("peers"));

    let peer_times = time_peers(&peers, rows.iter().filter(|row| row.has_cuda_peers).map(|row| row.name))?;
    let mut report = Report::new(device.name(), peer_times, workloads::fill_ms(&device)?)?;
    for row in rows {
        (row.run)(&device).and_then(|measurement| report.add(row, measurement)).context(row.name)?;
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
