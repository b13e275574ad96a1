//! The method for a matrix that stays on the host, while two blocks of its lines at a time visit the device.
//!
//! The small matrix where those lines cross is swept there, which gathers all its rotations into one square of
//! vectors. The rest of the lines then stream through that square, as many columns at a time as fit.

use std::ops::Range;

use anyhow::{Result, ensure};
use upthrust::{DenseMatrix, Device, DeviceSlice, DeviceVec, Layout};
use upthrust_examples::pipelines::jacobi::rotated_lines;

use crate::solve::{GRAIN, Method, Problem};
use crate::workspace::Workspace;

pub struct InBlocks<'a> {
    problem: &'a mut Problem,
    memory: DeviceVec<f64>,
    blocks: Vec<Range<usize>>,
}

impl<'a> InBlocks<'a> {
    pub fn new(device: &Device, problem: &'a mut Problem, budget: usize) -> Result<Self> {
        // Less would work, but would take so many transfers that it would seem to hang.
        let order = problem.matrix.order();
        let least = (size_of::<f64>() * order.max(1)).next_multiple_of(GRAIN);
        ensure!(budget >= least, "--device-memory {budget} is too small: order {order} needs at least {least} bytes");

        let room = budget / GRAIN * GRAIN / size_of::<f64>();
        let fits = |&lines: &usize| Workspace { order: 2 * lines, has_vectors: true }.size() <= room;
        let count = order.div_ceil((1..order).take_while(fits).last().unwrap_or(1));
        let blocks = (0..count).map(|block| block * order / count..(block + 1) * order / count).collect();
        Ok(Self { problem, memory: DeviceVec::zeroed(device, room)?, blocks })
    }

    fn visit(&mut self, first: Range<usize>, second: Range<usize>) -> Result<()> {
        let Problem { matrix, vectors, negligible } = &mut *self.problem;
        let (shape, order, lines) = (matrix.shape, matrix.order(), || first.clone().chain(second.clone()));
        // In this order, the pieces make a packed triangle of their own.
        let from_diagonal = |line: usize| {
            [&first, &second]
                .map(|block| shape.symmetric_line(line).slice(line.clamp(block.start, block.end)..block.end))
        };
        let crossing: Vec<Layout> = lines().flat_map(from_diagonal).collect();
        let off_diagonal = |pieces: &[Layout]| pieces[0].indices().chain(pieces[1].indices()).skip(1);
        if crossing.chunks(2).flat_map(off_diagonal).all(|index| matrix.entries[index].abs() <= *negligible) {
            return Ok(());
        }

        let workspace = Workspace { order: first.len() + second.len(), has_vectors: true };
        self.memory.slice_mut(workspace.matrix())?.copy_from_slice_at(&matrix.entries, &crossing)?;
        workspace.reset_vectors(&mut self.memory)?;
        workspace.sweep(&mut self.memory, *negligible)?;
        self.memory.slice(workspace.matrix())?.copy_to_slice_at(&mut matrix.entries, &crossing)?;

        let (rotation, mut room) = self.memory.split_at_mut(workspace.vectors().end)?;
        for columns in [0..first.start, first.end..second.start, second.end..order] {
            let pieces: Vec<_> = lines().map(|line| shape.symmetric_line(line).slice(columns.clone())).collect();
            rotate_on_device(&mut matrix.entries, &pieces, &rotation, &mut room)?;
        }
        if !vectors.is_empty() {
            let rows: Vec<_> = lines().map(|line| DenseMatrix::row_major(order, order).row(line)).collect();
            rotate_on_device(vectors, &rows, &rotation, &mut room)?;
        }
        Ok(())
    }
}

/// Replaces equally long lines of the host with their product by a rotation.
fn rotate_on_device(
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

impl Method for InBlocks<'_> {
    fn is_diagonal(&mut self) -> Result<bool> {
        let Problem { matrix, negligible, .. } = &*self.problem;
        let mut off_diagonal = (0..matrix.order()).flat_map(|row| matrix.shape.row(row).indices().skip(1));
        Ok(off_diagonal.all(|index| matrix.entries[index].abs() <= *negligible))
    }

    fn sweep(&mut self) -> Result<()> {
        for first in 0..self.blocks.len() {
            for second in first + 1..self.blocks.len() {
                self.visit(self.blocks[first].clone(), self.blocks[second].clone())?;
            }
        }
        Ok(())
    }
}
