//! The three counts, against nested loops and against figures known from elsewhere.

use std::f64::consts::PI;

use serde_json::json;

use crate::common::real_file;
use crate::{report, sandbox};

/// pt, eta, phi, mass and charge.
type Muon = [f64; 5];

/// By adding Cartesian four-vectors, which the program does not do.
fn invariant_mass(muons: [Muon; 2]) -> f64 {
    let [a, b] = muons.map(|[pt, eta, phi, mass, _]| {
        let (x, y, z) = (pt * phi.cos(), pt * phi.sin(), pt * eta.sinh());
        [(x * x + y * y + z * z + mass * mass).sqrt(), x, y, z]
    });
    let [energy, x, y, z] = [0, 1, 2, 3].map(|axis| (a[axis] + b[axis]).powi(2));
    (energy - x - y - z).sqrt()
}

#[test]
fn random_events_match_nested_loops_on_the_default_device_and_the_cpu() {
    let mut random = fastrand::Rng::with_seed(3);
    let (mut lines, mut pairs, mut opposite, mut in_window) = (String::new(), 0, 0, 0);
    for event in 0..2000 {
        let len = if event == 700 { 300 } else { random.usize(..6) };
        let mut within = |low, high| low + (high - low) * random.f64();
        let mut muon =
            |_| [within(3.0, 80.0), within(-2.4, 2.4), within(-PI, PI), within(0.0, 9.0), within(-1.0, 1.0).signum()];
        let muons: Vec<Muon> = (0..len).map(&mut muon).collect();
        let [pt, eta, phi, mass, charge] = [0, 1, 2, 3, 4].map(|at| muons.iter().map(|m| m[at]).collect::<Vec<_>>());
        let row = json!({"Muon_pt": pt, "Muon_eta": eta, "Muon_phi": phi, "Muon_mass": mass, "Muon_charge": charge});
        lines += &format!("{row}\n");
        for (i, j) in (0..len).flat_map(|j| (0..j).map(move |i| (i, j))) {
            let (is_opposite, mass) = (charge[i] != charge[j], invariant_mass([muons[i], muons[j]]));
            pairs += 1;
            opposite += usize::from(is_opposite);
            in_window += usize::from(is_opposite && 60.0 < mass && mass < 120.0);
        }
    }
    let sandbox = sandbox();
    sandbox.write("events.jsonl", lines);
    assert_eq!(sandbox.succeeds(&["events.jsonl"]), report(pairs, opposite, in_window));
    assert_eq!(sandbox.succeeds(&["events.jsonl", "--device", "cpu"]), report(pairs, opposite, in_window));
}

#[test]
fn the_built_in_events_hold_one_z_boson() {
    let sandbox = sandbox();
    assert_eq!(sandbox.succeeds(&[]), report(4, 3, 1));
    assert_eq!(sandbox.succeeds(&["-o", "out"]), "");
    assert_eq!(sandbox.read("out"), report(4, 3, 1));
}

#[test]
fn real_collisions_give_the_counts_of_awkward_array() {
    let Some(stem) = real_file("jagged/cms_doublemu_2012_1000") else { return };
    for extension in ["jsonl", "parquet"] {
        assert_eq!(sandbox().succeeds(&[&format!("{stem}.{extension}")]), report(2283, 1263, 151));
    }
}
