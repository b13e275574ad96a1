//! Chooses where the matrix lives, has it made diagonal, and puts the results in order.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use upthrust::Device;
use upthrust_examples::pipelines::jacobi::triangle;
use upthrust_examples::report;

use crate::Args;
use crate::workspace::Workspace;

/// A device hands out memory in multiples of this many bytes.
pub const GRAIN: usize = 256;

/// What the host holds.
pub struct Problem {
    pub order: usize,
    /// One half of the matrix, packed as [`triangle`] says.
    pub matrix: Vec<f64>,
    /// Row by row, the vectors that go with the matrix's diagonal. Empty if they are not wanted.
    pub vectors: Vec<f64>,
}

impl Problem {
    pub fn workspace(&self) -> Workspace {
        Workspace { order: self.order, has_vectors: !self.vectors.is_empty() }
    }

    /// The eigenvalues, ascending, each with its line of the matrix.
    pub fn solve(&mut self, device: &Device, args: &Args) -> Result<Vec<(f64, usize)>> {
        // A power of two keeps sums of large entries from overflowing, and products of small ones from underflowing.
        let scale = match self.matrix.iter().fold(0.0, |largest, entry| entry.abs().max(largest)) {
            1e300.. => 2f64.powi(-20),
            ..1.0 => 2f64.powi(900),
            _ => 1.0,
        };
        self.matrix.iter_mut().for_each(|entry| *entry *= scale);
        self.vectors = vec![0.0; if args.vectors.is_some() { self.order * self.order } else { 0 }];
        self.vectors.iter_mut().step_by(self.order + 1).for_each(|entry| *entry = 1.0);

        // The test for convergence takes a few small blocks, and a few bytes for each thousand entries.
        let needed = size_of::<f64>() * self.workspace().size() + 4 * GRAIN + self.matrix.len() / 32;
        let (started, mut sweeps) = (Instant::now(), Sweeps { count: 0, most: args.max_sweeps, latest: None });
        device.set_memory_cap(args.device_memory);
        match args.device_memory.filter(|&budget| budget < needed) {
            Some(budget) => crate::in_blocks::rotate(device, self, &mut sweeps, budget)?,
            None => crate::rotate_on_device(device, self, &mut sweeps)?,
        }
        let (time, counters) = (started.elapsed(), device.counters());
        let usage = format!("{} bytes of device memory, {} uploads", counters.peak_bytes, counters.uploads);
        report::note(format_args!("order {}: {} sweeps in {time:.1?}; {usage}", self.order, sweeps.count));

        // Adding zero turns -0 into 0.
        let diagonal = triangle(self.order).diagonal();
        let mut ranked = Vec::from_iter(diagonal.indices().map(|index| self.matrix[index] / scale + 0.0).zip(0..));
        ensure!(ranked.iter().all(|(value, _)| value.is_finite()), "an eigenvalue is too large for a 64-bit float");
        ranked.sort_by(|left, right| left.0.total_cmp(&right.0));
        Ok(ranked)
    }

    /// The eigenvector of a line, turned so that its component of greatest magnitude is positive.
    pub fn vector(&self, line: usize) -> impl Iterator<Item = f64> {
        let vector = &self.vectors[line * self.order..][..self.order];
        let sign = vector.iter().max_by(|a, b| a.abs().total_cmp(&b.abs())).map_or(1.0, |most| most.signum());
        vector.iter().map(move |component| component * sign + 0.0)
    }
}

/// Counts the sweeps, each of which rotates every pair of lines at least once, and reports the slow ones.
pub struct Sweeps {
    count: usize,
    most: usize,
    latest: Option<Instant>,
}

impl Sweeps {
    pub fn begin(&mut self) -> Result<()> {
        ensure!(self.count < self.most, "the rotations did not converge within --max-sweeps {}", self.most);
        if let Some(took) = self.latest.map(|began| began.elapsed()).filter(|&took| took > Duration::from_secs(1)) {
            report::note(format_args!("sweep {} took {took:.1?}", self.count));
        }
        (self.count, self.latest) = (self.count + 1, Some(Instant::now()));
        Ok(())
    }
}
