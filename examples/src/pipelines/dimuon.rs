//! The selection of `dimuon`: each cut builds on the one before.

use upthrust::prelude::*;

/// A reconstructed muon, in a collider's coordinates.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Muon {
    /// Momentum across the beam, in GeV.
    pub pt: f64,
    /// Pseudorapidity.
    pub eta: f64,
    /// Angle around the beam, in radians.
    pub phi: f64,
    /// Rest mass, in GeV.
    pub mass: f64,
    /// Charge, in units of the proton's.
    pub charge: f64,
}

/// Gathers the muons from their columns, of which `m` is the mass and `q` the charge.
#[pipeline]
pub fn muons(pt: Slice<f64>, eta: Slice<f64>, phi: Slice<f64>, m: Slice<f64>, q: Slice<f64>) -> impl View<Item = Muon> {
    pt.zip(eta).zip(phi).zip(m).zip(q).map(|((((pt, eta), phi), mass), charge)| Muon { pt, eta, phi, mass, charge })
}

/// Every pair of muons within one event.
#[pipeline]
pub fn muon_pairs(events: Rows<Muon>) -> impl Source<Item = (Muon, Muon)> {
    events.each_row().pairs()
}

/// The pairs that one neutral particle could have decayed to.
#[pipeline]
pub fn opposite_charge(events: Rows<Muon>) -> impl Source<Item = (Muon, Muon)> {
    muon_pairs::plan(events).filter(|(a, b)| a.charge * b.charge < 0.0)
}

/// The invariant masses of those pairs, where they are strictly between `low` and `high` GeV.
#[pipeline]
pub fn masses_between(events: Rows<Muon>, low: f64, high: f64) -> impl Source<Item = f64> {
    opposite_charge::plan(events)
        .map(|(a, b)| {
            let energy = |muon: Muon| ((muon.pt * muon.eta.cosh()).powi(2) + muon.mass.powi(2)).sqrt();
            let momenta_dotted = a.pt * b.pt * ((a.phi - b.phi).cos() + a.eta.sinh() * b.eta.sinh());
            (a.mass.powi(2) + b.mass.powi(2) + 2.0 * (energy(a) * energy(b) - momenta_dotted)).sqrt()
        })
        .filter(move |&mass| low < mass && mass < high)
}
