//! Zeroed memory for a launch's status and scratch. Zeroing costs the host as much as a launch does, so small pieces
//! are cut from slabs that are zeroed at once.

use std::sync::Arc;

use super::reserve;
use crate::backend::{Backend, Place};
use crate::runtime::{Address, Allocation, log};
use crate::{Device, Result};

/// A line of the GPU's cache.
pub(super) const PIECE_ALIGNMENT: usize = 128;

/// What zeroed memory is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// It may be held for long, so statuses have many small slabs.
    Status,
    /// It is let go once its launch is queued.
    Scratch,
}

impl Purpose {
    /// The number of slabs, and the size of each.
    fn slabs(self) -> (usize, usize) {
        match self {
            Self::Status => (32, 8 << 10),
            Self::Scratch => (2, 256 << 10),
        }
    }

    /// So that zeroing a slab serves several launches.
    fn largest_piece(self) -> usize {
        self.slabs().1 / 4
    }
}

/// A device's slabs for one purpose, in one allocation that is apart from its pool.
#[derive(Default)]
pub(crate) struct Slabs {
    /// The allocation and its size.
    memory: Option<(Address, usize)>,
    /// Each piece holds a clone of its slab's.
    tokens: Vec<Arc<()>>,
    current: usize,
    /// The bytes of the current slab that are still zero.
    left: usize,
}

impl Slabs {
    /// There is no piece while every slab has one in use, or if the device has no room for them.
    fn cut(&mut self, backend: &dyn Backend, purpose: Purpose, bytes: usize) -> Option<(*mut u8, Arc<()>)> {
        let (slabs, slab_bytes) = purpose.slabs();
        if self.memory.is_none() {
            let all_bytes = slabs * slab_bytes;
            self.memory = Some((Address(backend.allocate(Place::Device, all_bytes).ok()?), all_bytes));
            self.tokens.resize_with(slabs, Arc::default);
        }
        let start = self.memory.as_ref()?.0.0;
        if self.left < bytes {
            let free = self.tokens.iter_mut().position(|token| Arc::get_mut(token).is_some())?;
            // SAFETY: the slab has no owner, and this is queued behind the work of those that it had.
            unsafe { backend.zero(start.wrapping_add(free * slab_bytes), slab_bytes) }.ok()?;
            (self.current, self.left) = (free, slab_bytes);
        }
        self.left -= bytes;
        Some((start.wrapping_add(self.current * slab_bytes + self.left), Arc::clone(&self.tokens[self.current])))
    }

    pub fn release_if_idle(&mut self, backend: &dyn Backend) {
        if self.tokens.iter_mut().all(|token| Arc::get_mut(token).is_some())
            && let Some((start, bytes)) = std::mem::take(self).memory
        {
            // SAFETY: it came from this back end, and has no owner.
            unsafe { backend.free(Place::Device, start.0, bytes) };
        }
    }
}

/// Memory that is zero when the work that is queued next runs.
pub(crate) struct Zeroed {
    address: Address,
    _owner: Owner,
    device: Device,
}

/// What keeps zeroed memory from others.
#[expect(dead_code, reason = "these are only held")]
enum Owner {
    Block(Allocation),
    Slab(Arc<()>),
    Reserve(Arc<Allocation>),
}

impl Zeroed {
    pub fn new(device: &Device, purpose: Purpose, bytes: usize) -> Result<Self> {
        let owned = |address, owner| Ok(Self { address: Address(address), device: device.clone(), _owner: owner });
        // It is drawn even if a slab serves, since that may not serve the next launch.
        let reserved = reserve::draw(device, purpose, bytes)?;
        match (cut_from_slab(device, purpose, bytes), reserved) {
            (Ok(Some((address, owner))), _) => owned(address, owner),
            (_, Some((block, offset))) => {
                // SAFETY: the reserve gives these bytes to one user at a time.
                unsafe { block.zero(offset, bytes) }?;
                owned(block.address().wrapping_add(offset), Owner::Reserve(block))
            }
            (Ok(None), None) => {
                let block = Allocation::zeroed(device, bytes)?;
                owned(block.address(), Owner::Block(block))
            }
            (Err(error), None) => Err(error),
        }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn address(&self) -> *mut u8 {
        self.address.0
    }
}

/// A piece of the recording's slab, or else of the device's.
fn cut_from_slab(device: &Device, purpose: Purpose, bytes: usize) -> Result<Option<(*mut u8, Owner)>> {
    if !(1..=purpose.largest_piece()).contains(&bytes) {
        return Ok(None);
    }
    let bytes = bytes.next_multiple_of(PIECE_ALIGNMENT);
    if let Some((slab, offset)) = log::cut_from_slab(device, bytes)? {
        return Ok(Some((slab.address().wrapping_add(offset), Owner::Block(slab))));
    }
    let mut pool = device.pool();
    // A simulated shortage can only refuse what the pool is asked for.
    #[cfg(feature = "emulator")]
    if pool.cap.is_some() && pool.shortage.is_some() {
        return Ok(None);
    }
    // Under a cap, scratch comes from the pool, which counts it. A status does not, since a program that fits its data to
    // its cap cannot know which of its launches need one.
    let may_cut = pool.cap.is_none() || matches!(purpose, Purpose::Status);
    let piece = may_cut.then(|| pool.slabs[purpose as usize].cut(device.backend(), purpose, bytes));
    Ok(piece.flatten().map(|(address, token)| (address, Owner::Slab(token))))
}
