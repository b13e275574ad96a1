//! Two whole programs, composed from the public API.

use upthrust::{DeviceSlice, DeviceVec, Jagged, Result};
use upthrust_tests::pipelines::applications::*;

use crate::support::*;

/// The rows of the five-point Laplacian of a square grid, as `(column, entry)`.
fn laplacian(side: usize) -> Vec<Vec<(u32, f64)>> {
    let row = |cell: usize| {
        let (x, y) = (cell % side, cell / side);
        let around = [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)];
        let inside = around.into_iter().filter(|&(x, y)| x < side && y < side);
        inside.map(|(x, y)| ((y * side + x) as u32, -1.0)).chain([(cell as u32, 4.0)]).collect()
    };
    (0..side * side).map(row).collect()
}

/// Solves `matrix * x = b`, and says how many steps that took.
fn conjugate_gradients(
    matrix: &Jagged<f64>,
    columns: &DeviceSlice<u32>,
    b: &DeviceSlice<f64>,
) -> Result<(DeviceVec<f64>, usize)> {
    let (mut x, mut product) = (DeviceVec::zeroed(b.device(), b.len())?, DeviceVec::zeroed(b.device(), b.len())?);
    let (mut residual, mut direction) = (b.to_device_vec()?, b.to_device_vec()?);
    let (mut error, mut steps) = (residual.dot(&residual)?, 0);
    while error > 1e-20 && steps < b.len() {
        sparse_product(matrix, columns, &direction).write_to(&mut product)?;
        let stride = error / direction.dot(&product)?;
        blend(stride, &direction, 1.0, &mut x).run()?;
        blend(-stride, &product, 1.0, &mut residual).run()?;
        let last_error = std::mem::replace(&mut error, residual.dot(&residual)?);
        blend(1.0, &residual, error / last_error, &mut direction).run()?;
        steps += 1;
    }
    Ok((x, steps))
}

on_every_device! {
    fn conjugate_gradients_solve_a_poisson_problem(device) {
        let side = if is_slow(device) { 12 } else { 60 };
        let (rows, solution) = (laplacian(side), small_numbers::<f64>(side * side, 1));
        let b = Vec::from_iter(rows.iter().map(|row| row.iter().map(|&(column, entry)| entry * solution[column as usize]).sum::<f64>()));
        let matrix = Jagged::from_rows(device, rows.iter().map(|row| Vec::from_iter(row.iter().map(|pair| pair.1))))?;
        let columns = upload(device, &Vec::from_iter(rows.iter().flatten().map(|pair| pair.0)));
        let (x, steps) = conjugate_gradients(&matrix, &columns, &upload(device, &b))?;
        assert!(steps < 5 * side, "{steps} steps");
        for (actual, expected) in x.to_vec()?.into_iter().zip(solution) {
            assert!((actual - expected).abs() < 1e-8, "{actual}, expected {expected}");
        }
        assert!(device.counters().allocations < 20, "the loop allocates");
    }

    fn a_grid_of_cells_finds_every_particles_neighbours(device) {
        let (len, side, radius) = (if is_slow(device) { 400 } else { 3000 }, 6, 0.15);
        // Squaring crowds one corner, and leaves some cells empty.
        let host = Vec::from_iter(random::<[u16; 3]>(len, 1).into_iter().map(|point| point.map(|at| (f32::from(at) / 65_536.0).powi(2))));
        let points = upload(device, &host);
        let numbers = DeviceVec::sequence(device, 0u32, 1, len)?;
        let cells = numbers.group_into_rows(&*cells_of(&points, side).collect()?, side.pow(3))?;
        let mut found = neighbours(&points, &cells, side, radius).collect_rows()?.to_rows()?;
        found.iter_mut().for_each(|row| row.sort_unstable());
        let near = |own: usize| Vec::from_iter((0..len as u32).filter(|&other| own != other as usize && are_neighbours(host[own], host[other as usize], radius)));
        assert_same(&found, &Vec::from_iter((0..len).map(near)));
        assert!(found.concat().len() > 5 * len);
    }
}
