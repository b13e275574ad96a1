//! The flags that every example takes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use upthrust::Device;

use crate::output::{Destination, Output};
use crate::report;

/// `--device` and `-o`, to be flattened into a program's own arguments.
#[derive(clap::Args)]
pub struct CommonFlags {
    /// Where to compute [default: the first GPU, else the CPU]
    #[arg(long, value_name = "cpu|cuda[:N]", value_parser = parse_device)]
    device: Option<DeviceChoice>,

    /// Write the results to FILE, which is replaced only if the run succeeds
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl CommonFlags {
    /// Opens the chosen device and names it on standard error.
    pub fn open_device(&self) -> Result<Device> {
        let device = match self.device {
            None => Device::best()?,
            Some(DeviceChoice::Cpu) => Device::cpu(),
            Some(DeviceChoice::Cuda(n)) => Device::cuda(n).with_context(|| format!("cannot use cuda:{n}"))?,
        };
        let why = device.fallback_reason().map_or(String::new(), |reason| format!(" (no GPU: {reason})"));
        report::note(format_args!("device: {}{why}", device.name()));
        Ok(device)
    }

    /// Opens the file named by `-o`, or else standard output. That file must not be one of the `inputs`.
    pub fn open_output<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Output> {
        self.destination(&Vec::from_iter(inputs.into_iter().map(PathBuf::as_path)))?.open()
    }

    /// Opens that, and a second file for further results if there is one. It must not be the input or the first.
    pub fn open_outputs(&self, input: Option<&Path>, second: Option<&Path>) -> Result<(Output, Option<Output>)> {
        let first = self.output_path().unwrap_or(Path::new("/dev/stdout"));
        let open_second = |path| Destination::at(path, &Vec::from_iter(input.into_iter().chain([first])))?.open();
        let output = self.destination(&Vec::from_iter(input.into_iter().chain(second)))?.open()?;
        Ok((output, second.map(open_second).transpose()?))
    }

    /// Checks that the results can be written without harm to `other_files`, and does not yet make a file for them.
    pub fn destination(&self, other_files: &[&Path]) -> Result<Destination> {
        self.output_path().map_or(Ok(Destination::Stream(Output::stdout())), |path| Destination::at(path, other_files))
    }

    fn output_path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }
}

#[derive(Clone, Copy)]
enum DeviceChoice {
    Cpu,
    Cuda(usize),
}

fn parse_device(text: &str) -> Result<DeviceChoice, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "cpu" => Some(DeviceChoice::Cpu),
        "cuda" => Some(DeviceChoice::Cuda(0)),
        other => other.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok()).map(DeviceChoice::Cuda),
    }
    .ok_or("expected cpu, cuda or cuda:N, where N counts GPUs from 0")
}
