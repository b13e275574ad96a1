//! Lists a package's crates, by cargo's rules. `cargo metadata` refuses a package that lies in another's workspace.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::error::Result;
use crate::toolchain::manifest;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Library,
    /// A binary or an example.
    Program,
    /// A test or a benchmark, which always has `cfg(test)`.
    Test,
    /// No real crate: it holds one named module, for whichever crates declare that.
    Module,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub role: Role,
    /// The crate's name.
    pub name: String,
    pub root: PathBuf,
    pub edition: String,
}

/// The manifest's name for each kind of target, the key that stops cargo looking for them, and where it looks.
const KINDS: [(&str, &str, &str, Role); 4] = [
    ("bin", "autobins", "src/bin", Role::Program),
    ("example", "autoexamples", "examples", Role::Program),
    ("test", "autotests", "tests", Role::Test),
    ("bench", "autobenches", "benches", Role::Test),
];

/// The folders and files whose appearance gives a package a new target.
pub fn folders_of_targets() -> impl Iterator<Item = &'static str> {
    KINDS.into_iter().map(|(_, _, folder, _)| folder).chain(["src/lib.rs", "src/main.rs"])
}

impl Target {
    pub fn around(module: &Path) -> Self {
        Self { role: Role::Module, name: "pipelines".into(), root: module.into(), edition: "2024".into() }
    }

    /// How the macros know the crate that they are in.
    pub fn label(&self) -> String {
        match self.role {
            Role::Module => "*".into(),
            Role::Program => format!("{} program", self.name),
            Role::Library | Role::Test => self.name.clone(),
        }
    }

    /// The folder in which the root's modules are.
    pub fn folder(&self) -> &Path {
        let is_a_level_down = self.role == Role::Module && self.root.ends_with("mod.rs");
        self.root.ancestors().nth(1 + usize::from(is_a_level_down)).unwrap_or(&self.root)
    }
}

/// The library comes first.
pub fn find(package: &Path) -> Result<Vec<Target>> {
    let manifest = manifest::read(&package.join("Cargo.toml"))?;
    let setting = |key| manifest.get("package").and_then(|section| section.get(key));
    let package_name = setting("name").and_then(Value::as_str).unwrap_or_default();
    let edition = manifest::edition(package, setting("edition"))?;
    let target = |role, name: &str, root: PathBuf, declared: Option<&Value>| {
        let edition = text(declared, "edition").unwrap_or(&edition).into();
        Some(Target { role, name: name.replace('-', "_"), root: root.canonicalize().ok()?, edition })
    };

    let library = manifest.get("lib");
    let root = package.join(text(library, "path").unwrap_or("src/lib.rs"));
    let mut targets =
        Vec::from_iter(target(Role::Library, text(library, "name").unwrap_or(package_name), root, library));
    // Cargo builds no tests or benchmarks of a package that it has downloaded.
    let kinds = KINDS.into_iter().filter(|&(.., role)| role != Role::Test || !manifest::is_fetched(package));
    for (kind, automatic, folder, role) in kinds {
        let mut found = discovered(&package.join(folder));
        found.extend((kind == "bin").then(|| (package_name.into(), package.join("src/main.rs"))));
        for declared in declared(&manifest, kind) {
            let name = text(Some(declared), "name").unwrap_or_default();
            let usual = found.iter().find(|(own, _)| own == name).map(|(_, root)| root.clone());
            let Some(root) = text(Some(declared), "path").map(|path| package.join(path)).or(usual) else { continue };
            found.retain(|(own, path)| own != name && *path != root);
            targets.extend(target(role, name, root, Some(declared)));
        }
        if setting(automatic).and_then(Value::as_bool) != Some(false) {
            targets.extend(found.into_iter().filter_map(|(name, root)| target(role, &name, root, None)));
        }
    }
    Ok(targets)
}

fn text<'a>(section: Option<&'a Value>, key: &str) -> Option<&'a str> {
    section?.get(key)?.as_str()
}

fn declared<'a>(manifest: &'a Table, kind: &str) -> impl Iterator<Item = &'a Value> {
    manifest.get(kind).and_then(Value::as_array).into_iter().flatten()
}

/// The name and the likely root of each `NAME.rs` and `NAME/main.rs` in a folder.
fn discovered(folder: &Path) -> Vec<(String, PathBuf)> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let named = |path: PathBuf| {
        let root = if path.is_dir() { path.join("main.rs") } else { path.clone() };
        (root.extension()? == "rs" && root.exists()).then_some((path.file_stem()?.to_str()?.into(), root))
    };
    let mut found = Vec::from_iter(paths.filter_map(named));
    found.sort();
    found
}
