//! Tells cargo when to run the build script again.

use std::path::{Path, PathBuf};

use crate::scan::folders_of_targets;

pub fn files<'a>(files: impl IntoIterator<Item = &'a PathBuf>) {
    files.into_iter().for_each(|file| println!("cargo::rerun-if-changed={}", file.display()));
}

/// Has the script run again when the package gets another crate, such as an example.
pub fn new_targets(package: &Path, out_dir: &Path) {
    let paths = folders_of_targets().chain(["Cargo.toml"]).map(|path| package.join(path));
    let (present, missing): (Vec<_>, Vec<_>) = paths.partition(|path| path.exists());
    files(&present);
    until_they_appear(&missing, &out_dir.join("awaited"));
}

/// Cargo runs a script every time if a path that it watches is missing. But in a folder that it watches, it passes over
/// a link to nothing, and follows the link once that leads somewhere.
#[cfg(unix)]
fn until_they_appear(missing: &[PathBuf], folder: &PathBuf) {
    use std::fs::{self, File};
    use std::time::SystemTime;

    let link = || -> std::io::Result<()> {
        _ = fs::remove_dir_all(folder);
        fs::create_dir(folder)?;
        for (number, path) in missing.iter().enumerate() {
            std::os::unix::fs::symlink(path, folder.join(number.to_string()))?;
        }
        // Making the links must not itself count as a change.
        File::open(folder)?.set_modified(SystemTime::UNIX_EPOCH)
    };
    if link().is_ok() {
        files([folder]);
    }
}

/// Elsewhere a link needs privileges, so a package's first example or test is found at its next edit.
#[cfg(not(unix))]
fn until_they_appear(_: &[PathBuf], _: &PathBuf) {}
