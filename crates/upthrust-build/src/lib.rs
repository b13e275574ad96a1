//! Compiles a package's upthrust closures and pipelines to PTX, from its build script, on stable Rust.
//!
//! ```no_run
//! // In the `main` of build.rs:
//! upthrust_build::compile();
//! ```

mod error;
mod ptx;
mod scan;
mod sites;
mod toolchain;

use std::path::{Path, PathBuf};
use std::{env, process};

use toolchain::Checks;

/// Compiles each `gpu!`, `#[pipeline]` and `#[kernel]` of the package for the GPU, with the `#[device]` items that they
/// use. It looks in the library, the binaries, the examples, the tests and the benchmarks. It does nothing unless
/// `upthrust` has its `cuda` feature on. Call it once.
///
/// GPU code can use `core`, `upthrust::prelude`, `bytemuck` and `num_traits`, and `half` under upthrust's feature of that
/// name; [`Pipelines`] adds other crates. It has the package's features, the `--cfg`s of `RUSTFLAGS`, and the profile's
/// debug assertions and overflow checks. A site is compiled again only when it changes, or something that it uses does.
/// If one does not compile for the GPU, that is an error of the crate that it is in.
///
/// With `UPTHRUST_CUDA_ARCHS` set to a list such as `sm_80,sm_90`, it also makes machine code for those GPUs, so that
/// their first calls do not wait for the driver's compiler. That needs `ptxas` and `fatbinary` on the `PATH`.
#[inline(always)]
pub fn compile() {
    Pipelines::package().compile();
}

/// Does as [`compile`] for one module and its submodules, and does not look at the rest of the package. The path is
/// relative to the package.
///
/// All that is in the module is for the GPU, without `#[device]`. Put `#[cfg(not(target_arch = "nvptx64"))]` on what is
/// for the host alone. If the module does not compile, this prints the compiler's messages and ends the build script.
pub fn pipelines(module: impl AsRef<Path>) {
    Pipelines::new(module).compile();
}

/// [`compile`] or [`pipelines`], with options.
///
/// ```no_run
/// upthrust_build::Pipelines::package().dependency("fastrand").compile();
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is built until `compile` is called"]
pub struct Pipelines {
    is_whole_package: bool,
    modules: Vec<PathBuf>,
    dependencies: Vec<String>,
    cfgs: Vec<String>,
    /// An addition that has the overflow checks of the build script's own crate.
    addition: fn(u8, u8) -> u8,
}

impl Pipelines {
    /// The GPU code of the whole package.
    // Being inlined instantiates the addition in the build script's own crate.
    #[inline(always)]
    pub fn package() -> Self {
        let (modules, dependencies, cfgs) = Default::default();
        Self { is_whole_package: true, modules, dependencies, cfgs, addition: toolchain::addition::<()> }
    }

    /// The pipelines of one module, whose path is relative to the package.
    pub fn new<P: AsRef<Path>>(module: P) -> Self {
        Self { is_whole_package: false, addition: toolchain::addition::<P>, ..Self::package() }.module(module)
    }

    /// Takes all that is in a module's file, and in its submodules, as `#[device]`. Rust allows that attribute only on
    /// a module that is written inline. Pipelines that macros define are compiled only in such a module. After
    /// [`Pipelines::new`] it adds a module that is compiled by itself, as the first is.
    ///
    /// ```no_run
    /// upthrust_build::Pipelines::package().module("src/pipelines.rs").compile();
    /// ```
    pub fn module(mut self, file: impl AsRef<Path>) -> Self {
        self.modules.push(file.as_ref().into());
        self
    }

    /// Lets GPU code use one of the package's dependencies, which may have pipelines of its own. `name` is its key
    /// in `Cargo.toml`. It is built with the features that are listed there, and with those it must be `no_std`.
    pub fn dependency(mut self, name: impl Into<String>) -> Self {
        self.dependencies.push(name.into());
        self
    }

    /// Sets a `cfg` for the package, as `cargo::rustc-cfg` does, and for the GPU's build too. GPU code
    /// that tests a `cfg` which the build script sets in any other way does not compile.
    ///
    /// ```no_run
    /// upthrust_build::Pipelines::package().cfg("has_tables").cfg(r#"mode="exact""#).compile();
    /// ```
    pub fn cfg(mut self, cfg: impl Into<String>) -> Self {
        self.cfgs.push(cfg.into());
        self
    }

    /// Compiles the GPU code, as [`compile`] describes.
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
        let is_nested = env::var_os("TARGET").is_some_and(|target| target == toolchain::TARGET);
        // Documentation needs no GPU code, and docs.rs has little time to spare.
        println!("cargo::rerun-if-env-changed=DOCS_RS");
        if is_nested || env::var_os("DOCS_RS").is_some() {
            return;
        }
        if let Err(error) = sites::build(self, device_crate, checks) {
            eprintln!("{error}{}", toolchain::advice_if_untested());
            process::exit(1);
        }
    }
}
