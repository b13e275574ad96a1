//! A fixed chain of calls, recorded once and replayed: on a GPU, as a CUDA graph.

mod lend;
mod log;

use std::fmt;

pub use lend::Lend;
pub(crate) use log::{Access, cut_from_slab, keep_block, keep_outcome, note_launch, note_operation, note_use, spoil};
use log::{Log, Use};

use crate::device::Tally;
use crate::memory::{Outcome, Region};
use crate::{Count, Device, Error, Result};

/// Calls that can be run again, on the same memory, for the cost of one launch. [`Device::record`] makes it.
///
/// ```
/// use upthrust::{Device, DeviceVec, Sum};
///
/// let device = Device::best()?;
/// let (mut batch, mut kept) = (DeviceVec::zeroed(&device, 3)?, DeviceVec::zeroed(&device, 3)?);
/// let (mut recording, count) = device.record(|| {
///     let sums = batch.inclusive_scan(Sum)?;
///     sums.compact_into(&sums.flags_in(5..)?, &mut kept)
/// })?;
///
/// batch.copy_from_slice(&[4, 3, 2])?;
/// recording.replay((&batch, &mut kept))?;
/// assert_eq!(kept.slice(..recording.latest(&count)?.get()?)?.to_vec()?, [7, 9]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub struct Recording {
    log: Log,
    /// The back end's handle for the operations.
    graph: usize,
}

impl Device {
    /// Runs `calls`, waits for them, and records what they queued on this device from this thread.
    ///
    /// The host takes no part in a replay, so a call that transfers or waits is [`Error::NotRecordable`]. Lengths and
    /// values are fixed as they are now; a [`Count`] that [`take`](crate::Job::take) passes on is found afresh. The
    /// recording keeps all scratch and all vectors that the calls made. [`Recording`] has an example.
    pub fn record<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<(Recording, T)> {
        let (log, value) = Log::of(self, calls)?;
        Ok((Recording::new(log)?, value))
    }
}

impl Recording {
    fn new(log: Log) -> Result<Self> {
        // Offsets are trusted to stay as they were checked, which another thread may have done meanwhile.
        if log.is_spoilt || log.uses.iter().any(|used| used.is_written && used.region.is_frozen()) {
            return Err(Error::NotRecordable);
        }
        // Replays write over the statuses, so the first run's must be known by then.
        log.outcomes.iter().try_for_each(|outcome| outcome.wait().map(drop))?;
        log.uses.iter().try_for_each(|used| used.region.verify())?;
        let graph = log.device.backend().prepare_replay(&log.operations)?;
        Ok(Self { log, graph })
    }

    /// Queues the calls again. The promise of an `unsafe` call among them must still hold.
    ///
    /// `memory` lends all that they use and that anyone still has, mutably if they write it. Otherwise the result is
    /// [`Error::NotLent`], as it is once a vector has moved to grow.
    ///
    /// Bad data in one call skips the rest, and spoils all that the recording writes. A replay waits only if an error
    /// could have come with memory that it reads, or writes in part, and nothing has waited to see.
    pub fn replay(&mut self, memory: impl Lend) -> Result<()> {
        let mut loans = Vec::new();
        memory.visit(&mut |region, is_mutable| loans.push((region.clone(), is_mutable)));
        self.replay_on(&loans)
    }

    fn replay_on(&self, loans: &[(Region, bool)]) -> Result<()> {
        let (device, mut written) = (&self.log.device, Vec::new());
        spoil(device);
        for used in self.log.uses.iter().filter(|used| used.region.bytes() > 0) {
            let Use { region, is_written, is_replaced } = used;
            if region.is_only_owner() {
                continue;
            }
            let is_enough = |(loan, is_mutable): &&(Region, bool)| loan.covers(region) && (*is_mutable || !is_written);
            let (loan, _) = loans.iter().find(is_enough).ok_or(Error::NotLent)?;
            // The vector may have grown in place.
            let is_replaced = *is_replaced && loan.is_whole() && region.covers(loan);
            if !is_replaced {
                loan.verify()?;
            }
            written.extend(is_written.then_some((loan, is_replaced)));
        }
        device.tally(Tally::Launches, 1);
        // Nothing may fail for lack of memory once the outputs are written.
        let outcome = self.log.last_status.as_ref().map(|_| Outcome::new(device)).transpose()?;
        // SAFETY: the log keeps all that the operations name, and whatever others can reach of that is lent.
        unsafe { device.backend().replay(self.graph, &self.log.operations) }?;
        outcome.iter().zip(&self.log.last_status).try_for_each(|(outcome, last)| outcome.copy_from(last))?;
        written.iter().for_each(|(loan, is_replaced)| loan.note_write(*is_replaced, &[], outcome.as_slice()));
        Ok(())
    }

    /// What a count that the recorded calls returned has become in the latest replay. It does not wait.
    pub fn latest(&self, count: &Count) -> Result<Count> {
        self.log.device.expect_same(count.device())?;
        spoil(&self.log.device);
        count.as_it_is_now()
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        // SAFETY: it is this back end's handle. The memory is reused only behind the replays that are queued.
        unsafe { self.log.device.backend().forget_replay(self.graph) };
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Recording").field("operations", &self.log.operations.len()).finish_non_exhaustive()
    }
}
