//! Prepares a job for launching, and launches its passes, each of which inherits the faults of those before.

use std::ops::Range;
use std::sync::Arc;

use upthrust_device::internal::{Grid, Launch, Length, MAX_LEN, POSITIONS_COLUMN, Pass, Table};

use super::program::{Outline, Program};
use super::statuses::upstream_of;
use super::{Bindings, Request};
use crate::device::Tally;
use crate::memory::{Outcome, Purpose, Region, Zeroed};
use crate::recording::{self, Access};
use crate::{Cause, Device, Error, Offsets, Result};

/// A job whose expansions have their offsets, and which can be launched.
pub(crate) struct Run<'a> {
    request: Request<'a>,
    pub device: &'a Device,
    pub(super) launch: Launch,
    /// The rounds of the source's outermost loop.
    rows: usize,
    /// The pending statuses of the arguments.
    pub(super) inherited: Vec<Arc<Outcome>>,
    /// One outcome that stands for those, and for the passes so far.
    pub(super) upstream: Option<Arc<Outcome>>,
    pub tables: Vec<(Region, Table)>,
    pub(super) own_capacity: Option<usize>,
    /// Whether a pass may have written to the outputs.
    pub(super) has_written: bool,
}

// SAFETY: the launch's addresses are of memory that the run owns or borrows.
unsafe impl Send for Run<'_> {}

impl<'a> Run<'a> {
    /// With `sized_by_output`, a last expansion's length is not waited for, but checked on the device.
    pub fn prepare(request: Request<'a>, sized_by_output: bool) -> Result<Self> {
        let device = request.device();
        let Bindings { read, written, .. } = &request.bindings;
        read.iter().chain(written).try_for_each(|region| device.expect_same(region.device()))?;
        written.iter().try_for_each(|region| region.prepare_for_write(false))?;
        read.iter().for_each(|region| recording::note_use(region, Access::Read));
        let mut inherited = Vec::new();
        read.iter().chain(written).for_each(|region| inherited.extend(region.pending_statuses()));
        let limit = request.limit.map(|limit| device.expect_same(limit.device()).and_then(|()| limit.as_limit()));
        let limit = limit.transpose()?;
        if let Some(outcome) = limit.as_ref().and_then(|limit| limit.outcome.as_ref()) {
            recording::keep_outcome(device, outcome);
            inherited.push(Arc::clone(outcome));
        }
        inherited.sort_by_key(Arc::as_ptr);
        inherited.dedup_by_key(|outcome| Arc::as_ptr(outcome));
        let may_leave_unread = sized_by_output && request.is_whole() && request.program.length() == Length::PerPosition;
        let mut run = Self {
            launch: Launch { parts: request.parts, ..Launch::BLANK },
            request,
            device,
            rows: 0,
            upstream: upstream_of(device, &inherited)?,
            inherited,
            tables: Vec::new(),
            own_capacity: None,
            has_written: false,
        };

        let mut is_unread = false;
        loop {
            match run.program().outline(&run.launch)? {
                Outline::Table { rows, shapes, grid } => {
                    Error::unless_sound(shapes)?;
                    is_unread = may_leave_unread && run.tables.len() + 1 == run.program().profile().expansions;
                    run.write_table(rows, grid, is_unread)?;
                }
                Outline::Ready { extent, rows, shapes, own_capacity } => {
                    (run.rows, run.own_capacity, run.launch.end) = (rows, own_capacity, Table::UNREAD);
                    run.launch.extent = extent;
                    if !is_unread {
                        Error::unless_sound(shapes)?;
                        run.set_range(run.request.positions(extent)?);
                    }
                    break;
                }
            }
        }
        if let Some(limit) = limit {
            run.launch.end = run.launch.end.min(run.launch.start.saturating_add(limit.known.unwrap_or(usize::MAX)));
            run.launch.limit = limit.address().unwrap_or_default();
        }
        Ok(run)
    }

    pub fn program(&self) -> &dyn Program {
        &*self.request.program
    }

