//! The flags that every example takes.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result};
use upthrust::Device;

use crate::{Destination, Output, report};

/// `--device` and `-o`, to be flattened into a program's own arguments.
#[derive(clap::Args, Debug)]
pub struct CommonFlags {
    /// Where to compute [default: the first GPU, else the CPU]
    #[arg(long, value_name = "cpu|cuda[:N]")]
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
        match device.fallback_reason() {
            Some(reason) => report::note(format_args!("device: {} (no GPU: {reason})", device.name())),
            None => report::note(format_args!("device: {}", device.name())),
        }
        Ok(device)
    }

    /// Opens the file named by `-o`, or else standard output.
    pub fn open_output(&self) -> Result<Output> {
        self.destination()?.open()
    }

    /// Checks that the results can be written, without yet making a file for them.
    pub fn destination(&self) -> Result<Destination> {
        match &self.output {
            Some(path) if path.as_os_str() != "-" => Destination::at(path),
            _ => Ok(Destination::Stream(Output::stdout())),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum DeviceChoice {
    Cpu,
    Cuda(usize),
}

impl FromStr for DeviceChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            other => {
                let ordinal = other.strip_prefix("cuda:").and_then(|n| n.parse().ok());
                ordinal.map(Self::Cuda).ok_or("expected cpu, cuda or cuda:N, where N counts GPUs from 0")
            }
        }
    }
}
