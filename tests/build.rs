//! Compiles this package's pipelines for the GPU, and takes the snippets out of the porting table.

mod porting_table;

use std::path::Path;
use std::{env, fs};

const PORTING_PAGE: &str = "../docs/porting.md";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    upthrust_build::Pipelines::package()
        .module("src/pipelines/mod.rs")
        .dependency("rand")
        .dependency("rand_distr")
        .compile();
    println!("cargo::rerun-if-changed={PORTING_PAGE}");
    let checks = porting_table::checks(&fs::read_to_string(PORTING_PAGE)?);
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("porting.rs"), checks)?)
}
