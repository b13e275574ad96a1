//! The manifest of the generated crate, which must resolve to the very packages that the host's build uses.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::error::{Context, Error, Result};
use crate::float_methods::FloatMethods;
use crate::settings::Checks;
use crate::tool;

const DEVICE_CRATE: &str = "upthrust-device";
const NUM_TRAITS: &str = "num-traits";
/// The device crate and its dependencies.
const LIBRARY_CRATES: [&str; 4] = [DEVICE_CRATE, "bytemuck", "libm", NUM_TRAITS];

/// The folder of the workspace that is being built, if it has a lock file and can be found.
pub fn outer_workspace(cache: &Path, package: &Path) -> Option<PathBuf> {
    // A downloaded or unpacked package brings a lock file too, whose versions the outer build has not fetched.
    let is_fetched = |folder: &Path| [".cargo-ok", "Cargo.toml.orig"].iter().any(|mark| folder.join(mark).exists());
    let mut folders = cache.ancestors().chain(package.ancestors());
    folders.find(|folder| folder.join("Cargo.lock").exists() && !is_fetched(folder)).map(Path::to_owned)
}

pub fn generate(
    name: &str,
    checks: Checks,
    device_crate: &Path,
    floats: &FloatMethods,
    mut dependencies: Table,
    outer: Option<&Path>,
) -> Result<String> {
    // The checks are for the user's code. The library's own kernels are the same in every profile, and so is what only
    // helps to build them, which is then built once.
    let Checks { debug_assertions, overflow } = checks;
    let unchecked = || toml::toml! { debug-assertions = false overflow-checks = false };
    let mut library = Table::from_iter(LIBRARY_CRATES.map(|name| (name.into(), unchecked().into())));
    let mut with_floats = unchecked();
    with_floats.insert("rustflags".into(), vec![floats.flag_for_num_traits()].into());
    library.insert(NUM_TRAITS.into(), with_floats.into());
    // A static library with fat LTO puts all the code in one PTX text, with no linker.
    let mut manifest = toml::toml! {
        cargo-features = ["profile-rustflags"]
        package = { name = name, edition = "2024" }
        lib = { path = "lib.rs", crate-type = ["staticlib"] }
        workspace = {}

        [profile.release]
        lto = "fat"
        codegen-units = 1
        panic = "abort"
        debug-assertions = debug_assertions
        overflow-checks = overflow
        build-override = (unchecked())
        package = library
    };
    let device_crate = Value::from(Table::from_iter([("path".into(), path_value(device_crate))]));
    if let Some(outer) = outer {
        manifest.insert("patch".into(), patches(outer, &device_crate)?.into());
    }
    dependencies.insert(DEVICE_CRATE.into(), device_crate);
    dependencies.entry("bytemuck").or_insert("1".into());
    let declared = dependencies.get(NUM_TRAITS).and_then(Value::as_table).cloned();
    let num_traits = inherit(toml::toml! { features = ["std"] }, declared.unwrap_or(toml::toml! { version = "0.2" }));
    dependencies.insert(NUM_TRAITS.into(), num_traits.into());
    manifest.insert("dependencies".into(), dependencies.into());
    Ok(manifest.to_string())
}

/// The outer workspace's patches, and one that gives dependencies the generated crate's copy of the device crate.
fn patches(outer: &Path, device_crate: &Value) -> Result<Table> {
    let mut patches = Table::new();
    for (source, packages) in entries(read(&outer.join("Cargo.toml"))?.get("patch")) {
        let rebased = entries(Some(packages)).map(|(name, entry)| (name.clone(), from_folder(entry, outer).into()));
        patches.insert(source.clone(), Table::from_iter(rebased).into());
    }
    let lock = read(&outer.join("Cargo.lock"))?;
    let mut locked = lock.get("package").and_then(Value::as_array).into_iter().flatten();
    let device = locked.find(|package| package.get("name").and_then(Value::as_str) == Some(DEVICE_CRATE));
    if let Some(source) = device.and_then(|package| package.get("source")?.as_str())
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
    let mut locate = tool::command("CARGO")?;
    locate.args(["locate-project", "--workspace", "--message-format=plain"]).current_dir(package);
    let root = PathBuf::from(tool::run(&mut locate, "find the package's workspace")?.trim_end());
    let workspace = read(&root)?;
    let entry = workspace.get("workspace").and_then(|section| section.get("dependencies")?.get(name));
    let entry = entry.ok_or_else(|| Error::NotADependency(name.into()))?;
    Ok(inherit(own, from_folder(entry, root.parent().unwrap_or(&root))))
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

fn read(file: &Path) -> Result<Table> {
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
