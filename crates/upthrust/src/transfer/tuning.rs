//! The numbers that decide the speed of transfers. They were measured on an H100 with 16 CPU cores.

/// Up to this size, an upload does better through the driver's own staging.
pub const MOST_UNSTAGED_BYTES: usize = 1 << 20;
/// The sizes between which a staged chunk follows the size of the copy.
pub const LEAST_CHUNK_BYTES: usize = 256 << 10;
pub const MOST_CHUNK_BYTES: usize = 2 << 20;
/// This many threads fill the bus.
pub const MOST_STAGING_THREADS: usize = 8;

/// The least work that repays waking another thread.
pub const BYTES_PER_TASK: usize = 1 << 20;
pub const SCATTERED_ITEMS_PER_TASK: usize = 1 << 14;

pub fn knob(name: &str, default: usize) -> usize {
    static ALL: std::sync::LazyLock<Vec<(String, usize)>> = std::sync::LazyLock::new(|| {
        std::env::vars().filter_map(|(k, v)| Some((k.strip_prefix("K_")?.to_owned(), v.parse().ok()?))).collect()
    });
    ALL.iter().find(|(k, _)| k == name).map_or(default, |p| p.1)
}
