//! Reuses a device's memory. All work is on one stream, so a block can be reused as soon as its owner drops it.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;

use super::zeroed::Slabs;
use crate::backend::{ALIGNMENT, Backend, Operation, Place};
use crate::runtime::log;
use crate::{Device, Error, Result};

/// The pool may keep this much idle even if its users never needed as much at once.
const ALWAYS_KEPT: usize = 64 << 20;

pub(crate) struct Address(pub *mut u8);

// SAFETY: it is only an address; the types that use it say who may touch the memory.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}

#[derive(Default)]
pub(crate) struct Pool {
    place: Place,
    idle: BTreeMap<usize, Vec<Address>>,
    idle_bytes: usize,
    /// For each `Purpose`.
    pub(super) slabs: [Slabs; 2],
    #[cfg(feature = "emulator")]
    pub(super) shortage: Option<Arc<super::shortage::Shortage>>,
    pub cap: Option<usize>,
    pub in_use: usize,
    pub peak: usize,
    pub allocations: u64,
}

impl Pool {
    pub fn at(place: Place) -> Self {
        Self { place, ..Self::default() }
    }

    /// The bytes that the cap still allows.
    pub fn room(&self) -> usize {
        self.cap.map_or(usize::MAX, |cap| cap.saturating_sub(self.in_use))
    }

    /// A block of at least `bytes`, and its true size.
    fn take(&mut self, backend: &dyn Backend, bytes: usize) -> Result<(Address, usize)> {
        #[cfg(feature = "emulator")]
        self.shortage.iter().try_for_each(|shortage| shortage.admit(self.place, bytes))?;
        let room = self.room();
        if let Some(cap) = self.cap.filter(|_| bytes > room) {
            return Err(Error::MemoryCap { bytes, cap });
        }
        let (address, size) = match self.reuse(bytes, bytes.saturating_add(bytes / 4).min(room)) {
            Some(block) => block,
            None => {
                // Sizes that never recur would otherwise pile up.
                if self.idle_bytes > room - bytes || self.idle_bytes > ALWAYS_KEPT.max(2 * self.peak) {
                    self.release_idle(backend);
                }
                let address = backend.allocate(self.place, bytes).or_else(|_| {
                    self.release_idle(backend);
                    backend.allocate(self.place, bytes)
                })?;
                self.allocations += 1;
                (Address(address), bytes)
            }
        };
        self.in_use += size;
        self.peak = self.peak.max(self.in_use);
        Ok((address, size))
    }

    fn reuse(&mut self, least: usize, most: usize) -> Option<(Address, usize)> {
        let block = self.idle.range_mut(least..=most).find_map(|(&size, blocks)| Some((blocks.pop()?, size)))?;
        self.idle_bytes -= block.1;
        Some(block)
    }

    pub fn release_idle(&mut self, backend: &dyn Backend) {
        for (size, blocks) in std::mem::take(&mut self.idle) {
            // SAFETY: the block came from this back end, and has no owner.
            blocks.into_iter().for_each(|block| unsafe { backend.free(self.place, block.0, size) });
        }
        self.idle_bytes = 0;
        self.slabs.iter_mut().for_each(|slabs| slabs.release_if_idle(backend));
    }
}

/// A block of the pool, with unspecified contents. It keeps its device alive.
pub(crate) struct Allocation(Arc<Block>);

struct Block {
    device: Device,
    place: Place,
    address: Address,
    size: usize,
}

impl Allocation {
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        Self::at(device, Place::Device, bytes).inspect(log::keep_block)
    }

    pub fn at(device: &Device, place: Place, bytes: usize) -> Result<Self> {
        let (address, size) =
            match bytes.checked_next_multiple_of(ALIGNMENT).filter(|&size| size <= isize::MAX as usize) {
                None => return Err(place.lacks(bytes)),
                Some(0) => return Ok(Self::empty(device)),
                Some(size) => device.pool_at(place).take(device.backend(), size)?,
            };
        Ok(Self(Arc::new(Block { device: device.clone(), place, address, size })))
    }

    pub fn empty(device: &Device) -> Self {
        let address = Address(ptr::without_provenance_mut(ALIGNMENT));
        Self(Arc::new(Block { device: device.clone(), place: Place::Device, address, size: 0 }))
    }

    pub fn zeroed(device: &Device, bytes: usize) -> Result<Self> {
        let allocation = Self::new(device, bytes)?;
        // SAFETY: the block has that many bytes, and no other user.
        unsafe { allocation.zero(0, bytes) }?;
        Ok(allocation)
    }

    /// # Safety
    /// The bytes must lie in the block, and have no other user.
    pub(super) unsafe fn zero(&self, offset: usize, bytes: usize) -> Result<()> {
        let address = self.address().wrapping_add(offset);
        if bytes > 0 {
            // SAFETY: the caller's promise.
            unsafe { self.device().backend().zero(address, bytes) }?;
            log::note_operation(self.device(), Operation::Zero { address, bytes });
        }
        Ok(())
    }

    /// Another owner, which keeps the block out of the pool.
    pub fn share(&self) -> Self {
        Self(Arc::clone(&self.0))
    }

    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub fn address(&self) -> *mut u8 {
        self.0.address.0
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.size > 0 {
            let mut pool = self.device.pool_at(self.place);
            pool.in_use -= self.size;
            pool.idle_bytes += self.size;
            pool.idle.entry(self.size).or_default().push(Address(self.address.0));
        }
    }
}
