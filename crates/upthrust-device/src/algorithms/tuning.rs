//! The numbers that choose among algorithms. They were measured on an H100.

/// A shorter input takes the merge sort whatever its key, since that needs fewer launches.
pub const SHORTEST_RADIX_SORT: usize = 1 << 15;
