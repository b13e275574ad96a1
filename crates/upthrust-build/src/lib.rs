//! Compiles a module of upthrust pipelines to PTX, from a build script, on stable Rust.
//!
//! ```no_run
//! // In the `main` of build.rs:
//! upthrust_build::pipelines("src/pipelines.rs");
//! ```

mod error;
mod gpu_crate;
mod ptx;
mod sysroot;
mod tool;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, process};

use error::{Context, Result};
use gpu_crate::GpuCrate;

/// Compiles the pipelines of a module, and of its submodules, for the GPU. It does nothing unless `upthrust` has its
/// `cuda` feature on. Call it once; the path is relative to the package.
///
/// The module is compiled on its own, without `std`. It can use `core`, `upthrust::prelude`, `bytemuck` and
/// `num_traits`, and sees the package's features. Put `#[cfg(not(target_arch = "nvptx64"))]` on what is for the host
/// alone. If the module does not compile, this prints the compiler's messages and ends the build script.
pub fn pipelines(module: impl AsRef<Path>) {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("DEP_UPTHRUST_CUDA").is_some() {
        compile_or_exit(module.as_ref());
    }
}

/// [`pipelines`], for upthrust's own build script, which has no dependency to ask about `cuda`.
#[doc(hidden)]
pub fn compile_or_exit(module: &Path) {
    if let Err(error) = compile(module) {
        eprintln!("{error}");
        process::exit(1);
    }
}

fn compile(module: &Path) -> Result<()> {
    let out_dir = PathBuf::from(tool::cargo_variable("OUT_DIR")?);
    let cache = cache_folder(&out_dir);
    fs::create_dir_all(&cache).at(&cache)?;
    let lock = cache.join("lock");
    let guard = File::create(&lock).at(&lock)?;
    guard.lock().at(&lock)?;

    let compiled = GpuCrate::write(module, &cache)?.compile(&sysroot::ensure(&cache)?)?;
    let folder = out_dir.join("ptx");
    if folder.exists() {
        fs::remove_dir_all(&folder).at(&folder)?;
    }
    fs::create_dir(&folder).at(&folder)?;
    for (key, text) in ptx::split(&compiled.ptx)? {
        let file = folder.join(format!("{key}.ptx"));
        fs::write(&file, text).at(&file)?;
    }
    for source in compiled.sources {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    println!("cargo::rustc-env=UPTHRUST_PTX_DIR={}", folder.display());
    Ok(())
}

/// One folder for all packages and profiles of a target directory, so that `core` and the dependencies build once.
fn cache_folder(out_dir: &Path) -> PathBuf {
    let target_dir = out_dir.ancestors().find(|folder| folder.join("CACHEDIR.TAG").exists());
    target_dir.unwrap_or(out_dir).join("upthrust-gpu")
}
