//! Writes what the host's macros read: the list of sites, and each one's modules or its mistake.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Failure, Site, Store, watch};
use crate::error::{Context, Result};
use crate::ptx::machine_code;
use crate::scan::Place;
use crate::toolchain::write_if_changed;

pub fn write(folder: &Path, sites: &[Site], failures: &BTreeMap<String, Failure>, store: &Store) -> Result<()> {
    fs::create_dir_all(folder).at(folder)?;
    let (mut written, mut unset_cfgs) = (BTreeSet::new(), BTreeSet::new());
    let mut write = |name: String, text: &str| -> Result<()> {
        let file = folder.join(name);
        if write_if_changed(&file, text)? && file.extension() == Some("ptx".as_ref()) {
            _ = fs::remove_file(file.with_extension("fatbin"));
        }
        written.insert(file);
        Ok(())
    };
    for site in sites {
        if let Some(failure) = failures.get(&site.tag) {
            write(format!("{}.error", site.request()), &failure.report)?;
            continue;
        }
        let (modules, inputs) = store.load(site).ok_or(io::ErrorKind::NotFound.into()).at(site.tag.as_ref())?;
        for (key, module) in modules {
            write(format!("{key}.ptx"), &module.text)?;
            if module.can_panic {
                write(format!("{key}.panics"), "")?;
            }
        }
        watch::files(&inputs.files);
        inputs.variables.iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
        // The site was compiled with others, which may since have stopped testing a condition.
        let is_tested = |cfg: &String| {
            site.reached.iter().any(|piece| cfg.split('=').next().is_some_and(|name| piece.words.contains(name)))
        };
        unset_cfgs.extend(inputs.unset_cfgs.into_iter().filter(|cfg| site.piece.is_none() || is_tested(cfg)));
        unset_cfgs.extend(site.reached.iter().flat_map(|piece| piece.unset_cfgs.clone()));
    }
    write("sites".into(), &list(sites))?;
    remove_others(folder, &written)?;
    machine_code::assemble(
        folder,
        &Vec::from_iter(written.into_iter().filter(|file| file.extension() == Some("ptx".as_ref()))),
    )?;
    println!(
        "cargo::rustc-env=UPTHRUST_UNSET_CFGS={}",
        String::from_iter(unset_cfgs.iter().map(|cfg| format!("{cfg},")))
    );
    println!("cargo::rustc-env=UPTHRUST_SITES={}", folder.join("sites").display());
    println!("cargo::rustc-env=UPTHRUST_PTX_DIR={}", folder.display());
    Ok(())
}

/// A line of the list of sites.
pub fn line(tag: &str, condition: &str, of_crate: &str, start: &Place) -> String {
    format!("{tag}\t{condition}\t{of_crate}\t{start}\n")
}

fn list(sites: &[Site]) -> String {
    let mut tags = BTreeMap::<_, [BTreeSet<&str>; 2]>::new();
    for site in sites {
        if let Some(start) = site.piece.and_then(|piece| piece.start.as_ref()) {
            let outline = site.of.outline;
            tags.entry((outline.target.label(), start)).or_default()[usize::from(outline.is_for_tests)]
                .insert(&site.tag);
        }
    }
    let lines = tags.iter().map(|((label, start), tags)| match &tags.each_ref().map(Vec::from_iter) {
        [plain, test] => match (&plain[..], &test[..]) {
            ([plain], [test]) if plain != test => {
                line(plain, "not(test)", label, start) + &line(test, "test", label, start)
            }
            ([tag], [] | [_]) | ([], [tag]) => line(tag, "all()", label, start),
            // One file is in a crate twice, and its macros cannot tell which copy they are in. They warn of that.
            _ => String::new(),
        },
    });
    lines.collect()
}

/// Removes what earlier builds wrote, but not the machine code of modules that are unchanged.
fn remove_others(folder: &Path, written: &BTreeSet<PathBuf>) -> Result<()> {
    for file in fs::read_dir(folder).at(folder)?.flatten().map(|entry| entry.path()) {
        let made_from =
            if file.extension() == Some("fatbin".as_ref()) { file.with_extension("ptx") } else { file.clone() };
        if file.extension().is_some() && !written.contains(&made_from) {
            fs::remove_file(&file).at(&file)?;
        }
    }
    Ok(())
}
