//! Indices whose step is constant, or changes by one each time, as in a packed triangle.
//!
//! All arithmetic wraps, so that a negative number is just a large one.

use bytemuck::{Pod, Zeroable};

/// The index at rank k is `start + step × k + growth × k(k + 1)/2`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Curve {
    pub start: usize,
    pub step: usize,
    pub growth: usize,
}

impl Curve {
    #[inline(always)]
    pub fn straight(start: usize, step: usize) -> Self {
        Self { start, step, growth: 0 }
    }

    /// Chooses field by field, which keeps both out of a GPU's local memory.
    #[inline(always)]
    pub fn either(is_first: bool, first: Self, second: Self) -> Self {
        let choose = |first, second| if is_first { first } else { second };
        Self {
            start: choose(first.start, second.start),
            step: choose(first.step, second.step),
            growth: choose(first.growth, second.growth),
        }
    }

    /// Where there is growth, the rank must be below 2^32.
    #[inline(always)]
    pub fn at(self, rank: usize) -> usize {
        let triangular = rank.wrapping_mul(rank.wrapping_add(1)) / 2;
        self.start.wrapping_add(self.step.wrapping_mul(rank)).wrapping_add(self.growth.wrapping_mul(triangular))
    }

    /// `len` indices from a rank on, each moved by `shift`.
    pub fn steps(self, rank: usize, shift: usize, len: usize) -> Steps {
        let step = self.step.wrapping_add(self.growth.wrapping_mul(rank + 1));
        Steps { next: self.at(rank).wrapping_add(shift), step, growth: self.growth, len }
    }
}

/// An iterator over a run of indices.
#[derive(Clone, Debug)]
pub struct Steps {
    next: usize,
    step: usize,
    growth: usize,
    len: usize,
}

impl Steps {
    /// A run with a constant step.
    pub fn straight(first: usize, step: isize, len: usize) -> Self {
        Self { next: first, step: step as usize, growth: 0, len }
    }

    /// The first index, if each is one more than the one before.
    #[inline]
    pub fn contiguous_from(&self) -> Option<usize> {
        (self.step == 1 && self.growth == 0).then_some(self.next)
    }
}

impl Iterator for Steps {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        self.len = self.len.checked_sub(1)?;
        let index = self.next;
        (self.next, self.step) = (index.wrapping_add(self.step), self.step.wrapping_add(self.growth));
        Some(index)
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl ExactSizeIterator for Steps {}
