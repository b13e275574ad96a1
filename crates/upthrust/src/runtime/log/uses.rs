//! What recorded calls do to each buffer, and so what a replay must be lent and what it writes.

use std::ops::Range;
use std::sync::Arc;

use super::ranges::Ranges;
use crate::runtime::{Loss, Outcome, Region};
use crate::{Error, Result};

/// A replay that writes more separate parts of a buffer than this is taken to write what lies between them too.
const MOST_PARTS: usize = 8;

/// What a call does to a region.
#[derive(Clone, Copy)]
pub(crate) enum Access<'a> {
    /// It makes the buffer, and writes every item of the region before anything reads it.
    Allocate,
    Read,
    /// It may read, and may leave items as they are.
    Update(&'a Loss),
    /// It does not read, and may leave items as they are.
    WriteSome,
    /// It writes every item, and does not read.
    Overwrite,
}

/// One region of what is lent to a replay.
pub struct Loan {
    pub(crate) region: Region,
    pub(crate) is_mutable: bool,
    /// Whether the calls may have been given it without using its memory, as they may the values of a jagged array.
    pub(crate) may_be_unused: bool,
}

/// All that the calls do to one buffer.
pub(crate) struct Use {
    /// Any region of the buffer, which keeps it alive.
    pub buffer: Region,
    /// The bytes that may be read before they are written.
    needed: Ranges,
    written: Ranges,
    /// The bytes that are sure to be written.
    overwritten: Ranges,
    /// While only scatters write to it, the outcome of the first one's check. If that fails, none of them writes.
    pub first_check: Option<Arc<Outcome>>,
    /// Whether a call was given all of the vector, and would be given more if that grew.
    is_used_whole: bool,
    is_made_here: bool,
    /// Whether the user still had it when the calls ended.
    pub was_held: bool,
}

impl Use {
    pub fn of(region: &Region) -> Self {
        let (needed, written, overwritten) = Default::default();
        let (is_used_whole, is_made_here, was_held) = Default::default();
        let buffer = region.clone();
        Self { buffer, needed, written, overwritten, first_check: None, is_used_whole, is_made_here, was_held }
    }

    pub fn add(&mut self, region: &Region, access: Access) {
        let bytes = region.span();
        match access {
            Access::Allocate => self.is_made_here = true,
            _ => self.is_used_whole |= region.is_whole(),
        }
        if matches!(access, Access::Read | Access::Update(_)) && !self.overwritten.covers(&bytes) {
            self.needed.insert(bytes.clone());
        }
        match access {
            Access::Read => return,
            Access::Update(Loss::UnlessRefusedBy(check)) if self.written.is_empty() => {
                self.first_check = Some(Arc::clone(check));
            }
            Access::Update(Loss::UnlessRefusedBy(_)) => {}
            _ => self.first_check = None,
        }
        if matches!(access, Access::Allocate | Access::Overwrite) {
            self.overwritten.insert(bytes.clone());
        }
        self.written.insert(bytes);
    }

    pub fn is_written(&self) -> bool {
        !self.written.is_empty()
    }

    /// Whether nobody else can ever see it, and every run makes its items afresh.
    pub fn is_scratch(&self) -> bool {
        self.is_made_here && !self.was_held && self.needed.is_empty()
    }

    /// Succeeds if a replay may use the buffer, and it is still what the calls were given.
    pub fn check(&self, loans: &[Loan]) -> Result<()> {
        let own = || loans.iter().filter(|loan| loan.region.shares_buffer(&self.buffer));
        let is_usable = if self.buffer.is_only_owner() {
            // A vector forgets the errors of the items that it drops.
            self.needed.hull().end <= self.buffer.end_of_items()
        } else {
            let end = self.needed.hull().end.max(self.written.hull().end);
            let has_grown = self.is_used_whole && own().any(|loan| loan.region.is_whole() && loan.region.bytes() > end);
            // Whoever lends all of a vector mutably also lends its spare capacity.
            let writable = |loan: &Loan| if loan.region.is_whole() { 0..usize::MAX } else { loan.region.span() };
            !has_grown
                && self.needed.iter().all(|bytes| is_covered(bytes, || own().map(|loan| loan.region.span())))
                && self
                    .written
                    .iter()
                    .all(|bytes| is_covered(bytes, || own().filter(|loan| loan.is_mutable).map(writable)))
        };
        if is_usable && !self.buffer.has_moved() { Ok(()) } else { Err(Error::NotLent) }
    }

    /// Waits to learn whether the items that the calls start from are sound.
    pub fn verify_needed(&self) -> Result<()> {
        self.needed.iter().try_for_each(|bytes| self.buffer.at(bytes).verify())
    }

    pub fn verify_written(&self) -> Result<()> {
        self.written.iter().try_for_each(|bytes| self.buffer.at(bytes).verify())
    }

    /// The loan of the whole vector, if the calls replace all of its items.
    pub fn replaced<'a>(&self, loans: &'a [Loan]) -> Option<&'a Region> {
        let mut own = loans.iter().map(|loan| &loan.region).filter(|region| region.shares_buffer(&self.buffer));
        own.find(|region| region.is_whole() && region.bytes() > 0 && self.overwritten.covers(&region.span()))
    }

    /// Notes a replay whose last status is `outcome`.
    ///
    /// # Safety
    /// The replay must have been queued in full.
    pub unsafe fn note_replay(&self, loans: &[Loan], outcome: Option<&Arc<Outcome>>, loss: &Loss) {
        // SAFETY: the replay writes these items, unless its outcome has a fault.
        unsafe {
            if let Some(whole) = self.replaced(loans) {
                whole.note_overwrite();
                return whole.note_write(&[], outcome.map_or(&[], std::slice::from_ref));
            }
            self.overwritten.iter().for_each(|bytes| self.buffer.at(bytes).note_overwrite());
        }
        outcome.iter().for_each(|outcome| self.note_failure(outcome, loss));
    }

    /// Makes a fault in `outcome` spoil what the calls write.
    pub fn note_failure(&self, outcome: &Arc<Outcome>, loss: &Loss) {
        let note = |bytes| self.buffer.at(bytes).note_update(outcome, loss.clone(), &[]);
        if self.written.iter().len() > MOST_PARTS {
            note(self.written.hull())
        } else {
            self.written.iter().for_each(note)
        }
    }
}

/// Whether the parts, in any order, hold all of the bytes.
fn is_covered<Parts: Iterator<Item = Range<usize>>>(mut bytes: Range<usize>, parts: impl Fn() -> Parts) -> bool {
    while !bytes.is_empty()
        && let Some(part) = parts().find(|part| part.contains(&bytes.start))
    {
        bytes.start = part.end;
    }
    bytes.is_empty()
}
