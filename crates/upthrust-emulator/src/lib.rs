//! Runs upthrust's GPU kernels, from their own source, on the CPU. Use it through `upthrust::Device::emulator`:
//! this crate's own interface may change in any release.
//!
//! Each GPU thread is a coroutine. A seed decides the order in which blocks start, how many run at once, and how
//! their warps and lanes interleave. A mistake that a GPU would hang on, or get away with, is a [`Hazard`].

mod block;
mod history;
mod shared;
mod thread;

use std::panic::{Location, resume_unwind};
use std::rc::Rc;

use block::{Block, Progress};
use fastrand::Rng;
use thread::Launch;

/// The most blocks that run at once. It is above 32, so that a look-back can need more than one window.
const MOST_RESIDENT_BLOCKS: usize = 40;
/// How often every resident block may poll in vain before that counts as a deadlock.
const IDLE_ROUNDS: usize = 8;

/// The size of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Dimensions {
    /// The blocks of the grid.
    pub blocks: u32,
    /// The threads of a block, a multiple of 32.
    pub threads: u32,
    /// The shared memory of a block.
    pub shared_bytes: u32,
}

/// A mistake in a kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Hazard {
    /// Threads that must meet at a barrier, shuffle or vote did not all reach the same one.
    #[error("block {block} diverged: some threads wait at {place}, and others never get there")]
    Divergence {
        /// The block.
        block: u32,
        /// Where some of its threads wait.
        place: &'static Location<'static>,
    },
    /// Every running block waits for one that is not going to write.
    #[error("deadlock: every running block is waiting for another")]
    Deadlock,
    /// Shared memory was misused.
    #[error("block {block}, thread {thread}: {misuse} at byte {address} of shared memory, from {place}")]
    SharedMemory {
        /// The block.
        block: u32,
        /// The thread.
        thread: u32,
        /// The byte.
        address: u32,
        /// What was wrong.
        misuse: &'static str,
        /// Where the thread was.
        place: &'static Location<'static>,
    },
    /// Two threads of a user's kernel raced on an item of an output.
    #[error("block {block}, thread {thread}: {misuse} in global memory, from {place}")]
    GlobalMemory {
        /// The block of the later thread.
        block: u32,
        /// That thread.
        thread: u32,
        /// What was wrong.
        misuse: &'static str,
        /// Where the thread was.
        place: &'static Location<'static>,
    },
}

/// Runs `kernel` once for each thread of a grid. If a thread panics, the rest go on as far as they would on a GPU, and
/// the panic is passed on at the end.
///
/// ```
/// use upthrust_emulator::{Dimensions, launch};
///
/// let calls = std::cell::Cell::new(0);
/// launch(Dimensions { blocks: 3, threads: 64, shared_bytes: 0 }, 1, &|| calls.set(calls.get() + 1))?;
/// assert_eq!(calls.get(), 192);
/// # Ok::<(), upthrust_emulator::Hazard>(())
/// ```
pub fn launch(dimensions: Dimensions, seed: u64, kernel: &dyn Fn()) -> Result<(), Hazard> {
    let mut rng = Rng::with_seed(seed);
    let mut waiting: Vec<u32> = (0..dimensions.blocks).collect();
    rng.shuffle(&mut waiting);
    let most_resident = if rng.u8(..4) == 0 { MOST_RESIDENT_BLOCKS } else { rng.usize(1..=4) };
    let (mut resident, mut idle_rounds, launch) = (Vec::new(), 0, Rc::<Launch>::default());
    loop {
        while resident.len() < most_resident
            && let Some(number) = waiting.pop()
        {
            resident.push(Block::start(number, dimensions, Rc::clone(&launch), kernel));
        }
        if resident.is_empty() {
            return launch.panic.take().map_or(Ok(()), |payload| resume_unwind(payload));
        }
        rng.shuffle(&mut resident);
        idle_rounds += 1;
        for index in (0..resident.len()).rev() {
            match resident[index].advance(&mut rng)? {
                Progress::Idle => continue,
                Progress::Some => {}
                Progress::Finished => drop(resident.swap_remove(index)),
            }
            idle_rounds = 0;
        }
        if idle_rounds > IDLE_ROUNDS {
            return Err(Hazard::Deadlock);
        }
    }
}

#[cfg(test)]
mod tests;
