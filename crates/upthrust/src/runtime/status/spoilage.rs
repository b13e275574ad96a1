//! Which bytes of a buffer a failed call has spoilt, or may have.
//!
//! Spoilt bytes may be uninitialised, so they reach neither the host nor a kernel until they are written again. An
//! error that the user has not yet taken stops every use of the buffer, so that it cannot go unnoticed. After that, it
//! stops only the uses of the bytes that it spoilt.

use std::ops::Range;
use std::sync::Arc;

use upthrust_device::internal::{StatusMerge, WriteStatus};

use crate::runtime::{Outcome, log, merge_statuses};
use crate::{Device, Result};

/// A buffer's pending writes are merged into one when there are this many, which takes one launch.
const MOST_PENDING: usize = StatusMerge::WIDTH;

/// Ranges count bytes from the start of the buffer.
#[derive(Default)]
pub(crate) struct Spoilage {
    /// The writes that are not known to have succeeded, and whose errors have not been taken, the oldest first.
    pending: Vec<Pending>,
    /// What the errors that have been taken have spoilt. No range is empty.
    lost: Vec<(Range<usize>, Arc<Outcome>)>,
}

#[derive(Clone)]
struct Pending {
    outcome: Arc<Outcome>,
    bytes: Range<usize>,
    loss: Loss,
    /// Whether a later write in the list inherits this one's fault, so that nothing else has to ask for it.
    is_inherited: bool,
}

/// Which of its bytes a write spoils if it fails.
#[derive(Clone)]
pub(crate) enum Loss {
    All,
    /// None if this pass has failed, since it runs before anything is written. Otherwise all.
    UnlessRefusedBy(Arc<Outcome>),
    /// It stands for several writes, and its status says between which bytes the failed ones lie.
    Merged,
}

fn intersection(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    one.start.max(other.start)..one.end.min(other.end)
}

/// Takes `cut` out of a range. If that leaves two parts, the range keeps the first and the second is returned.
fn subtract(range: &mut Range<usize>, cut: &Range<usize>) -> Option<Range<usize>> {
    if intersection(range, cut).is_empty() {
        return None;
    }
    let (before, after) = (range.start..cut.start, cut.end..range.end);
    let rest = (!before.is_empty() && !after.is_empty()).then(|| after.clone());
    *range = if before.is_empty() { after } else { before };
    rest
}

fn is_among(outcome: &Arc<Outcome>, list: &[Arc<Outcome>]) -> bool {
    list.iter().any(|other| Arc::ptr_eq(outcome, other))
}

impl Spoilage {
    /// The outcomes that must all be clean for these bytes to be used.
    pub fn statuses_for(&mut self, bytes: &Range<usize>) -> Vec<Arc<Outcome>> {
        self.refresh();
        let lost = self.lost.iter().filter(|(lost, _)| !intersection(lost, bytes).is_empty());
        let mut statuses = Vec::from_iter(lost.map(|(_, outcome)| Arc::clone(outcome)));
        for write in self.pending.iter().filter(|write| !write.is_inherited) {
            if !matches!(write.loss, Loss::All) || intersection(&write.bytes, bytes) != *bytes {
                write.outcome.note_sound_items_stopped();
            }
            statuses.push(Arc::clone(&write.outcome));
        }
        statuses
    }

    /// The bytes get new items, so earlier failures no longer spoil them.
    pub fn overwrite(&mut self, bytes: &Range<usize>) {
        for index in (0..self.pending.len()).rev() {
            let mut left = self.pending[index].bytes.clone();
            match subtract(&mut left, bytes) {
                // The list must stay short, and it is safe to count too many bytes as spoilt.
                Some(_) if self.pending.len() >= MOST_PENDING => continue,
                Some(rest) => self.pending.insert(index + 1, Pending { bytes: rest, ..self.pending[index].clone() }),
                None => {}
            }
            self.pending[index].bytes = left;
        }
        for index in 0..self.lost.len() {
            if let Some(rest) = subtract(&mut self.lost[index].0, bytes) {
                self.lost.push((rest, Arc::clone(&self.lost[index].1)));
            }
        }
        self.lost.retain(|(lost, _)| !lost.is_empty());
    }

    pub fn clear(&mut self) {
        self.pending.clear();
        self.lost.clear();
    }

    /// Notes a write that is sound only if `outcome` is clean. It has inherited the faults of `upstream`.
    pub fn add(&mut self, bytes: &Range<usize>, outcome: &Arc<Outcome>, loss: Loss, upstream: &[Arc<Outcome>]) {
        if outcome.unless_stopped().is_err() {
            return self.lose(bytes.clone(), outcome);
        }
        self.pending.retain_mut(|earlier| {
            let is_inherited = Arc::ptr_eq(&earlier.outcome, outcome) || is_among(&earlier.outcome, upstream);
            earlier.is_inherited |= is_inherited;
            // A loop that works in place keeps one status this way.
            let is_within = earlier.bytes.is_empty() || intersection(&earlier.bytes, bytes) == earlier.bytes;
            !(is_inherited && is_within && matches!(loss, Loss::All))
        });
        self.pending.push(Pending { outcome: Arc::clone(outcome), bytes: bytes.clone(), loss, is_inherited: false });
    }

