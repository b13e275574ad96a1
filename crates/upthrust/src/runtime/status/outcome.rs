//! What a launch found, while that is still on the device.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use upthrust_device::internal::{Fault, Status};

use crate::runtime::status::{fetch_panic, fetch_status};
use crate::runtime::{Purpose, Zeroed};
use crate::{Device, Error, Result};

/// An outcome remembers this many of those before it. One that it forgets reports its error once more, which is safe.
const MOST_ANCESTORS: usize = 4;

/// A launch's status. The buffers that it wrote hold on to it, until a wait shows that it is clean.
pub(crate) struct Outcome {
    /// Where the status is, or else the error with which the call stopped part-way on the host.
    status: Result<Zeroed, Box<Error>>,
    known: OnceLock<Status>,
    /// Whether its error has been returned to the user.
    is_taken: AtomicBool,
    /// Whether its error, until it is taken, stops work on items that it has not spoilt.
    stops_sound_items: AtomicBool,
    /// The outcomes of that kind whose faults it may have inherited, the nearest first. Taking its error takes theirs.
    ancestors: Vec<Weak<Outcome>>,
    /// The number of the recording whose replays write over the status.
    pub recording: OnceLock<u64>,
}

impl Outcome {
    /// A zeroed status, for a launch that inherits the faults of `upstream`.
    pub fn new<'a>(device: &Device, upstream: impl IntoIterator<Item = &'a Arc<Self>>) -> Result<Arc<Self>> {
        let mut ancestors = Vec::new();
        for parent in upstream {
            let own = parent.stops_sound_items.load(Relaxed).then(|| Arc::downgrade(parent));
            let live = parent.ancestors.iter().filter(|ancestor| ancestor.strong_count() > 0).cloned();
            ancestors.extend(own.into_iter().chain(live).take(MOST_ANCESTORS - ancestors.len()));
        }
        let status = Ok(Zeroed::new(device, Purpose::Status, size_of::<Status>())?);
        let (known, is_taken, stops_sound_items, recording) = Default::default();
        Ok(Arc::new(Self { status, known, is_taken, stops_sound_items, ancestors, recording }))
    }

    /// Stands for a call that returns `error` after it has begun to write. It needs no device memory.
    pub fn stopped_by(error: &Error) -> Arc<Self> {
        let (status, (known, stops_sound_items, ancestors, recording)) =
            (Err(error.clone().into()), Default::default());
        Arc::new(Self { status, known, is_taken: true.into(), stops_sound_items, ancestors, recording })
    }

    /// Lets a wait on the work that inherits from it take its error, so that the same work can then succeed.
    pub fn note_sound_items_stopped(&self) {
        self.stops_sound_items.store(true, Relaxed);
    }

    /// The error of [`Self::stopped_by`]. No kernel can inherit it, so a call that meets it must return it at once.
    pub fn unless_stopped(&self) -> Result<()> {
        self.on_device().map(drop)
    }

    fn on_device(&self) -> Result<&Zeroed> {
        self.status.as_ref().map_err(|error| Error::clone(error))
    }

    /// It is null for a call that was stopped.
    pub fn address(&self) -> *mut Status {
        self.status.as_ref().map_or(std::ptr::null_mut(), |status| status.address().cast())
    }

    pub fn is_known_clean(&self) -> bool {
        self.known.get().is_some_and(|status| status.fault == 0)
    }

    pub fn is_taken(&self) -> bool {
        self.is_taken.load(Relaxed)
    }

    /// Queues a copy of what another status holds by then, which a replay may have changed. This one must be new.
    pub fn copy_from(&self, other: &Self) -> Result<()> {
        self.copy_front(other, size_of::<Status>())
    }

    /// As [`Self::copy_from`], but it leaves the counts as they are.
    pub fn copy_fault_from(&self, other: &Self) -> Result<()> {
        self.copy_front(other, std::mem::offset_of!(Status, counts))
    }

    fn copy_front(&self, other: &Self, bytes: usize) -> Result<()> {
        let (to, from) = (self.on_device()?, other.on_device()?);
        // SAFETY: both hold a status, which has that many bytes.
        unsafe { to.device().backend().copy(to.address(), from.address(), bytes) }
    }

    /// Records the status, which has reached the host by another way.
    pub fn learn(&self, status: Status) {
        _ = self.known.set(status);
    }

    /// Waits for the status, unless the host has it. The launch must have been queued.
    pub fn status(&self) -> Result<Status> {
        match self.known.get() {
            Some(known) => Ok(*known),
            // SAFETY: it holds a status.
            None => unsafe { fetch_status(self.on_device()?.device(), self.address()) }.inspect(|&got| self.learn(got)),
        }
    }

    /// The launch's error, for a look that does not count as taking it.
    pub fn peek(&self) -> Result<()> {
        self.error_of(self.status()?.fault)?.map_or(Ok(()), Err)
    }

    /// The launch's counts, or its error, which the caller must return to the user.
    pub fn wait(&self) -> Result<[usize; 2]> {
        let Status { fault, counts } = self.status()?;
        let Some(error) = self.error_of(fault)? else { return Ok(counts) };
        self.is_taken.store(true, Relaxed);
        for ancestor in self.ancestors.iter().filter_map(Weak::upgrade) {
            if ancestor.status().is_ok_and(|status| status.fault == fault) {
                ancestor.is_taken.store(true, Relaxed);
            }
        }
        Err(error)
    }

    /// It fails if a panic's place cannot be fetched.
    fn error_of(&self, fault: u64) -> Result<Option<Error>> {
        match Fault::unpack_panic(fault) {
            // SAFETY: a kernel of this device left the address, and its module stays loaded.
            Some(location) => unsafe { fetch_panic(self.on_device()?.device(), location) }.map(Some),
            None => Ok(Error::unless_clear(fault).err()),
        }
    }
}
