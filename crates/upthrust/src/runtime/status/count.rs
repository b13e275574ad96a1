//! A length that may still be on the device.

use std::fmt;
use std::sync::Arc;

use upthrust_device::internal::Status;

use crate::runtime::{HostBuffer, Outcome, log};
use crate::{Device, Result};

/// How many items a call wrote. Asking waits; handing it to [`Job::take`](crate::Job::take) does not.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let device = Device::best()?;
/// let (letters, mut kept) = (DeviceVec::from_slice(&device, b"abc")?, DeviceVec::zeroed(&device, 3)?);
/// let count = letters.compact_into(&DeviceVec::from_slice(&device, &[true, false, true])?, &mut kept)?;
/// assert_eq!(kept.slice(..count.get()?)?.to_vec()?, b"ac");
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone)]
pub struct Count {
    pub(crate) device: Device,
    pub(crate) outcome: Option<Arc<Outcome>>,
    /// The count, unless it is the outcome's.
    pub(crate) known: Option<usize>,
    pub(crate) side: usize,
}

impl Count {
    /// Waits for the count, or for the error that the call met.
    pub fn get(&self) -> Result<usize> {
        let counts = self.outcome.as_ref().map(|outcome| outcome.wait()).transpose()?;
        Ok(self.known.unwrap_or(counts.unwrap_or_default()[self.side]))
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    /// What it is after a replay: a copy of its status, with the fault of the replay's `last` status, which stands for
    /// all. `upstream` is the outcome that the replay left with its outputs.
    pub(crate) fn after_replay(&self, last: Option<&Arc<Outcome>>, upstream: Option<&Arc<Outcome>>) -> Result<Self> {
        let Some(status) = self.outcome.as_ref().or(last) else { return Ok(self.clone()) };
        let copy = Outcome::new(&self.device, upstream)?;
        copy.copy_from(status)?;
        if let Some(last) = last.filter(|last| !Arc::ptr_eq(last, status)) {
            copy.copy_fault_from(last)?;
        }
        Ok(Self { outcome: Some(copy), ..self.clone() })
    }

    /// The same count, in a form that a launch can take for its limit. Replays write over the status of a recorded
    /// call, so only that recording's own launches may read it on the device.
    pub(crate) fn as_limit(&self) -> Result<Self> {
        match self.outcome.as_ref().and_then(|outcome| outcome.recording.get()) {
            Some(&number) if !log::is_active(&self.device, number) => {
                Ok(Self { outcome: None, known: Some(self.get()?), ..self.clone() })
            }
            _ => Ok(self.clone()),
        }
    }

    /// Queues its download now, so that waiting for it does not wait for later work as well.
    pub(crate) fn send_for(self) -> Result<CountOnItsWay> {
        let mut status = HostBuffer::new(&self.device, size_of::<Status>())?;
        if let Some(outcome) = &self.outcome {
            // SAFETY: both hold a status, and the count keeps the outcome.
            unsafe { status.download_in_turn(&self.device, outcome.address().cast(), size_of::<Status>()) }?;
        }
        Ok(CountOnItsWay { count: self, status })
    }

    /// Its address on the device, unless the host has it.
    pub(crate) fn address(&self) -> Option<*const usize> {
        let status = self.outcome.as_ref().filter(|_| self.known.is_none())?.address();
        let counts = status.wrapping_byte_add(std::mem::offset_of!(Status, counts));
        Some(counts.cast::<usize>().wrapping_add(self.side))
    }
}

pub(crate) struct CountOnItsWay {
    count: Count,
    status: HostBuffer,
}

impl CountOnItsWay {
    pub fn has_arrived(&self) -> Result<bool> {
        self.status.has_arrived()
    }

    /// It must not be called again after an error.
    pub fn wait(&mut self) -> Result<usize> {
        self.status.wait()?;
        if let Some(outcome) = &self.count.outcome {
            // SAFETY: the status has arrived.
            outcome.learn(unsafe { self.status.items(1) }[0]);
        }
        self.count.get()
    }
}

impl fmt::Debug for Count {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Count").finish_non_exhaustive()
    }
}
