//! Turns the sites that a scan has found into modules of PTX, and compiles only those that are not kept from before.
//!
//! A site is a `gpu!`, a `#[pipeline]` or a `#[kernel]`. Its tag is a hash of all that its code depends on. The macros
//! look a site's tag up by its place in the source, in a list that is written here, and then embed its files.

mod batch;
mod copy;
mod mistakes;
mod output;
mod probe;
mod reach;
mod store;
mod watch;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use copy::Crate;
use mistakes::Failure;
use reach::Site;
use store::Store;

use crate::Pipelines;
use crate::error::{Error, Result};
use crate::scan::{self, Outline, Role};
use crate::toolchain::{self, Checks, Compiler, cargo_variable, in_parallel};

/// Starting the compiler costs about as much as this many sites do.
const FEWEST_IN_A_BATCH: usize = 3;

pub fn build(options: &Pipelines, device_crate: &Path, checks: Checks) -> Result<()> {
    let (package, out_dir) =
        (PathBuf::from(cargo_variable("CARGO_MANIFEST_DIR")?), PathBuf::from(cargo_variable("OUT_DIR")?));
    let scan = scan::scan(&package, options)?;
    watch::files(&scan.files);
    if options.is_whole_package {
        watch::new_targets(&package, &out_dir);
    }
    if !scan.outlines.iter().any(Outline::has_sites) {
        return Ok(());
    }
    let compiler = Compiler::prepare(&package, options, device_crate, checks, &cache_folder(&out_dir))?;
    watch::files(&compiler.sources);
    let store = Store::open(&compiler.folder, &scan.files)?;

    let library = scan.outlines.iter().find(|outline| outline.target.role == Role::Library);
    let library = library.map(|outline| probe::settle(Crate::new(outline, None), &compiler, &store)).transpose()?;
    let outlines = Vec::from_iter(scan.outlines.iter().filter(|outline| outline.has_sites()));
    let mut crates =
        in_parallel(&outlines, |outline| probe::settle(Crate::new(outline, library.as_ref()), &compiler, &store))?;
    crates.sort_by_key(|of| (&of.outline.target.root, of.outline.is_for_tests));
    let sites = Vec::from_iter(crates.iter().flat_map(|of| Site::all(of, &compiler)));

    let failures = compile_stale(&sites, &compiler, &store)?;
    if let Some(failure) = failures.values().next().filter(|_| !options.is_whole_package) {
        return Err(Error::Tool { task: "compile the pipelines for the GPU", messages: failure.rendered.clone() });
    }
    output::write(&out_dir.join("ptx"), &sites, &failures, &store)?;
    store.drop_unused()
}

/// Returns why each site that failed did so, by its tag.
fn compile_stale(sites: &[Site], compiler: &Compiler, store: &Store) -> Result<BTreeMap<String, Failure>> {
    let mut seen = HashSet::new();
    let stale = Vec::from_iter(sites.iter().filter(|site| seen.insert(&site.tag) && store.load(site).is_none()));
    // `cargo build -vv` shows this.
    println!("upthrust-build: compiling {} of {} sites", stale.len(), seen.len());
    let mut batches = Vec::new();
    for of_one_crate in stale.chunk_by(|one, next| std::ptr::eq(one.of, next.of)) {
        batches.extend(balanced(of_one_crate, (of_one_crate.len() / FEWEST_IN_A_BATCH).clamp(1, toolchain::jobs())));
    }
    Ok(in_parallel(&batches, |batch| batch::compile(batch, compiler, store))?.into_iter().flatten().collect())
}

/// Deals the sites into batches that should take about as long as each other, the costliest first.
fn balanced<'a, 'b>(sites: &[&'a Site<'b>], count: usize) -> Vec<Vec<&'a Site<'b>>> {
    let cost = |site: &Site| site.piece.map_or(1, |piece| piece.instances);
    let (mut sites, mut batches) = (sites.to_vec(), vec![(0, Vec::new()); count]);
    sites.sort_by_key(|site| Reverse(cost(site)));
    for site in sites {
        if let Some((load, batch)) = batches.iter_mut().min_by_key(|(load, _)| *load) {
            *load += cost(site);
            batch.push(site);
        }
    }
    batches.into_iter().map(|(_, batch)| batch).collect()
}

/// One folder for all packages and profiles of a target directory, so that `core` and the dependencies build once.
fn cache_folder(out_dir: &Path) -> PathBuf {
    let target_dir = out_dir.ancestors().find(|folder| folder.join("CACHEDIR.TAG").exists());
    target_dir.unwrap_or(out_dir).join("upthrust-gpu")
}
