//! The steps of conjugate gradients, and neighbour lists through a grid of cells.

use upthrust::prelude::*;

/// A matrix in compressed sparse rows, times a vector.
#[pipeline]
pub fn sparse_product(matrix: Rows<f64>, columns: Slice<u32>, x: Slice<f64>) -> impl Totals<Item = f64> {
    let products = matrix.values().zip(x.permute(columns)).map(|(entry, x)| entry * x);
    products.in_rows(matrix.segments()).reduce(0.0, |a, b| a + b)
}

/// `y = a * x + b * y`
#[pipeline]
pub fn blend(a: f64, x: Slice<f64>, b: f64, y: SliceMut<f64>) -> impl Store {
    y.update_with(x, move |y, x| a * x + b * y)
}

pub type Point = [f32; 3];

#[inline(always)]
pub fn are_neighbours(a: Point, b: Point, radius: f32) -> bool {
    let [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    x * x + y * y + z * z < radius * radius
}

/// The cell of the unit cube at one of the 27 steps from a point's own, which is step 13.
#[inline(always)]
fn cell_near(point: Point, step: usize, side: usize) -> Option<usize> {
    let along = |axis: usize, step: usize| {
        ((point[axis] * side as f32) as usize + step % 3).checked_sub(1).filter(|&at| at < side)
    };
    Some((along(0, step / 9)? * side + along(1, step / 3)?) * side + along(2, step)?)
}

#[pipeline]
pub fn cells_of(points: Slice<Point>, side: usize) -> impl View<Item = usize> {
    points.try_map(move |point| cell_near(point, 13, side).ok_or(Cause::OutOfRange))
}

/// `cells` has the numbers of the points in each cell, whose side must be at least the radius.
#[pipeline]
pub fn neighbours(points: Slice<Point>, cells: Rows<u32>, side: usize, radius: f32) -> impl ByRow<Item = u32> {
    points
        .enumerate()
        .expand(|_| 27, move |(own, point), step| (own, point, cell_near(point, step, side)))
        .filter_map(move |(own, point, cell)| Some((own, point, cells.get(cell?)?)))
        .expand(|(_, _, members)| members.len(), |(own, point, members), rank| (own, point, members[rank]))
        .filter(move |&(own, point, other)| {
            own != other as usize && are_neighbours(point, points[other as usize], radius)
        })
        .map(|(_, _, other)| other)
        .by_row()
}
