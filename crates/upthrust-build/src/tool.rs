//! Running cargo and rustc from within a build script.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Output};

use crate::error::{Context, Error, Result};

pub const TARGET: &str = "nvptx64-nvidia-cuda";

/// The flags for every crate that is compiled for the GPU.
pub const GPU_FLAGS: [&str; 6] = [
    "-Ctarget-cpu=sm_75",
    "-Ctarget-feature=+ptx70",
    // PTX has no aliases for merged functions.
    "-Zmerge-functions=disabled",
    // This pass would copy barriers into branches.
    "-Zmir-enable-passes=-JumpThreading",
    // Pairing 16-bit items into vectors can strand them in local memory.
    "-Cno-vectorize-slp",
    // A thread's items stay in registers only if every loop over them is unrolled.
    "-Cllvm-args=-unroll-threshold=40000",
];

pub fn cargo_variable(name: &'static str) -> Result<OsString> {
    env::var_os(name).ok_or(Error::NotABuildScript(name))
}

/// The `CARGO` or `RUSTC` of the outer build, rid of that build's settings.
pub fn command(tool: &'static str) -> Result<Command> {
    let mut command = Command::new(cargo_variable(tool)?);
    let inherited = [
        "CARGO_BUILD_",
        "CARGO_CFG_",
        "CARGO_FEATURE_",
        "CARGO_PRIMARY_PACKAGE",
        "CARGO_PROFILE_",
        "DEP_",
        "RUSTC_WORKSPACE_WRAPPER",
        "UPTHRUST_",
    ];
    for (name, _) in env::vars_os() {
        if inherited.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    // The target needs unstable features. This reaches only the GPU build.
    command.env("RUSTC_BOOTSTRAP", "1");
    Ok(command)
}

/// Runs a command, and returns its standard output.
pub fn run(command: &mut Command, task: &'static str) -> Result<String> {
    Ok(String::from_utf8_lossy(&succeed(command, task)?.stdout).into())
}

/// Runs a command, and returns its standard error.
pub fn run_for_warnings(command: &mut Command, task: &'static str) -> Result<String> {
    Ok(String::from_utf8_lossy(&succeed(command, task)?.stderr).into())
}

fn succeed(command: &mut Command, task: &'static str) -> Result<Output> {
    let output = command.output().at(Path::new(command.get_program()))?;
    if !output.status.success() {
        return Err(Error::Tool { task, messages: String::from_utf8_lossy(&output.stderr).into() });
    }
    Ok(output)
}

/// A short name that changes with `value`.
pub fn fingerprint(value: impl std::hash::Hash) -> String {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(value))
}
