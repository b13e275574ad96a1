//! A job that is under way: its earlier stages have been queued, and its present one can be launched.

use std::ops::Range;
use std::sync::Arc;

use upthrust_device::internal::{Division, Launch, Length, Role};

use super::spills::Spills;
use super::survey::Outline;
use super::{Bindings, Pipeline, Request};
use crate::runtime::log::Access;
use crate::runtime::{Outcome, Region, log, upstream_of};
use crate::{Device, Error, Result};

/// When the host learns the lengths that a job's earlier stages count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lengths {
    /// At once, since the caller needs to know the positions.
    Awaited,
    /// Only where it must, in order to size memory or a grid.
    LeftOnDevice,
}

pub(crate) struct Run<'a> {
    pub(super) request: Request<'a>,
    pub device: &'a Device,
    /// What the launches of the present stage have in common.
    pub(super) launch: Launch,
    pub(super) stage: Outline,
    pub(super) spills: Spills,
    /// The pending statuses of the arguments.
    pub(super) inherited: Vec<Arc<Outcome>>,
    /// One outcome that stands for those, and for the launches so far.
    pub(super) upstream: Option<Arc<Outcome>>,
    /// Whether a launch may have written to the outputs.
    pub(super) has_written: bool,
}

// SAFETY: the launch's addresses are of memory that the run owns or borrows.
unsafe impl Send for Run<'_> {}

impl<'a> Run<'a> {
    /// Queues every stage before the first that writes the job's result.
    pub fn prepare(request: Request<'a>, lengths: Lengths) -> Result<Self> {
        let device = request.device();
        let Bindings { read, written, .. } = &request.bindings;
        read.iter().chain(written).try_for_each(|region| device.expect_same(region.device()))?;
        written.iter().try_for_each(|region| region.prepare_for_write(false))?;
        read.iter().for_each(|region| log::note_use(region, Access::Read));
        let mut inherited = Vec::new();
        read.iter().chain(written).for_each(|region| inherited.extend(region.pending_statuses()));
        let limit = request.limit.map(|limit| device.expect_same(limit.device()).and_then(|()| limit.as_limit()));
        let limit = limit.transpose()?;
        if let Some(outcome) = limit.as_ref().and_then(|limit| limit.outcome.as_ref()) {
            log::keep_outcome(device, outcome);
            inherited.push(Arc::clone(outcome));
        }
        inherited.sort_by_key(Arc::as_ptr);
        inherited.dedup_by_key(|outcome| Arc::as_ptr(outcome));
        let upstream = upstream_of(device, &inherited)?;
        let stage = request.program.survey(&Launch::BLANK, &[], None)?;
        let (launch, spills) = (Launch::BLANK, Spills::default());
        let mut run = Self { request, device, launch, stage, spills, inherited, upstream, has_written: false };
        run.queue_spills(lengths)?;

        run.launch.parts = run.request.parts;
        if !run.is_unread() {
            run.set_range(run.request.positions(run.stage.extent, run.stage.terms.division)?);
        }
        if let Some(limit) = limit {
            run.launch.end = run.launch.end.min(run.launch.start.saturating_add(limit.known.unwrap_or(usize::MAX)));
            run.launch.limit = limit.address().unwrap_or_default();
        }
        Ok(run)
    }

    /// Outlines the stage after those that have left spills.
    pub(super) fn survey(&mut self) -> Result<()> {
        self.stage = self.program().survey(&Launch::BLANK, &self.spills.bounds(), None)?;
        Ok(())
    }

    /// Aims the launch at the whole of the present stage, if its shapes are sound as far as the host knows.
    pub(super) fn begin_stage(&mut self) -> Result<()> {
        let Outline { extent, shapes, role, .. } = self.stage;
        self.launch = Launch { extent, end: extent, ..self.spills.launch() };
        if self.spills.are_read() {
            return Error::unless_sound(shapes);
        }
        self.launch.extent = Launch::UNREAD;
        Error::unless_sound(if let Role::Argument(room) = role { room.map(drop) } else { Ok(()) })
    }

    /// Whether the host knows only a bound on the present stage's extent.
    pub(super) fn is_unread(&self) -> bool {
        self.launch.extent == Launch::UNREAD
    }

    pub(super) fn length(&self) -> Length {
        self.stage.terms.length
    }

    /// Whether the result of a range is the results of its pieces, one after another.
    pub fn runs_in_pieces(&self) -> bool {
        self.stage.terms.division == Division::Pieces
    }

    /// Whether the present stage can fail, although its arguments are sound.
    pub(super) fn is_fallible(&self) -> bool {
        self.stage.profile.fallible || self.stage.terms.can_fail
    }

    /// The arguments that the present stage may write.
    pub(super) fn written_arguments(&self) -> &[&'a Region] {
        if self.stage.role.stamp().is_some() { &[] } else { &self.request.bindings.written }
    }

    pub fn program(&self) -> &dyn Pipeline {
        &*self.request.program
    }

    pub fn bindings(&self) -> &Bindings<'a> {
        &self.request.bindings
    }

    pub fn bytes_read(&self) -> usize {
        self.request.bindings.read.iter().map(|region| region.bytes()).sum()
    }

    pub fn is_limited(&self) -> bool {
        self.request.limit.is_some() && self.stage.role.stamp().is_none()
    }

    /// Waits for its limit, if it has one, and returns the positions that it runs.
    pub fn settle(&mut self) -> Result<Range<usize>> {
        if let Some(limit) = self.request.limit.take_if(|_| self.stage.role.stamp().is_none()) {
            self.launch.end = self.launch.end.min(self.launch.start.saturating_add(limit.get()?));
            self.launch.limit = std::ptr::null();
        }
        Ok(self.range())
    }

    /// The positions that it runs, unless a limit that has not been waited for ends them sooner.
    pub fn range(&self) -> Range<usize> {
        self.launch.start..self.launch.end
    }

    /// The positions must be among those that it was prepared for.
    pub fn set_range(&mut self, positions: Range<usize>) {
        Range { start: self.launch.start, end: self.launch.end } = positions;
    }

    /// Waits to learn whether the arguments are sound.
    pub fn verify_arguments(&self) -> Result<()> {
        self.upstream.iter().try_for_each(|outcome| outcome.wait().map(drop))
    }

    /// The most positions that it can run.
    pub fn len(&self) -> usize {
        self.launch.end - self.launch.start
    }

    /// The most items that it yields.
    pub fn output_len(&self) -> usize {
        if self.length() == Length::PerRow { self.stage.rows } else { self.stage.most_counted.unwrap_or(self.len()) }
    }
}