    pub(super) fn bindings(&self) -> &Bindings<'a> {
        &self.request.bindings
    }

    pub(super) fn written_arguments(&self) -> &[&'a Region] {
        &self.request.bindings.written
    }

    pub fn bytes_read(&self) -> usize {
        self.request.bindings.read.iter().map(|region| region.bytes()).sum()
    }

    pub fn is_limited(&self) -> bool {
        self.request.limit.is_some()
    }

    /// Waits for its limit, if it has one, and returns the positions that it runs.
    pub fn settle(&mut self) -> Result<Range<usize>> {
        if let Some(limit) = self.request.limit.take() {
            self.launch.end = self.launch.end.min(self.launch.start.saturating_add(limit.get()?));
            self.launch.limit = std::ptr::null();
        }
        Ok(self.launch.start..self.launch.end)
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

    /// The most items that it yields, unless it counts them.
    pub fn output_len(&self) -> usize {
        if self.program().length() == Length::PerRow { self.rows } else { self.len() }
    }

    /// Queues a pass. With `has_status`, or if it can panic on a GPU, it becomes the upstream of what follows.
    pub(super) fn pass(&mut self, pass: Pass, grid: Grid, has_status: bool) -> Result<()> {
        let mut launch = self.launch;
        let may_panic = self.program().kernels().can_panic && self.device.backend().runs_grids();
        let upstream = self.upstream.as_ref().filter(|upstream| !upstream.is_known_clean());
        let outcome = (has_status || may_panic).then(|| Outcome::new(self.device, upstream)).transpose()?;
        if let Some(upstream) = upstream {
            launch.upstream = upstream.address();
        }
        if let Some(outcome) = &outcome {
            launch.status = outcome.address();
        }
        let queued = queue(self.device, self.program(), pass, &mut launch, grid);
        // These are the errors with which a launch on the host stops part-way. After any other, it has not begun.
        let has_begun = matches!(
            queued,
            Ok(()) | Err(Error::Panic { .. } | Error::ReadOutsideClosure { .. } | Error::Emulator { .. })
        );
        self.has_written |= has_begun && matches!(pass, Pass::Rows | Pass::Main | Pass::Round);
        queued?;
        recording::note_launch(self.device, self.program(), pass, &launch, grid, outcome.as_ref());
        self.upstream = outcome.or(self.upstream.take());
        Ok(())
    }

    fn write_table(&mut self, rows: usize, grid: Grid, leave_unread: bool) -> Result<()> {
        // One spare word puts the ends of the rows, which the scan writes, on a 16-byte boundary.
        let words = Region::unwritten(self.device, rows.saturating_add(2), size_of::<usize>())?;
        let offsets = words.part(size_of::<usize>()..words.bytes());
        let mut table = Table { offsets: offsets.address().cast(), rows, total: Table::UNREAD };
        self.launch.tables[self.tables.len()] = table;
        self.pass(Pass::Sizes, grid, true)?;
        if let Some(outcome) = self.upstream.as_ref().filter(|_| !leave_unread) {
            table.total = outcome.wait()?[0];
        }
        self.launch.tables[self.tables.len()] = table;
        self.launch.ready_tables += 1;
        self.tables.push((offsets, table));
        Ok(())
    }

    /// The offsets of the rows of the present range's result, which has `len` items. After a filter, it needs their
    /// positions, and must have waited for them.
    pub fn find_rows(&mut self, positions: Option<&Region>, len: usize) -> Result<Offsets> {
        // Offsets are trusted, so they must not come from a pass that was skipped.
        self.verify_arguments()?;
        let offsets = Region::unwritten(self.device, self.rows.saturating_add(1), size_of::<usize>())?;
        self.launch.columns[0][POSITIONS_COLUMN] = positions.map_or(std::ptr::null_mut(), Region::address);
        (self.launch.columns[1][0], self.launch.capacities) = (offsets.address(), [len, self.rows]);
        let needs = self.program().needs(Pass::Rows, &self.launch, self.launch.end)?;
        self.pass(Pass::Rows, needs.grid, false)?;
        self.verify_arguments()?;
        Ok(Offsets::trusted(offsets, 0, len))
    }
}

/// Gives the launch its scratch, which others may have once this returns.
pub(super) fn queue(device: &Device, program: &dyn Program, pass: Pass, launch: &mut Launch, grid: Grid) -> Result<()> {
    let backend = device.backend();
    if backend.runs_grids() && grid.blocks > i32::MAX as usize {
        return Err(Error::at(Cause::Overflow, MAX_LEN.min(launch.end)));
    }
    let scratch_bytes = if backend.runs_grids() { grid.scratch_bytes } else { 0 };
    let scratch = (scratch_bytes > 0).then(|| Zeroed::new(device, Purpose::Scratch, scratch_bytes)).transpose()?;
    launch.scratch = scratch.as_ref().map_or(std::ptr::null_mut(), |scratch| scratch.address().cast());
    launch.spans_per_warp = grid.spans_per_warp;
    device.tally(Tally::Launches, 1);
    // SAFETY: the launch was made from this program's own outline. Its memory is this device's, and whoever gets that
    // memory next is queued behind it.
    unsafe { backend.launch(program, pass, launch, grid) }
}
