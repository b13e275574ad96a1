//! The method for a matrix that stays on the host, while two blocks of its lines at a time visit the device.
//!
//! The small matrix where those lines cross is swept there, which gathers all its rotations into one square of
//! vectors. The rest of the lines then stream through that square, as many columns at a time as fit.

use std::ops::Range;

use anyhow::{Result, ensure};
use upthrust::{DenseMatrix, Device, DeviceSlice, DeviceVec, Layout};
use upthrust_examples::pipelines::jacobi::{is_negligible, rotated_lines, triangle};

use crate::solve::{GRAIN, Problem, Sweeps};
use crate::workspace::Workspace;

pub fn rotate(device: &Device, problem: &mut Problem, sweeps: &mut Sweeps, budget: usize) -> Result<()> {
    // Less would work, but would take so many transfers that it would seem to hang.
    let (order, least) = (problem.order, (size_of::<f64>() * problem.order.max(1)).next_multiple_of(GRAIN));
    ensure!(budget >= least, "--device-memory {budget} is too small: order {order} needs at least {least} bytes");

    let mut memory = DeviceVec::zeroed(device, budget / GRAIN * GRAIN / size_of::<f64>())?;
    let fits = |&lines: &usize| Workspace { order: 2 * lines, has_vectors: true }.size() <= memory.len();
    let count = order.div_ceil((1..order).take_while(fits).last().unwrap_or(1));
    let block = |index| index * order / count..(index + 1) * order / count;
    while !is_diagonal_in(problem, 0..order) {
        sweeps.begin()?;
        for (first, second) in (0..count).flat_map(|first| (first + 1..count).map(move |second| (first, second))) {
            if !is_diagonal_in(problem, block(first).chain(block(second))) {
                visit(problem, &mut memory, block(first), block(second))?;
            }
        }
    }
    Ok(())
}

/// Whether these lines have only negligible entries where they cross each other.
fn is_diagonal_in(problem: &Problem, mut lines: impl Iterator<Item = usize> + Clone) -> bool {
    let at = |row, column| triangle(problem.order).symmetric_index(row, column).map_or(0.0, |at| problem.matrix[at]);
    while let Some(row) = lines.next() {
        if !lines.clone().all(|column| is_negligible(at(row, column), at(row, row), at(column, column))) {
            return false;
        }
    }
    true
}

fn visit(problem: &mut Problem, memory: &mut DeviceVec<f64>, first: Range<usize>, second: Range<usize>) -> Result<()> {
    let (shape, order, lines) = (triangle(problem.order), problem.order, || first.clone().chain(second.clone()));
    // In this order, the pieces make a packed triangle of their own.
    let from_diagonal = |line: usize| {
        [&first, &second].map(|block| shape.symmetric_line(line).slice(line.clamp(block.start, block.end)..block.end))
    };
    let crossing: Vec<Layout> = lines().flat_map(from_diagonal).collect();
    let workspace = Workspace { order: first.len() + second.len(), has_vectors: true };
    memory.slice_mut(workspace.matrix())?.copy_from_slice_at(&problem.matrix, &crossing)?;
    workspace.reset_vectors(memory)?;
    workspace.sweep(memory)?;
    memory.slice(workspace.matrix())?.copy_to_slice_at(&mut problem.matrix, &crossing)?;

    let (rotation, mut room) = memory.split_at_mut(workspace.vectors().end)?;
    for columns in [0..first.start, first.end..second.start, second.end..order] {
        let pieces: Vec<_> = lines().map(|line| shape.symmetric_line(line).slice(columns.clone())).collect();
        multiply(&mut problem.matrix, &pieces, &rotation, &mut room)?;
    }
    if !problem.vectors.is_empty() {
        let rows: Vec<_> = lines().map(|line| DenseMatrix::row_major(order, order).row(line)).collect();
        multiply(&mut problem.vectors, &rows, &rotation, &mut room)?;
    }
    Ok(())
}

/// Replaces equally long lines of the host with their product by a rotation.
fn multiply(
    host: &mut [f64],
    lines: &[Layout],
    rotation: &DeviceSlice<f64>,
    room: &mut DeviceSlice<f64>,
) -> Result<()> {
    let (width, most) = (lines[0].len(), room.len() / (2 * lines.len()));
    for start in (0..width).step_by(most) {
        let columns = start..width.min(start + most);
        let pieces: Vec<_> = lines.iter().map(|line| line.slice(columns.clone())).collect();
        let mut used = room.slice_mut(..2 * lines.len() * columns.len())?;
        let (mut before, mut after) = used.split_at_mut(lines.len() * columns.len())?;
        before.copy_from_slice_at(host, &pieces)?;
        rotated_lines(&before, rotation, lines.len()).write_to(&mut after)?;
        after.copy_to_slice_at(host, &pieces)?;
    }
    Ok(())
}
