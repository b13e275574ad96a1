//! Whole programs, each written in the plainest way that the API allows, with generated input.

pub mod kmeans;
pub mod sequential;
pub mod tpch;
pub mod trijet;

/// A number below `bound` that looks random, for one field of one row. The benchmarks' peers draw the same.
fn draw(row: usize, field: u32, bound: u32) -> u32 {
    let bits = (row as u32).wrapping_add(field.wrapping_mul(0x9E37_79B9)).wrapping_mul(0x85EB_CA6B);
    let bits = (bits ^ bits >> 15).wrapping_mul(0xC2B2_AE35);
    ((u64::from(bits ^ bits >> 16) * u64::from(bound)) >> 32) as u32
}