    fn lose(&mut self, bytes: Range<usize>, outcome: &Arc<Outcome>) {
        match self.lost.last_mut() {
            _ if bytes.is_empty() => {}
            Some((last, same)) if Arc::ptr_eq(same, outcome) && last.end == bytes.start => last.end = bytes.end,
            _ => {
                self.lost.retain(|(earlier, _)| intersection(earlier, &bytes) != *earlier);
                self.lost.push((bytes, Arc::clone(outcome)));
            }
        }
    }

    /// Makes any failure so far spoil all of these bytes, which had no items before the writes.
    pub fn widen_to(&mut self, bytes: &Range<usize>) {
        self.pending.iter_mut().for_each(|write| (write.bytes, write.loss) = (bytes.clone(), Loss::All));
        self.lost.iter_mut().for_each(|(lost, _)| *lost = bytes.clone());
    }

    /// The same, for a copy of the buffer.
    pub fn duplicate(&self) -> Self {
        Self { pending: self.pending.clone(), lost: self.lost.clone() }
    }

    /// Keeps statuses from piling up in a loop that writes parts of the buffer and never waits.
    pub fn make_room(&mut self, device: &Device) -> Result<()> {
        if self.pending.len() >= MOST_PENDING || self.pending.last().is_some_and(|last| last.outcome.is_known_clean()) {
            self.refresh();
        }
        if self.pending.len() >= MOST_PENDING {
            let writes = Vec::from_iter(self.pending.iter().map(Pending::for_the_device));
            let outcome = merge_statuses(device, &writes, self.pending.iter().rev().map(|write| &write.outcome))?;
            let ranges = || self.pending.iter().map(|write| &write.bytes).filter(|bytes| !bytes.is_empty());
            let (start, end) = (ranges().map(|bytes| bytes.start).min(), ranges().map(|bytes| bytes.end).max());
            let bytes = start.unwrap_or(0)..end.unwrap_or(0);
            self.pending = vec![Pending { outcome, bytes, loss: Loss::Merged, is_inherited: false }];
        }
        Ok(())
    }

    /// Catches up with what waits have shown.
    fn refresh(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        self.pending.retain(|write| !write.outcome.is_known_clean());
        if self.pending.iter().all(|write| write.is_inherited) {
            // The writes that inherited from these were clean.
            self.pending.clear();
        } else if self.pending.iter().any(|write| write.outcome.is_taken()) {
            // This waits only for work that is done, so it is no part of a recording. If it fails, the errors stay
            // pending, which is safe.
            _ = log::set_aside(|| self.settle_taken_errors());
        }
    }

    /// Moves the writes whose errors have been taken to the list of what is lost.
    fn settle_taken_errors(&mut self) -> Result<()> {
        let (mut taken_faults, mut still_pending, mut lost) = (Vec::new(), Vec::new(), Vec::new());
        for write in self.pending.iter().rev() {
            let is_taken = write.outcome.is_taken();
            let fault = if is_taken || write.is_inherited { Some(write.outcome.status()?.fault) } else { None };
            match fault {
                Some(0) => {}
                Some(fault) if is_taken || taken_faults.contains(&fault) => {
                    taken_faults.push(fault);
                    lost.push((write.spoilt_bytes()?, Arc::clone(&write.outcome)));
                }
                // The write that inherited from this one may be gone from the list.
                _ => still_pending.push(Pending { is_inherited: false, ..write.clone() }),
            }
        }
        still_pending.reverse();
        self.pending = still_pending;
        lost.into_iter().rev().for_each(|(bytes, outcome)| self.lose(bytes, &outcome));
        Ok(())
    }
}

impl Pending {
    /// The write must have failed.
    fn spoilt_bytes(&self) -> Result<Range<usize>> {
        Ok(match &self.loss {
            Loss::UnlessRefusedBy(check) if check.status()?.fault != 0 => 0..0,
            Loss::All | Loss::UnlessRefusedBy(_) => self.bytes.clone(),
            Loss::Merged => intersection(&self.bytes, &StatusMerge::spoilt_bytes(self.outcome.status()?)),
        })
    }

    fn for_the_device(&self) -> WriteStatus {
        let check = if let Loss::UnlessRefusedBy(check) = &self.loss { check.address().expose_provenance() } else { 0 };
        WriteStatus {
            status: self.outcome.address().expose_provenance(),
            check,
            is_merged: matches!(self.loss, Loss::Merged).into(),
            start: self.bytes.start,
            end: self.bytes.end,
        }
    }
}
