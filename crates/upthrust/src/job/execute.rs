//! Queues the passes that write a job's outputs, and notes for errors and for a recording what they wrote.

use std::sync::Arc;

use upthrust_device::internal::{Length, POSITIONS_COLUMN, Pass, Table};

use super::{Count, Run};
use crate::memory::{Loss, Outcome, Purpose, Region, Reserve, Zeroed};
use crate::recording::{self, Access};
use crate::{Error, Result};

/// The columns that take one of a plan's outputs, and the items that each holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Destination<'a> {
    pub columns: &'a [Region],
    pub capacity: usize,
}

impl Run<'_> {
    /// Queues the work. It may be called again, with other outputs or another range.
    pub fn execute(&mut self, destinations: [Destination; 2], tolerates_excess: bool) -> Result<[Count; 2]> {
        let (length, is_unread) = (self.program().length(), self.launch.end == Table::UNREAD);
        let is_overwritten = length == Length::PerRow || length == Length::PerPosition && !self.is_limited();
        let has_status = !is_overwritten || self.program().profile().fallible || is_unread;
        let columns = || destinations.iter().flat_map(|destination| destination.columns);
        for column in columns() {
            self.device.expect_same(column.device())?;
            column.prepare_for_write(is_overwritten)?;
        }
        self.aim_at(destinations)?;
        self.launch.tolerates_excess = tolerates_excess;

        let before = self.upstream.clone();
        self.has_written = false;
        let queued = self.queue_passes(has_status);
        let outcome = std::mem::replace(&mut self.upstream, before);
        let arguments = self.written_arguments();
        let loss = queued.inspect_err(|error| {
            if self.has_written {
                let stopped = [Outcome::stopped_by(error)];
                columns().chain(arguments.iter().copied()).for_each(|output| output.note_write(false, &[], &stopped));
                recording::spoil(self.device);
            }
        })?;

        for column in columns() {
            recording::note_use(column, if is_overwritten { Access::Overwrite } else { Access::WriteSome });
            column.note_write(is_overwritten, &self.inherited, outcome.as_slice());
        }
        for argument in arguments {
            recording::note_use(argument, Access::Update(&loss));
            outcome.iter().for_each(|outcome| argument.note_update(outcome, loss.clone(), &self.inherited));
        }
        Ok([0, 1].map(|side| Count {
            device: self.device.clone(),
            outcome: outcome.clone(),
            known: (!has_status || length == Length::PerRow).then_some(self.output_len()),
            side,
        }))
    }

    /// Gives the launch its outputs, if their lengths suit the plan.
    fn aim_at(&mut self, destinations: [Destination; 2]) -> Result<()> {
        for (side, destination) in destinations.iter().enumerate() {
            self.launch.capacities[side] = destination.capacity;
            for (address, column) in self.launch.columns[side].iter_mut().zip(destination.columns) {
                *address = column.address();
            }
            // A plan that wants positions is given one more column than its items have.
            self.launch.columns[side][POSITIONS_COLUMN] =
                destination.columns.last().map_or(std::ptr::null_mut(), Region::address);
        }
        let (length, capacity) = (self.program().length(), destinations[0].capacity);
        if let Some(own_capacity) = self.own_capacity {
            self.launch.capacities[0] = own_capacity;
        } else if length == Length::PerRow {
            Error::unless_equal(self.output_len(), capacity)?;
        } else if length == Length::PerPosition && self.launch.end != Table::UNREAD {
            // Under a limit, the output need only be long enough.
            Error::unless_equal(self.len(), if self.is_limited() { capacity.min(self.len()) } else { capacity })?;
        }
        Ok(())
    }

    /// It returns what a fault in the passes would spoil.
    fn queue_passes(&mut self, has_status: bool) -> Result<Loss> {
        let is_per_row = self.program().length() == Length::PerRow;
        let end = if self.launch.end == Table::UNREAD { self.launch.capacities[0] } else { self.launch.end };
        let needs = self.program().needs(Pass::Main, &self.launch, end)?;
        let zeroed = |words: usize| Zeroed::new(self.device, Purpose::Scratch, words.saturating_mul(size_of::<u64>()));
        let claims = needs.claim_words.or(is_per_row.then_some(1)).map(zeroed).transpose()?;
        self.launch.claims = claims.as_ref().map_or(std::ptr::null_mut(), |claims| claims.address().cast());
        let mut check: Option<Arc<Outcome>> = None;
        if let Some(words) = needs.claim_words {
            self.launch.claim_words = words;
            self.pass(Pass::Claims, needs.grid, true)?;
            check = self.upstream.clone();
        }
        // The first pass of row totals writes to the output, so the second must not fail.
        let scratch_bytes = if self.device.backend().runs_grids() { needs.grid.scratch_bytes } else { 0 };
        let _reserve = is_per_row.then(|| Reserve::new(self.device, scratch_bytes)).transpose()?;
        if is_per_row {
            self.pass(Pass::Rows, self.program().needs(Pass::Rows, &self.launch, end)?.grid, false)?;
        }
        match (needs.sort, needs.split_bytes) {
            (Some(sort), _) => self.sort(sort, needs.grid, end, has_status)?,
            (_, Some(split_bytes)) => self.merge(needs.grid, split_bytes, end, has_status)?,
            _ => self.pass(Pass::Main, needs.grid, has_status)?,
        }
        Ok(check.map_or(Loss::All, Loss::UnlessRefusedBy))
    }
}
