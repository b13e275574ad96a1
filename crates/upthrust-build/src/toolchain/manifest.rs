//! The manifest of the generated crate, which must resolve to the very packages that the host's build uses.

use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::{Table, Value};

use super::float_methods::FloatMethods;
use super::settings::Checks;
use super::tool;
use crate::error::{Context, Error, Result};

const DEVICE_CRATE: &str = "upthrust-device";
const NUM_TRAITS: &str = "num-traits";
/// The device crate and its dependencies.
const LIBRARY_CRATES: [&str; 8] =
    [DEVICE_CRATE, "bytemuck", "cfg-if", "half", "libm", NUM_TRAITS, "rand_core", "zerocopy"];

/// The folder of the workspace that is being built, if it has a lock file and can be found.
pub fn outer_workspace(cache: &Path, package: &Path) -> Option<PathBuf> {
    // A downloaded package with its target folder elsewhere has no other trace of the project than the shell's folder.
    let shell = PathBuf::from(env::var_os("PWD").unwrap_or_default());
    let mut folders = cache.ancestors().chain(package.ancestors()).chain(shell.ancestors());
    let uses_upthrust = |lock: String| lock.contains(&format!("name = \"{DEVICE_CRATE}\""));
    // A downloaded package brings a lock file too, whose versions the outer build has not fetched.
    let is_outer =
        |folder: &&Path| !is_fetched(folder) && fs::read_to_string(folder.join("Cargo.lock")).is_ok_and(uses_upthrust);
    folders.find(is_outer).map(Path::to_owned)
}

/// Whether a package was downloaded, unpacked or vendored.
pub fn is_fetched(package: &Path) -> bool {
    [".cargo-ok", ".cargo-checksum.json", "Cargo.toml.orig"].iter().any(|mark| package.join(mark).exists())
}

/// The profile of the GPU's libraries, as a file for `--config`. That outranks a project's own `[profile.release]` in
/// its `.cargo/config.toml`, which a manifest does not. So it gives every setting, even where that is the default.
pub fn profile(checks: Checks) -> Table {
    let settings = |Checks { debug_assertions, overflow }, level: u8| {
        toml::toml! {
            opt-level = level
            debug = false
            strip = false
            incremental = false
            debug-assertions = debug_assertions
            overflow-checks = overflow
        }
    };
    let for_gpu = |checks| inherit(toml::toml! { codegen-units = 1 }, settings(checks, 3));
    // The checks are for the user's code. The library's own kernels are the same in every profile, and so is what only
    // helps to build them, which is then built once.
    let packages = Table::from_iter(LIBRARY_CRATES.map(|name| (name.into(), for_gpu(Checks::default()).into())));
    let whole = toml::toml! { lto = "fat" panic = "abort" build-override = (settings(Checks::default(), 0)) package = packages };
    toml::toml! { profile.release = (inherit(whole, for_gpu(checks))) }
}

pub fn generate(
    name: &str,
    device_crate: &Path,
    floats: &FloatMethods,
    mut dependencies: Table,
    outer: Option<&Path>,
) -> Result<Table> {
    let mut manifest = toml::toml! {
        cargo-features = ["profile-rustflags"]
        package = { name = name, edition = "2024" }
        lib = { path = "lib.rs" }
        workspace = {}
        profile.release.package.num-traits.rustflags = [(floats.flag_for_num_traits())]
    };
    let mut device_crate = Table::from_iter([("path".into(), path_value(device_crate))]);
    if let Some(outer) = outer {
        manifest.insert("patch".into(), patches(outer, &device_crate.clone().into())?.into());
    }
    // The device crate sets this for upthrust's build script, which passes it on under the same name.
    if env::var("DEP_UPTHRUST_DEVICE_HALF").is_ok_and(|is_on| is_on == "true") {
        device_crate.extend(toml::toml! { features = ["half"] });
        dependencies.insert("half".into(), toml::toml! { version = "2" default-features = false }.into());
    }
    dependencies.insert(DEVICE_CRATE.into(), device_crate.into());
    dependencies.entry("bytemuck").or_insert("1".into());
    let declared = dependencies.get(NUM_TRAITS).and_then(Value::as_table).cloned();
    let num_traits = inherit(toml::toml! { features = ["std"] }, declared.unwrap_or(toml::toml! { version = "0.2" }));
    dependencies.insert(NUM_TRAITS.into(), num_traits.into());
    manifest.insert("dependencies".into(), dependencies.into());
    Ok(manifest)
}

/// The key and the package of each dependency of the generated crate, and its version if the build has several.
pub fn locked_dependencies(manifest: &Table, name: &str, lock: &Path) -> Result<Vec<(String, String, Option<String>)>> {
    let lock = read(lock)?;
    let locked = locked(&lock, name).and_then(|package| package.get("dependencies")?.as_array());
    let version = |package: &str| {
        let mut entries = locked.into_iter().flatten().filter_map(Value::as_str);
        Some(entries.find_map(|entry| entry.strip_prefix(package)?.strip_prefix(' '))?.split(' ').next()?.into())
    };
    let described = entries(manifest.get("dependencies")).map(|(key, entry)| {
        let package = entry.get("package").and_then(Value::as_str).unwrap_or(key);
        (key.clone(), package.into(), version(package))
    });
    Ok(described.collect())
}

