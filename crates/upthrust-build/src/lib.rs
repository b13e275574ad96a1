//! Compiles a module of upthrust pipelines to PTX, from a build script, on stable Rust.
//!
//! ```no_run
//! // In the `main` of build.rs:
//! upthrust_build::pipelines("src/pipelines.rs");
//! ```

mod error;
mod float_methods;
mod gpu_crate;
mod machine_code;
mod manifest;
mod ptx;
mod settings;
mod sysroot;
mod tool;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, process};

use error::{Context, Result};
use float_methods::FloatMethods;
use gpu_crate::GpuCrate;
use settings::Checks;

/// Compiles the pipelines of a module, and of its submodules, for the GPU. It does nothing unless `upthrust` has its
/// `cuda` feature on. Call it once; the path is relative to the package.
///
/// The module is compiled on its own, without `std`. It can use `core`, `upthrust::prelude`, `bytemuck` and
/// `num_traits`; [`Pipelines`] adds other crates. It has the package's features, the `--cfg`s of `RUSTFLAGS`, and the
/// profile's debug assertions and overflow checks. Put `#[cfg(not(target_arch = "nvptx64"))]` on what is for the host
/// alone. If the module does not compile, this prints the compiler's messages and ends the build script.
///
/// With `UPTHRUST_CUDA_ARCHS` set to a list such as `sm_80,sm_90`, it also makes machine code for those GPUs, so that
/// their first calls do not wait for the driver's compiler. That needs `ptxas` and `fatbinary` on the `PATH`.
pub fn pipelines(module: impl AsRef<Path>) {
    Pipelines::new(module).compile();
}

/// [`pipelines`], with options.
///
/// ```no_run
/// upthrust_build::Pipelines::new("src/pipelines.rs").dependency("fastrand").compile();
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is built until `compile` is called"]
pub struct Pipelines {
    module: PathBuf,
    dependencies: Vec<String>,
    cfgs: Vec<String>,
    /// An addition that has the overflow checks of the build script's own crate.
    addition: fn(u8, u8) -> u8,
}

impl Pipelines {
    /// The pipelines of a module, whose path is relative to the package.
    pub fn new<P: AsRef<Path>>(module: P) -> Self {
        let addition = settings::addition::<P>;
        Self { module: module.as_ref().into(), dependencies: Vec::new(), cfgs: Vec::new(), addition }
    }

    /// Lets the module use one of the package's dependencies, which may have pipelines of its own. `name` is its key
    /// in `Cargo.toml`. It is built with the features that are listed there, and with those it must be `no_std`.
    pub fn dependency(mut self, name: impl Into<String>) -> Self {
        self.dependencies.push(name.into());
        self
    }

    /// Sets a `cfg` for the package, as `cargo::rustc-cfg` does, and for the GPU's build of the module too. A module
    /// that tests a `cfg` which the build script sets in any other way does not compile.
    ///
    /// ```no_run
    /// upthrust_build::Pipelines::new("src/pipelines.rs").cfg("has_tables").cfg(r#"mode="exact""#).compile();
    /// ```
    pub fn cfg(mut self, cfg: impl Into<String>) -> Self {
        self.cfgs.push(cfg.into());
        self
    }

    /// Does what [`pipelines`] does.
    pub fn compile(self) {
        println!("cargo::rerun-if-changed=build.rs");
        self.cfgs.iter().for_each(|cfg| println!("cargo::rustc-cfg={cfg}"));
        if let Some(device_crate) = env::var_os("DEP_UPTHRUST_DEVICE_CRATE") {
            self.compile_or_exit(device_crate.as_ref(), Checks::of_package(self.addition));
        }
    }

    /// For upthrust's own build script, which has no `upthrust` to ask where the device crate is. The built-in kernels
    /// never panic, so they have no checks in any profile.
    #[doc(hidden)]
    pub fn compile_built_ins(self, device_crate: &Path) {
        self.compile_or_exit(device_crate, Checks::default());
    }

    fn compile_or_exit(&self, device_crate: &Path, checks: Checks) {
        // A dependency of another package's pipelines is being built for the GPU already.
        let is_nested = env::var_os("TARGET").is_some_and(|target| target == tool::TARGET);
        if !is_nested && let Err(error) = compile(self, device_crate, checks) {
            eprintln!("{error}");
            process::exit(1);
        }
    }
}

fn compile(pipelines: &Pipelines, device_crate: &Path, checks: Checks) -> Result<()> {
    let out_dir = PathBuf::from(tool::cargo_variable("OUT_DIR")?);
    let cache = cache_folder(&out_dir);
    fs::create_dir_all(&cache).at(&cache)?;
    let lock = cache.join("lock");
    let guard = File::create(&lock).at(&lock)?;
    guard.lock().at(&lock)?;

    let sysroot = sysroot::ensure(&cache)?;
    let floats = FloatMethods::ensure(device_crate, &sysroot)?;
    let compiled = GpuCrate::write(pipelines, checks, device_crate, &floats, &cache)?.compile(&sysroot, &floats)?;
    let folder = out_dir.join("ptx");
    if folder.exists() {
        fs::remove_dir_all(&folder).at(&folder)?;
    }
    fs::create_dir(&folder).at(&folder)?;
    let mut modules = Vec::new();
    for (key, ptx::Module { text, can_panic }) in ptx::split(&compiled.ptx)? {
        let file = folder.join(format!("{key}.ptx"));
        fs::write(&file, text).at(&file)?;
        if can_panic {
            fs::write(file.with_extension("panics"), "").at(&folder)?;
        }
        modules.push(file);
    }
    machine_code::assemble(&modules)?;
    for source in compiled.sources {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    let unset_cfgs = String::from_iter(compiled.unset_cfgs.iter().map(|cfg| format!("{cfg},")));
    println!("cargo::rustc-env=UPTHRUST_UNSET_CFGS={unset_cfgs}");
    println!("cargo::rustc-env=UPTHRUST_PTX_DIR={}", folder.display());
    Ok(())
}

/// One folder for all packages and profiles of a target directory, so that `core` and the dependencies build once.
fn cache_folder(out_dir: &Path) -> PathBuf {
    let target_dir = out_dir.ancestors().find(|folder| folder.join("CACHEDIR.TAG").exists());
    target_dir.unwrap_or(out_dir).join("upthrust-gpu")
}
