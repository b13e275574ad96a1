//! Has cargo build the crates that GPU code can use, by way of a generated one that depends on them all.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::float_methods::FloatMethods;
use super::tool::{self, TARGET, write_if_changed};
use super::{Checks, manifest};
use crate::error::{Context, Result};

/// The generated crate, which GPU code knows as `upthrust`. The host's crate of that name has the prelude's operators
/// at its root too.
const FACADE: &str = "#![no_std]\npub use upthrust_device::{prelude::*, *};\n";

pub struct Dependencies {
    /// The compiler's flags that find them.
    pub flags: Vec<String>,
    /// It changes whenever one of them is rebuilt.
    pub fingerprint: String,
    /// The files that went into them, and those that chose their versions and features.
    pub sources: Vec<PathBuf>,
}

/// What they are built from, and how.
pub struct Request<'a> {
    pub package: &'a Path,
    /// The package's own dependencies that GPU code uses.
    pub names: &'a [String],
    pub device_crate: &'a Path,
    pub floats: &'a FloatMethods,
    pub checks: Checks,
    pub rustflags: &'a [String],
}

impl Request<'_> {
    /// `folder` is for the generated crate, whose name is that of the folder.
    pub fn build(&self, cache: &Path, folder: &Path) -> Result<Dependencies> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let outer = manifest::outer_workspace(cache, self.package);
        let declared = |name: &String| Ok((name.clone(), manifest::declaration(self.package, name)?.into()));
        let declared = self.names.iter().map(declared).collect::<Result<_>>()?;
        let generated = manifest::generate(&name, self.device_crate, self.floats, declared, outer.as_deref())?;
        write_if_changed(&folder.join("Cargo.toml"), &generated.to_string())?;
        write_if_changed(&folder.join("profile.toml"), &manifest::profile(self.checks).to_string())?;
        write_if_changed(&folder.join("lib.rs"), FACADE)?;
        // The outer lock file pins the versions that the host uses, which are downloaded already.
        let outer_lock = outer.as_ref().map(|outer| outer.join("Cargo.lock"));
        if let Some(lock) = &outer_lock {
            fs::write(folder.join("Cargo.lock"), fs::read(lock).at(lock)?).at(folder)?;
        }

        let (target_dir, mut cargo) = (cache.join("target"), tool::command("CARGO")?);
        // Cargo finds its settings from where it runs, and those of the project say where vendored crates are.
        cargo
            .current_dir(outer.as_deref().unwrap_or(folder))
            .env("CARGO_ENCODED_RUSTFLAGS", self.rustflags.join("\x1f"));
        // The outer cargo holds the lock of its own `build-dir` until we are done.
        cargo.env("CARGO_TARGET_DIR", &target_dir).env("CARGO_BUILD_BUILD_DIR", &target_dir);
        cargo.args(["build", "--release", "--offline", "--quiet", "--color=never", "--target", TARGET]);
        cargo.arg("--message-format=json-render-diagnostics").arg("--manifest-path").arg(folder.join("Cargo.toml"));
        let messages =
            tool::run(cargo.arg("--config").arg(folder.join("profile.toml")), "compile the GPU's libraries")?;

        let (built, libraries) = (target_dir.join(TARGET).join("release"), libraries(&messages, &target_dir));
        let searched = [built.join("deps"), target_dir.join("release/deps")];
        let mut flags = Vec::from_iter(searched.map(|folder| format!("-Ldependency={}", folder.display())));
        flags.push(format!("--extern=upthrust={}", built.join(format!("lib{name}.rlib")).display()));
        for (key, package, version) in manifest::locked_dependencies(&generated, &name, &folder.join("Cargo.lock"))? {
            let is_it = |library: &&Artifact| library.is_of(&package, version.as_deref());
            if let Some(library) = libraries.iter().find(is_it) {
                let own_name = if key == package { library.crate_name.clone() } else { key.replace('-', "_") };
                flags.push(format!("--extern={own_name}={}", library.file.display()));
            }
        }

        let rule = built.join(format!("lib{name}.d"));
        let mut sources = tool::prerequisites(&fs::read_to_string(&rule).at(&rule)?);
        sources.retain(|source| source.is_absolute() && !source.starts_with(cache));
        sources.push(self.floats.sources.clone());
        if !self.names.is_empty() {
            sources.extend([self.package.join("Cargo.toml")].into_iter().chain(outer_lock));
        }
        let written = |library: &Artifact| fs::metadata(&library.file).and_then(|file| file.modified()).ok();
        let versions = Vec::from_iter(libraries.iter().map(|library| (&library.file, written(library))));
        Ok(Dependencies { flags, fingerprint: tool::fingerprint(versions), sources })
    }
}

/// A library or a procedural macro that cargo has built.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Artifact {
    file: PathBuf,
    package_id: String,
    crate_name: String,
}

impl Artifact {
    /// An id ends in `#NAME@VERSION`. Or it ends in `#VERSION`, and the name is the last part of its URL's path.
    fn is_of(&self, package: &str, version: Option<&str>) -> bool {
        let (url, last) = self.package_id.rsplit_once('#').unwrap_or_default();
        let name = last.split_once('@').map(|(name, _)| name).or_else(|| url.split('?').next()?.rsplit('/').next());
        name == Some(package) && version.is_none_or(|version| self.package_id.ends_with(version))
    }
}

/// Those that GPU code can name, in a fixed order.
fn libraries(messages: &str, target_dir: &Path) -> Vec<Artifact> {
    let artifact = |message: Value| {
        let is_macro = message["target"]["kind"][0] == "proc-macro";
        let mut files = message["filenames"].as_array()?.iter().filter_map(Value::as_str).map(Path::new);
        let is_for_gpu =
            |file: &Path| file.starts_with(target_dir.join(TARGET)) && file.extension() == Some("rlib".as_ref());
        Some(Artifact {
            file: files.find(|file| is_macro || is_for_gpu(file))?.into(),
            package_id: message["package_id"].as_str()?.into(),
            crate_name: message["target"]["name"].as_str()?.replace('-', "_"),
        })
    };
    let mut found = Vec::from_iter(messages.lines().filter_map(|line| artifact(serde_json::from_str(line).ok()?)));
    found.sort();
    found
}