fn locked<'a>(lock: &'a Table, name: &str) -> Option<&'a Value> {
    let mut packages = lock.get("package")?.as_array()?.iter();
    packages.find(|package| package.get("name").and_then(Value::as_str) == Some(name))
}

/// The outer workspace's patches, and one that gives dependencies the generated crate's copy of the device crate.
fn patches(outer: &Path, device_crate: &Value) -> Result<Table> {
    let mut patches = Table::new();
    for (source, packages) in entries(read(&outer.join("Cargo.toml"))?.get("patch")) {
        let rebased = entries(Some(packages)).map(|(name, entry)| (name.clone(), from_folder(entry, outer).into()));
        patches.insert(source.clone(), Table::from_iter(rebased).into());
    }
    let lock = read(&outer.join("Cargo.lock"))?;
    if let Some(source) = locked(&lock, DEVICE_CRATE).and_then(|package| package.get("source")?.as_str())
        && let Value::Table(packages) = patches.entry(patch_key(source)).or_insert(Table::new().into())
    {
        packages.insert(DEVICE_CRATE.into(), device_crate.clone());
    }
    Ok(patches)
}

/// What `[patch]` calls a source that a lock file names.
fn patch_key(source: &str) -> &str {
    let url = source.trim_start_matches("git+").trim_start_matches("registry+");
    if url.ends_with("/crates.io-index") { "crates-io" } else { url.split(['?', '#']).next().unwrap_or(url) }
}

/// A dependency as the package declares it, with what it inherits from its workspace.
pub fn declaration(package: &Path, name: &str) -> Result<Table> {
    let manifest = Value::from(read(&package.join("Cargo.toml"))?);
    let mut sections = [&manifest].into_iter().chain(entries(manifest.get("target")).map(|(_, section)| section));
    let entry = sections.find_map(|section| section.get("dependencies")?.get(name));
    let mut own = from_folder(entry.ok_or_else(|| Error::NotADependency(name.into()))?, package);
    own.remove("optional");
    if own.remove("workspace").is_none() {
        return Ok(own);
    }
    let root = workspace_manifest(package)?;
    let workspace = read(&root)?;
    let entry = workspace.get("workspace").and_then(|section| section.get("dependencies")?.get(name));
    let entry = entry.ok_or_else(|| Error::NotADependency(name.into()))?;
    Ok(inherit(own, from_folder(entry, root.parent().unwrap_or(&root))))
}

/// A package's edition, given what its manifest says of that.
pub fn edition(package: &Path, declared: Option<&Value>) -> Result<String> {
    let edition = match declared {
        Some(Value::Table(_)) => {
            let workspace = read(&workspace_manifest(package)?)?;
            workspace.get("workspace").and_then(|section| section.get("package")?.get("edition")).cloned()
        }
        own => own.cloned(),
    };
    Ok(edition.as_ref().and_then(Value::as_str).unwrap_or("2015").into())
}

fn workspace_manifest(package: &Path) -> Result<PathBuf> {
    let mut locate = tool::command("CARGO")?;
    locate.args(["locate-project", "--workspace", "--message-format=plain"]).current_dir(package);
    Ok(tool::run(&mut locate, "find the package's workspace")?.trim_end().into())
}

fn inherit(own: Table, mut inherited: Table) -> Table {
    for (key, value) in own {
        match (inherited.get_mut(&key), value) {
            (Some(Value::Array(features)), Value::Array(more)) => features.extend(more),
            (_, value) => drop(inherited.insert(key, value)),
        }
    }
    inherited
}

/// A dependency's entry in a manifest in `folder`, in a form that means the same anywhere.
fn from_folder(entry: &Value, folder: &Path) -> Table {
    let mut table = entry.as_table().cloned().unwrap_or_else(|| Table::from_iter([("version".into(), entry.clone())]));
    if let Some(path) = entry.get("path").and_then(Value::as_str) {
        table.insert("path".into(), path_value(&folder.join(path)));
    }
    table
}

fn path_value(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}

fn entries(table: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    table.and_then(Value::as_table).into_iter().flatten()
}

pub fn read(file: &Path) -> Result<Table> {
    fs::read_to_string(file).at(file)?.parse().map_err(std::io::Error::other).at(file)
}

#[cfg(test)]
mod tests {
    use super::{declaration, inherit, patch_key};

    #[test]
    fn sources_are_named_as_patches_name_them() {
        assert_eq!(patch_key("git+file:///my%20code/upthrust?branch=main#0123abcd"), "file:///my%20code/upthrust");
        assert_eq!(patch_key("registry+https://example.org/crates.io-index"), "crates-io");
        assert_eq!(patch_key("sparse+https://example.org/index/"), "sparse+https://example.org/index/");
    }

    #[test]
    fn inherited_features_add_up() {
        let inherited = inherit(toml::toml! { features = ["b"] }, toml::toml! { version = "1" features = ["a"] });
        assert_eq!(inherited, toml::toml! { version = "1" features = ["a", "b"] });
    }

    #[test]
    fn a_name_that_is_no_dependency_is_refused() {
        let error = declaration(env!("CARGO_MANIFEST_DIR").as_ref(), "stranger").unwrap_err().to_string();
        assert!(error.starts_with("`stranger` is not under [dependencies]"), "{error}");
    }
}
