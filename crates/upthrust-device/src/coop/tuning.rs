//! The numbers that decide how quickly tiles hear from each other. They were measured on an H100.

/// The wait, in nanoseconds, before a tile first looks back: polling early only slows the writes it waits for.
pub(crate) const FIRST_POLL_PAUSE: u32 = 800;

/// The nanoseconds between its polls. No other block polls, so it can afford to do so often.
pub(crate) const GATHER_PAUSE: u32 = 32;

/// The wait between polls.
pub(crate) const POLL_PAUSE: u32 = 400;

/// Tiles before this one do not pause first, since a short job is bound by latency.
pub(crate) const UNPAUSED_TILES: usize = 256;

/// The words of those totals that each of its threads fetches at a time.
pub(crate) const WORDS_GATHERED_AT_ONCE: usize = 4;

/// The widest total whose five steps across a warp are unrolled.
pub const WIDEST_UNROLLED_TOTAL: usize = 32;
