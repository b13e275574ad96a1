//! Pinned memory through which small uploads go, so that they need not wait.
//!
//! NVIDIA does not promise that an asynchronous copy is done with pageable memory when its call returns. So the items
//! are packed into a slab of pinned memory, which is reused only once the device has passed a mark behind its copies.

use std::collections::VecDeque;

use super::HostItems;
use super::tuning::{MOST_UNSTAGED_BYTES, MOST_UPLOAD_SLABS};
use crate::Result;
use crate::backend::{ALIGNMENT, Backend, Direction, Place, Queue};
use crate::runtime::{Address, Region};

const SLAB_BYTES: usize = MOST_UNSTAGED_BYTES;

/// A device's slabs. It holds the back end's own handles, since those that keep a device alive would make a cycle.
#[derive(Default)]
pub(crate) struct UploadSlabs {
    /// The slab that is being filled, and the bytes of it that are used.
    filling: Option<(Address, usize)>,
    /// The full slabs, the oldest first, each with the mark behind its last copy.
    in_flight: VecDeque<(Address, usize)>,
}

impl UploadSlabs {
    /// Queues a copy, and is done with the host's items when it returns.
    ///
    /// # Safety
    /// The items must be valid and have the region's size, which must fit in a slab. Nothing else may use the region.
    pub(super) unsafe fn upload(&mut self, region: &Region, items: &HostItems) -> Result<()> {
        let backend = region.device().backend();
        let piece = self.cut(backend, region.bytes().next_multiple_of(ALIGNMENT))?;
        // SAFETY: the caller's promise; and the piece has room, and no other use until the copy is done.
        unsafe {
            items.exchange(Direction::Upload, 0..items.len, piece);
            backend.start_copy(Queue::Work, Direction::Upload, region.address(), piece, region.bytes())
        }
    }

    fn cut(&mut self, backend: &dyn Backend, bytes: usize) -> Result<*mut u8> {
        if self.filling.as_ref().is_some_and(|(_, used)| used + bytes > SLAB_BYTES) {
            let mark = backend.mark(Queue::Work)?;
            self.in_flight.extend(self.filling.take().map(|(slab, _)| (slab, mark)));
        }
        let (slab, used) = match self.filling.take() {
            Some(filling) => filling,
            None => (self.empty_slab(backend)?, 0),
        };
        let piece = slab.0.wrapping_add(used);
        self.filling = Some((slab, used + bytes));
        Ok(piece)
    }

    /// It waits only if the device is behind by all the slabs that there may be.
    fn empty_slab(&mut self, backend: &dyn Backend) -> Result<Address> {
        if let Some(&(Address(oldest), mark)) = self.in_flight.front() {
            // SAFETY: the mark is this back end's, and is forgotten only as it leaves the list.
            unsafe {
                if self.in_flight.len() >= MOST_UPLOAD_SLABS || backend.has_passed(mark)? {
                    backend.wait_for(mark)?;
                    backend.forget_mark(mark);
                    self.in_flight.pop_front();
                    return Ok(Address(oldest));
                }
            }
        }
        backend.allocate(Place::Host, SLAB_BYTES).map(Address)
    }

    pub fn release(&mut self, backend: &dyn Backend) {
        // SAFETY: the marks and the slabs are this back end's, which frees memory only behind the queued copies.
        unsafe {
            self.in_flight.iter().for_each(|&(_, mark)| backend.forget_mark(mark));
            for (slab, _) in self.in_flight.drain(..).chain(self.filling.take()) {
                backend.free(Place::Host, slab.0, SLAB_BYTES);
            }
        }
    }
}
