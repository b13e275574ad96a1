//! Queues the launches of a stage, each of which inherits the faults of those before, and notes for errors and for a
//! recording what they wrote.

use upthrust_device::internal::{Fault, Launch, Length, POSITIONS_COLUMN, Role, SECOND_OUTPUT_COLUMN};

use super::Run;
use super::script::{Script, Step};
use crate::runtime::log::{self, Access};
use crate::runtime::{Loss, Outcome, Region, Reserve, queue, scratch_bytes};
use crate::{Count, Error, Result};

/// The columns that take one of a plan's outputs, and the items that each holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Destination<'a> {
    pub columns: &'a [Region],
    pub capacity: usize,
}

impl Run<'_> {
    /// Queues the present stage. It may be called again, with other outputs or another range.
    pub fn execute(&mut self, destinations: [Destination; 2], tolerates_excess: bool) -> Result<[Count; 2]> {
        let (length, is_unread) = (self.length(), self.is_unread());
        let may_be_short = self.is_limited()
            || self.stage.profile.is_counted && (is_unread || self.len() < self.capacity(&destinations));
        let is_overwritten = length == Length::PerRow || length == Length::PerPosition && !may_be_short;
        let has_status = !is_overwritten || self.is_fallible() || is_unread;
        let columns = || destinations.iter().flat_map(|destination| destination.columns);
        for column in columns() {
            self.device.expect_same(column.device())?;
            column.prepare_for_write(is_overwritten)?;
        }
        self.aim_at(destinations)?;
        self.launch.tolerates_excess = tolerates_excess;

        let before = self.upstream.clone();
        self.has_written = false;
        let queued = self.queue_script(has_status);
        let outcome = std::mem::replace(&mut self.upstream, before);
        let arguments = self.written_arguments();
        let loss = queued.inspect_err(|error| {
            if self.has_written {
                let stopped = [Outcome::stopped_by(error)];
                columns().chain(arguments.iter().copied()).for_each(|output| output.note_write(&[], &stopped));
                log::spoil(self.device);
            }
        })?;

        for column in columns() {
            log::note_use(column, if is_overwritten { Access::Overwrite } else { Access::WriteSome });
            if is_overwritten {
                // SAFETY: the stage writes every item, unless its outcome has a fault.
                unsafe { column.note_overwrite() };
            }
            column.note_write(&self.inherited, outcome.as_slice());
        }
        for argument in arguments {
            log::note_use(argument, Access::Update(&loss));
            outcome.iter().for_each(|outcome| argument.note_update(outcome, loss.clone(), &self.inherited));
        }
        let known = (!has_status || length == Length::PerRow && !is_unread).then_some(self.output_len());
        Ok([0, 1].map(|side| Count { device: self.device.clone(), outcome: outcome.clone(), known, side }))
    }

    /// The items that the first output holds.
    fn capacity(&self, destinations: &[Destination; 2]) -> usize {
        if let Role::Argument(Ok(room)) = self.stage.role { room } else { destinations[0].capacity }
    }

    /// Gives the launch its outputs, if their lengths suit the stage.
    fn aim_at(&mut self, destinations: [Destination; 2]) -> Result<()> {
        for (destination, start) in destinations.iter().zip([0, SECOND_OUTPUT_COLUMN]) {
            for (address, column) in self.launch.columns[start..].iter_mut().zip(destination.columns) {
                *address = column.address();
            }
        }
        // A stage that wants positions is given one more column than its items have.
        self.launch.columns[POSITIONS_COLUMN] =
            destinations[0].columns.last().map_or(std::ptr::null_mut(), Region::address);
        let (length, capacity) = (self.length(), self.capacity(&destinations));
        self.launch.capacities = [capacity, destinations[1].capacity];
        self.launch.first = if length == Length::PerPosition { self.launch.start } else { 0 };
        match length {
            Length::PerPosition if self.is_unread() => self.launch.end = self.launch.end.min(capacity),
            _ if self.is_unread() || matches!(self.stage.role, Role::Argument(_)) => {}
            Length::PerRow => Error::unless_equal(self.output_len(), capacity)?,
            Length::PerPosition if self.stage.profile.is_counted => {
                Error::unless_sound(Fault::unless_fitting(self.len(), capacity))?
            }
            // Under a limit, the output need only be long enough.
            Length::PerPosition if self.is_limited() => Error::unless_equal(self.len(), capacity.min(self.len()))?,
            Length::PerPosition => Error::unless_equal(self.len(), capacity)?,
            Length::Counted | Length::Scattered => {}
        }
        Ok(())
    }

    /// It returns what a fault in the launches would spoil.
    fn queue_script(&mut self, has_status: bool) -> Result<Loss> {
        let mut script = Script::new(self.device);
        self.program().survey(&self.launch, &self.spills.bounds(), Some(&mut script))?;
        let script = script.complete()?;
        let (looking, writing) = script.steps.split_at(script.looking_steps);

        looking.iter().try_for_each(|step| self.queue_step(step, has_status, false))?;
        // A fault in an earlier stage, too, shows before anything is written.
        let has_looked = has_status && !looking.is_empty() || !self.spills.0.is_empty();
        let check = self.upstream.clone().filter(|_| has_looked);

        // Once a launch has written to the output, none after it may fail for lack of memory.
        let most_scratch = writing.iter().map(|step| scratch_bytes(self.device, step.grid)).max().unwrap_or(0);
        let _reserve =
            (writing.len() > 1).then(|| Reserve::for_launches(self.device, writing.len(), most_scratch)).transpose()?;
        writing.iter().try_for_each(|step| self.queue_step(step, has_status, true))?;
        Ok(check.map_or(Loss::All, Loss::UnlessRefusedBy))
    }

    /// Queues a launch. With `has_status`, or if it can panic on a GPU, it becomes the upstream of what follows.
    fn queue_step(&mut self, &Step { kernel, state, grid }: &Step, has_status: bool, writes: bool) -> Result<()> {
        let mut launch = Launch { kernel, state, ..self.launch };
        let may_panic = self.program().kernels().can_panic && self.device.backend().runs_grids();
        let upstream = self.upstream.as_ref().filter(|upstream| !upstream.is_known_clean());
        let outcome = (has_status || may_panic).then(|| Outcome::new(self.device, upstream)).transpose()?;
        if let Some(upstream) = upstream {
            launch.upstream = upstream.address();
        }
        if let Some(outcome) = &outcome {
            launch.status = outcome.address();
        }
        // SAFETY: the launch was made from this program's own survey, and from memory of this device.
        let queued = unsafe { queue(self.device, self.program(), &mut launch, grid) };
        // These are the errors with which a launch on the host stops part-way. After any other, it has not begun.
        let has_begun = matches!(
            queued,
            Ok(()) | Err(Error::Panic { .. } | Error::ReadOutsideClosure { .. } | Error::Emulator { .. })
        );
        self.has_written |= has_begun && writes;
        queued?;
        log::note_launch(self.device, self.program(), &launch, grid, outcome.as_ref());
        self.upstream = outcome.or(self.upstream.take());
        Ok(())
    }
}
