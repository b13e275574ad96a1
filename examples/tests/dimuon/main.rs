//! The `dimuon` command line, end to end, on the default device.

#[path = "../common/mod.rs"]
mod common;
mod counts;
mod input;

use common::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::new("dimuon")
}

fn report(pairs: usize, opposite: usize, in_window: usize) -> String {
    format!("pairs: {pairs}\nopposite charge: {opposite}\nin mass window: {in_window}\n")
}
