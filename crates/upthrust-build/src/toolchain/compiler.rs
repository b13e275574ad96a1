//! Compiles the text of a crate for the GPU. It calls rustc itself, so that several can compile at once.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::dependencies::{Dependencies, Request};
use super::diagnostics::{self, Diagnostic};
use super::float_methods::FloatMethods;
use super::tool::{self, GPU_FLAGS, TARGET};
use super::{Checks, settings, sysroot, version};
use crate::Pipelines;
use crate::error::{Context, Result};

pub struct Compiler {
    /// The folder for all that is kept of this package, with these settings.
    pub folder: PathBuf,
    /// It changes with anything, apart from the text, that bears on the compiler's output.
    pub fingerprint: String,
    /// The files that the dependencies were built from.
    pub sources: Vec<PathBuf>,
    /// The `cfg`s that it sets.
    pub cfgs: Vec<String>,
    flags: Vec<String>,
    /// Two builds of one package, such as an editor's and a terminal's, take turns.
    _lock: File,
}

/// A crate to compile.
pub struct Input<'a> {
    pub name: &'a str,
    pub edition: &'a str,
    pub text: &'a str,
    /// The folder in which its `mod` declarations are looked up.
    pub folder: &'a Path,
    /// The package's library, if it uses that.
    pub library: Option<&'a Library>,
}

pub struct Library {
    pub name: String,
    pub file: PathBuf,
}

pub struct Outcome {
    pub is_success: bool,
    pub diagnostics: Vec<Diagnostic>,
    /// The Makefile rule that names what the compiler read.
    pub rule: String,
}

impl Compiler {
    /// What the compiler calls the text, which it reads from its standard input.
    pub const TEXT: &str = "<anon>";

    /// Builds whichever of `core`, the float methods and the dependencies the cache lacks.
    pub fn prepare(
        package: &Path,
        options: &Pipelines,
        device_crate: &Path,
        checks: Checks,
        cache: &Path,
    ) -> Result<Self> {
        let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let features = features.split_terminator(',').map(|feature| format!("feature=\"{feature}\""));
        let (own_cfgs, common_cfgs) =
            (Vec::from_iter(features.chain(options.cfgs.clone())), settings::cfgs_of_rustflags());
        let identity = (package, &options.modules, &own_cfgs, &common_cfgs, checks);
        let folder = cache.join(format!("package_{}", tool::fingerprint(identity)));
        fs::create_dir_all(&folder).at(&folder)?;
        let (own_lock, _shared_lock) = (lock(&folder)?, lock(cache)?);

        let sysroot = sysroot::ensure(cache)?;
        let floats = &FloatMethods::ensure(device_crate, &sysroot)?;
        let as_flag = |cfg: &String| format!("--cfg={cfg}");
        // Debug assertions would otherwise bring the checks of `core`'s unsafe functions into every kernel.
        let mut flags =
            vec![format!("--sysroot={}", sysroot.display()), "-Zub-checks=no".into(), floats.flag_for_all()];
        flags.extend(GPU_FLAGS.map(String::from).into_iter().chain(common_cfgs.iter().map(as_flag)));
        flags.extend(version::flag_for_intrinsics()?);
        // The float methods leave a dependency's import of `Float` unused, which it may have made an error.
        let rustflags = &[&flags[..], &["--cap-lints=warn".into()]].concat();
        let request = Request { package, names: &options.dependencies, device_crate, floats, checks, rustflags };
        let Dependencies { flags: found_by, fingerprint, sources } = request.build(cache, &folder)?;

        flags.extend(found_by.into_iter().chain(own_cfgs.iter().map(as_flag)).chain(checks.flags()));
        let (fingerprint, cfgs) = (tool::fingerprint((&flags, fingerprint)), [own_cfgs, common_cfgs].concat());
        Ok(Self { folder, fingerprint, sources, cfgs, flags, _lock: own_lock })
    }

    /// Makes a library, for the package's other crates to use.
    pub fn library(&self, input: &Input, scratch: &Path) -> Result<(Outcome, Library)> {
        let library = Library { name: input.name.into(), file: scratch.join(format!("lib{}.rlib", input.name)) };
        let mut rustc = self.command(input, scratch)?;
        rustc.args(["--crate-type=rlib", "--emit=link,dep-info", "-Clinker-plugin-lto"]);
        Ok((run(&mut rustc, input, scratch)?, library))
    }

    /// Only looks for errors.
    pub fn check(&self, input: &Input, scratch: &Path) -> Result<Outcome> {
        run(self.command(input, scratch)?.args(["--crate-type=rlib", "--emit=metadata"]), input, scratch)
    }

    /// Makes PTX, with entries for the `wanted` of the sites that the file `sites` lists.
    pub fn ptx(&self, input: &Input, scratch: &Path, sites: &Path, wanted: &str) -> Result<(Outcome, String)> {
        let mut rustc = self.command(input, scratch)?;
        // A static library with fat LTO puts all the code in one PTX text, with no linker. Without `link` there is no LTO.
        rustc.args(["--crate-type=staticlib", "--emit=asm,link,dep-info", "-Clto=fat"]);
        let outcome = run(rustc.env("UPTHRUST_SITES", sites).env("UPTHRUST_WANTED", wanted), input, scratch)?;
        let file = scratch.join(format!("{}.s", input.name));
        let ptx = if outcome.is_success { fs::read_to_string(&file).at(&file)? } else { String::new() };
        Ok((outcome, ptx))
    }

    fn command(&self, input: &Input, scratch: &Path) -> Result<Command> {
        fs::create_dir_all(scratch).at(scratch)?;
        let mut rustc = tool::command("RUSTC")?;
        rustc.current_dir(input.folder).args(["-", "--crate-name", input.name, "--edition", input.edition]);
        rustc.args(["--target", TARGET, "-Copt-level=3", "-Ccodegen-units=1", "-Cpanic=abort"]).args(&self.flags);
        rustc.args([
            "--error-format=json",
            "--cap-lints=allow",
            "--force-warn=deprecated",
            "--force-warn=unexpected_cfgs",
        ]);
        rustc.args(["--check-cfg=cfg(docsrs, test)", "--check-cfg=cfg(feature, values(any()))"]);
        if let Some(Library { name, file }) = input.library {
            // A program may have its library's name, and the compiler must still tell the two apart.
            rustc.arg(format!("--extern={name}={}", file.display())).arg("-Cmetadata=user");
        }
        // Messages and panics then have whole paths. The flag ends its first path at the last `=`.
        if let Some(folder) = input.folder.to_str().filter(|folder| !folder.contains('=')) {
            rustc.arg(format!("--remap-path-prefix=={folder}"));
        }
        rustc.arg("--out-dir").arg(scratch);
        Ok(rustc)
    }
}

fn run(rustc: &mut Command, input: &Input, scratch: &Path) -> Result<Outcome> {
    let text = scratch.join("crate.rs");
    fs::write(&text, input.text).at(&text)?;
    let output = rustc.stdin(File::open(&text).at(&text)?).output().at(rustc.get_program().as_ref())?;
    let diagnostics = diagnostics::parse(&String::from_utf8_lossy(&output.stderr));
    let rule = fs::read_to_string(scratch.join(format!("{}.d", input.name))).unwrap_or_default();
    Ok(Outcome { is_success: output.status.success(), diagnostics, rule })
}

fn lock(folder: &Path) -> Result<File> {
    let path = folder.join("lock");
    let file = File::create(&path).at(&path)?;
    file.lock().at(&path)?;
    Ok(file)
}
