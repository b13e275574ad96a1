//! Assembles modules for the GPUs that the build names, which spares the driver compiling them on first use.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::error::{Context, Error, Result};
use crate::toolchain;

/// It is a variable, not an option of `Pipelines`, so that it reaches the built-in kernels and dependencies' too.
pub const VARIABLE: &str = "UPTHRUST_CUDA_ARCHS";

/// Puts a `.fatbin` beside each of these files of PTX in `folder` that lacks one, if any GPU is named.
pub fn assemble(folder: &Path, modules: &[PathBuf]) -> Result<()> {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let architectures = architectures(&env::var(VARIABLE).unwrap_or_default());
    if toolchain::write_if_changed(&folder.join("architectures"), &format!("{architectures:?}"))? {
        modules.iter().for_each(|module| _ = fs::remove_file(module.with_extension("fatbin")));
    }
    let lacking =
        modules.iter().filter(|module| !architectures.is_empty() && !module.with_extension("fatbin").exists());
    toolchain::in_parallel(&Vec::from_iter(lacking), |module| assemble_one(module, &architectures)).map(drop)
}

/// The numbers in a list such as `sm_80,sm_90`, or as other build systems spell it. ptxas refuses an unknown one.
fn architectures(list: &str) -> BTreeSet<String> {
    let list = list.to_lowercase().replace("sm_", "").replace('.', "");
    list.split([',', ';', ' ']).filter(|number| !number.is_empty()).map(String::from).collect()
}

fn assemble_one(module: &Path, architectures: &BTreeSet<String>) -> Result<()> {
    // fatbinary splits its paths at commas, so the tools get bare names.
    let (folder, key) = (module.parent().unwrap_or(module), module.file_stem().unwrap_or_default().to_string_lossy());
    let run = |name: &'static str, arguments: &[String]| match toolchain::run(
        Command::new(name).current_dir(folder).args(arguments),
        "make the machine code",
    ) {
        Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::NotFound => Err(Error::NoAssembler(name)),
        result => result.map(drop),
    };
    let cubin = |number| format!("{key}.{number}.cubin");
    let mut packing = vec![format!("--create={key}.fatbin"), "--compress-all".into()];
    for number in architectures {
        run("ptxas", &[format!("-arch=sm_{number}"), format!("{key}.ptx"), "-o".into(), cubin(number)])?;
        packing.push(format!("--image3=kind=elf,sm={number},file={}", cubin(number)));
    }
    run("fatbinary", &packing)?;
    architectures.iter().try_for_each(|number| fs::remove_file(folder.join(cubin(number))).at(folder))
}

#[cfg(test)]
mod tests {
    use super::architectures;

    #[test]
    fn a_list_may_be_spelt_in_any_usual_way() {
        for list in ["sm_80,sm_90", "SM_90, sm_80,", "80;90", "8.0 9.0", "90,80,sm_90"] {
            assert_eq!(Vec::from_iter(architectures(list)), ["80", "90"], "{list}");
        }
        assert!(architectures(" ").is_empty());
    }
}
