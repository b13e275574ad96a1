//! A block's shared memory, with enough history for each byte to find reads of nothing, and races.

use std::mem::MaybeUninit;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

/// Who touched a byte, and how many barriers its block and its warp had passed.
#[derive(Clone, Copy)]
struct Touch {
    thread: u32,
    block_barriers: u32,
    warp_barriers: u32,
}

impl Touch {
    fn races_with(self, later: Self) -> bool {
        let ordered_in_warp = self.thread / 32 == later.thread / 32 && self.warp_barriers != later.warp_barriers;
        self.thread != later.thread && self.block_barriers == later.block_barriers && !ordered_in_warp
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    write: Option<(Touch, Access)>,
    read: Option<Touch>,
}

pub struct SharedMemory {
    bytes: Vec<MaybeUninit<u8>>,
    histories: Vec<History>,
    pub block_barriers: u32,
    pub warp_barriers: [u32; 32],
}

impl SharedMemory {
    pub fn new(len: usize) -> Self {
        let histories = vec![History::default(); len];
        Self { bytes: vec![MaybeUninit::uninit(); len], histories, block_barriers: 0, warp_barriers: [0; 32] }
    }

    /// The bytes, or what is wrong with touching them.
    pub fn access(
        &mut self,
        thread: u32,
        address: u32,
        len: usize,
        access: Access,
    ) -> Result<&mut [MaybeUninit<u8>], &'static str> {
        let now = Touch {
            thread,
            block_barriers: self.block_barriers,
            warp_barriers: self.warp_barriers[thread as usize / 32],
        };
        let range = address as usize..address as usize + len;
        for history in self.histories.get_mut(range.clone()).ok_or("an access out of bounds")? {
            match history.write {
                None if access != Access::Write => return Err("a read of what nothing wrote"),
                Some((_, Access::Atomic)) if access == Access::Atomic => {}
                Some((write, _)) if write.races_with(now) => return Err("a race with a write"),
                _ => {}
            }
            if access == Access::Read {
                history.read = Some(now);
            } else if history.read.is_some_and(|read| read.races_with(now)) {
                return Err("a race with a read");
            } else {
                history.write = Some((now, access));
            }
        }
        Ok(&mut self.bytes[range])
    }
}
