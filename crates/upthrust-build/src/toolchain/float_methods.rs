//! Builds the device crate's `float` folder, which gives `f32` and `f64` on the GPU the methods that `std` gives them.
//!
//! num-traits forwards `Float` to those methods only under its `std` feature, for which it needs a crate of that name.
//! So the folder is compiled as `std`, but kept out of the sysroot: to every other crate, there is still no `std`.

use std::fs;
use std::path::{Path, PathBuf};

use super::{sysroot, tool};
use crate::error::{Context, Result};

pub struct FloatMethods {
    /// The folder of its source files.
    pub sources: PathBuf,
    /// The folder of the compiled library. Its name changes with the sources, which makes cargo rebuild what uses it.
    library: PathBuf,
}

impl FloatMethods {
    /// The library is built if the sysroot's folder lacks it.
    pub fn ensure(device_crate: &Path, sysroot: &Path) -> Result<Self> {
        let sources = device_crate.join("float");
        let library = sysroot.join(format!("float-{}", tool::fingerprint(contents(&sources)?)));
        let finished = library.join("finished");
        if !finished.exists() {
            let mut rustc = sysroot::library_compiler("std", &sources.join("lib.rs"), sysroot, &library)?;
            tool::run(&mut rustc, "compile the float methods for the GPU")?;
            fs::write(&finished, "").at(&finished)?;
        }
        Ok(Self { sources, library })
    }

    /// The flag that lets a crate name the library.
    pub fn flag_for_num_traits(&self) -> String {
        format!("-Lcrate={}", self.library.display())
    }

    /// The flag that lets a crate load the library, as a dependency of num-traits, but not name it.
    pub fn flag_for_all(&self) -> String {
        format!("-Ldependency={}", self.library.display())
    }
}

/// The bytes of each file in a folder and below it, in a fixed order.
fn contents(folder: &Path) -> Result<Vec<Vec<u8>>> {
    let entries = fs::read_dir(folder).at(folder)?.map(|entry| Ok(entry.at(folder)?.path()));
    let (mut paths, mut files) = (entries.collect::<Result<Vec<_>>>()?, Vec::new());
    paths.sort();
    for path in paths {
        if path.is_dir() {
            files.extend(contents(&path)?);
        } else {
            files.push(fs::read(&path).at(&path)?);
        }
    }
    Ok(files)
}
