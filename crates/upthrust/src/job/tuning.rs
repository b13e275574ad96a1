//! The numbers that decide how much memory a job takes before it knows how much it needs.

/// An output may be given this much memory before it has kept anything.
pub const FIRST_BYTES: usize = 16 << 20;
/// After that, it may be given this many times what it has kept.
pub const MOST_GROWTH: usize = 8;
/// A piece is not cut shorter than this for lack of room.
pub const SHORTEST_PIECE: usize = 1 << 12;

/// A stage may always take this much for items that there may not be, so that the host need not wait to count them.
pub const MOST_BYTES_FOR_A_BOUND: usize = 16 << 20;
/// A spill may take this many times the size of the job's arguments for that.
pub const SPILL_BOUND_PER_BYTE_READ: usize = 4;
