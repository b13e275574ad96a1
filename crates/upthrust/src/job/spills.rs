//! Runs the stages whose results later stages of the same job read, and keeps those results.
//!
//! A stage's count may stay on the device. The host then sizes what follows by a bound on it, and the kernels find
//! the true length for themselves.

use std::ptr;

use upthrust_device::internal::{Launch, Length, Origins, Role, Spill};

use super::pieces::Filled;
use super::request::into_new;
use super::run::Lengths;
use super::script::Script;
use super::tuning::{MOST_BYTES_FOR_A_BOUND, SPILL_BOUND_PER_BYTE_READ};
use super::{Destination, Run};
use crate::runtime::{Region, log};
use crate::{Count, Result};

/// What one stage wrote.
#[derive(Clone)]
pub(super) struct Written {
    /// Its items, and then their positions if it kept those.
    pub columns: Vec<Region>,
    /// Its count, or the most that an unread one can be.
    pub len: usize,
    /// Its count, while only the device has that.
    pub unread: Option<Count>,
    pub origins: Origins,
}

impl Written {
    /// The spill of a stage whose count is known. If it `is_placed`, its last column has positions.
    pub fn known(Filled { columns, len }: Filled, is_placed: bool, start: usize) -> Self {
        let origins = match columns.last().filter(|_| is_placed) {
            Some(positions) => Origins { positions: positions.address().cast() },
            None => Origins { start },
        };
        Self { columns, len, unread: None, origins }
    }
}

/// What the stages so far have written, in their order.
#[derive(Default)]
pub(super) struct Spills(pub Vec<Written>);

impl Spills {
    pub fn are_read(&self) -> bool {
        self.0.iter().all(|written| written.unread.is_none())
    }

    /// The spills as a survey sees them, with no items to read.
    pub fn bounds(&self) -> Vec<Spill> {
        self.0.iter().map(|&Written { len, origins, .. }| Spill { items: ptr::null_mut(), len, origins }).collect()
    }

    /// A blank launch that has the spills.
    pub fn launch(&self) -> Launch {
        let mut launch = Launch::BLANK;
        for (number, Written { columns, len, unread, origins }) in self.0.iter().enumerate() {
            let count = unread.as_ref().and_then(Count::address).map(<*const usize>::expose_provenance);
            launch.spills[number] =
                Spill { items: columns[0].address(), len: count.unwrap_or(*len), origins: *origins };
            launch.unread_spills |= u8::from(count.is_some()) << number;
        }
        launch
    }

    /// Waits for every count. The last is asked for first, since it has the faults of them all.
    fn read(&mut self) -> Result<()> {
        for written in self.0.iter_mut().rev() {
            if let Some(count) = written.unread.take() {
                written.len = count.get()?;
            }
        }
        Ok(())
    }
}

impl Run<'_> {
    /// Queues stages until the present one is the job's own.
    pub(super) fn queue_spills(&mut self, lengths: Lengths) -> Result<()> {
        loop {
            if let Some(original) = self.stage.copy_of {
                self.spills.0.push(self.spills.0[original].clone());
            } else {
                self.begin_stage()?;
                if self.is_unread() && self.needs_lengths()? {
                    self.spills.read()?;
                } else if self.stage.role.stamp().is_some() {
                    let written = self.spill(lengths)?;
                    self.spills.0.push(written);
                    if lengths == Lengths::Awaited {
                        self.spills.read()?;
                    }
                } else {
                    return Ok(());
                }
            }
            self.survey()?;
        }
    }

    /// Whether a bound on the present stage's extent is too poor to size its memory and its grids by.
    fn needs_lengths(&self) -> Result<bool> {
        let (role, is_last) = (self.stage.role, self.stage.role.stamp().is_none());
        if self.stage.profile.nests || matches!(role, Role::Offsets(_)) || is_last && !self.request.is_whole() {
            return Ok(true);
        }
        // Nothing bounds the total of an expansion, unless it must fill an output.
        if self.spills.0.iter().any(|written| written.len == Launch::UNREAD) {
            return Ok(!is_last || self.length() != Length::PerPosition);
        }
        if self.length() == Length::Counted && !is_last && !self.affords_bound() {
            return Ok(true);
        }
        // A sort does better to wait than to take, and go through, large buffers for what may be few items.
        let mut script = Script::dry(self.device);
        self.program().survey(&self.launch, &self.spills.bounds(), Some(&mut script))?;
        Ok(script.buffer_bytes > MOST_BYTES_FOR_A_BOUND && !log::is_under_way(self.device))
    }

    /// The sizes of the columns of the present stage's spill.
    fn spill_sizes(&self) -> Vec<usize> {
        match self.stage.role {
            Role::Items(_, size) => vec![size],
            Role::PlacedItems(_, size) => vec![size, size_of::<usize>()],
            _ => vec![size_of::<usize>()],
        }
    }

    /// Whether a stage that counts its items may have room for one at each position.
    fn affords_bound(&self) -> bool {
        let bytes = self.output_len().saturating_mul(self.spill_sizes().iter().sum());
        let justified = MOST_BYTES_FOR_A_BOUND.max(self.bytes_read().saturating_mul(SPILL_BOUND_PER_BYTE_READ));
        bytes <= justified.min(self.device.pool().room() / 3)
    }

    /// Queues the present stage.
    fn spill(&mut self, lengths: Lengths) -> Result<Written> {
        let (sizes, is_counted) = (self.spill_sizes(), self.length() == Length::Counted);
        let is_placed = matches!(self.stage.role, Role::PlacedItems(..));
        let (written, count) = if let Role::Offsets(_) = self.stage.role {
            // One spare word puts the ends of the rows, which the scan writes, on a 16-byte boundary.
            let (rows, word) = (self.len(), size_of::<usize>());
            let words = Region::unwritten(self.device, rows.saturating_add(2), word)?;
            let columns = vec![words.part(word..words.bytes())];
            let [count, _] =
                self.execute([Destination { columns: &columns, capacity: rows }, Destination::default()], false)?;
            (Written { columns, len: Launch::UNREAD, unread: None, origins: Origins { rows } }, count)
        } else if self.len() == 0 && self.length() != Length::PerRow && !self.is_unread() {
            // A plan may give one of two ways no items, and that way should cost no launch.
            return Ok(Written::known(
                Filled { columns: Region::columns(self.device, 0, &sizes)?, len: 0 },
                is_placed,
                0,
            ));
        } else if is_counted
            && self.stage.most_counted.is_none()
            && (lengths == Lengths::Awaited || !self.affords_bound() && !self.is_unread())
        {
            return self.collect_counted(&sizes).map(|[filled]| Written::known(filled, is_placed, 0));
        } else {
            let len = self.output_len();
            let (columns, count) = into_new(self, len, &sizes)?;
            (Written::known(Filled { columns, len }, is_placed, 0), count)
        };
        self.upstream.clone_from(&count.outcome);
        Ok(Written { unread: (is_counted || self.is_unread()).then_some(count), ..written })
    }
}
