//! Sweeps a symmetric matrix that is on the device.

use std::ops::Range;

use upthrust::{DeviceSlice, Result};
use upthrust_examples::pipelines::jacobi::*;

/// Where things lie in one allocation, so that none of a small budget is lost to padding: the vectors, if there are
/// any, and the matrix; a second place for both; and the cosines and the sines of a round.
#[derive(Clone, Copy)]
pub struct Workspace {
    pub order: usize,
    pub has_vectors: bool,
}

impl Workspace {
    pub fn vectors(self) -> Range<usize> {
        0..if self.has_vectors { self.order * self.order } else { 0 }
    }

    pub fn matrix(self) -> Range<usize> {
        self.vectors().end..self.vectors().end + triangle(self.order).len()
    }

    /// The numbers in all.
    pub fn size(self) -> usize {
        2 * (self.matrix().end + self.order)
    }

    pub fn reset_vectors(self, memory: &mut DeviceSlice<f64>) -> Result<()> {
        if self.has_vectors {
            identity(&memory.device().clone(), self.order).write_to(&mut memory.slice_mut(self.vectors())?)?;
        }
        Ok(())
    }

    /// Queues a round for each sum, and so rotates every pair of lines. It does not wait.
    pub fn sweep(self, memory: &mut DeviceSlice<f64>) -> Result<()> {
        let (mut current, mut rest) = memory.split_at_mut(self.matrix().end)?;
        let (mut next, mut angles) = rest.split_at_mut(self.matrix().end)?;
        let mut angles = angles.slice_mut(..2 * self.order)?;
        let (mut cosines, mut sines) = angles.split_at_mut(self.order)?;
        let (mut current, mut next) = (&mut *current, &mut *next);
        // An even number of rounds leaves the results where they started.
        for number in 0..self.order.next_multiple_of(2) {
            let round = Round { order: self.order, sum: number % self.order };
            let (vectors, matrix) = current.split_at(self.matrix().start)?;
            let (mut next_vectors, mut next_matrix) = next.split_at_mut(self.matrix().start)?;
            rotations(&matrix, round).write_to((&mut cosines, &mut sines))?;
            rotated_matrix(&matrix, &cosines, &sines, round).write_to(&mut next_matrix)?;
            if self.has_vectors {
                rotated_vectors(&vectors, &cosines, &sines, round).write_to(&mut next_vectors)?;
            }
            (current, next) = (next, current);
        }
        Ok(())
    }
}
