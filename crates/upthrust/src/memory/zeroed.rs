//! Zeroed memory for a launch's status and scratch. Zeroing costs the host as much as a launch does, so small pieces
//! are cut from slabs that are zeroed at once.

use std::sync::Arc;

use super::Allocation;
use super::pool::Address;
use crate::backend::{Backend, Direction, Place};
use crate::device::Tally;
use crate::{Device, Result, recording};

pub(crate) const SLAB_BYTES: usize = 16 << 10;
const SLABS: usize = 16;
const LARGEST_PIECE: usize = SLAB_BYTES / 4;
/// A line of the GPU's cache.
const PIECE_ALIGNMENT: usize = 128;

/// A device's slabs, in one allocation that is apart from its pool.
#[derive(Default)]
pub(crate) struct Slabs {
    start: Option<Address>,
    /// Each piece holds a clone of its slab's.
    tokens: [Arc<()>; SLABS],
    current: usize,
    /// The bytes of the current slab that are still zero.
    left: usize,
}

impl Slabs {
    /// There is no piece while every slab has one in use, or if the device has no room for them.
    fn cut(&mut self, backend: &dyn Backend, bytes: usize) -> Option<(*mut u8, Arc<()>)> {
        if self.start.is_none() {
            self.start = backend.allocate(Place::Device, SLABS * SLAB_BYTES).ok().map(Address);
        }
        let start = self.start.as_ref()?.0;
        if self.left < bytes {
            let free = self.tokens.iter_mut().position(|token| Arc::get_mut(token).is_some())?;
            // SAFETY: the slab has no owner, and this is queued behind the work of those that it had.
            unsafe { backend.zero(start.wrapping_add(free * SLAB_BYTES), SLAB_BYTES) }.ok()?;
            (self.current, self.left) = (free, SLAB_BYTES);
        }
        self.left -= bytes;
        Some((start.wrapping_add(self.current * SLAB_BYTES + self.left), Arc::clone(&self.tokens[self.current])))
    }

    pub fn release_if_idle(&mut self, backend: &dyn Backend) {
        if self.tokens.iter_mut().all(|token| Arc::get_mut(token).is_some())
            && let Some(start) = std::mem::take(self).start
        {
            // SAFETY: it came from this back end, and has no owner.
            unsafe { backend.free(Place::Device, start.0, SLABS * SLAB_BYTES) };
        }
    }
}

/// Memory that is zero when the work that is queued next runs.
pub(crate) struct Zeroed {
    address: Address,
    /// The block that it lies in, or an empty one beside a slab's token.
    owner: (Allocation, Option<Arc<()>>),
}

impl Zeroed {
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        if (1..=LARGEST_PIECE).contains(&bytes) {
            let bytes = bytes.next_multiple_of(PIECE_ALIGNMENT);
            if let Some((slab, offset)) = recording::cut_from_slab(device, bytes)? {
                return Ok(Self { address: Address(slab.address().wrapping_add(offset)), owner: (slab, None) });
            }
            // Under a cap, all memory comes from the pool, which counts it.
            let mut pool = device.pool();
            if let Some((address, token)) =
                pool.cap.is_none().then(|| pool.slabs.cut(device.backend(), bytes)).flatten()
            {
                return Ok(Self { address: Address(address), owner: (Allocation::empty(device), Some(token)) });
            }
        }
        let block = Allocation::zeroed(device, bytes)?;
        Ok(Self { address: Address(block.address()), owner: (block, None) })
    }

    pub fn device(&self) -> &Device {
        self.owner.0.device()
    }

    pub fn address(&self) -> *mut u8 {
        self.address.0
    }

    /// Waits for the first `bytes` to reach the host.
    ///
    /// # Safety
    /// It must have that many, and `to` must have room for them.
    pub unsafe fn download(&self, to: *mut u8, bytes: usize) -> Result<()> {
        let device = self.device();
        device.tally_copy(Direction::Download, bytes);
        device.tally(Tally::Waits, 1);
        // SAFETY: the caller's promise.
        unsafe { device.backend().download(to, self.address(), bytes) }
    }
}
