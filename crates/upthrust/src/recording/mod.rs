//! A fixed chain of calls, recorded once and replayed: on a GPU, as a CUDA graph.

mod lend;

use std::fmt;
use std::sync::Arc;

pub use lend::Lend;
pub(crate) use lend::{member, sealed::Regions};

use crate::runtime::log::{Loan, Log, Use, spoil};
use crate::runtime::{Loss, Outcome, Tally};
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
    /// The outcome that the latest replay left with its outputs, if it left one.
    latest: Option<Arc<Outcome>>,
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
    fn new(mut log: Log) -> Result<Self> {
        // Offsets are trusted to stay as they were checked, which another thread may have done meanwhile.
        if log.is_spoilt || log.uses.iter().any(|used| used.is_written() && used.buffer.is_frozen()) {
            return Err(Error::NotRecordable);
        }
        // Replays write over the statuses, so the first run's must be known by then.
        if let Some(error) = log.outcomes.iter().find_map(|outcome| outcome.peek().err()) {
            // Returning it takes it from every call that met it.
            let has_it = |outcome: &&Arc<Outcome>| outcome.peek().as_ref() == Err(&error);
            log.outcomes.iter().filter(has_it).for_each(|outcome| _ = outcome.wait());
            return Err(error);
        }
        log.uses.iter().try_for_each(|used| used.verify_needed().and_then(|()| used.verify_written()))?;
        log.uses.iter_mut().for_each(|used| used.was_held = !used.buffer.is_only_owner());
        // The log keeps the memory of scratch, and a replay has nothing to check about it.
        log.uses.retain(|used| !used.is_scratch());
        let graph = log.device.backend().prepare_replay(&log.operations)?;
        Ok(Self { log, graph, latest: None })
    }

    /// Queues the calls again. The promise of an `unsafe` call among them must still hold.
    ///
    /// `memory` lends all that they use and that anyone still has, mutably if they write it, and nothing else.
    /// Otherwise the result is [`Error::NotLent`], as it is once a vector has moved, has grown beyond what the calls
    /// were given, or has dropped items that they read.
    ///
    /// Bad data in one call skips the rest, and spoils all that the recording writes. A replay waits only to rule out
    /// an error in memory that it reads, if nothing has waited for that yet.
    pub fn replay(&mut self, memory: impl Lend) -> Result<()> {
        let mut loans = Vec::new();
        memory.add_to(&mut loans);
        self.replay_on(&loans)
    }

    fn replay_on(&mut self, loans: &[Loan]) -> Result<()> {
        let Log { device, uses, last_status, operations, .. } = &self.log;
        spoil(device);
        check_loans(uses, loans)?;
        uses.iter().try_for_each(Use::verify_needed)?;

        // Nothing may fail for lack of memory once the outputs are written.
        let outputs = || uses.iter().filter(|used| used.is_written());
        let mut losses = Vec::new();
        for output in outputs() {
            if output.replaced(loans).is_none() {
                output.buffer.prepare_for_write(false)?;
            }
            let check = output.first_check.as_ref().map(|_| Outcome::new(device, None)).transpose()?;
            losses.push(check.map_or(Loss::All, Loss::UnlessRefusedBy));
        }
        let outcome = last_status.as_ref().map(|_| Outcome::new(device, None)).transpose()?;

        device.tally(Tally::Launches, 1);
        // SAFETY: the log keeps all that the operations name, and whatever others can reach of that is lent.
        let queued = unsafe { device.backend().replay(self.graph, operations) }.and_then(|()| {
            // The next replay writes over the recorded statuses, so the outputs get copies.
            outcome.iter().zip(last_status).try_for_each(|(copy, last)| copy.copy_from(last))?;
            outputs().zip(&losses).try_for_each(|(output, loss)| match (loss, &output.first_check) {
                (Loss::UnlessRefusedBy(copy), Some(check)) => copy.copy_from(check),
                _ => Ok(()),
            })
        });
        if let Err(error) = &queued {
            let stopped = self.latest.insert(Outcome::stopped_by(error));
            outputs().for_each(|output| output.note_failure(stopped, &Loss::All));
        } else {
            // SAFETY: it has been queued.
            outputs()
                .zip(&losses)
                .for_each(|(output, loss)| unsafe { output.note_replay(loans, outcome.as_ref(), loss) });
            self.latest = outcome;
        }
        queued
    }

    /// What a count that the recorded calls returned has become in the latest replay, or that replay's error. It does
    /// not wait. The count itself stays what it was in the first run.
    pub fn latest(&self, count: &Count) -> Result<Count> {
        self.log.device.expect_same(count.device())?;
        spoil(&self.log.device);
        self.latest.iter().try_for_each(|latest| latest.unless_stopped())?;
        count.after_replay(self.log.last_status.as_ref(), self.latest.as_ref())
    }
}

/// Succeeds if the calls use just what is lent, beside what only the recording still has.
fn check_loans(uses: &[Use], loans: &[Loan]) -> Result<()> {
    uses.iter().try_for_each(|used| used.check(loans))?;
    let is_used = |loan: &Loan| uses.iter().any(|used| used.buffer.shares_buffer(&loan.region));
    // Once the user has let go of a vector, a loan that is not used may have been meant to take its place.
    let is_any_dropped = || uses.iter().any(|used| used.was_held && used.buffer.is_only_owner());
    let is_in_order = |loan: &Loan| is_used(loan) || loan.may_be_unused && !is_any_dropped();
    if loans.iter().all(is_in_order) { Ok(()) } else { Err(Error::NotLent) }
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
