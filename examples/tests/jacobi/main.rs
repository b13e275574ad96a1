//! The `jacobi` command line, end to end, on the default device.

#[path = "../common/mod.rs"]
mod common;
mod input;
mod spectra;

use common::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::new("jacobi")
}

fn numbers<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<f64> {
    lines.map(|line| line.trim().parse().unwrap()).collect()
}

/// Checks printed eigenvalues, to within a share of the largest magnitude.
#[track_caller]
fn assert_close(printed: &str, expected: &[f64], share: f64) {
    let (actual, largest) = (numbers(printed.lines()), expected.iter().fold(0.0, |most, value| value.abs().max(most)));
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.into_iter().zip(expected) {
        assert!((actual - expected).abs() <= share * largest, "{actual:e} is not {expected:e}");
    }
}
