//! Lloyd's algorithm for k-means.

use upthrust::prelude::*;
use upthrust::{DeviceSlice, DeviceVec, Result};

use super::draw;

/// A place in eight dimensions.
#[device]
pub type Point = [f32; 8];

/// Moves each centre to the mean of the points that are nearest it, that many times. It also returns how many those were
/// in the last round. A centre that has none stays where it is.
pub fn cluster(
    points: &DeviceSlice<Point>,
    mut centres: DeviceVec<Point>,
    rounds: usize,
) -> Result<(DeviceVec<Point>, DeviceVec<u32>)> {
    let mut sizes = DeviceVec::zeroed(points.device(), centres.len())?;
    for _ in 0..rounds {
        (centres, sizes) = gpu!(|points: Slice<Point>, centres: Slice<Point>| {
            let nearest = move |point: Point| {
                let distance =
                    |centre: Point| (0..8).fold(0.0f32, |sum, axis| (point[axis] - centre[axis]).powi(2) + sum);
                let closer = |best: (usize, f32), next: (usize, f32)| if next.1 < best.1 { next } else { best };
                centres.iter().map(distance).enumerate().fold((0, f32::INFINITY), closer).0
            };
            let add =
                |a: (Point, u32), b: (Point, u32)| (core::array::from_fn(|axis| a.0[axis] + b.0[axis]), a.1 + b.1);
            let totals =
                points.map(move |point| (nearest(point), (point, 1))).reduce_bins(centres.len(), ([0.0; 8], 0), add);
            totals
                .zip(centres)
                .map(|((sum, size), old)| (if size > 0 { sum.map(|sum| sum / size as f32) } else { old }, size))
        })
        .collect()?;
    }
    Ok((centres, sizes))
}

/// A point of one of that many clouds. The first points are one from each.
pub fn generate_point(index: usize, clouds: usize) -> Point {
    let cloud = if index < clouds { index } else { draw(index, 0, clouds as u32) as usize };
    std::array::from_fn(|axis| (40 * draw(cloud, 1 + axis as u32, 10) + draw(index, 9 + axis as u32, 16)) as f32)
}
