//! The same programs as plain loops, which the tests and the benchmarks hold the others to.

use std::collections::BTreeMap;

use super::kmeans::Point;
use super::tpch::{HostTables, LineItem};
use super::trijet::{Jet, TOP_MASS};

/// TPC-H's query 1.
pub fn pricing_summary(items: &[LineItem], last_date: u32) -> Vec<([u8; 2], [f64; 6])> {
    let mut groups = BTreeMap::new();
    for item in items.iter().filter(|item| item.ship_date <= last_date) {
        let sums: &mut [f64; 6] = groups.entry([item.return_flag, item.status]).or_default();
        sums[0] += item.quantity;
        sums[1] += item.price;
        sums[2] += item.price * (1.0 - item.discount);
        sums[3] += item.price * (1.0 - item.discount) * (1.0 + item.tax);
        sums[4] += item.discount;
        sums[5] += 1.0;
    }
    groups.into_iter().collect()
}

/// TPC-H's query 3.
pub fn shipping_priority(tables: &HostTables, segment: u8, date: u32) -> Vec<(u32, f64)> {
    let mut revenues = BTreeMap::new();
    for item in &tables.items {
        let order = tables.orders[item.order as usize];
        if tables.segments[order.customer as usize] == segment && order.date < date && date < item.ship_date {
            *revenues.entry(item.order).or_insert(0.0) += item.price * (1.0 - item.discount);
        }
    }
    let mut best = Vec::from_iter(revenues);
    best.sort_by(|a, b| f64::total_cmp(&b.1, &a.1));
    best.into_iter().take(10).collect()
}

/// The transverse momentum and the greatest b-tag of an event's best trijet.
pub fn best_trijet(jets: &[Jet]) -> Option<(f32, f32)> {
    let (mut best, mut least_distance) = (None, f32::INFINITY);
    for k in 0..jets.len() {
        for l in k + 1..jets.len() {
            for m in l + 1..jets.len() {
                let three = [jets[k], jets[l], jets[m]];
                let sum = |part: fn(&Jet) -> f32| three.iter().map(part).sum::<f32>();
                let (transverse, along) =
                    (sum(|jet| jet.x).powi(2) + sum(|jet| jet.y).powi(2), sum(|jet| jet.z).powi(2));
                let distance = ((sum(|jet| jet.energy).powi(2) - transverse - along).max(0.0).sqrt() - TOP_MASS).abs();
                if distance < least_distance {
                    let b_tag = three.iter().map(|jet| jet.b_tag).fold(0.0, f32::max);
                    (best, least_distance) = (Some((transverse.sqrt(), b_tag)), distance);
                }
            }
        }
    }
    best
}

/// One round of k-means: each centre's new place, and the number of its points.
pub fn move_centres(points: &[Point], centres: &[Point]) -> Vec<(Point, u32)> {
    let mut totals = vec![([0.0; 8], 0); centres.len()];
    for point in points {
        let distance = |centre: &Point| centre.iter().zip(point).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
        let distances = centres.iter().map(distance).zip(&mut totals);
        if let Some((_, (sums, size))) = distances.min_by(|a, b| a.0.total_cmp(&b.0)) {
            sums.iter_mut().zip(point).for_each(|(sum, &part)| *sum += f64::from(part));
            *size += 1;
        }
    }
    let mean = |((sums, size), &old): (([f64; 8], u32), &Point)| {
        (if size > 0 { sums.map(|sum| (sum / f64::from(size)) as f32) } else { old }, size)
    };
    totals.into_iter().zip(centres).map(mean).collect()
}

/// Whether two sums of floats agree as far as the order of their terms allows.
pub fn are_near(left: f64, right: f64, precision: f64) -> bool {
    (left - right).abs() <= precision * right.abs()
}
