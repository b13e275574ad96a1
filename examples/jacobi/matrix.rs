//! A symmetric matrix on the host.

use anyhow::{Result, anyhow};
use upthrust::PackedTriangle;
use upthrust_examples::pipelines::jacobi::triangle;

/// One triangle of it, packed.
pub struct SymmetricMatrix {
    pub shape: PackedTriangle,
    pub entries: Vec<f64>,
}

impl SymmetricMatrix {
    pub fn zero(order: usize) -> Result<Self> {
        Ok(Self { shape: triangle(order), entries: zeros(triangle(order).len())? })
    }

    pub fn order(&self) -> usize {
        self.shape.order()
    }

    /// Sets an entry and its mirror image, if there is such a cell.
    pub fn set(&mut self, row: usize, column: usize, value: f64) {
        if let Some(index) = self.shape.symmetric_index(row, column) {
            self.entries[index] = value;
        }
    }

    pub fn diagonal(&self) -> Vec<f64> {
        self.shape.diagonal().indices().map(|index| self.entries[index]).collect()
    }
}

pub fn zeros(len: usize) -> Result<Vec<f64>> {
    let mut numbers = Vec::new();
    numbers.try_reserve_exact(len).map_err(|_| anyhow!("the host has no memory for {len} numbers"))?;
    numbers.resize(len, 0.0);
    Ok(numbers)
}
