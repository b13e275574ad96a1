//! The benchmarks' own pipelines. The inputs are those of `peers/inputs.cuh`.

pub mod accuracy;
pub mod flat;
pub mod graphs;
pub mod mathematics;
pub mod merging;
pub mod trees;

use upthrust::prelude::*;

pub fn scramble(index: usize) -> u32 {
    let spread = (index as u32).wrapping_mul(2_654_435_761);
    (spread ^ (spread >> 15)).wrapping_mul(2_246_822_519)
}

/// A length from 0 to twice the mean.
pub fn random_length(seed: usize, mean: u32) -> u32 {
    (scramble(seed) >> 8) % (2 * mean + 1)
}

/// How the lengths of rows are drawn.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Shape {
    pub mean: u32,
    pub longest: u32,
}

impl Shape {
    /// One row in `k` has at least about `k` items.
    pub const POWER_LAW: Self = Self { mean: 14, longest: 1 << 20 };
    /// One row in 64 has items.
    pub const MOSTLY_EMPTY: Self = Self { mean: 4, longest: 512 };

    pub fn length(self, row: usize) -> u32 {
        match self {
            Self::POWER_LAW => self.longest / (1 + (scramble(row) >> 12)),
            Self::MOSTLY_EMPTY if scramble(row + 1) >> 26 != 0 => 0,
            _ => random_length(row, self.longest / 2),
        }
    }

    /// A start that leaves room for the longest row.
    pub fn start(self, row: usize, len: usize) -> u32 {
        scramble(row + 7) % (len as u32 - self.longest)
    }
}

/// Lengths that are spread evenly around a mean.
impl From<u32> for Shape {
    fn from(mean: u32) -> Self {
        Self { mean, longest: 2 * mean }
    }
}

pub fn scrambled_pair(index: usize) -> u64 {
    u64::from(scramble(2 * index)) | u64::from(scramble(2 * index + 1)) << 32
}

#[pipeline]
pub fn scrambled(len: usize) -> impl View<Item = u32> {
    tabulate(len, scramble)
}

#[pipeline]
pub fn scrambled_pairs(len: usize) -> impl View<Item = u64> {
    tabulate(len, scrambled_pair)
}

#[pipeline]
pub fn random_ranges(rows: usize, len: usize, shape: Shape) -> impl View<Item = (u32, u32)> {
    tabulate(rows, move |row| (shape.start(row, len), shape.length(row)))
}

#[pipeline]
pub fn keep_below(items: Slice<u32>, limit: u32) -> impl Source<Item = u32> {
    items.filter(move |&item| item < limit)
}

#[pipeline]
pub fn split_at_limit(items: Slice<u32>, limit: u32) -> impl Partition<Item = u32> {
    items.partition(move |&item| item < limit)
}

/// A row's two values are the high halves of these words.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
pub struct TableRow(pub [u32; 2]);

/// The numbers of two rows, and the sums of their values.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct PairSums(pub [u32; 4]);

impl PairSums {
    pub fn of((i, TableRow(a)): (usize, TableRow), (j, TableRow(b)): (usize, TableRow)) -> Self {
        Self([i as u32, j as u32, (a[0] >> 16) + (b[0] >> 16), (a[1] >> 16) + (b[1] >> 16)])
    }
}

#[pipeline]
pub fn heavy_pairs(rows: Slice<TableRow>, least: u32) -> impl Source<Item = PairSums> {
    rows.enumerate()
        .pairs()
        .map(|(a, b)| PairSums::of(a, b))
        .filter(move |pair| pair.0[2] >= least && pair.0[3] >= least)
}

#[pipeline]
pub fn run_keys(len: usize) -> impl View<Item = u32> {
    tabulate(len, |position| (position / 16) as u32)
}

/// A small whole number, so that sums of products are exact in any order.
pub fn small_float(seed: usize) -> f32 {
    (scramble(seed) >> 28) as f32
}

/// The column of an entry: near its row, as in a mesh.
pub fn column_of(row: usize, entry: usize, side: usize) -> u32 {
    ((row + (scramble(entry) >> 8) as usize % 1024) % side) as u32
}

#[pipeline]
pub fn small_floats(len: usize) -> impl View<Item = f32> {
    tabulate(len, small_float)
}

#[pipeline]
pub fn banded_columns(rows: Segments) -> impl View<Item = u32> {
    let entries = counting(0..rows.total()).in_rows(rows).enumerate().items();
    entries.map(move |((row, _), entry)| column_of(row, entry, rows.len()))
}

#[pipeline]
pub fn sparse_product(matrix: Rows<f32>, columns: Slice<u32>, x: Slice<f32>) -> impl Totals<Item = f32> {
    let products = matrix.values().zip(x.permute(columns)).map(|(entry, x)| entry * x);
    products.in_rows(matrix.segments()).reduce(0.0, |a, b| a + b)
}
