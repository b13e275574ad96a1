//! A point in one of a device's queues.

use std::time::Duration;

use crate::backend::{Direction, Queue};
use crate::runtime::Tally;
use crate::{Device, Result};

/// It passes when all that was queued before it is done.
pub(crate) struct Mark {
    device: Device,
    handle: usize,
}

impl Mark {
    pub fn new(device: &Device, queue: Queue) -> Result<Self> {
        Ok(Self { handle: device.backend().mark(queue)?, device: device.clone() })
    }

    /// Queues a copy, and marks its end. After an error, no copy is under way.
    ///
    /// # Safety
    /// As for a back end's methods, until the mark has passed.
    pub unsafe fn after_copy(
        device: &Device,
        queue: Queue,
        direction: Direction,
        on_device: *mut u8,
        on_host: *mut u8,
        bytes: usize,
    ) -> Result<Self> {
        if bytes > 0 {
            // SAFETY: the caller's promise.
            unsafe { device.backend().start_copy(queue, direction, on_device, on_host, bytes) }?;
        }
        Self::new(device, queue).inspect_err(|_| _ = device.synchronize())
    }

    pub fn move_to_end(&mut self, queue: Queue) -> Result<()> {
        // SAFETY: the handle is this back end's, and live.
        self.handle = unsafe { self.device.backend().move_mark(self.handle, queue) }?;
        Ok(())
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn has_passed(&self) -> Result<bool> {
        // SAFETY: the handle is this back end's, and live.
        unsafe { self.device.backend().has_passed(self.handle) }
    }

    pub fn wait(&self) -> Result<()> {
        self.device.tally(Tally::Waits, 1);
        self.wait_uncounted()
    }

    /// For a wait that is part of a larger one.
    pub fn wait_uncounted(&self) -> Result<()> {
        // SAFETY: as in `has_passed`.
        unsafe { self.device.backend().wait_for(self.handle) }
    }

    /// Keeps what is queued from now on from starting until this has passed.
    pub fn hold_back(&self, queue: Queue) -> Result<()> {
        // SAFETY: as in `has_passed`.
        unsafe { self.device.backend().hold_back(queue, self.handle) }
    }

    /// The time since an earlier mark of the same device. Both must have passed.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        self.device.expect_same(&start.device)?;
        // SAFETY: as in `has_passed`.
        unsafe { self.device.backend().time_between(start.handle, self.handle) }
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        unsafe { self.device.backend().forget_mark(self.handle) }
    }
}
