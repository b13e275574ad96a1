//! The `jagged_cartesian` command line, end to end, on the default device.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/damage.rs"]
mod damage;
mod json_input;
mod output;
mod parquet_input;
mod product;
mod real_files;

use common::Sandbox;

const BUILT_IN_PRODUCT: &str = "[1,2,3,5]\n[1,2,3,6,7]\n[4,5]\n[4,6,7]\n";

/// One empty row: a product with it prints the other input as it was read.
const UNIT: &str = "unit.json";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new("jagged_cartesian");
    sandbox.write(UNIT, "[[]]");
    sandbox
}
