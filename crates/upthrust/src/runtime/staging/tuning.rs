//! The numbers that decide the speed of transfers. They were measured on an H100 with 16 CPU cores.

use std::time::Duration;

/// Up to this size a copy is not cut into chunks. An upload goes through a pinned slab of this size, and a contiguous
/// download is left to the driver's own staging.
pub const MOST_UNSTAGED_BYTES: usize = 1 << 20;
/// Small uploads can run ahead of the device by this many slabs.
pub const MOST_UPLOAD_SLABS: usize = 16;
/// From this size on, staging items that are pinned already takes longer than waiting for their upload.
pub const LEAST_PINNED_BYTES: usize = 32 << 10;

/// The first and the last chunk overlap nothing, so a copy has about this many or more, within these sizes.
pub const LEAST_CHUNKS: usize = 8;
pub const LEAST_CHUNK_BYTES: usize = 1 << 20;
pub const MOST_CHUNK_BYTES: usize = 16 << 20;

/// Packing is cut into tasks of this size, or else into this many.
pub const BYTES_PER_TASK: usize = 64 << 10;
pub const SCATTERED_ITEMS_PER_TASK: usize = 256;
pub const MOST_TASKS: usize = 256;

/// The caller works alone for this long, and then wakes a thread for each such share of what is left.
pub const TIME_ALONE: Duration = Duration::from_micros(3);
pub const TIME_PER_THREAD: Duration = Duration::from_micros(20);
/// This many fill the bus.
pub const MOST_THREADS: usize = 16;
