//! Who has touched a piece of memory, in just enough detail to find every race.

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

/// The smallest group that holds some threads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Thread,
    Warp,
    Block,
    Grid,
}

/// A thread of the grid, and how many barriers its block and its warp had passed.
#[derive(Clone, Copy)]
pub struct Touch {
    thread: u32,
    block_barriers: u32,
    warp_barriers: u32,
    /// A touch also stands for the earlier ones of its kind that no barrier parts it from. This holds their threads.
    group: Group,
}

impl Touch {
    pub fn new(block: u32, thread: u32, barriers: &Barriers) -> Self {
        Self {
            thread: block.wrapping_mul(MOST_THREADS) + thread,
            block_barriers: barriers.of_block,
            warp_barriers: barriers.of_warps[thread as usize / 32],
            group: Group::Thread,
        }
    }

    /// The group of both, unless one of its barriers lies between them.
    fn unordered_with(self, later: Self) -> Option<Group> {
        let group = self.group.max(match self.thread ^ later.thread {
            0 => Group::Thread,
            1..32 => Group::Warp,
            32..MOST_THREADS => Group::Block,
            _ => Group::Grid,
        });
        let ordered_in_block = group <= Group::Block && self.block_barriers != later.block_barriers;
        let ordered_in_warp = group <= Group::Warp && self.warp_barriers != later.warp_barriers;
        (group != Group::Thread && !ordered_in_block && !ordered_in_warp).then_some(group)
    }
}

/// The latest touch of each kind.
#[derive(Clone, Copy, Default)]
pub struct History {
    write: Option<Touch>,
    atomic: Option<Touch>,
    read: Option<Touch>,
}

impl History {
    pub fn is_written(&self) -> bool {
        self.write.is_some()
    }

    /// Adds an access, or says what it races with.
    #[inline]
    pub fn add(&mut self, now: Touch, access: Access) -> Result<(), &'static str> {
        let unordered = |earlier: Option<Touch>| earlier?.unordered_with(now);
        if unordered(self.write).is_some() || access != Access::Atomic && unordered(self.atomic).is_some() {
            return Err("a race with a write");
        }
        if access != Access::Read && unordered(self.read).is_some() {
            return Err("a race with a read");
        }
        let latest = match access {
            Access::Read => &mut self.read,
            Access::Write => &mut self.write,
            Access::Atomic => &mut self.atomic,
        };
        *latest = Some(Touch { group: unordered(*latest).unwrap_or(Group::Thread), ..now });
        Ok(())
    }
}
