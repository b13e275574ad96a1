//! The part of `arch` that the emulator's tests write kernels with. It exists only on the host, where a barrier or a
//! vote that some threads miss is an error that the emulator reports. Shuffles are of words alone, since lanes that
//! brought different types to one would get each other's bytes.

pub use super::{
    add_shared, block_idx_x, note_global, pause_between_polls, read_shared, sync_threads, sync_warp, thread_idx_x,
    warp_vote_ballot, write_shared,
};

#[track_caller]
pub fn warp_shuffle_idx(word: u32, lane: u32) -> u32 {
    super::warp_shuffle_idx(word, lane)
}

#[track_caller]
pub fn warp_shuffle_up(word: u32, delta: u32) -> u32 {
    super::warp_shuffle_up(word, delta)
}
