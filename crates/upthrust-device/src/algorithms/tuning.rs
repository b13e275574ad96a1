//! The numbers that choose among algorithms. They were measured on an H100.

/// A shorter input takes the merge sort whatever its key, since that needs fewer launches.
pub const SHORTEST_RADIX_SORT: usize = 1 << 15;

/// A scatter of fewer items does not look for repeats in a launch of its own.
pub const FEWEST_MARKED_ITEMS: usize = 1 << 16;

/// The groups whose totals each lane can keep, unless those are wide; and the shared memory that a warp takes for more.
pub const MOST_LANE_GROUPS: usize = 16;
pub const WARP_GROUP_BYTES: usize = 20 << 10;
/// The most groups that are totalled without a sort.
pub const MOST_GROUPS: usize = 4096;

/// The threads among which the columns of a matrix are shared, on a GPU and on the CPU; and the fewest rows of each.
pub const COLUMN_THREADS: [usize; 2] = [1 << 18, 1 << 14];
pub const SHORTEST_BAND: usize = 16;
/// The most bands of a scan, for each warp of the block that goes through their totals.
pub const SCANNED_BANDS_PER_WARP: usize = 512;
/// The rows and the columns from which on a scan has enough work for its blocks without bands.
pub const SMALLEST_UNBANDED_SCAN: (usize, usize) = (256, 3072);
/// The items of a column that a thread reads at a time, unless they are wide.
pub const COLUMN_ITEMS_AT_ONCE: usize = 8;

/// Where rows are shorter on average, sorting them is quicker than picking their least keys by a thread, or by a warp.
pub const SHORTEST_PICKED_ROW: [usize; 2] = [6, 48];
