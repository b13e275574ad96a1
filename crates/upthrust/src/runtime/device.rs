//! The handle to a GPU, or to the CPU's cores.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::staging::UploadSlabs;
use super::{Mark, Pool, StatusKernels, log};
use crate::backend::{Backend, Direction, Place, Queue, lock};
use crate::{Error, Result};

/// Where memory lives and work runs: a GPU, or all the CPU's cores.
///
/// A GPU's work is queued, in order, on the device's own stream. Clones share that stream and a pool of memory, and
/// any thread may use them. Two devices made separately share nothing, even on one GPU.
///
/// ```
/// let device = upthrust::Device::best()?;
/// if let Some(reason) = device.fallback_reason() {
///     eprintln!("using {} because {reason}", device.name());
/// }
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    backend: Box<dyn Backend>,
    status_kernels: StatusKernels,
    /// One for each `Place`.
    pools: [Mutex<Pool>; 2],
    upload_slabs: Mutex<UploadSlabs>,
    fallback_reason: Option<Error>,
    tallies: [AtomicU64; Tally::COUNT],
}

#[derive(Clone, Copy)]
pub(crate) enum Tally {
    Uploads,
    UploadedBytes,
    Downloads,
    DownloadedBytes,
    Launches,
    Waits,
}

impl Tally {
    const COUNT: usize = Self::Waits as usize + 1;
}

/// What a [`Device`] has done since it was made. The CPU counts as a GPU would.
///
/// ```
/// let device = upthrust::Device::cpu();
/// let _numbers = upthrust::DeviceVec::from_slice(&device, &[1u32, 2, 3])?;
/// assert_eq!((device.counters().uploaded_bytes, device.counters().downloads), (12, 0));
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Copies from the host.
    pub uploads: u64,
    /// Their bytes.
    pub uploaded_bytes: u64,
    /// Copies to the host, those of a length or a status included.
    pub downloads: u64,
    /// Their bytes.
    pub downloaded_bytes: u64,
    /// Kernels launched. A replay counts as one.
    pub launches: u64,
    /// Times that the host waited for queued work.
    pub waits: u64,
    /// Allocations that the pool could not serve from what it had.
    pub allocations: u64,
    /// The bytes that buffers hold now.
    pub bytes_in_use: usize,
    /// The most that they have held.
    pub peak_bytes: usize,
}

impl Device {
    pub(crate) fn new(
        backend: Box<dyn Backend>,
        status_kernels: StatusKernels,
        fallback_reason: Option<Error>,
    ) -> Self {
        let pools = [Place::Device, Place::Host].map(|place| Mutex::new(Pool::at(place)));
        let (upload_slabs, tallies) = Default::default();
        Self(Arc::new(Inner { backend, status_kernels, pools, upload_slabs, fallback_reason, tallies }))
    }

    /// The GPU's model, `CPU` or `emulator`.
    pub fn name(&self) -> &str {
        self.backend().name()
    }

    /// Why [`Self::best`] chose the CPU, if it did.
    pub fn fallback_reason(&self) -> Option<&Error> {
        self.0.fallback_reason.as_ref()
    }

    /// Waits for all queued work. Bad data is not reported here, but by the output that it spoilt.
    pub fn synchronize(&self) -> Result<()> {
        self.tally(Tally::Waits, 1);
        self.backend().synchronize()
    }

    /// Runs `work`, waits for what it queued, and returns how long that took by the device's clock.
    pub fn time<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
        // Making the last mark must not count as work.
        let (mut end, start) = (Mark::new(self, Queue::Work)?, Mark::new(self, Queue::Work)?);
        let value = work()?;
        end.move_to_end(Queue::Work)?;
        end.wait()?;
        Ok((value, end.since(&start)?))
    }

    /// Limits the bytes that buffers and the pool may hold together, from the next allocation on.
    pub fn set_memory_cap(&self, cap: Option<usize>) {
        self.pool().cap = cap;
    }

    /// Hands idle memory back to the system: the device's, and the pinned memory that pages and copies have used.
    pub fn release_idle_memory(&self) {
        self.0.release_idle_memory();
    }

    /// What the device has done so far.
    pub fn counters(&self) -> Counters {
        let (pool, tally) = (self.pool(), |tally: Tally| self.0.tallies[tally as usize].load(Relaxed));
        Counters {
            uploads: tally(Tally::Uploads),
            uploaded_bytes: tally(Tally::UploadedBytes),
            downloads: tally(Tally::Downloads),
            downloaded_bytes: tally(Tally::DownloadedBytes),
            launches: tally(Tally::Launches),
            waits: tally(Tally::Waits),
            allocations: pool.allocations,
            bytes_in_use: pool.in_use,
            peak_bytes: pool.peak,
        }
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    pub(super) fn status_kernels(&self) -> &StatusKernels {
        &self.0.status_kernels
    }

    pub(crate) fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool_at(Place::Device)
    }

    pub(crate) fn pool_at(&self, place: Place) -> MutexGuard<'_, Pool> {
        lock(&self.0.pools[place as usize])
    }

    pub(crate) fn upload_slabs(&self) -> MutexGuard<'_, UploadSlabs> {
        lock(&self.0.upload_slabs)
    }

    /// All but a launch involve the host, and so cannot be recorded.
    pub(crate) fn tally(&self, tally: Tally, amount: usize) {
        if amount > 0 && !matches!(tally, Tally::Launches) {
            log::spoil(self);
        }
        self.0.tallies[tally as usize].fetch_add(amount as u64, Relaxed);
    }

    /// Counts a copy, unless it is empty.
    pub(crate) fn tally_copy(&self, direction: Direction, bytes: usize) {
        let (copies, their_bytes) = match direction {
            Direction::Upload => (Tally::Uploads, Tally::UploadedBytes),
            Direction::Download => (Tally::Downloads, Tally::DownloadedBytes),
        };
        self.tally(copies, usize::from(bytes > 0));
        self.tally(their_bytes, bytes);
    }

    pub(crate) fn expect_same(&self, other: &Self) -> Result<()> {
        if self == other { Ok(()) } else { Err(Error::MixedDevices) }
    }
}

impl Inner {
    fn release_idle_memory(&self) {
        self.pools.iter().for_each(|pool| lock(pool).release_idle(&*self.backend));
        lock(&self.upload_slabs).release(&*self.backend);
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.release_idle_memory();
    }
}

/// Devices are equal if one is a clone of the other.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Device").field(&self.name()).finish()
    }
}
