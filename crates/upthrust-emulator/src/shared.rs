//! A block's shared memory, with enough history for each byte to find reads of nothing, and races.

use std::mem::MaybeUninit;

use crate::history::{Access, History, Touch};

pub struct SharedMemory {
    bytes: Vec<MaybeUninit<u8>>,
    histories: Vec<History>,
}

impl SharedMemory {
    pub fn new(len: usize) -> Self {
        Self { bytes: vec![MaybeUninit::uninit(); len], histories: vec![History::default(); len] }
    }

    /// The bytes, or what is wrong with touching them.
    pub fn access(
        &mut self,
        now: Touch,
        address: u32,
        len: usize,
        access: Access,
    ) -> Result<&mut [MaybeUninit<u8>], &'static str> {
        let range = address as usize..address as usize + len;
        for history in self.histories.get_mut(range.clone()).ok_or("an access out of bounds")? {
            if access != Access::Write && !history.is_written() {
                return Err("a read of what nothing wrote");
            }
            history.add(now, access)?;
        }
        Ok(&mut self.bytes[range])
    }
}
