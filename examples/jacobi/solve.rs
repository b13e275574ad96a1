//! Chooses where the matrix lives, sweeps until it is diagonal, and puts the results in order.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use upthrust::Device;
use upthrust_examples::report;

use crate::in_blocks::InBlocks;
use crate::matrix::{SymmetricMatrix, zeros};
use crate::resident::Resident;

/// A device hands out memory in multiples of this many bytes.
pub const GRAIN: usize = 256;
/// Sweeps that take longer are reported.
const SLOW_SWEEP: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Limits {
    pub device_bytes: Option<usize>,
    pub sweeps: usize,
}

/// What the host holds.
pub struct Problem {
    pub matrix: SymmetricMatrix,
    /// Row by row, the vectors that go with the matrix's diagonal. Empty if they are not wanted.
    pub vectors: Vec<f64>,
    /// An entry no larger than this counts as zero.
    pub negligible: f64,
}

/// A way to bring the rotations and the matrix together.
pub trait Method {
    fn is_diagonal(&mut self) -> Result<bool>;
    /// Rotates every pair of lines at least once.
    fn sweep(&mut self) -> Result<()>;
}

pub struct Spectrum {
    /// Each eigenvalue with the row of its vector, ascending.
    ranked: Vec<(f64, usize)>,
    vectors: Vec<f64>,
    pub sweeps: usize,
}

impl Spectrum {
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.ranked.iter().map(|&(value, _)| value)
    }

    /// The vectors in the order of the values, if they were wanted.
    pub fn vectors(&self) -> Vec<&[f64]> {
        let order = self.ranked.len();
        self.ranked.iter().filter_map(|&(_, row)| self.vectors.get(row * order..(row + 1) * order)).collect()
    }
}

pub fn spectrum(device: &Device, mut matrix: SymmetricMatrix, wants_vectors: bool, limits: Limits) -> Result<Spectrum> {
    let order = matrix.order();
    let largest = matrix.entries.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    let scale = safe_scale(largest);
    matrix.entries.iter_mut().for_each(|entry| *entry *= scale);
    let mut vectors = zeros(if wants_vectors { order * order } else { 0 })?;
    vectors.iter_mut().step_by(order + 1).for_each(|entry| *entry = 1.0);
    let mut problem = Problem { matrix, vectors, negligible: largest * scale * f64::EPSILON };

    device.set_memory_cap(limits.device_bytes);
    let sweeps = match limits.device_bytes.filter(|&budget| budget < Resident::bytes(&problem)) {
        Some(budget) => converge(&mut InBlocks::new(device, &mut problem, budget)?, limits.sweeps)?,
        None => {
            let mut resident = Resident::new(device, &problem).context("try a smaller --device-memory")?;
            let sweeps = converge(&mut resident, limits.sweeps)?;
            resident.download(&mut problem)?;
            sweeps
        }
    };

    // Adding zero turns -0 into 0.
    let mut ranked: Vec<_> = problem.matrix.diagonal().into_iter().map(|value| value / scale + 0.0).zip(0..).collect();
    ensure!(ranked.iter().all(|(value, _)| value.is_finite()), "an eigenvalue is too large for a 64-bit float");
    ranked.sort_by(|left, right| left.0.total_cmp(&right.0));
    problem.vectors.chunks_mut(order.max(1)).for_each(fix_sign);
    Ok(Spectrum { ranked, vectors: problem.vectors, sweeps })
}

/// A power of two that keeps sums of entries from overflowing, and negligible ones from underflowing.
fn safe_scale(largest: f64) -> f64 {
    match largest {
        1e280.. => 2f64.powi(-100),
        ..1e-280 => 2f64.powi(200),
        _ => 1.0,
    }
}

/// Returns the number of sweeps.
fn converge(method: &mut impl Method, most_sweeps: usize) -> Result<usize> {
    let (mut sweeps, mut since) = (0, Instant::now());
    while !method.is_diagonal()? {
        ensure!(sweeps < most_sweeps, "the rotations did not converge within --max-sweeps {most_sweeps}");
        if sweeps > 0 && since.elapsed() > SLOW_SWEEP {
            report::note(format_args!("sweep {sweeps} took {:.1?}", since.elapsed()));
        }
        (sweeps, since) = (sweeps + 1, Instant::now());
        method.sweep()?;
    }
    Ok(sweeps)
}

/// Makes the component of greatest magnitude positive.
fn fix_sign(vector: &mut [f64]) {
    let sign = vector.iter().max_by(|left, right| left.abs().total_cmp(&right.abs())).map_or(1.0, |most| most.signum());
    vector.iter_mut().for_each(|component| *component = *component * sign + 0.0);
}
