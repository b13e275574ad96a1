//! Builds `core` for the GPU. Cargo's `-Zbuild-std` would download std's dependencies, and so fail offline.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::tool::{self, GPU_FLAGS, TARGET};
use crate::error::{Context, Error, Result};

/// Every `no_std` crate links this one, and the GPU needs nothing from it.
const COMPILER_BUILTINS: &str = "#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]";

/// The sysroot for this compiler, which is built if the cache lacks it.
pub fn ensure(cache: &Path) -> Result<PathBuf> {
    let ask = |flag| tool::run(tool::command("RUSTC")?.arg(flag), "query rustc");
    let sysroot = cache.join(format!("sysroot-{}", tool::fingerprint((ask("-vV")?, GPU_FLAGS))));
    let finished = sysroot.join("finished");
    if finished.exists() {
        return Ok(sysroot);
    }
    let core = core_source(Path::new(ask("--print=sysroot")?.trim()))?;
    let libraries = sysroot.join("lib/rustlib").join(TARGET).join("lib");
    fs::create_dir_all(&libraries).at(&libraries)?;
    let builtins = sysroot.join("compiler_builtins.rs");
    fs::write(&builtins, COMPILER_BUILTINS).at(&builtins)?;
    for (name, source) in [("core", core), ("compiler_builtins", builtins)] {
        let mut rustc = library_compiler(name, &source, &sysroot, &libraries)?;
        tool::run(rustc.arg("-Zforce-unstable-if-unmarked"), "compile `core` for the GPU")?;
    }
    fs::write(&finished, "").at(&finished)?;
    Ok(sysroot)
}

/// The command that compiles a library for the GPU, without cargo, into `folder`.
pub fn library_compiler(name: &str, source: &Path, sysroot: &Path, folder: &Path) -> Result<Command> {
    let mut rustc = tool::command("RUSTC")?;
    rustc.arg(source).args(["--crate-name", name, "--crate-type=rlib", "--edition=2024", "--target", TARGET]);
    rustc.args(["-Copt-level=3", "-Cpanic=abort", "--cap-lints=allow"]).args(GPU_FLAGS);
    rustc.arg("--sysroot").arg(sysroot).arg("--out-dir").arg(folder);
    Ok(rustc)
}

fn core_source(toolchain: &Path) -> Result<PathBuf> {
    let core = toolchain.join("lib/rustlib/src/rust/library/core/src/lib.rs");
    if core.exists() { Ok(core) } else { Err(Error::NoRustSource(core)) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn missing_source_gets_the_command_that_installs_it() {
        let error = super::core_source(env!("CARGO_MANIFEST_DIR").as_ref()).unwrap_err();
        assert!(error.to_string().ends_with("rustup component add rust-src"), "{error}");
    }
}
