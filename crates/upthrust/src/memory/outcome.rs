//! What a launch found, while that is still on the device.

use std::sync::{Arc, OnceLock};

use upthrust_device::internal::{Fault, Status};

use super::{Purpose, Zeroed};
use crate::job::{fetch_panic, fetch_status};
use crate::{Device, Error, Result};

/// A launch's status. The buffers that it wrote hold on to it, until a wait shows that it is clean.
pub(crate) struct Outcome {
    status: Zeroed,
    known: OnceLock<Status>,
}

impl Outcome {
    pub fn new(device: &Device) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            status: Zeroed::new(device, Purpose::Status, size_of::<Status>())?,
            known: OnceLock::new(),
        }))
    }

    pub fn address(&self) -> *mut Status {
        self.status.address().cast()
    }

    pub fn is_known_clean(&self) -> bool {
        self.known.get().is_some_and(|status| status.fault == 0)
    }

    /// Queues a copy of what another status holds by then, which a replay may have changed. This one must be new.
    pub fn copy_from(&self, other: &Self) -> Result<()> {
        // SAFETY: both hold a status.
        unsafe {
            self.status.device().backend().copy(self.status.address(), other.status.address(), size_of::<Status>())
        }
    }

    /// Records the status, which has reached the host by another way.
    pub fn learn(&self, status: Status) {
        _ = self.known.set(status);
    }

    /// The launch's counts, or its fault. The launch must have been queued.
    pub fn wait(&self) -> Result<[usize; 2]> {
        let status = match self.known.get() {
            Some(known) => *known,
            None => {
                // SAFETY: it holds a status.
                unsafe { fetch_status(self.status.device(), self.address()) }.inspect(|status| self.learn(*status))?
            }
        };
        if let Some(location) = Fault::unpack_panic(status.fault) {
            // SAFETY: a kernel of this device left the address, and its module stays loaded.
            return Err(unsafe { fetch_panic(self.status.device(), location) }?);
        }
        Error::unless_clear(status.fault).map(|()| status.counts)
    }
}
