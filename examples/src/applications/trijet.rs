//! Query 6 of IRIS-HEP's benchmarks for analysis description languages: in each event, the three jets whose joint mass is
//! nearest that of the top quark.

use upthrust::prelude::*;
use upthrust::{DeviceVec, JaggedTable, Result};

use super::draw;

/// A jet's momentum and energy, in GeV, and how likely it is to come from a b quark.
#[device]
#[derive(Clone, Copy, Debug, Record)]
#[allow(missing_docs, reason = "the fields are named above")]
pub struct Jet {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub energy: f32,
    pub b_tag: f32,
}

/// In GeV.
#[device]
pub const TOP_MASS: f32 = 172.5;

/// For each event that has three jets: the transverse momentum of its best trijet, and the greatest b-tag in that.
pub fn best_trijets(events: &JaggedTable<Jet>) -> Result<(DeviceVec<f32>, DeviceVec<f32>)> {
    gpu!(|events: TableRows<Jet>| {
        let trijets = events.each_row().combinations().map(|[a, b, c]| {
            let (x, y, z, energy) = (a.x + b.x + c.x, a.y + b.y + c.y, a.z + b.z + c.z, a.energy + b.energy + c.energy);
            let mass = (energy * energy - x * x - y * y - z * z).max(0.0).sqrt();
            ((mass - TOP_MASS).abs(), (x * x + y * y).sqrt(), a.b_tag.max(b.b_tag).max(c.b_tag))
        });
        trijets
            .min_of_rows(|a, b| a.0.total_cmp(&b.0))
            .filter_map(|best| best.map(|(_, momentum, b_tag)| (momentum, b_tag)))
    })
    .collect()
}

/// The jets of an event: up to eleven, and a little over three on average. Their numbers are whole, so sums are exact on any processor.
pub fn generate_event(event: usize) -> Vec<Jet> {
    let jet = |rank: u32| {
        let draw = |field, bound| draw(event, 2 + 5 * rank + field, bound) as f32;
        let (x, y, z) = (draw(0, 121) - 60.0, draw(1, 121) - 60.0, draw(2, 241) - 120.0);
        Jet { x, y, z, energy: x.abs() + y.abs() + z.abs() + draw(3, 20), b_tag: draw(4, 256) / 256.0 }
    };
    (0..draw(event, 0, 4) + draw(event, 1, 1000).pow(3) / 111_111_111).map(jet).collect()
}
