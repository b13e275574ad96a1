//! Who last touched a piece of memory, which is enough to find races.

const MOST_THREADS: u32 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

/// How many barriers a block, and each of its warps, has passed.
#[derive(Default)]
pub struct Barriers {
    pub of_block: u32,
    pub of_warps: [u32; 32],
}

/// A thread of the grid, and how many barriers its block and its warp had passed.
#[derive(Clone, Copy)]
pub struct Touch {
    thread: u32,
    block_barriers: u32,
    warp_barriers: u32,
}

impl Touch {
    pub fn new(block: u32, thread: u32, barriers: &Barriers) -> Self {
        Self {
            thread: block.wrapping_mul(MOST_THREADS) + thread,
            block_barriers: barriers.of_block,
            warp_barriers: barriers.of_warps[thread as usize / 32],
        }
    }

    fn races_with(self, later: Self) -> bool {
        let are_within = |threads: u32| self.thread / threads == later.thread / threads;
        let ordered_in_block = are_within(MOST_THREADS) && self.block_barriers != later.block_barriers;
        let ordered_in_warp = are_within(32) && self.warp_barriers != later.warp_barriers;
        self.thread != later.thread && !ordered_in_block && !ordered_in_warp
    }
}

#[derive(Clone, Copy, Default)]
pub struct History {
    write: Option<(Touch, Access)>,
    read: Option<Touch>,
}

impl History {
    pub fn is_written(&self) -> bool {
        self.write.is_some()
    }

    /// Adds an access, or says what it races with.
    #[inline]
    pub fn add(&mut self, now: Touch, access: Access) -> Result<(), &'static str> {
        match self.write {
            Some((_, Access::Atomic)) if access == Access::Atomic => {}
            Some((write, _)) if write.races_with(now) => return Err("a race with a write"),
            _ => {}
        }
        if access == Access::Read {
            self.read = Some(now);
        } else if self.read.is_some_and(|read| read.races_with(now)) {
            return Err("a race with a read");
        } else {
            self.write = Some((now, access));
        }
        Ok(())
    }
}
