//! The crate that is generated around a user's module, and its compilation to one PTX text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::error::{Context, Result};
use crate::float_methods::FloatMethods;
use crate::settings::{self, Checks};
use crate::tool::{self, GPU_FLAGS, TARGET};
use crate::{Pipelines, manifest};

pub struct GpuCrate {
    folder: PathBuf,
    target_dir: PathBuf,
    /// Its features, and the other `cfg`s that only this package has.
    cfgs: Vec<String>,
    /// The files that choose the versions and features of the dependencies that were asked for.
    manifests: Vec<PathBuf>,
}

pub struct Compiled {
    pub ptx: String,
    /// The files that went into it.
    pub sources: Vec<PathBuf>,
    /// The conditions that the module tests and that nothing is known to set.
    pub unset_cfgs: BTreeSet<String>,
}

impl GpuCrate {
    pub fn write(
        pipelines: &Pipelines,
        checks: Checks,
        device_crate: &Path,
        floats: &FloatMethods,
        cache: &Path,
    ) -> Result<Self> {
        let package = PathBuf::from(tool::cargo_variable("CARGO_MANIFEST_DIR")?);
        let module = package.join(&pipelines.module);
        fs::metadata(&module).at(&module)?;
        let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let features = features.split_terminator(',').map(|feature| format!("feature=\"{feature}\""));
        let cfgs = Vec::from_iter(features.chain(pipelines.cfgs.iter().cloned()));
        let name = format!("pipelines_{}", tool::fingerprint((&module, &cfgs, checks, settings::cfgs_of_rustflags())));
        let folder = cache.join(&name);
        fs::create_dir_all(&folder).at(&folder)?;
        let outer = manifest::outer_workspace(cache, &package);
        let declared = |name: &String| Ok((name.clone(), manifest::declaration(&package, name)?.into()));
        let dependencies = pipelines.dependencies.iter().map(declared).collect::<Result<_>>()?;
        let manifest = manifest::generate(&name, checks, device_crate, floats, dependencies, outer.as_deref())?;
        write_if_changed(&folder.join("Cargo.toml"), &manifest)?;
        write_if_changed(&folder.join("lib.rs"), &crate_root(&module))?;
        // The outer lock file pins the versions that the host uses, which are downloaded already.
        let outer_lock = outer.map(|outer| outer.join("Cargo.lock"));
        if let Some(lock) = &outer_lock {
            fs::write(folder.join("Cargo.lock"), fs::read(lock).at(lock)?).at(&folder)?;
        }
        let mut manifests = Vec::new();
        if !pipelines.dependencies.is_empty() {
            manifests.extend([package.join("Cargo.toml")].into_iter().chain(outer_lock));
        }
        Ok(Self { folder, target_dir: cache.join("target"), cfgs, manifests })
    }

    pub fn compile(&self, sysroot: &Path, floats: &FloatMethods) -> Result<Compiled> {
        let (ptx, common_cfgs) = (self.folder.join("pipelines.ptx"), settings::cfgs_of_rustflags());
        let as_flag = |cfg: &String| format!("--cfg={cfg}");
        // Debug assertions would otherwise bring the checks of `core`'s unsafe functions into every kernel.
        let mut flags = vec![format!("--sysroot={}", sysroot.display()), "-Zub-checks=no".into()];
        // The float methods leave a dependency's import of `Float` unused, which it may have made an error.
        flags.extend([floats.flag_for_all(), "--cap-lints=warn".into()]);
        flags.extend(GPU_FLAGS.map(String::from).into_iter().chain(common_cfgs.iter().map(as_flag)));
        let mut cargo = tool::command("CARGO")?;
        cargo.current_dir(&self.folder).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo.args(["rustc", "--release", "--offline", "--quiet", "--color=never", "--target", TARGET, "--target-dir"]);
        cargo.arg(&self.target_dir).args(["--", "--cap-lints=allow", "--force-warn=unexpected_cfgs"]);
        cargo.arg(format!("--emit=asm={}", ptx.display())).args(self.cfgs.iter().map(as_flag));
        let warnings = tool::run_for_warnings(&mut cargo, "compile the pipelines for the GPU")?;
        let unset_cfgs = settings::unset_cfgs(&warnings, &self.folder, &[&common_cfgs[..], &self.cfgs].concat());

        let name = self.folder.file_name().unwrap_or_default().to_string_lossy();
        let dependencies = self.target_dir.join(TARGET).join("release").join(format!("lib{name}.d"));
        let mut sources = prerequisites(&fs::read_to_string(&dependencies).at(&dependencies)?);
        sources.retain(|source| source.is_absolute() && !source.starts_with(&self.folder));
        sources.extend(self.manifests.iter().chain([&floats.sources]).cloned());
        Ok(Compiled { ptx: fs::read_to_string(&ptx).at(&ptx)?, sources, unset_cfgs })
    }
}

/// `#[path]` goes on a parent module, since on the module itself it would change where submodules are looked for.
fn crate_root(module: &Path) -> String {
    let module = if module.ends_with("mod.rs") { module.parent().unwrap_or(module) } else { module };
    let (parent, name) = (module.parent().unwrap_or(module), module.file_stem().unwrap_or_default().to_string_lossy());
    format!(
        "#![no_std]\n#![feature(abi_ptx)]\nextern crate upthrust_device as upthrust;\n\
         #[path = {parent:?}]\nmod package {{ pub mod {name}; }}\npub use package::{name};\n"
    )
}

/// Writing the same text again would make cargo rebuild.
fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) { Ok(()) } else { fs::write(path, text).at(path) }
}

/// The files on the right of a Makefile rule, in which a backslash escapes a space.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let (_, files) = rule.split_once(": ").unwrap_or_default();
    files.replace("\\ ", "\0").split_whitespace().map(|file| file.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn prerequisites_keep_their_spaces() {
        let files = super::prerequisites("/out/lib\\ a.a: /my\\ crate/a.rs /b.rs\n");
        assert_eq!(files, [Path::new("/my crate/a.rs"), Path::new("/b.rs")]);
    }
}
